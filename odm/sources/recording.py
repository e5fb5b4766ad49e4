"""What every reader of recordings takes and gives, and the checks that need one row only."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.sectors import SURFACE_FT
from odm.airspace.tracks import (
    ADDRESS,
    FLAGGED,
    ON_GROUND,
    OPTIONAL_COLUMNS,
    REPORT_COLUMNS,
    SELECTED,
    airborne,
    optional,
)
from odm.sources.spool import KEY
from odm.sources.survey import Survey
from odm.sources.tracks import omissions
from odm.sources.tracks.altitudes import pressure_altitude
from odm.sources.tracks.omissions import minutes_s
from odm.sources.tracks.stray_times import astray

HIGHEST_FT = 70_000
_FASTEST_KT = 1_500
_STEEPEST_FT_MIN = 20_000
_LONGEST_NAME = 40
_ADDRESS = re.compile(f"~?{ADDRESS}")
_LULL_MS = 10_000
_ROLLING_KT = 150  # at less, a ground flag is always believed
_STANDARD_HPA, _FT_PER_HPA = 1013.25, 27.5
_HIGHEST_TRANSITION_FT = 18_000


@dataclass(frozen=True)
class ReadOptions:
    """A user's answers to what a file leaves open."""

    columns: Mapping[str, str] = field(default_factory=dict)  # our field -> their header
    altitude_unit: Literal["ft", "m", "fl"] | None = None
    speed_unit: Literal["kt", "m/s", "km/h"] | None = None
    timezone: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    date: datetime.date | None = None  # of the first report, where a file has only times of day
    encoding: str | None = None  # of a file that is not Unicode
    reading: Survey | None = field(default=None, compare=False, repr=False)  # of a file in pieces

    @property
    def survey(self) -> Survey:
        """Where no file is being read in pieces, each question is settled by itself."""
        return self.reading or Survey(at_once=True)

    def about(self, topic: object) -> "ReadOptions":
        return replace(self, reading=self.survey.about(topic))


NO_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Recording:
    format: str
    rows_read: int
    dropped: dict[str, int]  # reason -> rows
    notes: list[str]
    reports: pd.DataFrame  # REPORT_COLUMNS and any OPTIONAL_COLUMNS, not yet cleaned
    alive_s: NDArray[np.int64]  # ends of minutes covered beyond the airborne reports
    # Ends of minutes in which the source listed traffic, but none that can be shown.
    blind_s: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    fingerprint: str = ""  # of the file, however it was read
    far_apart: bool = False  # the reports are the points of trajectories, yet to be joined


def together(parts: Iterable[Recording]) -> Recording:
    """A recording from its parts, all in memory."""
    listed = list(parts)
    if len(listed) == 1:
        return listed[0]
    reports = pd.concat([part.reports for part in listed], ignore_index=True)
    return replace(
        listed[-1],
        rows_read=sum(part.rows_read for part in listed),
        dropped=dict(sum((Counter(part.dropped) for part in listed), Counter[str]())),
        notes=[note for part in listed for note in part.notes],
        reports=reports.filter([*REPORT_COLUMNS, *OPTIONAL_COLUMNS]),
        alive_s=np.concatenate([part.alive_s for part in listed]),
        blind_s=np.concatenate([part.blind_s for part in listed]),
    )


@dataclass(frozen=True)
class Window:
    """The minutes of a larger recording that are wanted. Rows around them serve as context."""

    first: int  # since 1970, as in the rows' column `KEY`
    end: int
    stray: NDArray[np.int64]  # the minutes that are astray in the whole recording
    last: bool

    def holds(self, minutes: Any) -> Any:
        return (minutes >= self.first) & (minutes < self.end)


