"""Campaigns: which scenes are put to whom."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.labels.queue import choose_scenes
from odm.store.schema import Campaign, FrozenScene, Image, Pin, Task, Vote
from odm.words import plural
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.replays import frozen, keep, recorded_ticks, replays
from odm.workflows.base.caller import Caller, User, record
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.names import checked_name, find_name, free_name
from odm.workflows.base.openings import closed_at
from odm.workflows.base.sectors import StoredSector, days_of, find_sectors
from odm.workflows.voting.waiting import PEOPLE, people, raters_of, takes_part, task_states

MAX_SCENES, MAX_VOTES = 5000, 20
USUAL_VOTES = 3  # a scene, where there are as many people
SOLO_DRAW = 25
OPEN, FINISHED, PAUSED, CLOSED = "open", "finished", "paused", "closed"

Pick = tuple[str, int, bool]  # sector, tick, drawn at random


@dataclass(frozen=True)
class CampaignStatus:
    id: int
    name: str
    state: str  # an open campaign is FINISHED for as long as it has no scene for anybody
    members: list[str]
    votes_per_scene: int
    sectors: list[str]
    scenes: int
    complete: int  # scenes that have their votes
    waiting: int  # scenes that somebody can still vote on
    votes: int  # that were given in this campaign


@dataclass(frozen=True)
class OwnCampaign:
    name: str
    left: int
    raters: int


def start_campaign(
    caller: Caller,
    name: str,
    sector_names: Sequence[str],
    scenes: int,
    *,
    start_s: int | None = None,
    end_s: int | None = None,
    votes_per_scene: int | None = None,
    members: Sequence[str] = (),
    seed: int | None = None,
) -> int:
    """Draw scenes of a period at random, across its sectors and levels."""
    user, everybody = caller.supervisor(), people(caller)
    with caller.workspace.read() as db:
        name = free_campaign_name(db, name)
    if votes_per_scene is None:
        votes_per_scene = min(USUAL_VOTES, len(members or everybody))
    members = checked_members(members, votes_per_scene, everybody, user)
    campaign = Campaign(name=name, votes_per_scene=votes_per_scene, members=members)
    return _add_tasks(caller, campaign, _picks(caller, sector_names, scenes, start_s, end_s, seed))[
        0
    ]


def extend_campaign(
    caller: Caller,
    campaign_id: int,
    sector_names: Sequence[str],
    scenes: int,
    *,
    start_s: int | None = None,
    end_s: int | None = None,
    seed: int | None = None,
) -> int:
    """Draw more scenes for it. Returns how many there were to add."""
    caller.supervisor()
    with caller.workspace.read() as db:
        if not (campaign := group_campaign(db, campaign_id)).open:
            raise Refusal("This campaign is closed. Reopen it first.")
    return _add_tasks(caller, campaign, _picks(caller, sector_names, scenes, start_s, end_s, seed))[
        1
    ]


def _picks(
    caller: Caller,
    sector_names: Sequence[str],
    scenes: int,
    start_s: int | None,
    end_s: int | None,
    seed: int | None,
) -> list[Pick]:
    _check_size(scenes)
    sectors = find_sectors(caller, sector_names)
    if not sectors:
        raise Refusal("Choose at least one sector.")
    if len({sector.encoding for sector in sectors}) > 1:
        raise Refusal(
            "These sectors have different kinds of image. Start a campaign for each kind."
        )
    period = (-np.inf if start_s is None else start_s, np.inf if end_s is None else end_s)
    model = model_for(caller, sectors[0].encoding)
    candidates = _candidates(caller, sectors, None if model.damage else model, period)
    if candidates.empty:
        raise Refusal("These sectors have no data in that period, or were closed throughout.")
    taken = [(sector.name, tick) for sector in sectors for tick in _taken(caller, sector)]
    candidates["taken"] = pd.MultiIndex.from_frame(candidates[["sector", "tick"]]).isin(taken)
    return _draw(caller, sectors, candidates, scenes, np.random.default_rng(seed))


def send_to_campaign(
    caller: Caller, scenes: Sequence[tuple[str, int]], name: str, votes_per_scene: int | None = None
) -> int:
    """Add (sector, tick) scenes to the open campaign of this name, or to a new one for everybody.

    They were picked by eye, so they teach but never score. Returns how many were new to it.
    """
    caller.supervisor()
    _check_size(len(scenes))
    name = checked_name(name, "campaign")
    wanted = votes_per_scene or min(USUAL_VOTES, len(people(caller)))
    with caller.workspace.read() as db:
        known = db.scalar(select(Campaign).filter_by(name=name, solo=False, open=True))
        campaign = known or Campaign(
            name=free_campaign_name(db, name), votes_per_scene=wanted, members=[]
        )
    shuffled = np.random.default_rng().permutation(len(scenes))
    return _add_tasks(caller, campaign, [(scenes[i][0], scenes[i][1], False) for i in shuffled])[1]


def solo_campaign(caller: Caller, sector: StoredSector) -> int:
    """One's own standing campaign over a sector, which `draw_more` fills."""
    name = caller.user().name
    with caller.workspace.write() as db:
        candidates = db.scalars(select(Campaign).filter_by(solo=True, name=sector.name))
        if (own := next((c for c in candidates if c.members == [name]), None)) is None:
            db.add(own := Campaign(name=sector.name, votes_per_scene=1, members=[name], solo=True))
            db.flush()
        return own.id


