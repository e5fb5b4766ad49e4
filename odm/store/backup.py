"""A workspace as one zip: its files, and its tables as SQLite whatever database they live in."""

import json
import tempfile
import zipfile
import zlib
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.files import replacing
from odm.store import database
from odm.store.schema import Base, Job, Lease, Setting, SignIn, SignInFailure
from odm.store.workspace import FILE_NAME, Workspace, read_setting, referenced_files, write_setting

FORMAT = 1
_MANIFEST, _DATABASE = "odm-backup.json", "odm.sqlite"
_PASSING = {kind.__tablename__ for kind in (SignIn, SignInFailure, Job, Lease)}
_TABLES: list[Table] = [t for t in Base.metadata.sorted_tables if t.name not in _PASSING]


def back_up(workspace: Workspace, path: Path) -> None:
    """Votes go on meanwhile. Imports and removals wait, so that every file stays in place."""
    if path.exists():
        raise Refusal(f"{path} exists. Choose a new name, so that no backup is overwritten.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}.")
    with workspace.read() as db:
        if _is_empty(db):
            raise Refusal(
                f"The workspace {workspace.root} is empty. Check --workspace or ODM_WORKSPACE."
            )
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
        workspace.lock("files"),
        replacing(path) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        copy = database.connect(database.sqlite_url(Path(folder) / _DATABASE))
        database.migrate(copy)
        with workspace.read() as db, database.transaction(copy, write=True) as target:
            _copy_tables(db.connection(), target)
            names = referenced_files(db)
        copy.dispose()
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT}))
        archive.write(Path(folder) / _DATABASE, _DATABASE, zipfile.ZIP_DEFLATED, 1)
        for name in sorted(names):
            archive.write(workspace.files / name, f"files/{name}")


def restore(workspace: Workspace, path: Path) -> None:
    try:
        with (
            zipfile.ZipFile(path) as archive,
            tempfile.TemporaryDirectory(dir=workspace.root) as folder,
            workspace.changing_files(),
        ):
            if json.loads(archive.read(_MANIFEST))["format"] > FORMAT:
                raise Refusal(f"{path.name} was made by a newer release of ODM. Upgrade ODM.")
            with workspace.read() as db:
                _require_empty(db)
            copy = database.connect(database.sqlite_url(Path(archive.extract(_DATABASE, folder))))
            try:
                if not database.is_current(copy):
                    database.migrate(copy)
                with database.transaction(copy, write=False) as source:
                    _restore_from(workspace, archive, source)
            finally:
                copy.dispose()
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError):
        raise Refusal(f"{path.name} is damaged, or not a backup of ODM. Nothing changed.") from None


def _restore_from(workspace: Workspace, archive: zipfile.ZipFile, source: Connection) -> None:
    with Session(source) as db:
        names = referenced_files(db)
    for name in names:
        content = archive.read(f"files/{name}")
        if not FILE_NAME.fullmatch(name) or workspace.put(content, Path(name).suffix) != name:
            raise zipfile.BadZipFile(name)
    with workspace.write() as db:
        _require_empty(db)
        identity = read_setting(db, "identity")  # of the folder, not of what is in it
        db.execute(delete(Setting))
        _copy_tables(source, db.connection())
        write_setting(db, "identity", identity)
        if workspace.engine.name == "postgresql":
            for table in (table for table in _TABLES if "id" in table.c):
                sequence = func.pg_get_serial_sequence(table.name, "id")
                db.execute(select(func.setval(sequence, func.max(table.c.id))))


def _is_empty(db: Session) -> bool:
    tables = (table for table in _TABLES if table.name != Setting.__tablename__)
    return not any(db.execute(select(table).limit(1)).first() for table in tables)


def _require_empty(db: Session) -> None:
    if not _is_empty(db):
        raise Refusal("This workspace is not empty. Restore into a new one (--workspace DIR).")


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in _TABLES:
        result = source.execute(select(table).execution_options(yield_per=1000))
        for rows in result.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
