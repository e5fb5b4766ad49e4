"""Imported images on disk."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from odm.imaging.png import from_png
from odm.store.integrity import whole
from odm.store.schema import Image
from odm.store.workspace import Workspace


def image_files(workspace: Workspace, sector_id: int, day: int) -> dict[int, str]:
    """A day's files by tick, in order."""
    with workspace.read() as db:
        query = select(Image.tick, Image.file).where(Image.sector_id == sector_id, Image.day == day)
        return dict(db.execute(query.order_by(Image.tick)).all())


def read_pixels(workspace: Workspace, files: Sequence[str]) -> NDArray[np.uint8]:
    return np.stack([from_png(whole(workspace, file).read_bytes()) for file in files])
