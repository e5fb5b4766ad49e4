"""Uploaded files as paths for the readers. No page takes a path on the server from a visitor."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from odm.errors import Refusal


@contextmanager
def on_disk(uploads: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """The files in one temporary folder, under their own names as far as those are harmless."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "upload"
        folder.mkdir()
        paths = []
        for upload in uploads:
            name = re.sub(r'[\x00-\x1f/\\*?"<>|]', "_", upload.name).lstrip(". ")[-100:]
            if (path := folder / (name or "upload")).exists():
                raise Refusal(f"Two of the files are named {path.name}. Upload them one at a time.")
            path.write_bytes(upload.getbuffer())
            paths.append(path)
        yield paths
