"""Levels from flight plans. Nothing here reads the record, and nothing of the record reads this."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import func, select

from odm.airspace.coverage import coverage, footprint
from odm.airspace.plans.deviations import LONGEST_ERROR_MIN, varied_scenes
from odm.airspace.plans.filed import (
    AROUND_NM,
    REFILED_S,
    flights_of,
    planned_minutes,
    replaced,
    reports_near,
)
from odm.airspace.scenes import Scenes
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers, among, states_at
from odm.airspace.trajectories import POINT_COLUMNS
from odm.learning.calibration import level_range
from odm.learning.examples import minutes_before
from odm.learning.model import Model
from odm.levels import LEVELS
from odm.store.cache import cached, key_of
from odm.store.levels import SUFFIX, read_levels, write_levels
from odm.store.plans import plan_files_between, read_points
from odm.store.schema import PlanFile
from odm.store.workspace import Workspace
from odm.threads import side_by_side, worked_ahead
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
        # Only the flights of other imports around that day are compared, as a month has a million.
        gone = (flights["import_id"] != file.import_id).to_numpy(copy=True)
        gone &= flights["last_s"].to_numpy() >= file.first_s - REFILED_S
        gone &= flights["first_s"].to_numpy() <= file.last_s + REFILED_S
        gone[gone] = replaced(flights[gone], new)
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
        """If every flight keeps to its plan. That says nothing of a range: see `with_ranges`.

        The whole day is assessed, whatever the period.
        """
        for sector in sectors:
            model.require_encoding(sector.encoding, sector.name)
        workspace, inputs = self.plans.workspace, self._inputs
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

    @property
    def _inputs(self) -> str:
        return key_of(VERSION, self.plans.files)

    def _path(self, sector: StoredSector, model: StoredModel, kind: str = "planned") -> Path:
        folder = levels_folder(self.plans.workspace, sector) / model.digest
        return folder / f"{kind}-{self.day}{SUFFIX}"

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
        tables = traffic_rows(model.load(), reports, states, wanted, worked_ahead)
        for sector, rows in zip(reached, tables, strict=True):
            # The range comes from varied plans, and so holds under a formula too.
            rows = rows.drop_columns(["low", "high", "confidence", "by_formula"])
            found[sector] = covered[sector], rows
        return found

    def with_ranges(
        self, timelines: Mapping[StoredSector, pd.DataFrame], model: StoredModel
    ) -> dict[StoredSector, pd.DataFrame]:
        """Rows of `SectorDay.timeline`, with `low`, `high` and `confidence` from varied plans."""
        known = {sector: own.dropna(subset="level") for sector, own in timelines.items()}
        asked = {sector: own["tick"].to_numpy() for sector, own in known.items() if len(own)}
        ranged = {sector: own.copy() for sector, own in timelines.items()}
        for sector, drawn in self._varied(asked, model).items():
            rows, levels = known[sector].index, known[sector]["level"].to_numpy(np.int64)
            shares, own = np.equal.outer(drawn, LEVELS).mean(axis=1), ranged[sector]
            own.loc[rows, "low"], own.loc[rows, "high"] = level_range(shares, levels, RANGE_SHARE)
            own.loc[rows, "confidence"] = shares[np.arange(len(levels)), levels - 1]
        return ranged

    def _varied(
        self, asked: Mapping[StoredSector, Integers], model: StoredModel
    ) -> dict[StoredSector, Integers]:
        """For each of a sector's ticks, its level in each draw. Only new ticks are worked out.

        It takes no lock, so nothing waits for it. At worst, a minute is worked out twice.
        """
        basis = {"inputs": self._inputs, "draws": DRAWS}
        paths = {sector: self._path(sector, model, "varied") for sector in asked}
        stored, due = {}, {}
        for sector, ticks in asked.items():
            found, table = read_levels(paths[sector])
            stored[sector] = table if table and found == basis else _varied_rows(ticks[:0], [])
            if len(new := ticks[~among(ticks, stored[sector]["tick"].to_numpy())]):
                due[sector] = new
        if due:
            wanted = [(sector.airspace, ticks) for sector, ticks in due.items() if sector.airspace]
            for sector, rows in zip(due, _vary(self.plans, wanted, model.load()), strict=True):
                stored[sector] = pa.concat_tables([stored[sector], rows]).sort_by("tick")
                write_levels(paths[sector], basis, stored[sector])
        return {sector: _levels_at(stored[sector], ticks) for sector, ticks in asked.items()}


def _vary(
    plans: Plans, wanted: Sequence[tuple[Sector, Integers]], model: Model
) -> Iterator[pa.Table]:
    """For each airspace, the `_varied_rows` of its rising ticks."""
    needed = [(own, minutes_before(ticks) if model.memory else ticks) for own, ticks in wanted]
    span, spare_s = np.concatenate([times_s for _, times_s in needed]), 60 * LONGEST_ERROR_MIN
    states = plans.states([own for own, _ in wanted], span.min() - spare_s, span.max() + spare_s)

    def by_draw(scenes: Scenes) -> Integers:
        return model.assess_scenes(scenes, in_sequence=True).levels.reshape(len(scenes.sectors), -1)

    batches = chain.from_iterable(varied_scenes(states, *each, DRAWS) for each in needed)
    each_of = side_by_side if model.has_head else map  # torch has threads of its own
    draws = chain.from_iterable(each_of(by_draw, batches))
    for (_, ticks), (_, times_s) in zip(wanted, needed, strict=True):
        levels = np.column_stack(list(islice(draws, DRAWS)))
        yield _varied_rows(ticks, levels[times_s.searchsorted(ticks)])


def _varied_rows(ticks: Integers, levels: ArrayLike) -> pa.Table:
    by_draw = pa.FixedSizeListArray.from_arrays(np.asarray(levels, np.int8).ravel(), DRAWS)
    return pa.table({"tick": ticks, "levels": by_draw})


def _levels_at(rows: pa.Table, ticks: Integers) -> Integers:
    levels = rows["levels"].combine_chunks().flatten().to_numpy().reshape(-1, DRAWS)
    return levels[rows["tick"].to_numpy().searchsorted(ticks)]
