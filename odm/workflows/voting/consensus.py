"""The votes of a workspace as labels, and the supervisor's rulings on disputed scenes."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, select

from odm.axis import Axis
from odm.errors import Refusal
from odm.labels.agreement import ordinal_alpha
from odm.labels.consensus import DEFAULT_METHOD, METHODS, consensus
from odm.levels import LEVELS
from odm.store.schema import FrozenScene, Ruling, Vote
from odm.store.workspace import Workspace
from odm.workflows.assess.replays import Replay, stored_scene, thawed
from odm.workflows.base.caller import Caller, record

# The sources whose votes may be counted together, best first.
POOLS = {"people": ("people", "file"), "simulated": ("simulated",), "formula": ("formula",)}
RULING = "ruling"
MIN_SHARED = 10  # scenes rated with colleagues, before one's own figures mean anything


@dataclass(frozen=True)
class VoteSummary:
    labels: pd.DataFrame  # as `labels_from` gives them, with raters' names left out
    votes: int
    raters: int
    alpha: float | None

    @property
    def disputed(self) -> pd.DataFrame:
        """The labels that wait for a ruling."""
        return self.labels[self.labels["disputed"] & (self.labels["rule"] != RULING)]


@dataclass(frozen=True)
class OwnRecord:
    votes: int
    shared: int
    agreement: float | None
    bias: float | None


def pools_with_votes(caller: Caller) -> list[str]:
    caller.user()
    with caller.workspace.read() as db:
        sources = set(db.scalars(select(Vote.source).where(Vote.level.is_not(None)).distinct()))
    return [pool for pool, members in POOLS.items() if sources.intersection(members)]


def voted_sectors(caller: Caller) -> list[str]:
    """Also those that have since been removed."""
    caller.supervisor()
    query = select(FrozenScene.sector).join(Vote).where(Vote.level.is_not(None)).distinct()
    with caller.workspace.read() as db:
        return sorted(db.scalars(query))


def standing_votes(workspace: Workspace, pool: str, *only: ColumnElement[bool]) -> pd.DataFrame:
    scene = (FrozenScene.sector, FrozenScene.tick, FrozenScene.axis, FrozenScene.encoding)
    vote = (Vote.rater, Vote.level, Vote.source, Vote.blind, Vote.drawn_at_random, Vote.comment)
    query = select(Vote.scene_id.label("scene"), *scene, *vote, Vote.campaign_id.label("campaign"))
    query = query.join(FrozenScene)
    query = query.where(Vote.source.in_(POOLS[pool]), Vote.level.is_not(None), *only)
    with workspace.read() as db:
        result = db.execute(query.order_by(Vote.id))
        return pd.DataFrame(result.all(), columns=list(result.keys()))


def counted(votes: pd.DataFrame) -> pd.DataFrame:
    """The votes that make the labels: at most one of each rater on a scene.

    A scene drawn at random may score a model, so its label comes from its blind votes alone.
    Leaving it out of the scoring instead would drop the very scenes that the model gets wrong.
    On other scenes a rater's disagreement, being their later word, stands in for their blind vote.
    """
    fair = (votes["blind"] & votes["drawn_at_random"]).groupby(votes["scene"]).transform("any")
    return _one_each(votes[votes["blind"] | ~fair], blind=False)


def _one_each(votes: pd.DataFrame, *, blind: bool) -> pd.DataFrame:
    """Where a rater has both a blind vote and another on a scene, only the one of this kind."""
    both = votes.duplicated(["scene", "rater", "source"], keep=False)
    return votes[~both | (votes["blind"] == blind)]


def labels_from(workspace: Workspace, votes: pd.DataFrame, pool: str, method: str) -> pd.DataFrame:
    """By scene id: where it is, its label and the rule that gave it, and whether it may score."""
    if method not in METHODS:
        raise Refusal(f"There is no consensus method '{method}'. Choose {' or '.join(METHODS)}.")
    spread = votes.groupby("scene")["level"].max() - votes.groupby("scene")["level"].min()
    votes = counted(votes)
    by_scene = votes.groupby("scene")
    labels = consensus(votes[["scene", "rater", "level"]], method).labels
    labels = labels.join(by_scene[["sector", "tick", "axis"]].first()).assign(
        rule=method, evaluable=by_scene["blind"].all() & by_scene["drawn_at_random"].any()
    )
    labels["disputed"] |= spread >= 2
    for scene, level in rulings_of(workspace, pool).items():
        if scene in labels.index:
            labels.loc[scene, ["level", "rule"]] = level, RULING
            labels.loc[scene, [f"p{n}" for n in LEVELS]] = [float(n == level) for n in LEVELS]
    return labels


def rulings_of(workspace: Workspace, pool: str) -> dict[int, int]:
    """The levels, by scene id."""
    with workspace.read() as db:
        rulings = db.scalars(select(Ruling).filter_by(pool=pool).order_by(Ruling.scene_id))
        return {ruling.scene_id: ruling.level for ruling in rulings}


def vote_summary(caller: Caller, pool: str, method: str = DEFAULT_METHOD) -> VoteSummary:
    caller.supervisor()
    return summarised(caller.workspace, standing_votes(caller.workspace, pool), pool, method)


def summarised(workspace: Workspace, votes: pd.DataFrame, pool: str, method: str) -> VoteSummary:
    labels = labels_from(workspace, votes, pool, method)
    labels["levels"] = votes.sort_values("level").groupby("scene")["level"].agg(list)
    alpha = ordinal_alpha(_one_each(votes, blind=True)[["scene", "rater", "level"]])
    return VoteSummary(labels, len(votes), votes["rater"].nunique(), alpha)


def voted_levels(caller: Caller) -> pd.DataFrame:
    """sector, tick, level and source of the labels that this person may see.

    Of people's votes a controller gets only their own, which they may yet change.
    """
    user = caller.user()
    for pool in pools_with_votes(caller)[:1]:
        votes = standing_votes(caller.workspace, pool)
        labels = labels_from(caller.workspace, votes, pool, DEFAULT_METHOD)
        labels["source"] = votes.groupby("scene")["source"].max()  # people before file
        if not user.supervises:
            own = _one_each(votes[votes["rater"] == user.name], blind=False).set_index("scene")
            labels.loc[own.index, "level"] = own["level"].astype("int64")
            labels = labels[labels.index.isin(own.index) | (labels["source"] != "people")]
        labels = labels.drop_duplicates(["sector", "tick"], keep="last")
        return labels[["sector", "tick", "level", "source"]].reset_index(drop=True)
    return pd.DataFrame({"sector": [], "tick": [], "level": [], "source": []}).astype(
        {"sector": str, "tick": "int64", "level": "int64", "source": str}
    )


def case(caller: Caller, scene_id: int, pool: str) -> tuple[Replay, list[tuple[int, str]]]:
    """A scene with its votes' levels and comments, in an order that hides whose they are."""
    caller.supervisor()
    votes = standing_votes(caller.workspace, pool, Vote.scene_id == scene_id)
    with caller.workspace.read() as db:
        replay = thawed(stored_scene(db, scene_id))
    return replay, sorted(zip(votes["level"], votes["comment"], strict=True))


