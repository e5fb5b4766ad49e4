"""Rating scenes: the next one to see, and the vote on it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, case, func, select
from sqlalchemy.orm import Session, aliased

from odm.errors import Refusal
from odm.levels import LEVELS
from odm.store.tables import Campaign, FrozenScene, Task, Vote, VoteChange
from odm.store.workspace import write_setting
from odm.workflows.desk import Desk, record
from odm.workflows.scenes import Shot, frozen, keep, shot_at, thawed
from odm.workflows.sectors import StoredSector

PEOPLE = "people"
FILE_RATER = "labels file"
MAX_COMMENT, MAX_DESCRIPTION = 500, 120
DESCRIPTIONS = (
    "Little or no traffic, nothing to resolve",
    "Light traffic, routine monitoring",
    "Steady work, a few things to plan",
    "Busy, several problems at once",
    "At the limit, no spare capacity",
)


@dataclass(frozen=True)
class Ballot:
    task_id: int
    shot: Shot


@dataclass(frozen=True)
class Progress:
    voted: int
    left: int


def next_ballot(desk: Desk, campaign_id: int) -> tuple[Ballot | None, Progress]:
    """The scene that lacks the fewest votes among those that this person has not dealt with."""
    name = desk.user().name
    with desk.workspace.read() as db:
        campaign = _joined(db, campaign_id, name)
        mine = aliased(Vote)
        counted = (Vote.scene_id == Task.scene_id, Vote.source == PEOPLE, Vote.level.is_not(None))
        votes = select(func.count()).where(*counted).correlate(Task).scalar_subquery()
        own = and_(mine.scene_id == Task.scene_id, mine.rater == name, mine.source == PEOPLE)
        tasks = select(Task).outerjoin(mine, own).where(Task.campaign_id == campaign.id)
        due = and_(mine.level.is_(None), mine.skipped.is_not(True))
        if not campaign.solo:
            due = and_(due, votes < campaign.votes_per_scene)
        counts = tasks.with_only_columns(func.count(mine.level), func.count(case((due, 1))))
        progress = Progress(*db.execute(counts).one())
        task = db.scalar(tasks.where(due).order_by(votes.desc(), Task.id).limit(1))
        return _ballot(db, task) if task else None, progress


def vote(desk: Desk, task_id: int, level: int | None, comment: str = "") -> None:
    """Rate a task's scene, or skip it with None. Once this returns, the vote is on the disk."""
    name = desk.user().name
    with desk.workspace.write() as db:
        task = _task(db, task_id, name)
        skipped = level is None
        cast(
            db, task.scene_id, name, level, comment, skipped=skipped, at_random=task.drawn_at_random
        )


def undo(desk: Desk, task_id: int) -> Ballot:
    """Take back one's vote or skip, and get the scene again."""
    name = desk.user().name
    with desk.workspace.write() as db:
        task = _task(db, task_id, name)
        cast(db, task.scene_id, name, None)
        return _ballot(db, task)


def disagree(desk: Desk, sector: StoredSector, tick: int, level: int, comment: str = "") -> None:
    """A vote cast in sight of the model's level. It teaches, but never scores a model."""
    name = desk.user().name
    if (shot := shot_at(desk, sector, tick)) is None:
        raise Refusal("There is no data at that time, so there is nothing to rate.")
    row = frozen(shot)
    with desk.workspace.write() as db:
        cast(db, keep(db, row), name, level, comment, blind=False)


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
    import_id: int | None = None,
) -> bool:
    """Set a rater's one vote on a scene and note the change. Says whether anything changed."""
    if level is not None and (type(level) is not int or level not in LEVELS):
        raise Refusal("A level is a whole number from 1 to 5.")
    comment = "".join(filter(str.isprintable, " ".join(comment.split())))
    if len(comment) > MAX_COMMENT:
        raise Refusal(f"A comment takes at most {MAX_COMMENT} characters.")
    identity: dict[str, Any] = {"scene_id": scene_id, "rater": rater, "source": source}
    row = db.scalar(select(Vote).filter_by(**identity))
    if row is None:
        row = Vote(**identity, blind=blind, drawn_at_random=at_random, import_id=import_id)
        db.add(row)
    elif (row.level, row.skipped, row.comment) == (level, skipped, comment):
        return False
    row.level, row.skipped, row.comment = level, skipped, comment
    row.blind = row.blind and blind  # what was seen cannot be unseen
    row.drawn_at_random = row.drawn_at_random or at_random
    db.flush()
    db.add(VoteChange(vote_id=row.id, level=level, blind=row.blind, comment=comment))
    return True


def level_descriptions(desk: Desk) -> list[str]:
    desk.user()
    return desk.workspace.setting("level_descriptions", list(DESCRIPTIONS))


def describe_levels(desk: Desk, descriptions: list[str]) -> None:
    user = desk.supervisor()
    texts = [" ".join(text.split()) for text in descriptions]
    if len(texts) != len(LEVELS) or not all(0 < len(text) <= MAX_DESCRIPTION for text in texts):
        raise Refusal(f"Describe each of the five levels in 1 to {MAX_DESCRIPTION} characters.")
    with desk.workspace.write() as db:
        write_setting(db, "level_descriptions", texts)
        record(db, user, "Reworded the levels")


def takes_part(campaign: Campaign, name: str) -> bool:
    return campaign.open and (not campaign.members or name in campaign.members)


def _joined(db: Session, campaign_id: int, name: str) -> Campaign:
    campaign = db.get(Campaign, campaign_id)
    if campaign is None or not takes_part(campaign, name):
        raise Refusal("This campaign is closed, or you are not part of it.")
    return campaign


def _task(db: Session, task_id: int, name: str) -> Task:
    if (task := db.get(Task, task_id)) is None:
        raise Refusal("This scene is no longer part of a campaign.")
    _joined(db, task.campaign_id, name)
    return task


def _ballot(db: Session, task: Task) -> Ballot:
    return Ballot(task.id, thawed(db.get_one(FrozenScene, task.scene_id)))
