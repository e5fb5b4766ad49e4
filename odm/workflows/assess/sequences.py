"""An imported sequence as a model takes it: its images, and what is not traffic on them."""

from collections.abc import Sequence

from odm.imaging.backdrop import SAMPLE, Backdrop, backdrops_of
from odm.imaging.framing import Framing
from odm.imaging.images import Images, spread_over
from odm.store.cache import cached
from odm.store.images import image_files, read_picture
from odm.store.workspace import Workspace
from odm.workflows.base.sectors import StoredSector

_SETTLED_AFTER = 240  # of a day's images. Until then, each new one can move the levels before it


def images_of(workspace: Workspace, files: Sequence[str], framing: Framing) -> Images:
    return Images.lazy(lambda row: read_picture(workspace, files[row], framing), len(files))


def backdrop_files(workspace: Workspace, sector: StoredSector, day: int) -> list[str]:
    """Some of the day's first images. While it has few, the day before helps out."""
    files = list(image_files(workspace, sector.id, day).values())[:_SETTLED_AFTER]
    if len(files) < SAMPLE:
        files = [*image_files(workspace, sector.id, day - 1).values(), *files][-_SETTLED_AFTER:]
    return [files[row] for row in spread_over(len(files), SAMPLE)]


def backdrops_on(workspace: Workspace, sector: StoredSector, day: int) -> list[Backdrop]:
    return _backdrops(workspace, backdrop_files(workspace, sector, day), sector.framing)


@cached
def _backdrops(workspace: Workspace, files: list[str], framing: Framing) -> list[Backdrop]:
    return backdrops_of(images_of(workspace, files, framing))
