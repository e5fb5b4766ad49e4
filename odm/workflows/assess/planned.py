"""Levels from flight plans. Nothing here reads the record, and nothing of the record reads this."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import func, select

from odm.airspace.coverage import coverage, footprint
from odm.airspace.plans.deviations import LONGEST_ERROR_MIN, varied
from odm.airspace.plans.filed import (
    AROUND_NM,
    REFILED_S,
    flights_of,
    planned_minutes,
    replaced,
    reports_near,
)
from odm.airspace.scenes import build_scenes, near
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.airspace.trajectories import POINT_COLUMNS
from odm.learning.calibration import level_range
from odm.learning.examples import minutes_before
from odm.levels import LEVELS
from odm.store.cache import cached, key_of
from odm.store.levels import SUFFIX, read_levels, write_levels
from odm.store.plans import plan_files_between, read_points
from odm.store.schema import PlanFile
from odm.store.workspace import Workspace
from odm.threads import worked_ahead
from odm.times import DAY_S
from odm.workflows.assess.assessment import ALL_DAY, VERSION, Period, levels_folder
from odm.workflows.assess.sector_days import NO_ROWS, SectorDay, traffic_rows
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector

DRAWS = 20
# Whole levels overshoot the share that is asked of them, so this gives about nine in ten.
RANGE_SHARE = 0.85


def planned_days(caller: Caller) -> list[int]:
    """The days, counted from 1970, on which a planned flight is in the air."""
    caller.user()
    with caller.workspace.read() as db:
        spans = db.execute(select(PlanFile.first_s, PlanFile.last_s)).all()
    return sorted({day for a, b in spans for day in range(a // DAY_S, b // DAY_S + 1)})


def last_day_of_departures(caller: Caller) -> int | None:
    """A later one of the `planned_days` has only the flights that are still in the air."""
    caller.user()
    with caller.workspace.read() as db:
        first_s = db.scalar(select(func.max(PlanFile.first_s)))
    return None if first_s is None else first_s // DAY_S


@dataclass(frozen=True)
class Plans:
    """The plans that bear on a period, as they now stand."""

    workspace: Workspace
    files: list[PlanFile]  # also those that could replace one of its flights

    @classmethod
    def between(cls, workspace: Workspace, start_s: int, end_s: int) -> "Plans":
        return cls(workspace, plan_files_between(workspace, start_s - REFILED_S, end_s + REFILED_S))

    @property
    def flights(self) -> pd.DataFrame:
        """Those in force, as `flights_of` gives them, with their `import_id` and `file`."""
        return _in_force(self)

    def reports(
        self, airspaces: Sequence[Sector], start_s: int, end_s: int, around_nm: float = AROUND_NM
    ) -> pd.DataFrame:
        """The tracks around these sectors of the flights that are in the air in this period."""
        flights = self.flights
        flights = flights[(flights["last_s"] >= start_s) & (flights["first_s"] <= end_s)]
        parts = [pd.DataFrame(columns=[*POINT_COLUMNS, "flight"]).astype(_POINT_TYPES)]
        for number, own in flights.groupby("file"):
            points = read_points(self.workspace, self.files[number])
            points = points[points["flight"].isin(own.index)]
            # An id may come again on another day, or in another file.
            names = own["icao24"] + " " + own["callsign"] + " " + own["first_s"].astype("str")
            identity = names.reindex(points["flight"]).array
            parts.append(points.assign(icao24=identity, flight=points["flight"] + (number << 32)))
        return reports_near(pd.concat(parts, ignore_index=True), airspaces, around_nm)

    def states(
        self, airspaces: Sequence[Sector], start_s: int, end_s: int, around_nm: float = AROUND_NM
    ) -> pd.DataFrame:
        """A minute apart."""
        reports = self.reports(airspaces, start_s, end_s, around_nm)
        return states_at(reports, np.arange(start_s, end_s + 1, 60))


_POINT_TYPES = dict.fromkeys(POINT_COLUMNS, "float64") | {
    **dict.fromkeys(["time_ms", "flight"], "int64"),
    **dict.fromkeys(["icao24", "callsign"], "str"),
}


@cached
def _in_force(plans: Plans) -> pd.DataFrame:
    """A later import's plan of a flight hides an earlier one's, until that import is removed."""
    flights = flights_of(pd.DataFrame(columns=list(_POINT_TYPES)).astype(_POINT_TYPES))
    flights = flights.assign(import_id=0, file=0)
    for number, file in enumerate(plans.files):
        new = flights_of(read_points(plans.workspace, file))
        gone = replaced(flights, new) & (flights["import_id"] != file.import_id)
        flights = pd.concat([flights[~gone], new.assign(import_id=file.import_id, file=number)])
    return flights


@dataclass(frozen=True)
class PlannedDay:
    """What `StoredDay` is to the record."""

    plans: Plans
    day: int

    @classmethod
    def of(cls, caller: Caller, day: int) -> "PlannedDay":
        caller.user()
        return cls(Plans.between(caller.workspace, day * DAY_S, (day + 1) * DAY_S - 1), day)

    def assess(
        self, sectors: Sequence[StoredSector], model: StoredModel, period: Period = ALL_DAY
    ) -> dict[str, SectorDay]:
        """If every flight keeps to its plan. That says nothing of a range: see `with_range`.

        The whole day is assessed, whatever the period.
        """
        for sector in sectors:
            model.require_encoding(sector.encoding, sector.name)
        workspace, inputs = self.plans.workspace, key_of(VERSION, self.plans.files)
        minutes = self.day * DAY_S + np.arange(0, DAY_S, 60)
        minutes, tail = planned_minutes(self.plans.flights, minutes)
        ticks = np.arange(minutes[0], minutes[-1] + 1, 60) if len(minutes) else minutes
        with workspace.lock("planning"):  # not the record's, so a live feed does not wait
            stored = {sector: read_levels(self._path(sector, model)) for sector in sectors}
            if due := [s for s, (basis, _) in stored.items() if basis.get("inputs") != inputs]:
                for sector, (covered, table) in self._tables(due, model, minutes).items():
                    stored[sector] = {"inputs": inputs, "coverage": covered}, table
                    write_levels(self._path(sector, model), stored[sector][0], table)
        return {
            sector.name: SectorDay(table, ticks, basis["coverage"], ticks[:0], tail)
            for sector, (basis, table) in stored.items()
        }

    def _path(self, sector: StoredSector, model: StoredModel) -> Path:
        folder = levels_folder(self.plans.workspace, sector) / model.digest
        return folder / f"planned-{self.day}{SUFFIX}"

    def _tables(
        self, sectors: Sequence[StoredSector], model: StoredModel, minutes: NDArray[np.int64]
    ) -> dict[StoredSector, tuple[str, pa.Table]]:
        found = dict.fromkeys(sectors, ("none", NO_ROWS))
        airspaces = {sector: sector.airspace for sector in sectors if sector.airspace}
        if not (airspaces and len(minutes)):
            return found
        times_s = planned_minutes(self.plans.flights, minutes_before(minutes))[0]
        reports = self.plans.reports(list(airspaces.values()), times_s[0], times_s[-1])
        states, cells = states_at(reports, times_s), footprint(reports)
        covered = {sector: coverage(cells, airspace) for sector, airspace in airspaces.items()}
        reached = [sector for sector in airspaces if covered[sector] != "none"]
        wanted = [(airspaces[s], times_s, times_s[times_s >= minutes[0]]) for s in reached]
        tables = traffic_rows(model.load(), reports, states, wanted)
        for sector, rows in zip(reached, tables, strict=True):
            # The range comes from varied plans, and so holds under a formula too.
            rows = rows.drop_columns(["low", "high", "confidence", "by_formula"])
            found[sector] = covered[sector], rows
        return found

    def with_range(
        self, sector: StoredSector, model: StoredModel, timeline: pd.DataFrame
    ) -> pd.DataFrame:
        """Rows of `SectorDay.timeline`, with `low`, `high` and `confidence` from varied plans.

        It takes `DRAWS` times as long as assessing those minutes did.
        """
        known = timeline["level"].notna()
        if not (sector.airspace and known.any()):
            return timeline
        ticks, levels = timeline.loc[known, ["tick", "level"]].to_numpy(np.int64).T
        shares = _level_shares(self.plans, sector.airspace, model, ticks)
        ranged = timeline.copy()
        ranged.loc[known, "low"], ranged.loc[known, "high"] = level_range(
            shares, levels, RANGE_SHARE
        )
        ranged.loc[known, "confidence"] = shares[np.arange(len(ticks)), levels - 1]
        return ranged


@cached
def _level_shares(
    plans: Plans, airspace: Sector, model: StoredModel, ticks: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each minute and level, the share of the varied days that have it."""
    loaded, spare_s = model.load(), 60 * LONGEST_ERROR_MIN
    times_s = minutes_before(ticks) if loaded.memory else ticks
    states = near(plans.states([airspace], times_s[0] - spare_s, times_s[-1] + spare_s), airspace)
    days = (build_scenes(varied(states, draw), airspace, times_s) for draw in range(DRAWS))
    assessed = (loaded.assess_scenes(day, in_sequence=True) for day in worked_ahead(days))
    levels = np.array([prediction.levels for prediction in assessed])
    return np.equal.outer(levels[:, np.isin(times_s, ticks)], LEVELS).mean(axis=0)
