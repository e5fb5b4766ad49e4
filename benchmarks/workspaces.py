"""The demo and the Swiss day as workspaces, kept between runs, with the starter's levels."""

import numpy as np

from benchmarks.data import OUT
from odm.airspace.trajectories import numbered_flights, thinned
from odm.store.tracks import segments_between, stored_reports
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.demo import open_demo, simulated
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.samples import import_switzerland


def demo_caller():
    return Caller.at_terminal(open_demo(Workspace(OUT / "empty")))


def swiss_caller():
    caller = Caller.at_terminal(Workspace(OUT / "switzerland"))
    if not list_imports(caller):
        import_switzerland(caller)
    return caller


def whole_day(caller):
    start_s = timed_days(caller)[0] * DAY_S
    drawn = [sector for sector in list_sectors(caller) if not sector.parts]
    return levels_between(caller, drawn, start_s, start_s + DAY_S - 1)


def as_plans(caller, error_min, seed, day=0):
    """A recorded day with a point every two minutes, and each flight off by a normal error."""
    span = timed_days(caller)[day] * DAY_S + np.array([0, DAY_S - 1])
    segments = segments_between(caller.workspace, *span)
    points = numbered_flights(thinned(stored_reports(caller.workspace, segments, *span), 120))
    flight = points["flight"].to_numpy()
    late_ms = np.random.default_rng(seed).normal(0, 60_000 * error_min, flight.max() + 1).round()
    return simulated(
        points.assign(
            icao24=flight.astype(str), time_ms=points["time_ms"] + late_ms[flight].astype(int)
        )
    )
