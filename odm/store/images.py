"""Imported images on disk, and each sequence's framing."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.imaging.framing import UNFRAMED, Framing
from odm.imaging.pictures import framed
from odm.imaging.png import ORIGIN_KEY
from odm.store.integrity import read_whole
from odm.store.schema import Image
from odm.store.workspace import Workspace, read_setting, write_setting


def image_files(workspace: Workspace, sector_id: int, day: int) -> dict[int, str]:
    """A day's files by tick, in order."""
    with workspace.read() as db:
        query = select(Image.tick, Image.file).where(Image.sector_id == sector_id, Image.day == day)
        return dict(db.execute(query.order_by(Image.tick)).all())


def read_picture(workspace: Workspace, file: str, framing: Framing) -> NDArray[np.uint8]:
    """Height × width × 3, at the image's own size. Any number of threads may call it."""
    return np.asarray(framed(read_whole(workspace, file), framing))


def origin_of(workspace: Workspace, file: str) -> str:
    """The file's own name or, if it is a cropped or masked export, that of its original."""
    with suppress(OSError), Pillow.open(workspace.files / file, formats=["PNG"]) as image:
        return str(image.info.get(ORIGIN_KEY, file))
    return file


def framing_of(workspace: Workspace, name: str) -> Framing:
    """It goes by the sequence's name, as frozen scenes do, and so outlasts the sequence."""
    with workspace.read() as db:
        return read_framing(db, name)


def read_framing(db: Session, name: str) -> Framing:
    stored = read_setting(db, _framing_key(name))
    return Framing.from_json(stored) if stored else UNFRAMED


def write_framing(db: Session, name: str, framing: Framing) -> None:
    write_setting(db, _framing_key(name), framing.to_json())


def _framing_key(name: str) -> str:
    return f"framing:{name.casefold()}"
