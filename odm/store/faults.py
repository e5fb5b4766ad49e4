"""Plain words for what goes wrong with disks and databases."""

import errno

from sqlalchemy.exc import DBAPIError

from odm.errors import Refusal

_FULL = "The disk is full, so this was not saved. What was stored before is safe. Free some space."
_READ_ONLY = (
    "The workspace cannot be written to, so this was not saved. "
    "Check its permissions, and that its disk is not mounted read-only."
)
_DAMAGED = "The workspace's database is damaged. Restore a backup into an empty workspace."
_BY_CODE = {
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": "The disk is full or failing, so this was not saved. Free some space.",
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_CANTOPEN": _READ_ONLY,
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_BUSY": "The workspace is busy, so this was not saved. Try again.",
    "53100": _FULL,  # PostgreSQL's disk_full
    "25006": _READ_ONLY,  # read_only_sql_transaction
}


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None for a fault of the program's own."""
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, DBAPIError):
        code = getattr(error.orig, "sqlite_errorname", "") or getattr(error.orig, "sqlstate", "")
        if not code:
            return f"The database cannot be reached: {str(error.orig).splitlines()[0]}"
        return next((text for start, text in _BY_CODE.items() if code.startswith(start)), None)
    if isinstance(error, OSError) and error.errno:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return _FULL
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return f"{where}permission denied, or the disk is read-only. Nothing was changed."
        return f"{where}{error.strerror}."
    return None
