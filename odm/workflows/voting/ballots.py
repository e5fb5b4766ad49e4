"""Rating scenes: the next one to see, and the vote on it."""

from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.levels import LEVELS
from odm.store.schema import (
    Campaign,
    FrozenScene,
    Lease,
    Pin,
    Task,
    Vote,
    VoteChange,
    now_s,
)
from odm.workflows.assess.replays import Replay, frozen, keep, replay_at, thawed
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.voting.waiting import PEOPLE, PRACTICE, TaskState, takes_part, task_states

MAX_COMMENT = 500
LEASE_S = 120


class Outdated(Refusal):
    """What a tab shows is no longer so, and it has to move on."""


@dataclass(frozen=True)
class Ballot:
    task_id: int
    replay: Replay
    comment: str  # that came with an answer which was taken back


@dataclass(frozen=True)
class Receipt:
    """For one answer. An Undo takes back that one, and never what has replaced it."""

    task_id: int
    vote_id: int
    change_id: int


@dataclass(frozen=True)
class Progress:
    voted: int
    left: int


def next_ballot(caller: Caller, campaign_id: int) -> tuple[Ballot | None, Progress]:
    """Of the scenes that this person has not dealt with, the one nearest to having its votes.

    Scenes that enough colleagues have on screen come last, so that a group shares out the work.
    """
    name = caller.user().name
    with caller.workspace.write() as db:
        campaign = _joined(db, campaign_id, name)
        due, progress = _due(db, campaign, name)
        if not due:
            return None, progress
        quota = campaign.votes_per_scene
        task = min(due, key=lambda t: (t.votes + t.leases >= quota, -t.votes - t.leases, t.id))
        scene, comment = _leased(db, name, task.scene_id)
    return Ballot(task.id, thawed(scene), comment), progress


def vote(caller: Caller, task_id: int, level: int | None, comment: str = "") -> Receipt:
    """Rate a task's scene, or skip it with None. Once this returns, the vote is on the disk.

    A blind vote stands until it is taken back. Sending the same one again changes nothing.
    """
    name = caller.user().name
    with caller.workspace.write() as db:
        task, campaign = _task(db, task_id, name)
        answers = select(Vote).filter_by(scene_id=task.scene_id, rater=name)
        if db.get(Pin, task.scene_id) or db.scalar(answers.filter_by(source=PRACTICE)):
            raise Outdated("That scene's level has been shown, as an example or in practice.")
        own = answers.filter_by(source=PEOPLE)
        earlier = db.scalar(own.filter_by(blind=True).where(Vote.level.is_not(None)))
        if earlier and (earlier.level, earlier.comment) != (level, checked_comment(comment)):
            raise Outdated(
                f"You have rated that scene {earlier.level} in another tab, and that vote stands."
            )
        seen = db.scalar(own.filter_by(blind=False))  # what was seen cannot be unseen
        db.execute(delete(Lease).filter_by(rater=name))
        row = cast(
            db,
            task.scene_id,
            name,
            level,
            comment,
            skipped=level is None,
            blind=bool(earlier or level is None or not seen),
            at_random=task.drawn_at_random,
        )
        if not earlier:
            row.campaign_id = None if campaign.solo else campaign.id
        return Receipt(task_id, row.id, _last_change(db, row.id))


def undo(caller: Caller, receipt: Receipt) -> tuple[Ballot, Progress]:
    """Take back that vote or skip, and get the scene again with its comment."""
    name = caller.user().name
    with caller.workspace.write() as db:
        task, campaign = _task(db, receipt.task_id, name)
        row = db.scalar(select(Vote).filter_by(id=receipt.vote_id, rater=name))
        if row is None or _last_change(db, row.id) != receipt.change_id:
            raise Outdated("You have changed that answer elsewhere since, so it stays as it is.")
        if db.get(Pin, task.scene_id):
            raise Outdated("That scene has become an example, so it cannot be rated again.")
        cast(db, row.scene_id, name, None, row.comment, blind=row.blind)
        scene = _leased(db, name, task.scene_id)[0]
        return Ballot(task.id, thawed(scene), row.comment), _due(db, campaign, name)[1]


def disagree(
    caller: Caller, sector: StoredSector, tick: int, level: int, comment: str = ""
) -> None:
    """A vote in sight of the model's level, kept beside a blind one. It never scores a model."""
    name = caller.user().name
    if (replay := replay_at(caller, sector, tick)) is None:
        raise Refusal("There is no data at that time, so there is nothing to rate.")
    row = frozen(replay)
    with caller.workspace.write() as db:
        cast(db, keep(db, row)[0], name, level, comment, blind=False)


def cast(
    db: Session,
    scene_id: int,
    rater: str,
    level: int | None,
    comment: str = "",
    *,
    source: str = PEOPLE,
    skipped: bool = False,
    blind: bool = True,
    at_random: bool = False,
) -> Vote:
    """Set a rater's vote of this kind on a scene, and note the change."""
    if level is not None and (type(level) is not int or level not in LEVELS):
        raise Refusal("A level is a whole number from 1 to 5.")
    comment = checked_comment(comment)
    identity = {"scene_id": scene_id, "rater": rater, "source": source, "blind": blind}
    row = db.scalar(select(Vote).filter_by(**identity))
    if row is None:
        db.add(row := Vote(**identity, drawn_at_random=at_random))
    elif (row.level, row.skipped, row.comment) == (level, skipped, comment):
        return row
    row.level, row.skipped, row.comment = level, skipped, comment
    row.drawn_at_random = row.drawn_at_random or at_random
    db.flush()
    db.add(VoteChange(vote_id=row.id, level=level, comment=comment))
    return row


def _due(db: Session, campaign: Campaign, name: str) -> tuple[list[TaskState], Progress]:
    tasks = task_states(db, campaign, [name])
    due = [task for task in tasks if task.due]
    return due, Progress(sum(task.voted for task in tasks), len(due))


def _joined(db: Session, campaign_id: int, name: str) -> Campaign:
    campaign = db.get(Campaign, campaign_id)
    if campaign is None or not takes_part(campaign, name):
        raise Outdated("This campaign is paused, closed or deleted, or you are not part of it.")
    return campaign


def _task(db: Session, task_id: int, name: str) -> tuple[Task, Campaign]:
    if (task := db.get(Task, task_id)) is None:
        raise Outdated("That scene was withdrawn: its data has changed, or its campaign is gone.")
    return task, _joined(db, task.campaign_id, name)


def checked_comment(comment: str) -> str:
    comment = "".join(filter(str.isprintable, " ".join(comment.split())))
    if len(comment) > MAX_COMMENT:
        raise Refusal(f"A comment takes at most {MAX_COMMENT} characters.")
    return comment


def _last_change(db: Session, vote_id: int) -> int:
    return db.execute(select(func.max(VoteChange.id)).filter_by(vote_id=vote_id)).scalar_one()


def _leased(db: Session, name: str, scene_id: int) -> tuple[FrozenScene, str]:
    """The scene, and what this person last wrote about it."""
    db.merge(Lease(rater=name, scene_id=scene_id, until_s=now_s() + LEASE_S))
    comment = db.scalar(select(Vote.comment).filter_by(scene_id=scene_id, rater=name, blind=True))
    return db.get_one(FrozenScene, scene_id), comment or ""
