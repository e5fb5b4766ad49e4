"""The specimens and simulated panels that README.md describes, as folders of plain files."""

import hashlib
import tarfile
import tempfile
from pathlib import Path

import pytest

_HERE = Path(__file__).resolve().parent
_UNPACKED = _HERE.parents[1] / "build" / "data"


def _unpacked(name):
    archive = _HERE / f"{name}.tar.xz"
    folder = _UNPACKED / hashlib.sha256(archive.read_bytes()).hexdigest()[:12] / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as part, tarfile.open(archive) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
            tar.extractall(part)
            try:
                Path(part, name).rename(folder)
            except OSError:
                if not folder.is_dir():  # or else another process has just unpacked it
                    raise
    return folder


FORMATS, CASES, SWISS, OPINIONS = map(_unpacked, ["formats", "cases", "swiss", "opinions"])

# Other projects' files, each under its own licence, stay outside the repository.
PUBLIC = _HERE.parents[2] / "shared" / "data" / "public"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="../shared/data/public is absent")