def draw_more(caller: Caller, sector: StoredSector) -> None:
    """Add scenes at random to one's own campaign, as long as there are any one has not had."""
    campaign_id, name = solo_campaign(caller, sector), caller.user().name
    with caller.workspace.read() as db:
        ticks = _frozen_ticks(sector)
        had = {
            *db.scalars(ticks.join(Task).where(Task.campaign_id == campaign_id)),
            *db.scalars(ticks.join(Vote).where(Vote.rater == name)),
            *db.scalars(ticks.join(Pin)),
        }
    candidates = _candidates(caller, [sector], None, (-np.inf, np.inf))
    candidates["taken"] = candidates["tick"].isin(had)
    picks = _draw(caller, [sector], candidates, SOLO_DRAW, np.random.default_rng())
    if picks:
        _add_tasks(caller, Campaign(id=campaign_id), picks)


def list_campaigns(caller: Caller) -> list[CampaignStatus]:
    """Newest first. It says nothing of how far each person has come."""
    caller.supervisor()
    everybody = people(caller)
    with caller.workspace.read() as db:
        return [_status(db, campaign, everybody) for campaign in _groups(db)]


def own_campaigns(caller: Caller) -> dict[int, OwnCampaign]:
    """Those that one can vote in, by id: newest first, but any with scenes left before the rest."""
    name, everybody = caller.user().name, people(caller)
    with caller.workspace.read() as db:
        own = {
            campaign.id: OwnCampaign(
                campaign.name,
                left=sum(task.due for task in task_states(db, campaign, [name])),
                raters=len(raters_of(campaign.members, everybody)),
            )
            for campaign in _groups(db)
            if takes_part(campaign, name)
        }
    return dict(sorted(own.items(), key=lambda item: not item[1].left))


def group_campaign(db: Session, campaign_id: int) -> Campaign:
    if (campaign := db.get(Campaign, campaign_id)) is None or campaign.solo:
        raise Refusal("That campaign has been deleted.")
    return campaign


def votes_given(db: Session, campaign_id: int) -> int:
    return db.scalar(select(func.count(Vote.level)).where(Vote.campaign_id == campaign_id)) or 0


def free_campaign_name(db: Session, name: str, own: str | None = None) -> str:
    return free_name(name, [campaign.name for campaign in _groups(db)], "campaign", own)


def checked_members(
    members: Sequence[str], votes_per_scene: int, everybody: Sequence[str], user: User
) -> list[str]:
    if not 1 <= votes_per_scene <= MAX_VOTES:
        raise Refusal(f"Ask for 1 to {MAX_VOTES} votes a scene.")
    names = sorted({find_name(member, everybody, "active account") for member in members})
    if (raters := len(names or everybody)) < votes_per_scene:
        raise Refusal(
            f"{votes_per_scene} votes a scene need as many people, and only "
            f"{plural(raters, 'person takes', 'people take')} part. Ask for fewer votes, or "
            f"{'choose more people' if names else 'add accounts on the People page'}."
        )
    if len(set(names) - {user.name}) == 1:
        raise Refusal(
            "A campaign for one other person would show you their votes. "
            "Choose at least two colleagues, or everybody."
        )
    return names


def spoken_members(campaign: Campaign | CampaignStatus) -> str:
    return ", ".join(campaign.members) or "everybody"


def _groups(db: Session) -> Sequence[Campaign]:
    return db.scalars(select(Campaign).filter_by(solo=False).order_by(Campaign.id.desc())).all()


def _status(db: Session, campaign: Campaign, everybody: Sequence[str]) -> CampaignStatus:
    tasks = task_states(db, campaign, raters_of(campaign.members, everybody))
    waiting = sum(task.due for task in tasks)
    running = PAUSED if campaign.paused else OPEN if waiting else FINISHED
    sectors = select(FrozenScene.sector).join(Task).where(Task.campaign_id == campaign.id)
    return CampaignStatus(
        campaign.id,
        campaign.name,
        running if campaign.open else CLOSED,
        campaign.members,
        campaign.votes_per_scene,
        sorted(db.scalars(sectors.distinct())),
        scenes=len(tasks),
        complete=sum(task.votes >= campaign.votes_per_scene for task in tasks),
        waiting=waiting,
        votes=votes_given(db, campaign.id),
    )


