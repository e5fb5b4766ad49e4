"""Whether what is stored is still what was written."""

import hashlib
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store import database
from odm.store.cache import cached
from odm.store.schema import Base, FrozenStates, Image, Import, ModelRow, PlanFile, Segment
from odm.store.workspace import Workspace, file_name, referenced_files

_REMEDY = "Copy it back from the folder 'files' of a backup, or remove what it belongs to."


def whole(workspace: Workspace, name: str) -> Path:
    """The path of a stored file, or a refusal that names it if it is missing or damaged."""
    path = workspace.files / name
    try:
        _verified(path)
    except OSError:
        if fault := file_fault(path):
            raise _refusal(workspace, path, fault) from None
    return path


def read_whole(workspace: Workspace, name: str) -> bytes:
    """Like `whole`, for a small file that is read once."""
    path = workspace.files / name
    with suppress(OSError):
        if file_name(content := path.read_bytes(), path.suffix) == name:
            return content
    raise _refusal(workspace, path, file_fault(path) or "unreadable")


def _refusal(workspace: Workspace, path: Path, fault: str) -> Refusal:
    with workspace.read() as db:
        return Refusal(f"{described(db, path, fault)} {_REMEDY}")


def file_fault(path: Path) -> str | None:
    """Reads the whole file, whose name is the start of its hash."""
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return "missing"
    except OSError as error:
        return f"unreadable ({error.strerror})"
    return None if digest.startswith(path.stem) else "damaged"


@cached  # a day's tracks are opened again for every scene that is looked at
def _verified(path: Path) -> None:
    if fault := file_fault(path):
        raise OSError(fault)


def described(db: Session, path: Path, fault: str) -> str:
    """A file's fault, and what the user knows the file as."""
    of_import = select(Import.id, Import.name).limit(1)
    if model := db.scalar(select(ModelRow.name).filter_by(file=path.name).limit(1)):
        use = f"the model '{model}'"
    elif entry := db.execute(of_import.join(Segment).filter_by(file=path.name)).first():
        use = f"tracks of import {entry.id}, '{entry.name}'"
    elif entry := db.execute(of_import.join(PlanFile).filter_by(file=path.name)).first():
        use = f"flight plans of import {entry.id}, '{entry.name}'"
    elif entry := db.execute(of_import.join(Image).filter_by(file=path.name)).first():
        use = f"an image of import {entry.id}, '{entry.name}'"
    else:
        use = "an image that was put up for rating"
    return f"{path} is {fault}. It holds {use}."


def check(workspace: Workspace) -> list[str]:
    """A line for each fault. It holds nobody up, and changes nothing."""
    with workspace.read() as db:
        if faults := database_faults(db):
            return faults
        names = referenced_files(db)
    found = {name: fault for name in names if (fault := content_fault(workspace.files / name))}
    with workspace.read() as db:
        still_needed = referenced_files(db) & found.keys()  # a feed merges its files meanwhile
        return [described(db, workspace.files / name, found[name]) for name in sorted(still_needed)]


def content_fault(path: Path) -> str | None:
    """`file_fault`, and for a checkpoint also whether this release can run it."""
    from odm.learning.checkpoint import load

    if (fault := file_fault(path)) or path.suffix != ".safetensors":
        return fault
    try:
        load(path)
    except Refusal as refusal:
        return f"not usable ({refusal})"
    return None


def database_faults(db: Session) -> list[str]:
    """By SQLite's own checks, since PostgreSQL has none built in, and by reading every row."""
    if faults := database.structure_faults(db.connection()):
        return faults
    for table in Base.metadata.sorted_tables:
        try:
            for row in db.execute(select(table).execution_options(yield_per=100)):
                if table is FrozenStates.__table__:
                    pa.ipc.open_stream(row.content).read_all()
        except (ValueError, OSError, pa.ArrowException):
            faults.append(f"The database's table {table.name} has a row that cannot be read.")
    return faults
