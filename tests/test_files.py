import os
from pathlib import Path

from odm.files import write_atomically


def test_a_new_file_and_every_new_folder_above_it_are_synced(tmp_path, monkeypatch):
    path, synced = tmp_path / "a" / "b" / "file", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    write_atomically(path, b"content")
    before_it_is_named = [(Path(p).stat().st_ino, False) for p in (tmp_path, tmp_path / "a", path)]
    assert synced == [*before_it_is_named, (path.parent.stat().st_ino, True)]
