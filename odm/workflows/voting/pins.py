"""An example scene for each level, which a supervisor pins and every rater can open.

Everybody may have seen an example's level, so a scene that was ever pinned is never put to the vote
again. The votes that it had stay.
"""

from sqlalchemy import select, update

from odm.errors import Refusal
from odm.levels import LEVELS
from odm.store.schema import FrozenScene, Pin
from odm.workflows.assess.replays import Replay, frozen, keep, thawed
from odm.workflows.base.caller import Caller, record


def pin(caller: Caller, replay: Replay, level: int) -> None:
    """It takes the place of that level's example so far."""
    user = caller.supervisor()
    if level not in LEVELS:
        raise Refusal("A level is a whole number from 1 to 5.")
    row = frozen(replay)
    with caller.workspace.write() as db:
        db.execute(update(Pin).filter_by(level=level).values(level=None))
        db.merge(Pin(scene_id=keep(db, row)[0], level=level))
        where = f"{replay.sector}, {replay.axis.spoken(replay.tick)}"
        record(db, user, f"Pinned {where} as the example of level {level}")


def unpin(caller: Caller, level: int) -> None:
    user = caller.supervisor()
    with caller.workspace.write() as db:
        for row in db.scalars(select(Pin).filter_by(level=level)):
            row.level = None
            record(db, user, f"Unpinned the example of level {level}")


def pinned_levels(caller: Caller) -> list[int]:
    caller.user()
    with caller.workspace.read() as db:
        return sorted(filter(None, db.scalars(select(Pin.level))))


def example_of(caller: Caller, level: int) -> Replay | None:
    caller.user()
    with caller.workspace.read() as db:
        scene = db.scalar(select(FrozenScene).join(Pin).where(Pin.level == level))
        return thawed(scene) if scene else None
