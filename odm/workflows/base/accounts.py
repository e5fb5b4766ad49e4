"""Accounts, and signing in and out."""

import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store.schema import Account, Campaign, CaseRow, SignIn, SignInFailure, Vote, now_s
from odm.store.workspace import Workspace
from odm.words import plural
from odm.workflows.base.caller import (
    LOCAL,
    ROLES,
    SUPERVISOR,
    TERMINAL,
    Caller,
    User,
    has_accounts,
    hashed,
    record,
)
from odm.workflows.base.names import checked_name

SIGN_IN_S = 12 * 3600
MIN_PASSWORD, MAX_PASSWORD = 8, 256
FREE_ATTEMPTS = 3
MAX_WAIT_S = 300

_HASHER = PasswordHasher()


def add_account(caller: Caller, name: str, role: str, password: str) -> str:
    user = caller.supervisor()
    name = checked_name(name, "person")
    if role not in ROLES:
        raise Refusal(f"A role is {' or '.join(ROLES)}.")
    password_hash = _hash_password(password)
    with caller.home.write() as db:
        supervised = db.scalar(select(Account.id).filter_by(role=SUPERVISOR).limit(1))
        if user == LOCAL and role != SUPERVISOR:
            raise Refusal("The first account must be a supervisor's.")
        if _find(db, name) or name.casefold() in (LOCAL.name, TERMINAL.name):
            raise Refusal(f"The name '{name}' is taken.")
        db.add(
            Account(name=name, folded_name=name.casefold(), role=role, password_hash=password_hash)
        )
        record(db, user, f"Created the {role} account {name}")
        if role == SUPERVISOR and not supervised:
            _adopt_local_votes(db, name)
    return name


def list_accounts(caller: Caller) -> list[Account]:
    caller.supervisor()
    with caller.home.read() as db:
        return list(db.scalars(select(Account).order_by(Account.folded_name)))


def change_account(
    caller: Caller, name: str, *, role: str | None = None, active: bool, password: str = ""
) -> None:
    """Makes all of the changes or, if one is refused, none."""
    user = caller.supervisor()
    if role not in (None, *ROLES):
        raise Refusal(f"A role is {' or '.join(ROLES)}.")
    password_hash = password and _hash_password(password)
    with caller.home.write() as db:
        account = _existing(db, name)
        if password_hash:
            _store_password(db, caller, user, account, password_hash)
        if (account.role, account.active) == (role or account.role, active):
            return
        account.role, account.active = role or account.role, active
        if not db.scalar(select(Account.id).where(Account.active, Account.role == SUPERVISOR)):
            raise Refusal("At least one supervisor must stay active.")
        if not active:
            db.execute(delete(SignIn).where(SignIn.account_id == account.id))
        state = "an active" if active else "a deactivated"
        record(db, user, f"Made {account.name} {state} {account.role}")


def reset_password(caller: Caller, name: str, password: str) -> None:
    caller.supervisor()
    _set_password(caller, name, password)


def change_own_password(caller: Caller, current: str, new: str) -> None:
    name = caller.user().name
    _verified(caller.home, name, current)
    _set_password(caller, name, new)


def sign_in(home: Workspace, name: str, password: str) -> str:
    """A token for the browser to keep. Only its hash is stored."""
    account = _verified(home, name, password)
    token = secrets.token_urlsafe(32)
    with home.write() as db:
        db.execute(delete(SignIn).where(SignIn.expires_s <= now_s()))
        db.add(
            SignIn(token_hash=hashed(token), account_id=account.id, expires_s=now_s() + SIGN_IN_S)
        )
    return token


def sign_out(home: Workspace, token: str) -> None:
    with home.write() as db:
        db.execute(delete(SignIn).where(SignIn.token_hash == hashed(token)))


def accounts_exist(home: Workspace) -> bool:
    with home.read() as db:
        return has_accounts(db)


def _verified(home: Workspace, name: str, password: str) -> Account:
    name_hash = hashed(_folded(name))
    # An attempt counts as failed until it succeeds, so that parallel guesses are slowed as well.
    with home.write() as db:
        db.execute(delete(SignInFailure).where(SignInFailure.last_s < now_s() - 3600))
        failure = db.get(SignInFailure, name_hash) or SignInFailure(name_hash=name_hash, count=0)
        if failure.count >= FREE_ATTEMPTS:
            pause_s = min(5 * 2 ** min(failure.count - FREE_ATTEMPTS, 10), MAX_WAIT_S)
            if (wait_s := failure.last_s + pause_s - now_s()) > 0:
                wait = plural(wait_s, "second")
                raise Refusal(f"Too many failed attempts. Try again in {wait}.")
        failure.count, failure.last_s = failure.count + 1, now_s()
        db.add(failure)
        account = _find(db, name)
    try:
        _HASHER.verify(account.password_hash if account else _decoy_hash(), password)
    except VerificationError:
        account = None
    if account is None or not account.active:
        raise Refusal("The name or the password is wrong.")
    with home.write() as db:
        db.execute(delete(SignInFailure).where(SignInFailure.name_hash == name_hash))
    return account


@cache
def _decoy_hash() -> str:
    """Checked for unknown names, so that the time taken does not tell who has an account."""
    return _HASHER.hash(secrets.token_hex())


def _set_password(caller: Caller, name: str, password: str) -> None:
    user, password_hash = caller.user(), _hash_password(password)
    with caller.home.write() as db:
        _store_password(db, caller, user, _existing(db, name), password_hash)


def _store_password(
    db: Session, caller: Caller, user: User, account: Account, password_hash: str
) -> None:
    account.password_hash = password_hash
    elsewhere = SignIn.token_hash != hashed(caller.token or "")
    db.execute(delete(SignIn).where(SignIn.account_id == account.id, elsewhere))
    db.execute(delete(SignInFailure).filter_by(name_hash=hashed(account.folded_name)))
    record(db, user, f"Changed the password of {account.name}")


def _hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise Refusal(f"A password takes {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    return _HASHER.hash(password)


def _folded(name: str) -> str:
    return checked_name(name, "person").casefold()


def _find(db: Session, name: str) -> Account | None:
    return db.scalar(select(Account).where(Account.folded_name == _folded(name)))


def _existing(db: Session, name: str) -> Account:
    if account := _find(db, name):
        return account
    raise Refusal(f"There is no account named '{name}'.")


def _adopt_local_votes(db: Session, name: str) -> None:
    """The local user and the first supervisor are one person, who must not count twice."""
    db.execute(update(Vote).filter_by(rater=LOCAL.name).values(rater=name))
    db.execute(update(CaseRow).filter_by(author=LOCAL.name).values(author=name))
    db.execute(update(CaseRow).filter_by(editor=LOCAL.name).values(editor=name))
    for campaign in db.scalars(select(Campaign).where(Campaign.solo)):
        if campaign.members == [LOCAL.name]:
            campaign.members = [name]
