"""A practice round: rate scenes on which colleagues have settled, and see their consensus."""

import numpy as np
import pandas as pd
from sqlalchemy import select

from odm.labels.consensus import DEFAULT_METHOD
from odm.store.schema import Campaign, FrozenScene, Pin, Vote
from odm.workflows.assess.replays import Replay, thawed
from odm.workflows.base.caller import Caller
from odm.workflows.voting.ballots import Outdated, cast
from odm.workflows.voting.consensus import RULING, labels_from, standing_votes
from odm.workflows.voting.waiting import PEOPLE, PRACTICE, raters_of, task_states

ROUND = 10  # scenes


def practice_round(caller: Caller, seed: int | None = None) -> list[int]:
    """The ids of a few settled scenes, shuffled, with the levels as evenly among them as can be."""
    rng = np.random.default_rng(seed)
    levels = _settled(caller).sample(frac=1, random_state=rng)
    turns = levels.groupby(levels).cumcount().sort_values(kind="stable")
    return rng.permutation(turns.index[:ROUND]).tolist()


def practice_scene(caller: Caller, scene_id: int) -> Replay | None:
    """None if it has gone with its votes."""
    caller.user()
    with caller.workspace.read() as db:
        scene = db.get(FrozenScene, scene_id)
    return thawed(scene) if scene else None


def practise(caller: Caller, scene_id: int, level: int) -> int:
    """Returns the consensus. The answer is kept only so that this person is never asked again."""
    name, settled = caller.user().name, _settled(caller)
    with caller.workspace.write() as db:
        own = db.scalar(select(Vote.id).filter_by(scene_id=scene_id, rater=name))
        if own or scene_id not in settled.index or not db.get(FrozenScene, scene_id):
            raise Outdated("That scene is no longer one to practise on.")
        cast(db, scene_id, name, level, source=PRACTICE, blind=False)
    return int(settled[scene_id])


def is_new_to_rating(caller: Caller) -> bool:
    name = caller.user().name
    with caller.workspace.read() as db:
        return db.scalar(select(Vote.id).filter_by(rater=name).limit(1)) is None


def _settled(caller: Caller) -> pd.Series:
    """By scene id, the labels that were ruled on, or that several people gave without dispute.

    Left out are the scenes that this person has answered, or that a campaign still wants from them.
    """
    name, votes = caller.user().name, standing_votes(caller.workspace, PEOPLE)
    labels = labels_from(caller.workspace, votes, PEOPLE, DEFAULT_METHOD)
    agreed = (labels["rule"] == RULING) | ((labels["votes"] > 1) & ~labels["disputed"])
    with caller.workspace.read() as db:
        barred = [
            *db.scalars(select(Vote.scene_id).filter_by(rater=name)),
            *db.scalars(select(Pin.scene_id)),
        ]
        for campaign in db.scalars(select(Campaign).filter_by(open=True, solo=False)).all():
            if raters_of(campaign.members, [name]):
                barred += [task.scene_id for task in task_states(db, campaign, [name]) if task.due]
    return labels.loc[agreed & ~labels.index.isin(barred), "level"]
