"""The Swiss day as learning sees it, with the votes of the simulated panels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.data import CUT_S
from odm.airspace.cleaning import clean
from odm.airspace.scenes import Scenes, build_scenes, near
from odm.airspace.states import states_at
from odm.labels.consensus import consensus
from odm.learning.examples import Examples
from odm.learning.starter import formula_examples
from odm.sources.sectors.formats import read_sectors
from odm.sources.tracks.formats import read_recording
from odm.workflows.ingest.samples import recording
from tests.data import OPINIONS, SWISS

OPINION_KINDS = ("capacity", "places", "flows", "memory", "centre")


@dataclass(frozen=True)
class Panel:
    """With a row for each of the day's scenes."""

    votes: np.ndarray  # a column a rater, 0 for no vote
    reference: np.ndarray  # its opinion without noise, for scoring only


@dataclass(frozen=True)
class Day:
    traffic: list[Scenes]
    scenes: Examples  # all 3,060, with the formula's levels

    @property
    def early(self):
        return np.flatnonzero(self.scenes.ticks < CUT_S)

    @property
    def late(self):
        return np.flatnonzero(self.scenes.ticks >= CUT_S)

    def panel(self, kind="swiss"):
        rows = pd.DataFrame(
            {"sector": self.scenes.sectors, "time": self.scenes.axis.written(self.scenes.ticks)}
        )
        folder, votes, level = (
            (SWISS, "votes", "level") if kind == "swiss" else (OPINIONS, f"votes-{kind}", kind)
        )
        cast = rows.reset_index().merge(pd.read_csv(folder / f"{votes}.csv"))
        table = cast.pivot(index="index", columns="rater", values="level").fillna(0)
        reference = rows.merge(pd.read_csv(folder / "reference.csv"))[level]
        return Panel(table.to_numpy(np.int8), reference.to_numpy())

    def voted(self, panel, rows):
        """These scenes, labelled from the votes on them and on no others."""
        votes = panel.votes[rows]
        scene, rater = np.nonzero(votes)
        cast = pd.DataFrame({"scene": scene, "rater": rater, "level": votes[scene, rater]})
        levels = consensus(cast).labels["level"].to_numpy()
        return replace(self.scenes.take(rows), levels=levels, votes=votes, source="simulated")


def swiss_states(times_s):
    return states_at(clean(read_recording(recording("switzerland")).reports)[0], times_s)


def swiss_day():
    times = pd.to_datetime(pd.read_csv(SWISS / "reference.csv")["time"])
    times_s = np.unique(times.dt.as_unit("s").astype("int64"))
    states = swiss_states(times_s)
    sectors, _ = read_sectors(SWISS / "sectors.geojson")
    traffic = [build_scenes(states, sector, times_s) for sector in sectors]
    scenes = formula_examples(traffic)
    contexts = {
        name: replace(own, states=near(states, own.sector)) for name, own in scenes.contexts.items()
    }
    return Day(traffic, replace(scenes, contexts=contexts))
