"""Plain words for what goes wrong with disks and databases."""

import errno

from sqlalchemy.exc import DBAPIError

from odm.errors import Refusal

_FULL = "The disk is full, so this was not saved. What was stored before is safe. Free some space."
_READ_ONLY = (
    "The workspace cannot be written to, so this was not saved. "
    "Check its permissions, and that its disk is not mounted read-only."
)
DAMAGED = "The workspace's database is damaged. Restore a backup into an empty workspace."
USE_UTF8 = "Use one made with: CREATE DATABASE odm ENCODING 'UTF8' TEMPLATE template0."
_AWAY = "The database cannot be reached: {cause}"
_NO_RIGHTS = (
    "The database refuses its user: {cause}. That user needs a schema of its own. "
    "Have an administrator run: GRANT USAGE, CREATE ON SCHEMA public TO the user, "
    "or name another schema in its search_path."
)
_BY_CODE = {
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": "The disk is full or failing, so this was not saved. Free some space.",
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_CANTOPEN": _READ_ONLY,
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
    "SQLITE_BUSY": "The workspace is busy, so this was not saved. Try again.",
    # PostgreSQL's, by class or by single code
    "08": _AWAY,  # connection_exception
    "57P": _AWAY,  # it is shutting down, has crashed, or is starting up
    "53300": _AWAY,  # too_many_connections
    "42501": _NO_RIGHTS,  # insufficient_privilege
    "3F000": _NO_RIGHTS,  # invalid_schema_name, also for one that the user may not use
    "22P05": f"The database's encoding cannot hold that text, so it was not saved. {USE_UTF8}",
    "XX001": DAMAGED,  # data_corrupted
    "XX002": DAMAGED,  # index_corrupted
    "53100": _FULL,  # disk_full
    "25006": _READ_ONLY,  # read_only_sql_transaction
}


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None for a fault of the program's own."""
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, DBAPIError):
        code = getattr(error.orig, "sqlite_errorname", "") or getattr(error.orig, "sqlstate", "")
        known = (text for start, text in _BY_CODE.items() if code.startswith(start))
        text = next(known, None) if code else _AWAY
        return text and text.format(cause=str(error.orig).partition("\n")[0])
    if isinstance(error, OSError) and error.errno:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return _FULL
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            return f"{where}permission denied, or the disk is read-only. Nothing was changed."
        return f"{where}{error.strerror}."
    return None
