"""The workspace's scenes on a model's map, and what a supervisor does with a selection of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from sqlalchemy import func, select

from odm.analysis.embedding_map import EmbeddingMap, Floats
from odm.analysis.precedents import doubtful_labels
from odm.axis import Axis
from odm.errors import Refusal
from odm.learning.card import Gallery
from odm.learning.fitting.sampler import number_clusters
from odm.spreadsheet import to_csv
from odm.store.cache import cached
from odm.store.schema import FrozenScene, Vote
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.replays import Replay, replays
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import StoredSector, days_by_sector
from odm.workflows.explain.usual import WORDS, counts_of
from odm.workflows.voting.campaigns import MAX_VOTES, list_campaigns, send_to_campaign
from odm.workflows.voting.consensus import voted_levels
from odm.workflows.voting.waiting import PEOPLE

MAX_SECTOR_DAYS = 300
MOST_DRAWN = 60_000
_placed = cached(EmbeddingMap.place)

Rows = NDArray[np.int64]
_KEPT = [
    "tick",
    "level",
    "low",
    "high",
    "confidence",
    "score",
    "unfamiliar",
    "by_formula",
    "trained",
    "partial",
]


@dataclass(frozen=True, eq=False)
class MappedScenes:
    """`scenes` is in order of sector and time, and rows are referred to by position.

    | Column, beside an assessment's and `usual.WORDS` | Meaning |
    |---|---|
    | `sector` | Categorical, in the order of `sectors` |
    | `x`, `y`, `pattern` | From the embedding_map |
    | `cluster` | The paper's: a run of one level |
    | `voted`, `source` | The label that this person may see, or 0 |
    | `drawn` | False for those that sampling leaves out |
    """

    model: StoredModel
    embedding_map: EmbeddingMap
    sectors: Sequence[StoredSector]
    scenes: pd.DataFrame
    voted_embeddings: Floats  # a row for each scene with a label

    @property
    def axis(self) -> Axis:
        return self.sectors[0].axis

    @cached_property
    def codes(self) -> pd.Series:
        """Each scene's place in `sectors`."""
        return self.scenes["sector"].cat.codes

    @cached_property
    def level_means(self) -> dict[int, Floats]:
        return self.embedding_map.level_means(self.model.gallery)

    @cached_property
    def elsewhere(self) -> pd.DataFrame:
        """x and y of the training scenes that are not among `scenes`, by row of the gallery."""
        gallery, trained = self.model.gallery, self.scenes[self.scenes["trained"]]
        here = pd.MultiIndex.from_arrays([gallery.sectors, gallery.ticks]).isin(
            list(zip(trained["sector"], trained["tick"], strict=True))
        )
        rows = np.flatnonzero(~here)[:MOST_DRAWN]
        places, _ = _placed(self.embedding_map, gallery.embeddings[rows])
        return pd.DataFrame(places, rows, ["x", "y"])

    @cached_property
    def doubts(self) -> pd.Series:
        """By row, worst first: the neighbours' level of each scene whose label differs from it."""
        voted = self.scenes[self.scenes["voted"] > 0]
        if voted.empty:
            return pd.Series(dtype="int64")
        labels, sectors, ticks = (voted[name].to_numpy() for name in ("voted", "sector", "tick"))
        labelled = Gallery(self.voted_embeddings, labels, sectors, ticks, self.axis)
        rows, levels = doubtful_labels(labelled)
        return pd.Series(levels, voted.index[rows])

    def row_of(self, sector: str | None, tick: int | None) -> int | None:
        rows = np.flatnonzero((self.scenes["sector"] == sector) & (self.scenes["tick"] == tick))
        return int(rows[0]) if len(rows) else None

    def within(self, outline: Sequence[Sequence[float]]) -> NDArray[np.bool_]:
        """The scenes inside a lasso, drawn or not. A hand-drawn one often crosses itself."""
        region = shapely.make_valid(shapely.Polygon(outline), method="structure")
        return shapely.contains_xy(region, self.scenes["x"].to_numpy(), self.scenes["y"].to_numpy())