def _check_size(scenes: int) -> None:
    if not 1 <= scenes <= MAX_SCENES:
        raise Refusal(f"A campaign takes 1 to {MAX_SCENES:,} scenes at a time.")


def _frozen_ticks(sector: StoredSector) -> Select[int]:
    """An image that was removed does not stand for the one that now has its number."""
    ticks = select(FrozenScene.tick).where(FrozenScene.sector == sector.name)
    same = (Image.tick == FrozenScene.tick, Image.file == FrozenScene.digest)
    return (
        ticks
        if sector.volumes
        else ticks.where(exists().where(Image.sector_id == sector.id, *same))
    )


def _taken(caller: Caller, sector: StoredSector) -> set[int]:
    """The ticks that people have rated, or will in an open campaign, and those of examples."""
    with caller.workspace.read() as db:
        ticks = _frozen_ticks(sector)
        queued = ticks.join(Task).join(Campaign).where(Campaign.open, ~Campaign.solo)
        rated = ticks.join(Vote).where(Vote.source == PEOPLE, Vote.level.is_not(None))
        return {*db.scalars(queued), *db.scalars(rated), *db.scalars(ticks.join(Pin))}


def _candidates(
    caller: Caller,
    sectors: Sequence[StoredSector],
    model: StoredModel | None,
    period: tuple[float, float],
) -> pd.DataFrame:
    """The period's scenes, with the model's levels. Without a model, some may lack data."""
    parts = [pd.DataFrame({"sector": [], "tick": np.empty(0, np.int64), "minute": [], "level": []})]
    for day in days_of(caller, *sectors):
        chosen = [sector for sector in sectors if sector.axis.day_within(day, *period)]
        assessed = assess_day(caller, chosen, day, model) if model else {}
        for sector in chosen:
            if model:
                found = assessed[sector.name].scenes[["tick", "level"]].astype("int64")
            else:
                found = pd.DataFrame({"tick": recorded_ticks(caller, sector, day), "level": 0})
            found = found[sector.axis.within(found["tick"], *period)]
            found = found[~closed_at(caller, [sector.name], found["tick"].to_numpy())[sector.name]]
            parts.append(found.assign(sector=sector.name, minute=found["tick"] / sector.axis.step))
    return pd.concat(parts, ignore_index=True)


def _draw(
    caller: Caller,
    sectors: Sequence[StoredSector],
    candidates: pd.DataFrame,
    count: int,
    rng: np.random.Generator,
) -> list[Pick]:
    """Of the candidates that are not `taken`, and that turn out to have data."""
    picks: list[Pick] = []
    while rows := choose_scenes(candidates, count - len(picks), rng):
        candidates.loc[rows, "taken"] = True
        drawn = candidates.loc[rows]
        unsure = drawn[drawn["level"] == 0]
        with_data = {
            (sector.name, replay.tick)
            for sector in sectors
            for replay in replays(
                caller, sector, unsure["tick"][unsure["sector"] == sector.name], 0
            )
        }
        scenes = zip(drawn["sector"], drawn["tick"], drawn["level"], strict=True)
        picks += [
            (name, tick, True) for name, tick, level in scenes if level or (name, tick) in with_data
        ]
    return picks


def _add_tasks(caller: Caller, campaign: Campaign, picks: Iterable[Pick]) -> tuple[int, int]:
    """Freeze the scenes, so that everybody rates the same ones, and queue them in this order.

    Returns the campaign's id, and how many of the scenes were new to it.
    """
    user, picks = caller.user(), list(picks)
    ticks = defaultdict(list)
    for name, tick, _ in picks:
        ticks[name].append(tick)
    rows = {
        (name, replay.tick): frozen(replay)
        for name in ticks
        for replay in replays(caller, find_sectors(caller, [name])[0], ticks[name])
    }
    if not rows:
        raise Refusal("No scene is left to ask about: they lack data, or have their votes already.")
    with caller.workspace.write() as db:
        if new := campaign.id is None:
            free_campaign_name(db, campaign.name)  # drawing takes a while
            db.add(campaign)
            db.flush()
        elif stored := db.get(Campaign, campaign.id):
            campaign = stored
        else:
            raise Refusal("That campaign has been deleted.")
        queued = set(db.scalars(select(Task.scene_id).filter_by(campaign_id=campaign.id)))
        before, ids = len(queued), dict(zip(rows, keep(db, *rows.values()), strict=True))
        for name, tick, at_random in picks:
            if (scene_id := ids.get((name, tick))) and scene_id not in queued:
                queued.add(scene_id)
                db.add(
                    Task(
                        campaign_id=campaign.id, scene_id=scene_id, drawn_at_random=bool(at_random)
                    )
                )
        added = len(queued) - before
        if new:
            started = f"Started the campaign {campaign.name}"
            record(db, user, f"{started} for {spoken_members(campaign)}")
        elif added and not campaign.solo:
            record(db, user, f"Added {plural(added, 'scene')} to the campaign {campaign.name}")
        return campaign.id, added
