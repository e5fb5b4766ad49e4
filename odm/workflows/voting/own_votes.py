"""A person's own past votes, which only they can list, change and withdraw."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from odm.axis import Axis
from odm.errors import Refusal
from odm.store.schema import Campaign, FrozenScene, Pin, Vote, VoteChange
from odm.workflows.assess.replays import Replay, thawed
from odm.workflows.base.caller import Caller, User, record
from odm.workflows.base.sectors import StoredSector
from odm.workflows.voting.ballots import LEASE_S, cast
from odm.workflows.voting.waiting import PEOPLE

USUAL_PACE_S = 15
_PACED_BY, _FEWEST_GAPS = 30, 5  # of one's latest answers
# With a name or a scene, the audit log would tell a supervisor whose vote had just moved.
_SOMEBODY = User("a rater", "controller")


@dataclass(frozen=True)
class OwnVote:
    id: int
    level: int
    comment: str
    cast_s: int
    sector: str
    campaign: str | None
    scene: tuple[Axis, int] | None  # None for a blind vote, whose scene's time stays hidden


def own_votes(caller: Caller) -> list[OwnVote]:
    """Those that stand, newest first."""
    return _standing(caller)


def _standing(caller: Caller, *only: ColumnElement[bool]) -> list[OwnVote]:
    cast_s = select(func.min(VoteChange.created_s)).where(VoteChange.vote_id == Vote.id)
    vote = (Vote.id, Vote.level, Vote.comment, cast_s.scalar_subquery())
    where = (FrozenScene.sector, Campaign.name, Vote.blind, FrozenScene.axis, FrozenScene.tick)
    query = select(*vote, *where).select_from(Vote).join(FrozenScene).outerjoin(Campaign)
    query = query.where(Vote.rater == caller.user().name, Vote.source == PEOPLE, *only)
    with caller.workspace.read() as db:
        rows: Sequence[Any] = db.execute(
            query.where(Vote.level.is_not(None)).order_by(Vote.id.desc())
        ).all()
    return [
        OwnVote(number, level, comment, at_s, sector, campaign, None if blind else (axis, tick))
        for number, level, comment, at_s, sector, campaign, blind, axis, tick in rows
    ]


def disagreements(caller: Caller, sector: StoredSector) -> dict[int, OwnVote]:
    """By tick: one's votes in sight of the model's level."""
    here = (FrozenScene.sector == sector.name, FrozenScene.axis == sector.axis, ~Vote.blind)
    return {vote.scene[1]: vote for vote in reversed(_standing(caller, *here)) if vote.scene}


def replay_of(caller: Caller, vote_id: int) -> Replay:
    name = caller.user().name
    with caller.workspace.read() as db:
        return thawed(db.get_one(FrozenScene, _own(db, vote_id, name).scene_id))


def change_vote(caller: Caller, vote_id: int, level: int, comment: str = "") -> None:
    """A blind vote stays blind, so its level is fixed once the rater was shown another."""
    name = caller.user().name
    with caller.workspace.write() as db:
        vote = _own(db, vote_id, name)
        shown = select(Vote.id).filter_by(scene_id=vote.scene_id, rater=name, blind=False)
        if vote.blind and level != vote.level and (db.scalar(shown) or db.get(Pin, vote.scene_id)):
            raise Refusal(
                "You rated this scene blind, and have been shown a level for it since. "
                "So you can withdraw this vote, but no longer change its level."
            )
        before = vote.level, vote.comment
        cast(db, vote.scene_id, name, level, comment, blind=vote.blind)
        if before != (vote.level, vote.comment):
            record(db, _SOMEBODY, "Changed a vote of their own")


def withdraw_vote(caller: Caller, vote_id: int) -> None:
    """The scene is not put to this person again."""
    name = caller.user().name
    with caller.workspace.write() as db:
        vote = _own(db, vote_id, name)
        cast(db, vote.scene_id, name, None, blind=vote.blind, skipped=vote.blind)
        record(db, _SOMEBODY, "Withdrew a vote of their own")


def own_pace_s(caller: Caller) -> float:
    """How long this person has lately taken over a scene, breaks aside."""
    query = select(VoteChange.created_s).join(Vote).where(Vote.rater == caller.user().name)
    with caller.workspace.read() as db:
        times_s = db.scalars(query.order_by(VoteChange.id.desc()).limit(_PACED_BY)).all()
    gaps = [later - earlier for later, earlier in pairwise(times_s) if later - earlier < LEASE_S]
    return max(statistics.fmean(gaps), 1) if len(gaps) >= _FEWEST_GAPS else USUAL_PACE_S


def _own(db: Session, vote_id: int, name: str) -> Vote:
    vote = db.scalar(select(Vote).filter_by(id=vote_id, rater=name, source=PEOPLE))
    if vote is None or vote.level is None:
        raise Refusal("You have no such vote. It may have been withdrawn in another tab.")
    return vote