def map_scenes(
    caller: Caller,
    model: StoredModel,
    embedding_map: EmbeddingMap,
    sectors: Sequence[StoredSector],
    days: Sequence[int],
    on_progress: Callable[[float], object],
) -> MappedScenes:
    """Of sectors that are all timed or all numbered."""
    if len(days) * len(sectors) > MAX_SECTOR_DAYS:
        raise Refusal(
            f"The map takes up to {MAX_SECTOR_DAYS} sectors times days, and these are "
            f"{len(sectors)} times {len(days)}. Choose a shorter period, or one sector."
        )
    labels = dict(list(voted_levels(caller).set_index("tick").groupby("sector")))
    recorded = days_by_sector(caller, sectors)
    frames: dict[str, list[pd.DataFrame]] = {sector.name: [] for sector in sectors}
    embeddings: dict[str, list[Floats]] = {sector.name: [] for sector in sectors}
    for done, day in enumerate(days):
        on_progress(done / len(days))
        present = [sector for sector in sectors if day in recorded[sector.name]]
        for name, found in assess_day(caller, present, day, model).items():
            if found.scenes.empty:
                continue
            places, patterns = _placed(embedding_map, found.embeddings)
            frame = found.scenes[_KEPT].join(counts_of(found.scenes))
            voted, source = np.zeros(len(frame), np.int64), np.full(len(frame), "", object)
            if name in labels:
                known = labels[name].reindex(frame["tick"])
                voted, source = known["level"].fillna(0).to_numpy(int), known["source"].to_numpy()
            more = {"pattern": patterns, "voted": voted, "source": source}
            frames[name].append(frame.assign(sector=name, x=places[:, 0], y=places[:, 1], **more))
            embeddings[name].append(found.embeddings[voted > 0])
    if not any(frames.values()):
        raise Refusal("No data: the recording does not reach these sectors on these days.")
    scenes = pd.concat([f for own in frames.values() for f in own], ignore_index=True)
    scenes = scenes.astype({"level": "int64", "sector": pd.CategoricalDtype(list(frames))})
    codes, ticks = scenes["sector"].cat.codes.to_numpy(), scenes["tick"].to_numpy()
    scenes["cluster"] = number_clusters(codes, ticks, scenes["level"].to_numpy())
    scenes["drawn"] = _sample(scenes)
    voted_embeddings = np.concatenate([e for own in embeddings.values() for e in own])
    return MappedScenes(model, embedding_map, sectors, scenes, voted_embeddings)


def _sample(scenes: pd.DataFrame) -> NDArray[np.bool_]:
    """By a hash, so that everybody sees the same sample, and a new minute does not reshuffle it."""
    if len(scenes) <= MOST_DRAWN:
        return np.ones(len(scenes), bool)
    lots = pd.util.hash_pandas_object(scenes[["sector", "tick"]], index=False).to_numpy()
    return lots < np.partition(lots, MOST_DRAWN)[MOST_DRAWN]


def spread_out(rows: Rows, count: int) -> Rows:
    """At even steps through sectors and time, since neighbouring minutes look alike."""
    count = min(count, len(rows))
    return rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]


def replays_of(caller: Caller, mapped: MappedScenes, rows: Rows) -> list[Replay | None]:
    """Without their replays. None where the data has gone since the scenes were mapped."""
    wanted = mapped.scenes.iloc[rows]
    found = {
        (sector.name, replay.tick): replay
        for sector in mapped.sectors
        for replay in replays(
            caller, sector, wanted["tick"][wanted["sector"] == sector.name].tolist(), 0
        )
    }
    return [found.get(scene) for scene in _named(mapped, rows)]


def selection_csv(caller: Caller, mapped: MappedScenes, rows: Rows) -> str:
    caller.supervisor()
    scenes = mapped.scenes.iloc[rows]
    table = {
        "sector": scenes["sector"],
        mapped.axis.value: mapped.axis.written(scenes["tick"]),
        "level": scenes["level"],
        "confidence": scenes["confidence"].round(3).mask(scenes["by_formula"]),
        **{name: scenes[name].round().astype("Int64") for name in WORDS},
        "voted_level": scenes["voted"].astype("Int64").where(scenes["voted"] > 0),
        "vote_source": scenes["source"],
        **{name: scenes[name].astype(int) for name in ("partial", "unfamiliar", "trained")},
        "pattern": (scenes["pattern"] + 1).astype("Int64").where(scenes["pattern"] >= 0),
        **{name: scenes[name].round(3) for name in ("x", "y")},
        "model": mapped.model.name,
    }
    return to_csv(pd.DataFrame(table))


def send_selection(caller: Caller, mapped: MappedScenes, rows: Rows, name: str) -> int:
    return send_to_campaign(caller, _named(mapped, rows), name)


def ask_again(caller: Caller, mapped: MappedScenes, rows: Rows, name: str) -> int:
    """A new campaign that wants at least one more vote on each of these scenes than it has."""
    caller.supervisor()
    scenes, name = _named(mapped, rows), checked_name(name, "campaign")
    if any(campaign.name == name for campaign in list_campaigns(caller)):
        raise Refusal(f"There is a campaign named '{name}' already. Choose a new name.")
    query = select(FrozenScene.sector, FrozenScene.tick, func.count(Vote.level)).join(Vote)
    with caller.workspace.read() as db:
        counted = db.execute(query.where(Vote.source == PEOPLE).group_by(FrozenScene.id))
        wanted = set(scenes)
        most = max(
            (votes for sector, tick, votes in counted if (sector, tick) in wanted), default=0
        )
    return send_to_campaign(caller, scenes, name, votes_per_scene=min(most + 1, MAX_VOTES))


def _named(mapped: MappedScenes, rows: Rows) -> list[tuple[str, int]]:
    scenes = mapped.scenes.iloc[rows]
    return list(zip(scenes["sector"].tolist(), scenes["tick"].tolist(), strict=True))
