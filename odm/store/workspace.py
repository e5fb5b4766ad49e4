"""One centre's data: a database and a folder of files."""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Connection, delete, exists, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.files import make_folder, remove_abandoned, write_atomically
from odm.store import database
from odm.store.faults import explain
from odm.store.schema import (
    Base,
    FrozenScene,
    FrozenStates,
    Image,
    ModelRow,
    PlanFile,
    Segment,
    Setting,
)

FILE_NAME = re.compile(r"[0-9a-f]{32}\.(parquet|png|jpg|safetensors)")
_PARTS = ".part-*"
_UNUSED_SCENE = [
    ~exists().where(key.parent == FrozenScene.id)
    for table in Base.metadata.sorted_tables
    for key in table.foreign_keys
    if key.column.table is FrozenScene.__table__
]
_UNUSED_STATES = ~exists().where(FrozenScene.states_id == FrozenStates.id)
_SCENES_A_TURN = 200  # deleted between two turns of other writers


def default_root() -> Path:
    return Path(os.environ.get("ODM_WORKSPACE") or platformdirs.user_data_path("odm"))


class Workspace:
    """`files/` holds immutable files named by their content; `cache/` can always be made again."""

    def __init__(self, root: Path, database_url: str | None = None) -> None:
        self.root = root.expanduser().resolve()
        self.database_url = database_url
        self.files = self.root / "files"
        self.cache = self.root / "cache"
        make_folder(self.root, 0o700)
        sqlite_file = self.root / "odm.sqlite"
        if database_url:
            self.engine = database.connect(database.postgresql_url(database_url))
        else:
            if not sqlite_file.exists():
                if self._marker.exists():
                    raise Refusal(
                        f"The database of the workspace {self.root} is not in that folder. "
                        "If it is in PostgreSQL, set ODM_DATABASE_URL."
                    )
                sqlite_file.touch(mode=0o600)
            self.engine = database.connect(database.sqlite_url(sqlite_file))
        if database.revision_of(self.engine) != database.REVISIONS[-1] or not self._marker.exists():
            with self.lock("setup"):
                database.migrate(self.engine)
                self._pair()
        if not self._marker.exists() or self._marker.read_text() != self.setting("identity"):
            raise Refusal(
                f"The folder {self.root} and this database belong to different workspaces. Check "
                "ODM_WORKSPACE and ODM_DATABASE_URL. To change database, use `odm backup`, then "
                "`odm restore` with a new folder."
            )

    @property
    def cache_key(self) -> str:
        return str(self.root)

    @property
    def _marker(self) -> Path:
        return self.root / "workspace.id"

    def _pair(self) -> None:
        """Tie a new folder to a new database: with another, its files would look unused."""
        with self.write() as db:
            if not read_setting(db, "identity"):
                write_setting(db, "identity", secrets.token_hex(16))
                write_setting(db, "secret", secrets.token_hex(32))
            unused = not referenced_files(db) and not self._own_files()
            identity = read_setting(db, "identity")
        if unused and not self._marker.exists():
            write_atomically(self._marker, identity.encode())

    @classmethod
    def from_environment(cls, root: Path | None = None) -> "Workspace":
        return cls(root or default_root(), os.environ.get("ODM_DATABASE_URL"))

    @contextmanager
    def read(self) -> Iterator[Session]:
        with (
            database.transaction(self.engine, write=False) as connection,
            Session(connection) as db,
        ):
            yield db

    @contextmanager
    def write(
        self,
        *,
        keep: bool = True,
        durable: bool = True,
        prepare: Callable[[Connection], None] | None = None,
    ) -> Iterator[Session]:
        """Commits at the end. Without `keep` it is a rehearsal, which changes nothing.

        Votes wait meanwhile, so all that takes time belongs before it, or into `prepare`.
        What is not `durable` is sure to outlast a power cut only after the next write that is.
        """
        turn = database.transaction(
            self.engine, write=True, durable=durable, queue=self.lock("writing"), prepare=prepare
        )
        with turn as connection, Session(connection) as db:
            yield db
            db.flush()
            if not keep:
                connection.rollback()

    def lock(self, name: str) -> BaseFileLock:
        """Excludes other threads and processes. The thread that holds it may take it again."""
        return FileLock(self.root / "locks" / f"{name}.lock", is_singleton=True)

    def setting(self, key: str, default: Any = None) -> Any:
        with self.read() as db:
            return read_setting(db, key, default)

    @contextmanager
    def changing_files(self) -> Iterator[None]:
        """Surrounds `put` and the commit that refers to the file, or the commit that lets one go.

        Live feeds wait meanwhile, so long work does its `put` within `keeping_files`. Afterwards,
        also after a failure, the frozen scenes and files that nothing refers to are deleted, and so
        are the files that a killed process left unfinished.
        """
        with self.lock("files"):
            try:
                yield
            finally:
                with _tidying():
                    self._sweep()

    @contextmanager
    def keeping_files(self) -> Iterator[None]:
        """Unused files and scenes stay meanwhile, and nobody waits. The last to leave sweeps."""
        claim = FileLock(self.root / "locks" / f"keeping-{secrets.token_hex(8)}.lock")
        with self.lock("files"):
            claim.acquire()
        try:
            yield
        finally:
            claim.release()
            with _tidying(), self.lock("files"):
                self._sweep()

    def _sweep(self) -> None:
        for claim in list(self.root.glob("locks/keeping-*.lock")):
            try:
                with FileLock(claim, blocking=False):
                    pass  # its holder has finished, or was killed
            except Timeout:
                return
            claim.unlink(missing_ok=True)
        with _tidying():  # on a full disk, the files must go all the more
            self._sweep_scenes()
        with self.read() as db:
            needed = referenced_files(db)
        for path in self._own_files():
            if path.name not in needed:
                with _tidying():
                    path.unlink()
        remove_abandoned(self.files.glob(_PARTS), 0)  # nobody else is writing there
        remove_abandoned([*self.root.glob(_PARTS), *self.cache.rglob(_PARTS)])

    def _sweep_scenes(self) -> None:
        with self.read() as db:
            unused = db.scalars(select(FrozenScene.id).where(*_UNUSED_SCENE)).all()
        for start in range(0, len(unused), _SCENES_A_TURN):
            some = FrozenScene.id.in_(unused[start : start + _SCENES_A_TURN])
            scenes = delete(FrozenScene).where(some, *_UNUSED_SCENE)  # unless voted on since
            with self.write() as db:
                run = db.connection().execute
                theirs = set(run(scenes.returning(FrozenScene.states_id)).scalars())
                run(delete(FrozenStates).where(FrozenStates.id.in_(theirs), _UNUSED_STATES))

    def _own_files(self) -> list[Path]:
        return [path for path in self.files.glob("*") if FILE_NAME.fullmatch(path.name)]

    def put(self, content: bytes, suffix: str) -> str:
        """Also mends a damaged copy."""
        path = self.files / file_name(content, suffix)
        if not (path.exists() and path.read_bytes() == content):
            write_atomically(path, content)
        return path.name


@contextmanager
def _tidying() -> Iterator[None]:
    """If a disk or the database fails, the next sweep does the rest.

    The user's work is committed by then, so "this was not saved" would be untrue.
    """
    try:
        yield
    except (OSError, DBAPIError) as error:
        if not explain(error):
            raise


def file_name(content: bytes, suffix: str) -> str:
    return hashlib.sha256(content).hexdigest()[:32] + suffix


def read_setting(db: Session, key: str, default: Any = None) -> Any:
    setting = db.get(Setting, key)
    return default if setting is None else setting.value


def write_setting(db: Session, key: str, value: Any) -> None:
    db.merge(Setting(key=key, value=value))


def referenced_files(db: Session) -> set[str]:
    frozen = db.scalars(select(FrozenScene.images).where(FrozenScene.encoding.is_not(None)))
    return {
        *db.scalars(select(Segment.file)),
        *db.scalars(select(PlanFile.file)),
        *db.scalars(select(Image.file)),
        *db.scalars(select(ModelRow.file)),
        *(name for names in frozen for name in names),
    }
