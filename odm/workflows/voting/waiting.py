"""Which of a campaign's scenes still wait, and for whom.

One rule serves a rater's next scene and a campaign's state. So a campaign is finished exactly when
it has no scene for anybody.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, exists, func, select
from sqlalchemy.orm import Session

from odm.store.schema import Account, Campaign, Lease, Pin, Task, Vote, now_s
from odm.workflows.base.caller import LOCAL, Caller

PEOPLE = "people"
PRACTICE = "practice"  # the source of answers in a practice round, which no label counts

# The votes that count towards a campaign's number for each scene.
_COUNTED = (Vote.scene_id == Task.scene_id) & (Vote.source == PEOPLE) & Vote.blind
_THEIRS = (Vote.scene_id == Task.scene_id) & Vote.rater.in_(bindparam("raters", expanding=True))
_VOTED = (Vote.source == PEOPLE) & Vote.level.is_not(None)
# After any of these a person has no blind vote left to give: what was seen cannot be unseen.
_SPENT = _VOTED | Vote.skipped | ~Vote.blind
_TASKS = select(
    Task.id,
    Task.scene_id,
    select(func.count(Vote.level)).where(_COUNTED).scalar_subquery(),
    exists().where(_THEIRS, _VOTED),
    select(func.count(Vote.rater.distinct())).where(_THEIRS, _SPENT).scalar_subquery(),
    exists().where(Pin.scene_id == Task.scene_id),
    select(func.count())
    .where(Lease.scene_id == Task.scene_id, Lease.until_s > bindparam("now_s"))
    .where(Lease.rater.not_in(bindparam("raters", expanding=True)))
    .scalar_subquery(),
).where(Task.campaign_id == bindparam("campaign"))


@dataclass(frozen=True)
class TaskState:
    """A campaign's scene, as it stands for some raters."""

    id: int
    scene_id: int
    votes: int
    voted: bool  # by one of them
    due: bool  # to one of them
    leases: int  # how many others have it on screen


def task_states(db: Session, campaign: Campaign, raters: Collection[str]) -> list[TaskState]:
    rows = db.execute(_TASKS, {"campaign": campaign.id, "raters": list(raters), "now_s": now_s()})
    solo, quota = campaign.solo, campaign.votes_per_scene
    return [
        TaskState(
            task,
            scene,
            votes,
            voted,
            due=(solo or votes < quota) and spent < len(raters) and not pinned,
            leases=leases,
        )
        for task, scene, votes, voted, spent, pinned, leases in rows
    ]


def people(caller: Caller) -> list[str]:
    """Everybody who can vote: the active accounts, or without any the local user."""
    caller.user()
    with caller.home.read() as db:
        return list(db.scalars(select(Account.name).where(Account.active))) or [LOCAL.name]


def raters_of(members: Sequence[str], everybody: Sequence[str]) -> list[str]:
    return [name for name in everybody if not members or name in members]


def takes_part(campaign: Campaign, name: str) -> bool:
    """Now: not while the campaign is paused or closed."""
    return campaign.open and not campaign.paused and bool(raters_of(campaign.members, [name]))
