"""The Swiss day as learning sees it, with the simulated panel's votes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.data import CUT_S
from odm.airspace.cleaning import clean
from odm.airspace.scenes import Scenes, build_scenes
from odm.airspace.states import states_at
from odm.labels.consensus import consensus
from odm.learning.examples import Examples
from odm.learning.starter import formula_examples
from odm.sources.sectors.features import read_sectors
from odm.sources.tracks.formats import read_recording
from odm.sources.votes import read_votes
from odm.workflows.ingest.samples import recording
from tests.data import SWISS


@dataclass(frozen=True)
class Day:
    traffic: list[Scenes]
    scenes: Examples  # all 3,060, with the formula's levels
    reference: np.ndarray  # the panel's opinion without noise, for scoring only
    votes: pd.DataFrame  # `scene` is a row of `scenes`

    @property
    def early(self):
        return np.flatnonzero(self.scenes.ticks < CUT_S)

    @property
    def late(self):
        return np.flatnonzero(self.scenes.ticks >= CUT_S)

    def voted(self, rows):
        """These scenes in rising order, labelled from the votes on them and on no others."""
        labels = consensus(self.votes[self.votes["scene"].isin(rows)]).labels
        return replace(
            self.scenes.take(labels.index.to_numpy()),
            levels=labels["level"].to_numpy(),
            soft=labels[["p1", "p2", "p3", "p4", "p5"]].to_numpy(dtype=np.float32),
            source="simulated",
        )


def swiss_day():
    reference = pd.read_csv(SWISS / "reference.csv")
    reference["tick"] = pd.to_datetime(reference["time"]).dt.as_unit("s").astype("int64")
    times_s = np.unique(reference["tick"])
    states = states_at(clean(read_recording(recording("switzerland")).reports)[0], times_s)
    sectors, _ = read_sectors(SWISS / "sectors.geojson")
    traffic = [build_scenes(states, sector, times_s) for sector in sectors]
    scenes = formula_examples(traffic)
    rows = pd.DataFrame({"sector": scenes.sectors, "tick": scenes.ticks})
    votes = read_votes(SWISS / "votes.csv")[0].merge(rows.reset_index(names="scene"))
    return Day(traffic, scenes, rows.merge(reference)["level"].to_numpy(), votes)
