"""A workspace as one zip: its files, and its tables as SQLite whatever database they live in."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.files import PART, remove_abandoned, replacing
from odm.store import database
from odm.store.faults import DAMAGED, explain
from odm.store.integrity import content_fault, database_faults, described, file_fault
from odm.store.schema import Base, Job, Lease, Setting, SignIn, SignInFailure
from odm.store.workspace import FILE_NAME, Workspace, read_setting, referenced_files, write_setting

FORMAT = 1
_MANIFEST, _DATABASE = "odm-backup.json", "odm.sqlite"
_PASSING = {kind.__tablename__ for kind in (SignIn, SignInFailure, Job, Lease)}
_TABLES: list[Table] = [t for t in Base.metadata.sorted_tables if t.name not in _PASSING]
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def back_up(workspace: Workspace, path: Path, *, skip_damaged: bool = False) -> list[str]:
    """Of the workspace as it is at the start. All other work goes on meanwhile.

    Returns a line for each file that was skipped.
    """
    if path.exists():
        raise Refusal(f"{path} exists. Choose a new name, so that no backup is overwritten.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    require_content(workspace)
    remove_abandoned(path.parent.glob(f"{PART}*"))
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=PART) as folder,
        workspace.keeping_files(),
        replacing(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        copy = database.connect(database.sqlite_url(Path(folder) / _DATABASE))
        database.migrate(copy)
        with workspace.read() as db, database.transaction(copy, write=True) as target:
            _copy_tables(db.connection(), target)
            paths = [workspace.files / name for name in sorted(referenced_files(db))]
        copy.dispose()
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT}))
        archive.write(Path(folder) / _DATABASE, _DATABASE, zipfile.ZIP_DEFLATED, 1)
        faults = []
        for stored in paths:
            if fault := file_fault(stored):
                with workspace.read() as db:
                    faults.append(described(db, stored, fault))
            else:
                archive.write(stored, f"files/{stored.name}")
        if faults and not skip_damaged:
            raise Refusal(
                f"No backup was written. {' '.join(faults)} Copy such files back from the folder "
                "'files' of an earlier backup, or back up all the rest with --skip-damaged."
            )
    return faults


def restore(workspace: Workspace, path: Path, *, skip_damaged: bool = False) -> list[str]:
    """Returns a line for each file that was skipped."""
    with _opened(path, workspace.root) as (source, files), workspace.changing_files():
        with workspace.read() as db:
            _require_empty(db)
        faults = []
        for file in files:
            if fault := file_fault(file):
                faults.append(described(source, Path("files", file.name), fault))
            else:
                workspace.put(file.read_bytes(), file.suffix)
        if faults and not skip_damaged:
            raise Refusal(
                f"{path.name} is damaged. Nothing changed. {' '.join(faults)} "
                "Restore another backup, or all the rest of this one with --skip-damaged."
            )
        with workspace.write() as db:
            _require_empty(db)
            identity = read_setting(db, "identity")  # of the folder, not of what is in it
            db.execute(delete(Setting))
            _copy_tables(source.connection(), db.connection())
            write_setting(db, "identity", identity)
            if workspace.engine.name == "postgresql":
                for table in (table for table in _TABLES if "id" in table.c):
                    sequence = func.pg_get_serial_sequence(table.name, "id")
                    db.execute(select(func.setval(sequence, func.max(table.c.id))))
    return faults


def check_backup(path: Path) -> list[str]:
    """A line for each faulty file. Tables that could not be restored are a refusal."""
    with _opened(path) as (source, files):
        found = ((Path("files", file.name), content_fault(file)) for file in files)
        return [described(source, file, fault) for file, fault in found if fault]


def require_content(workspace: Workspace) -> None:
    """A mistyped folder opens as a new workspace, which must not pass for the centre's."""
    with workspace.read() as db:
        if _is_empty(db):
            raise Refusal(
                f"The workspace {workspace.root} is empty. Check --workspace or ODM_WORKSPACE."
            )


@contextmanager
def _opened(path: Path, scratch: Path | None = None) -> Iterator[tuple[Session, Iterator[Path]]]:
    """A backup's tables in this release's schema, and the files that they refer to."""
    damaged = f"{path.name} is damaged, or not a backup of ODM. Nothing changed."
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch, prefix=PART)))
        copy = database.connect(database.sqlite_url(folder / _DATABASE))
        stack.callback(copy.dispose)
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            if json.loads(archive.read(_MANIFEST))["format"] > FORMAT:
                raise Refusal(f"{path.name} was made by a newer release of ODM. Upgrade ODM.")
            archive.extract(_DATABASE, folder)
            if database.revision_of(copy) is None:
                raise Refusal(damaged)
            database.migrate(copy)
            connection = stack.enter_context(database.transaction(copy, write=False))
            db = stack.enter_context(Session(connection))
            faults = database_faults(db)
        except (*_BROKEN_ZIP, KeyError, TypeError, ValueError):
            raise Refusal(damaged) from None
        except DatabaseError as error:
            if explain(error) in (DAMAGED, None):
                raise Refusal(damaged) from None
            raise
        if faults or not all(map(FILE_NAME.fullmatch, names := referenced_files(db))):
            raise Refusal(" ".join([damaged, *faults]))
        yield db, _unpacked(archive, sorted(names), folder)


def _unpacked(archive: zipfile.ZipFile, names: list[str], folder: Path) -> Iterator[Path]:
    """One at a time, so that little space is needed. Each is as absent or as broken as it is."""
    for name in names:
        with suppress(KeyError):
            member = archive.getinfo(f"files/{name}")
            try:
                content = archive.read(member)
            except _BROKEN_ZIP:
                content = b""
            (folder / name).write_bytes(content)
        yield folder / name
        (folder / name).unlink(missing_ok=True)


def _is_empty(db: Session) -> bool:
    tables = (table for table in _TABLES if table.name != Setting.__tablename__)
    return not any(db.execute(select(table).limit(1)).first() for table in tables)


def _require_empty(db: Session) -> None:
    if not _is_empty(db):
        raise Refusal("This workspace is not empty. Restore into a new one (--workspace DIR).")


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in _TABLES:
        result = source.execute(select(table).execution_options(yield_per=100))
        for rows in result.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
