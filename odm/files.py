"""Files that are there whole or not at all."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PART = ".part-odm-"  # begins the name of whatever is still being written
ABANDONED_S = 24 * 3600


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file, readable by its owner alone, that takes the place of `path` once it is complete.

    Unless it is `durable`, a power cut may spoil it.
    """
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=PART)
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if durable:
        _sync(path.parent)


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    make_folder(path.parent) if durable else path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, durable=durable) as file:
        file.write(content)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        _sync(folder.parent)


def remove_abandoned(parts: Iterable[Path], idle_s: float = ABANDONED_S) -> None:
    """Delete the unfinished files and folders that a killed process has left."""
    for path in list(parts):
        with suppress(OSError):  # finished meanwhile, or another user's
            if not idle_s or time.time() - path.lstat().st_mtime > idle_s:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _sync(folder: Path) -> None:
    """A new name outlasts a power cut only once its folder is on the disk."""
    try:
        handle = os.open(folder, os.O_RDONLY)
    except PermissionError:  # Windows opens no folder
        return
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.EBADF):  # some file systems cannot
            raise
    finally:
        os.close(handle)
