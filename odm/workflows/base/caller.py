"""Who is asking. Every workflow checks this itself, because parts of a page rerun ungated."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store.schema import Account, AuditEntry, SignIn, now_s
from odm.store.workspace import Workspace

SUPERVISOR = "supervisor"
ROLES = ("controller", SUPERVISOR)


class SignedOut(Refusal):
    def __init__(self) -> None:
        super().__init__("Sign in to go on.")


@dataclass(frozen=True)
class User:
    name: str
    role: str

    @property
    def supervises(self) -> bool:
        return self.role == SUPERVISOR


LOCAL = User("local user", SUPERVISOR)
TERMINAL = User("command line", SUPERVISOR)


@dataclass(frozen=True)
class Caller:
    """One person at one workspace."""

    workspace: Workspace  # the data on screen: the centre's own, or the demo
    home: Workspace  # the centre's own, which holds the accounts
    token: str | None = None
    local: bool = False  # the request came straight from this computer
    terminal: bool = False  # whoever can run `odm` on the folder owns it already

    @classmethod
    def at_terminal(cls, workspace: Workspace) -> "Caller":
        return cls(workspace, workspace, terminal=True)

    def user(self) -> User:
        if self.terminal:
            return TERMINAL
        with self.home.read() as db:
            if self.token:
                query = select(Account.name, Account.role).join(SignIn)
                valid = (SignIn.token_hash == hashed(self.token), SignIn.expires_s > now_s())
                if account := db.execute(query.where(*valid, Account.active)).first():
                    return User(*account)
            if self.local and not has_accounts(db):
                return LOCAL
        raise SignedOut

    def supervisor(self) -> User:
        user = self.user()
        if not user.supervises:
            raise Refusal("Only a supervisor can do this.")
        return user


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def has_accounts(db: Session) -> bool:
    return db.scalar(select(Account.id).limit(1)) is not None


def record(db: Session, user: User, action: str) -> None:
    """Write to the audit log, in the transaction of the action itself."""
    db.add(AuditEntry(actor=user.name, action=action))


def audit_log(caller: Caller, limit: int = 1000) -> list[AuditEntry]:
    caller.supervisor()
    entries: list[AuditEntry] = []
    for workspace in {caller.home, caller.workspace}:
        with workspace.read() as db:
            entries += db.scalars(select(AuditEntry).order_by(AuditEntry.id.desc()).limit(limit))
    return sorted(entries, key=lambda entry: (entry.created_s, entry.id), reverse=True)