def rule(caller: Caller, scene_id: int, pool: str, level: int | None) -> None:
    """Make or change a ruling, or withdraw it with None."""
    user = caller.supervisor()
    if level not in (None, *LEVELS) or pool not in POOLS:
        raise Refusal("A ruling is a level from 1 to 5.")
    with caller.workspace.write() as db:
        scene, earlier = stored_scene(db, scene_id), db.get(Ruling, (scene_id, pool))
        where = f"{scene.sector}, {scene.axis.spoken(scene.tick)}"
        if earlier is None and level:
            db.add(Ruling(scene_id=scene_id, pool=pool, level=level))
            record(db, user, f"Ruled level {level} for {where}")
        elif earlier and level is None:
            db.delete(earlier)
            record(db, user, f"Withdrew the ruling of level {earlier.level} for {where}")
        elif earlier and level and level != earlier.level:
            record(db, user, f"Changed the ruling for {where} from {earlier.level} to {level}")
            earlier.level = level


def own_record(caller: Caller) -> OwnRecord:
    """How one's votes compare with colleagues'. Nobody can ask for another person's."""
    name = caller.user().name
    votes = _one_each(standing_votes(caller.workspace, "people"), blind=True)
    own = votes[votes["rater"] == name].set_index("scene")["level"]
    others = votes[votes["rater"] != name].groupby("scene")["level"].median()
    difference = (own - others).dropna().astype(float)
    if len(difference) < MIN_SHARED:
        return OwnRecord(len(own), len(difference), None, None)
    agreement = float((difference.abs() <= 0.5).mean())
    return OwnRecord(len(own), len(difference), agreement, float(difference.mean()))


def pseudonyms(workspace: Workspace, raters: Sequence[str]) -> dict[str, str]:
    """Stable within a workspace, and not to be worked out from a list of names."""
    secret = workspace.setting("secret").encode()
    return {r: f"rater-{hmac.digest(secret, r.encode(), 'sha256').hex()[:8]}" for r in raters}


def votes_table(caller: Caller, pool: str) -> pd.DataFrame:
    """Every standing vote, for export."""
    caller.supervisor()
    votes = standing_votes(caller.workspace, pool)
    votes["rater"] = votes["rater"].map(pseudonyms(caller.workspace, list(set(votes["rater"]))))
    for axis in Axis:
        votes[axis.value] = np.where(votes["axis"] == axis, axis.written(votes["tick"]), "")
    columns = [
        "sector",
        "time",
        "rater",
        "level",
        "source",
        "blind",
        "drawn_at_random",
        "comment",
        "index",
    ]
    return votes.sort_values(["tick", "sector", "rater"])[columns]
