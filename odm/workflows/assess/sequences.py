"""An imported sequence as a model takes it: its images, and what is not traffic on them.

A day has one usual view. An image of another size or theme is a **stray**, and gets its backdrop
from those around it that look the same.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from odm.imaging.backdrop import FEWEST, SAMPLE, Backdrop, Look, Pixels, backdrops_of, grouped
from odm.imaging.framing import Framing
from odm.imaging.images import Images, spread_over
from odm.learning.model import Model, Prediction
from odm.store.cache import cached
from odm.store.images import image_files, read_picture
from odm.store.workspace import Workspace
from odm.workflows.base.sectors import StoredSector

_SETTLED_AFTER = 240  # of a day's images. Until then, each new one can move the levels before it
STRAY_REACH = _SETTLED_AFTER + SAMPLE  # so many later images can move a stray's level


def images_of(workspace: Workspace, files: Sequence[str], framing: Framing) -> Images:
    return Images.lazy(lambda row: read_picture(workspace, files[row], framing), len(files))


def backdrop_files(workspace: Workspace, sector: StoredSector, day: int) -> list[str]:
    """Some of the day's first images. While it has few, the day before helps out."""
    files = list(image_files(workspace, sector.id, day).values())[:_SETTLED_AFTER]
    if len(files) < SAMPLE:
        files = [*image_files(workspace, sector.id, day - 1).values(), *files][-_SETTLED_AFTER:]
    return [files[row] for row in spread_over(len(files), SAMPLE)]


def backdrops_for(
    workspace: Workspace, sector: StoredSector, tick: int, picture: Pixels
) -> list[Backdrop]:
    """Those with which `assess_pictures` reads the image at this tick."""
    day = sector.axis.day(tick)
    usual = _backdrops(workspace, backdrop_files(workspace, sector, day), sector.framing)
    if not _is_stray(picture, usual):
        return usual
    views = _views_around(workspace, sector, day, np.array([tick]))
    return next((_backdrops_of_view(workspace, sector, view) for view, _ in views), usual)


def assess_pictures(
    workspace: Workspace, sector: StoredSector, day: int, model: Model, files: dict[int, str]
) -> tuple[Prediction, NDArray[np.bool_]]:
    """For these files by tick, and which are strays. One whose map is unknown is unfamiliar."""
    usual = _backdrops(workspace, backdrop_files(workspace, sector, day), sector.framing)
    ticks, stray = np.array(list(files), np.int64), np.zeros(len(files), bool)
    images = images_of(workspace, list(files.values()), sector.framing)

    def noted(row: int) -> Pixels:  # on the way, so that no usual image is decoded twice
        stray[row] = _is_stray(picture := images[row], usual)
        return picture

    def assess(images: Images, ticks: NDArray[np.int64], backdrops: list[Backdrop]) -> Prediction:
        return model.assess(images, sector.encoding, sector.name, ticks, sector.axis, backdrops)

    first = assess(Images.lazy(noted, len(images)), ticks, usual)
    parts, rows = [replace(first, unfamiliar=first.unfamiliar | stray)], np.arange(len(ticks))
    for view, due in _views_around(workspace, sector, day, ticks[stray]):
        own = np.array(list(view), np.int64)
        alike = images_of(workspace, list(view.values()), sector.framing)
        rows[np.searchsorted(ticks, due)] = np.searchsorted(own, due) + sum(
            len(part.levels) for part in parts
        )
        parts.append(assess(alike, own, _backdrops_of_view(workspace, sector, view)))
    return Prediction.joined(parts).take(rows), stray


def _is_stray(picture: Pixels, usual: list[Backdrop]) -> bool:
    return not any(each.has_map and Look.of(picture).is_like(each.look) for each in usual)


def _views_around(
    workspace: Workspace, sector: StoredSector, day: int, strays: NDArray[np.int64]
) -> list[tuple[dict[int, str], NDArray[np.int64]]]:
    """Files by tick that look alike and are enough to tell their map, and the strays they serve."""
    files = image_files(workspace, sector.id, day) if len(strays) else {}
    ticks, found = np.array(list(files), np.int64), []
    for start in range(0, len(ticks), _SETTLED_AFTER):
        if len(due := np.intersect1d(strays, ticks[start : start + _SETTLED_AFTER])):
            around = ticks[max(start - SAMPLE, 0) : start + STRAY_REACH]
            for rows in grouped([_look(workspace, files[t], sector.framing) for t in around]):
                if len(rows) >= FEWEST and len(own := np.intersect1d(due, around[rows])):
                    found.append(({tick: files[tick] for tick in around[rows].tolist()}, own))
    return found


def _backdrops_of_view(
    workspace: Workspace, sector: StoredSector, view: dict[int, str]
) -> list[Backdrop]:
    files = list(view.values())
    return _backdrops(
        workspace, [files[i] for i in spread_over(len(files), SAMPLE)], sector.framing
    )


@cached
def _look(workspace: Workspace, file: str, framing: Framing) -> Look:
    return Look.of(read_picture(workspace, file, framing))


@cached
def _backdrops(workspace: Workspace, files: list[str], framing: Framing) -> list[Backdrop]:
    """Only that of the commonest view, since votes may hold on one and not on another."""
    return backdrops_of(images_of(workspace, files, framing))[:1]
