"""Campaigns: which scenes are put to whom."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Select, exists, func, select

from odm.errors import Refusal
from odm.labels.queue import choose_scenes
from odm.store.schema import Account, Campaign, FrozenScene, Image, Task, Vote
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.replays import frozen, keep, recorded_ticks, replays
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.names import checked_name, find_name
from odm.workflows.base.openings import closed_at
from odm.workflows.base.sectors import StoredSector, days_of, find_sectors
from odm.workflows.voting.ballots import COUNTED, PEOPLE, takes_part

MAX_SCENES, MAX_VOTES = 5000, 20
SOLO_DRAW = 25

Pick = tuple[str, int, bool]  # sector, tick, drawn at random


@dataclass(frozen=True)
class CampaignStatus:
    id: int
    name: str
    open: bool
    members: list[str]
    votes_per_scene: int
    scenes: int
    finished: int
    votes: int


def start_campaign(
    caller: Caller,
    name: str,
    sector_names: Sequence[str],
    scenes: int,
    *,
    start_s: int | None = None,
    end_s: int | None = None,
    votes_per_scene: int = 3,
    members: Sequence[str] = (),
    seed: int | None = None,
) -> int:
    """Draw scenes of a period at random, across its sectors and levels."""
    caller.supervisor()
    campaign = _new_campaign(caller, name, votes_per_scene, members)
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
    picks = _draw(caller, sectors, candidates, scenes, np.random.default_rng(seed))
    return _add_tasks(caller, campaign, picks)


def send_to_campaign(
    caller: Caller, scenes: Sequence[tuple[str, int]], name: str, votes_per_scene: int = 3
) -> int:
    """Add (sector, tick) scenes to the open campaign of this name, or to a new one for everybody.

    They were picked by eye, so they teach but never score. Returns how many were new to it.
    """
    caller.supervisor()
    _check_size(len(scenes))
    name = checked_name(name, "campaign")
    known = next((c for c in list_campaigns(caller) if c.open and c.name == name), None)
    campaign = Campaign(id=known.id) if known else _new_campaign(caller, name, votes_per_scene, ())
    shuffled = np.random.default_rng().permutation(len(scenes))
    campaign_id = _add_tasks(
        caller, campaign, [(scenes[i][0], scenes[i][1], False) for i in shuffled]
    )
    now = next(c for c in list_campaigns(caller) if c.id == campaign_id)
    return now.scenes - (known.scenes if known else 0)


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
        }
    candidates = _candidates(caller, [sector], None, (-np.inf, np.inf))
    candidates["taken"] = candidates["tick"].isin(had)
    picks = _draw(caller, [sector], candidates, SOLO_DRAW, np.random.default_rng())
    if picks:
        _add_tasks(caller, Campaign(id=campaign_id), picks)


def list_campaigns(caller: Caller) -> list[CampaignStatus]:
    """Newest first: all for a supervisor, and for a controller the open ones they are part of."""
    user = caller.user()
    with caller.workspace.read() as db:
        campaigns = db.scalars(select(Campaign).filter_by(solo=False).order_by(Campaign.id.desc()))
        query = select(func.count(Vote.level)).select_from(Task).outerjoin(Vote, COUNTED)
        statuses = []
        for c in campaigns.all():
            if user.supervises or takes_part(c, user.name):
                votes = db.scalars(query.where(Task.campaign_id == c.id).group_by(Task.id)).all()
                done = sum(count >= c.votes_per_scene for count in votes)
                counts = (c.votes_per_scene, len(votes), done, sum(votes))
                statuses.append(CampaignStatus(c.id, c.name, c.open, c.members, *counts))
        return statuses


def own_campaigns(caller: Caller) -> dict[int, str]:
    """The names of the open campaigns that one is part of, by id, newest first."""
    name = caller.user().name
    with caller.workspace.read() as db:
        campaigns = db.scalars(select(Campaign).filter_by(solo=False).order_by(Campaign.id.desc()))
        return {campaign.id: campaign.name for campaign in campaigns if takes_part(campaign, name)}


def set_campaign_open(caller: Caller, campaign_id: int, is_open: bool) -> None:
    caller.supervisor()
    with caller.workspace.write() as db:
        db.get_one(Campaign, campaign_id).open = is_open


def _check_size(scenes: int) -> None:
    if not 1 <= scenes <= MAX_SCENES:
        raise Refusal(f"A campaign takes 1 to {MAX_SCENES:,} scenes at a time.")


def _new_campaign(
    caller: Caller, name: str, votes_per_scene: int, members: Sequence[str]
) -> Campaign:
    name = checked_name(name, "campaign")
    if any(campaign.name == name for campaign in list_campaigns(caller)):
        raise Refusal(f"There is a campaign named '{name}' already.")
    if not 1 <= votes_per_scene <= MAX_VOTES:
        raise Refusal(f"Ask for 1 to {MAX_VOTES} votes a scene.")
    with caller.home.read() as db:
        people = db.scalars(select(Account.name).where(Account.active)).all()
    names = sorted({find_name(member, people, "active account") for member in members})
    if names and len(names) < votes_per_scene:
        raise Refusal(f"{votes_per_scene} votes a scene need at least as many people.")
    return Campaign(name=name, votes_per_scene=votes_per_scene, members=names)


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
    """The ticks that people have rated, or will in an open campaign."""
    with caller.workspace.read() as db:
        ticks = _frozen_ticks(sector)
        queued = ticks.join(Task).join(Campaign).where(Campaign.open, ~Campaign.solo)
        rated = ticks.join(Vote).where(Vote.source == PEOPLE, Vote.level.is_not(None))
        return {*db.scalars(queued), *db.scalars(rated)}


def _candidates(
    caller: Caller,
    sectors: Sequence[StoredSector],
    model: StoredModel | None,
    period: tuple[float, float],
) -> pd.DataFrame:
    """The period's scenes, with the model's levels. Without a model, some may lack data."""
    parts = [pd.DataFrame({"sector": [], "tick": np.empty(0, np.int64), "minute": [], "level": []})]
    for day in sorted({day for sector in sectors for day in days_of(caller, sector)}):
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


def _add_tasks(caller: Caller, campaign: Campaign, picks: Iterable[Pick]) -> int:
    """Freeze the scenes, so that everybody rates the same ones, and queue them in this order."""
    picks = list(picks)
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
        if campaign.id is None:
            db.add(campaign)
            db.flush()
        queued = set(db.scalars(select(Task.scene_id).filter_by(campaign_id=campaign.id)))
        for name, tick, at_random in picks:
            if (row := rows.get((name, tick))) and (scene_id := keep(db, row)) not in queued:
                queued.add(scene_id)
                db.add(
                    Task(
                        campaign_id=campaign.id, scene_id=scene_id, drawn_at_random=bool(at_random)
                    )
                )
        return campaign.id
