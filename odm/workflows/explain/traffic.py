"""A sector's traffic over hours: replays, each flight's passages, and the search for a callsign.

States are worked out an hour at a time and cached, so that a step to the next minute reads no file.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.cleaning import clean
from odm.airspace.scenes import near
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.store.cache import cached
from odm.store.schema import Segment
from odm.store.tracks import MEMORY_S, read_reports, segments_between
from odm.store.workspace import Workspace
from odm.times import DAY_S, utc
from odm.workflows.assess.replays import FRAME_S, REPLAY_S, Replay
from odm.workflows.base.caller import Caller

_HOUR_S = 3600
_LONGEST_BREAK_S = 60  # a flight that is back sooner has only grazed the boundary, or been lost
_REACHES_S = (900, _HOUR_S, 4 * _HOUR_S)  # how far to look for the ends of a passage


@dataclass(frozen=True)
class Passage:
    """One stay of a flight inside a sector, to the nearest `FRAME_S`."""

    identity: str
    callsign: str
    first_s: int
    last_s: int
    entered: bool  # False if it was inside when the recording began
    left: bool  # False if it was inside when the recording stopped
    lowest_ft: float
    highest_ft: float

    @property
    def entry(self) -> str:
        return f"{'' if self.entered else 'by '}{utc(self.first_s):%H:%M}"

    @property
    def exit(self) -> str:
        return f"{'' if self.left else 'after '}{utc(self.last_s):%H:%M}"


@dataclass(frozen=True)
class FoundFlight:
    identity: str
    callsign: str
    passages: list[Passage]
    path: pd.DataFrame  # its states in and around the sector


@dataclass(frozen=True)
class _Hour:
    workspace: Workspace
    segments: list[Segment]  # all that bear on it
    start_s: int


def replay_around(caller: Caller, airspace: Sector, tick: int) -> Replay:
    """The same as `replay_at`, for a minute that is known to have data."""
    hours = _hours(caller, tick - REPLAY_S, tick)
    parts = [_states(hour, airspace)[0] for hour in hours]
    states = pd.concat([s[s["time_s"].between(tick - REPLAY_S, tick)] for s in parts])
    states = states.drop(columns="inside").reset_index(drop=True)
    return Replay(airspace.name, tick, airspace=airspace, states=states)


def passages_during(caller: Caller, airspace: Sector, first_s: int, last_s: int) -> list[Passage]:
    """Those under way at any time in a period, whole, in order of entry."""
    for reach_s in _REACHES_S:
        hours = _hours(caller, first_s - reach_s, last_s + reach_s)
        found = [
            p for p in _passages(hours, airspace) if p.first_s <= last_s and p.last_s >= first_s
        ]
        begin_s, end_s = hours[0].start_s, hours[-1].start_s + _HOUR_S - FRAME_S
        if all(begin_s < p.first_s and p.last_s < end_s for p in found):
            break
    return found


def find_flights(caller: Caller, airspace: Sector, day: int, text: str) -> list[FoundFlight]:
    """The day's flights in or near the sector with this callsign or address.

    If there is none, those whose callsign contains the text. An aircraft flies under several
    callsigns in a day, and two may share one, so CALLSIGN@ADDRESS names one flight exactly.
    """
    wanted = "".join(text.split()).upper()
    named, _, aircraft = wanted.rpartition("@")
    hours = _hours(caller, day * DAY_S, (day + 1) * DAY_S - 1)
    heard = [_heard(hour) for hour in hours]
    # Cleaning adds a suffix to an address that several flights share.
    addresses = {
        address
        for pairs in heard
        for address, callsign in pairs
        if wanted in callsign or aircraft.startswith(address.upper())
    }
    parts = [
        _states(hour, airspace)[0]
        for hour, pairs in zip(hours, heard, strict=True)
        if any(address in addresses for address, _ in pairs)
    ]
    if not (wanted and parts):
        return []
    states = pd.concat(parts, ignore_index=True)
    # A track's first reports often lack the callsign.
    known = states["callsign"].mask(states["callsign"] == "").groupby(states["icao24"]).bfill()
    states["callsign"] = known.fillna(states["icao24"])
    callsigns = states["callsign"].str.replace(" ", "").str.upper()
    of_aircraft = states["icao24"].str.replace(" ", "").str.upper() == aircraft
    matches = (of_aircraft & (callsigns == named)) if named else of_aircraft | (callsigns == wanted)
    if not matches.any():
        matches = callsigns.str.contains(wanted, regex=False)
    return [
        _found(caller, airspace, str(identity), path)
        for (_, identity), path in states[matches].groupby(["callsign", "icao24"])
    ]


def _found(caller: Caller, airspace: Sector, identity: str, path: pd.DataFrame) -> FoundFlight:
    inside_s = path["time_s"][path["inside"]].to_numpy()
    starts_s = inside_s[np.diff(inside_s, prepend=0) > _LONGEST_BREAK_S].tolist()
    passages = {
        passage: None
        for start_s in starts_s
        for passage in passages_during(caller, airspace, start_s, start_s)
        if passage.identity == identity
    }
    return FoundFlight(identity, path["callsign"].iloc[0], list(passages), path)


def _hours(caller: Caller, first_s: int, last_s: int) -> list[_Hour]:
    caller.user()
    starts_s = range(first_s // _HOUR_S * _HOUR_S, last_s + 1, _HOUR_S)
    segments = segments_between(caller.workspace, starts_s[0] - MEMORY_S, starts_s[-1] + _HOUR_S)
    return [
        _Hour(
            caller.workspace,
            [s for s in segments if s.last_s >= at_s - MEMORY_S and s.first_s < at_s + _HOUR_S],
            at_s,
        )
        for at_s in starts_s
    ]


def _reports(hour: _Hour) -> pd.DataFrame:
    return read_reports(hour.workspace, hour.segments, hour.start_s, hour.start_s + _HOUR_S)


@cached
def _heard(hour: _Hour) -> list[tuple[str, str]]:
    """Addresses and callsigns. Finding them takes no cleaning, which is the slow part."""
    pairs = _reports(hour)[["icao24", "callsign"]].drop_duplicates().fillna("").to_numpy()
    return [(address, callsign.replace(" ", "").upper()) for address, callsign in pairs]


@cached
def _states(hour: _Hour, airspace: Sector) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """Those near the sector, each `inside` or not, and the instants with traffic anywhere."""
    # Beyond the recording's last minute, flights would be flown on without reports.
    last_s = max((segment.last_s for segment in hour.segments), default=0)
    times_s = np.arange(hour.start_s, hour.start_s + _HOUR_S, FRAME_S)
    everywhere = states_at(clean(_reports(hour))[0], times_s[times_s < last_s + 60])
    states = near(everywhere, airspace)
    where = (states[name].to_numpy() for name in ("latitude", "longitude", "altitude"))
    heard_s = np.unique(everywhere["time_s"].to_numpy())
    return states.assign(inside=airspace.contains(*where)), heard_s[heard_s <= last_s]


@cached
def _passages(hours: Sequence[_Hour], airspace: Sector) -> list[Passage]:
    parts, heard = zip(*(_states(hour, airspace) for hour in hours), strict=True)
    heard_s = set(np.concatenate(heard).tolist())
    inside = pd.concat([s[s["inside"]] for s in parts]).sort_values(["icao24", "time_s"])
    identity, callsign, time_s, altitude = (
        inside[name].to_numpy() for name in ("icao24", "callsign", "time_s", "altitude")
    )
    if not len(inside):
        return []
    breaks = (identity[1:] != identity[:-1]) | (np.diff(time_s) > _LONGEST_BREAK_S)
    passages = [
        Passage(
            identity[last],
            callsign[last] or identity[last],
            int(time_s[first]),
            int(time_s[last]),
            entered=time_s[first] - FRAME_S in heard_s,
            left=time_s[last] + FRAME_S in heard_s,
            lowest_ft=float(altitude[rows].min()),
            highest_ft=float(altitude[rows].max()),
        )
        for rows in np.split(np.arange(len(inside)), np.flatnonzero(breaks) + 1)
        for first, last in [rows[[0, -1]]]
    ]
    return sorted(passages, key=lambda passage: (passage.first_s, passage.callsign))