@dataclass(frozen=True)
class Rows:
    """What a reader makes of one piece of a file, as `make_recording` takes it."""

    format: str
    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    heartbeats_ms: ArrayLike = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    # Gives each row what only its neighbours in time say, which may be in another piece.
    complete: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    looks_far: bool = False  # for those neighbours: more than two minutes
    far_apart: bool = False
    rows_read: int | None = None  # where a row of the file is not one of `table`

    @property
    def count(self) -> int:
        return self.rows_read or len(self.table) + sum(self.skipped.values())

    def recording(self, window: Window | None = None) -> Recording:
        table = self.complete(self.table) if self.complete else self.table
        made = make_recording(
            self.format, table, self.notes, self.heartbeats_ms, self.skipped, window
        )
        return replace(made, rows_read=self.count, far_apart=self.far_apart)


def make_recording(
    format: str,
    rows: pd.DataFrame,
    notes: Iterable[str] = (),
    heartbeats_ms: ArrayLike = (),
    skipped: Mapping[str, int] | None = None,
    window: Window | None = None,
) -> Recording:
    """Keep the rows that say something about an aircraft, with impossible values made unknown.

    `rows` has REPORT_COLUMNS in their units, with NaN for whatever is unknown. It may have the flag
    `on_ground`, a `geometric_altitude` and a `selected_altitude` in feet, the altimeter's setting
    `qnh_hpa`, the reason for which a row is `omitted`, and `listed_ms` where a source lists
    positions after their time. At `heartbeats_ms` too the source worked. `skipped` counts the rows
    that the reader passed over itself.
    """
    rows = rows.reset_index(drop=True)
    own = window.holds(rows[KEY].to_numpy()) if window and len(rows) else np.True_
    listed_ms = rows.get("listed_ms", rows["time_ms"]).astype(float)
    on_ground = rows.get("on_ground", pd.Series(False, rows.index)).astype(bool)
    omitted = pd.Series(omissions.first_of({}, len(rows)))
    omitted = rows.get("omitted", omitted).astype(omissions.REASON).fillna("")
    geometric = rows.get("geometric_altitude", pd.Series(np.nan, rows.index)).astype(float)
    rows = _plausible(rows, on_ground)
    only_geometric = rows["altitude"].isna() & geometric.between(SURFACE_FT, HIGHEST_FT)
    if only_geometric.any():
        rows["altitude"] = pressure_altitude(rows, geometric, only_geometric)

    heartbeats_ms = np.asarray(heartbeats_ms, dtype=float)
    stray = astray(np.r_[rows["time_ms"], heartbeats_ms], window.stray if window else None)
    for reason, faulty in {
        omissions.NO_TIME: rows["time_ms"].isna(),
        omissions.NO_IDENTITY: rows["icao24"] == "",
        omissions.ONLY_GEOMETRIC: only_geometric & rows["altitude"].isna(),
    }.items():
        omitted = omitted.mask(faulty & (omitted == ""), reason)
    omitted = omitted.mask(stray[: len(rows)], omissions.STRAY_TIME)
    omitted = omitted.mask(on_ground & omitted.isin(omissions.LOSSES), omissions.GROUNDED)
    omitted, blind_s = omissions.with_blind_minutes(rows, listed_ms, omitted)

    kept = omitted == ""
    last_listed_ms = listed_ms[kept].max() if window is None or window.last else np.nan
    timed = rows.loc[kept, ["time_ms", "latitude", "altitude"]]
    alive_s = np.setdiff1d(
        _alive_s(timed, heartbeats_ms[~stray[len(rows) :]], last_listed_ms), blind_s
    )
    if window:
        alive_s, blind_s = (ends_s[window.holds(ends_s // 60)] for ends_s in (alive_s, blind_s))
    reports = rows[kept & own].astype(REPORT_COLUMNS).reset_index(drop=True)
    reports = reports.drop(columns=[c for c in OPTIONAL_COLUMNS if reports[c].isna().all()])
    dropped = Counter(skipped) + Counter(omitted[~kept & own].value_counts().to_dict())
    rows_read = len(reports) + dropped.total()
    return Recording(format, rows_read, dict(dropped), list(notes), reports, alive_s, blind_s)


def _plausible(rows: pd.DataFrame, on_ground: pd.Series) -> pd.DataFrame:
    selected_ft = _selected_ft(rows)
    rows = rows.reindex(columns=list(REPORT_COLUMNS))
    rows = rows.astype({c: float for c, kind in REPORT_COLUMNS.items() if kind != "str"})
    callsign, identity = _tidy(rows["callsign"], _callsign), _tidy(rows["icao24"], _identity)
    longitude, speed, rate = rows["longitude"], rows["groundspeed"], rows["vertical_rate"]
    altitude = rows["altitude"].where(rows["altitude"].between(SURFACE_FT, HIGHEST_FT))
    placed = (rows["latitude"].abs() <= 90) & longitude.between(-180, 360)
    return rows.assign(
        time_ms=rows["time_ms"].round(),
        icao24=identity.mask(identity == "", callsign),
        callsign=callsign,
        latitude=rows["latitude"].where(placed),
        longitude=longitude.mask(longitude > 180, longitude - 360).where(placed),
        altitude=altitude.mask(on_ground, ON_GROUND),
        groundspeed=speed.where(speed.between(0, _FASTEST_KT)),
        track=rows["track"].where(rows["track"].between(-180, 360)) % 360,
        vertical_rate=rate.where(rate.abs() <= _STEEPEST_FT_MIN),
        **{SELECTED: selected_ft, FLAGGED: altitude.where(on_ground & ~(speed < _ROLLING_KT))},
    )


def pressure_offset_ft(qnh_hpa: ArrayLike) -> NDArray[np.float64]:
    """What makes a pressure altitude of one above sea level. Zero where the QNH is unknown."""
    below_hpa = _STANDARD_HPA - np.asarray(qnh_hpa, dtype=float)
    return np.where(abs(below_hpa) < 100, below_hpa * _FT_PER_HPA, 0).round()


def _selected_ft(rows: pd.DataFrame) -> NDArray[np.float64]:
    """As a pressure altitude. Low down, the crew selects an altitude on the local pressure."""
    selected_ft, qnh_hpa = optional(rows, SELECTED), optional(rows, "qnh_hpa")
    pressure_ft = selected_ft + pressure_offset_ft(qnh_hpa) * (selected_ft < _HIGHEST_TRANSITION_FT)
    return np.where((selected_ft > 0) & (selected_ft <= HIGHEST_FT), pressure_ft, np.nan)


def _alive_s(
    reports: pd.DataFrame, heartbeats_ms: NDArray[np.float64], last_listed_ms: float
) -> NDArray[np.int64]:
    flying_ms = np.sort(reports["time_ms"][airborne(reports)].to_numpy(float))
    life_ms = np.r_[reports["time_ms"][reports["altitude"] == ON_GROUND], heartbeats_ms]
    # A last message just after a report, and just past a whole minute, is not an empty sky.
    since_ms = life_ms - np.r_[0, flying_ms][np.searchsorted(flying_ms, life_ms, side="right")]
    alive_s = np.setdiff1d(minutes_s(life_ms[since_ms > _LULL_MS]), minutes_s(flying_ms))
    # A recording whose last listing is on the minute covers it, though its positions are older.
    last_minute_ms = last_listed_ms // 60_000 * 60_000
    if last_minute_ms > reports["time_ms"].max():
        return np.union1d(alive_s, [int(last_minute_ms) // 1000])
    return alive_s


def _tidy(names: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    codes, distinct = pd.factorize(names.fillna(""))
    short = (name[:_LONGEST_NAME] for name in distinct.tolist())
    printable = (n if n.isprintable() else "".join(filter(str.isprintable, n)) for n in short)
    spelled = pd.array([spell(name.strip()) for name in printable], dtype="str")
    return pd.Series(spelled.take(codes), names.index)


def _callsign(name: str) -> str:
    return name.rstrip("@_").upper()  # some decoders print the padding as @ or _


def _identity(name: str) -> str:
    return name.lower() if _ADDRESS.fullmatch(name.lower()) else name
