"""A replay's imported images as people see them: under their sequence's framing as it now is."""

from odm.imaging.framing import Framing
from odm.imaging.pictures import framed
from odm.imaging.screen import Shown, for_screen
from odm.store.cache import cached
from odm.store.images import framing_of
from odm.store.integrity import read_whole
from odm.store.workspace import Workspace
from odm.threads import side_by_side
from odm.workflows.assess.replays import Replay
from odm.workflows.base.caller import Caller

# The longest side in pixels, and the bytes, of each picture.
FULL = 5120, 800_000
THUMBNAIL = 320, 25_000


def pictures_of(caller: Caller, replay: Replay) -> list[Shown]:
    """The scene, after the images that precede it."""
    return _pictures(caller, replay, replay.images, FULL)


def thumbnail_of(caller: Caller, replay: Replay) -> Shown:
    return _pictures(caller, replay, replay.images[-1:], THUMBNAIL)[0]


def _pictures(
    caller: Caller, replay: Replay, files: tuple[str, ...], limits: tuple[int, int]
) -> list[Shown]:
    caller.user()
    framing = framing_of(caller.workspace, replay.sector)
    return list(side_by_side(lambda file: _shown(caller.workspace, file, framing, limits), files))


@cached  # the next scene shows four of the five again
def _shown(workspace: Workspace, file: str, framing: Framing, limits: tuple[int, int]) -> Shown:
    return for_screen(framed(read_whole(workspace, file), framing), *limits)
