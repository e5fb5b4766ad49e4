"""One flight under several identities: a rebroadcast, or two trackers' copies of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from odm.airspace.cleaning.clock import (
    GAP_S,
    Mask,
    Rows,
    awaited_ms,
    clock_of,
    meetings,
    next_time_ms,
)
from odm.airspace.cleaning.legs import Leg, Points
from odm.airspace.cleaning.strands import differ, numbered
from odm.airspace.frame import Floats, signed_degrees
from odm.airspace.states import Integers, among, distinct, spans
from odm.airspace.tracks import ADDRESS, FLIGHT

_NAMESAKE_NM = 10
_OUT_OF_STEP_S = 10
_APPROACH_FT, _APPROACH_KT = 12_000, 230
_CELL_DEG = 0.25
_CELLS_A_ROW = 1440
_ADDRESSED = "address"
_STRETCHES_MS = (600_000, 60_000)  # a quick look at all flights, then a closer one
_MARGIN_DEG = 0.6  # further than a flight gets while its report stands


def twins(reports: pd.DataFrame) -> tuple[pd.DataFrame, Mask, Integers]:
    """The reports that repeat another identity's flight, and their times on that one's clock.

    The reports come back with `landed_ms` moved to where another identity takes the flight over.
    """
    twin, clock = np.zeros(len(reports), dtype=bool), reports["clock"].to_numpy()
    identity, identities = pd.factorize(reports["icao24"])
    callsign, _ = numbered(reports["callsign"])
    sources = _sources(pd.Series(identities, dtype="str"))
    addressed = (sources == _ADDRESSED).to_numpy()[identity]
    suspect = ~addressed | (callsign < 0) | _namesakes(reports, identity, callsign)
    # Two plans may well have one route, level and time.
    whole = pd.Series(identities, dtype="str").str.startswith(FLIGHT).to_numpy(bool)[identity]
    if whole.all() or not suspect.any():
        return reports, twin, clock[:0]

    points, source = Points.of(reports), pd.factorize(sources)[0][identity]
    time_ms, ends_ms = points.time_ms, reports["landed_ms"].to_numpy(copy=True)
    step_ms = np.diff(clock, prepend=-GAP_S * 2000, append=clock[-1] + GAP_S * 2000)
    standing_ms = np.minimum(step_ms[1:], ends_ms - time_ms).clip(max=GAP_S * 1000)
    known_source = (sources != "").to_numpy()[identity]
    found = [(clock[:0], clock[:0])]
    for last, row in _nearby(points, standing_ms, suspect, callsign, ~addressed):
        possible = (identity[last] != identity[row]) & ~differ(callsign[last], callsign[row])
        possible &= ~(whole[last] & whole[row])
        last, row = last[possible], row[possible]
        same = _same_flight(
            points.leg(last, row),
            points.altitude_ft[row],
            named=(callsign[row] >= 0) & (callsign[last] == callsign[row]),
            two_sources=source[last] != source[row],
            told_apart=(source[last] == source[row]) & known_source[row],
        )
        found.append((last[same], row[same]))
    last, row = map(np.concatenate, zip(*found, strict=True))

    # The original is the one with an address, else with a callsign, else the first by name.
    rank = (2 * ~addressed + (callsign < 0)) * len(identities) + identity
    live = time_ms[row] - time_ms[last] <= awaited_ms(step_ms[last])
    repeats = live & (rank[last] < rank[row])
    twin[row[repeats]] = True
    np.minimum.at(ends_ms, last[~twin[row]], time_ms[row[~twin[row]]])
    ends_ms = np.minimum(ends_ms, next_time_ms(time_ms, clock, clock[twin]))
    last, row = last[repeats], row[repeats]
    return reports.assign(landed_ms=ends_ms), twin, clock[last] + time_ms[row] - time_ms[last]


def _sources(identities: pd.Series) -> pd.Series:
    """Who gave each identity, where it shows: "track 7 of 25/100" is from the tracker 25/100."""
    trackers = identities.str.extract(" of (.+)", expand=False).fillna("")
    return trackers.mask(identities.str.fullmatch(f"{ADDRESS}(/.*)?"), _ADDRESSED)


def _namesakes(reports: pd.DataFrame, identity: Integers, callsign: Integers) -> Mask:
    """Reports whose callsign another identity has used, at about the same times and places."""
    columns: list[Any] = [identity, callsign]
    columns += [reports[name].to_numpy() for name in ("time_ms", "latitude", "longitude")]
    found = callsign >= 0
    for stretch_ms in _STRETCHES_MS:
        if found.any():
            own = columns if found.all() else [values[found] for values in columns]
            found[found] = _passing(stretch_ms, *own)
    return found


def _passing(
    stretch_ms: int, identity: Integers, callsign: Integers, time_ms: Integers, *position: Floats
) -> Mask:
    """The stretches of flight whose boxes come near those of a namesake."""
    begins = np.ones(len(time_ms), dtype=bool)
    begins[1:] = (np.diff(identity) | np.diff(callsign) | np.diff(time_ms // stretch_ms)) != 0
    first = np.flatnonzero(begins)
    lengths, shared = np.diff(first, append=len(time_ms)), np.zeros(len(first), dtype=bool)
    (south, north), (west, east) = (
        [extreme.reduceat(degrees, first) for extreme in (np.minimum, np.maximum)]
        for degrees in position
    )
    wide_deg = _MARGIN_DEG / np.cos(np.radians(np.maximum(-south, north)))
    middle, half_deg = (west + east) / 2, (east - west + wide_deg) / 2

    starts = clock_of(callsign[first], time_ms[first])
    ends = starts + time_ms[first + lengths - 1] - time_ms[first] + GAP_S * 1000
    order = np.argsort(starts)
    for one, other in meetings(starts[order], ends[order], starts[order]):
        one, other = order[one], order[other]
        close = np.maximum(south[one] - north[other], south[other] - north[one]) < _MARGIN_DEG
        close &= identity[first[one]] != identity[first[other]]
        one, other = one[close], other[close]
        close = abs(signed_degrees(middle[one] - middle[other])) < half_deg[one] + half_deg[other]
        shared[one[close]] = shared[other[close]] = True
    return shared.repeat(lengths)


def _nearby(
    points: Points, standing_ms: Integers, suspect: Mask, callsign: Integers, unaddressed: Mask
) -> Iterator[tuple[Rows, Rows]]:
    """Pairs of a report that still stands and a report near it, or with its callsign."""

    def sharing(
        last: Rows, keys: Integers, rows: Rows, own: Integers, of: Mask
    ) -> Iterator[tuple[Rows, Rows]]:
        """Where one of the keys of `last` is a row's `own`, and either is `of` interest."""
        wanted = np.r_[keys[of[last]], own[of[rows]]]
        met, chosen = np.isin(own, wanted), np.isin(keys, wanted)
        if met.any():
            last, keys, rows = last[chosen], keys[chosen], rows[met]
            clock = clock_of(np.r_[keys, own[met]], points.time_ms[np.r_[last, rows]])
            starts, clock = clock[: len(last)], clock[len(last) :]
            by_start, order = np.argsort(starts), np.argsort(clock)
            last, starts = last[by_start], starts[by_start]
            for period, entry in meetings(starts, starts + standing_ms[last], clock[order]):
                one, other = last[period], rows[order[entry]]
                yield one[of[one] | of[other]], other[of[one] | of[other]]

    if (unaddressed := unaddressed & (callsign >= 0)).any():
        everyone = np.arange(len(callsign))
        yield from sharing(everyone, callsign, everyone, callsign, unaddressed)

    speed_nm_s = np.nan_to_num(abs(points.velocity_nm_s), nan=0.15)
    reach_deg = (1 + speed_nm_s * (standing_ms / 1000 + _OUT_OF_STEP_S)) / 60
    wide_deg = np.minimum(reach_deg / np.cos(np.radians(points.latitude)), 5)
    rows = _around(points, suspect, reach_deg.max() + _CELL_DEG, wide_deg.max() + _CELL_DEG)
    latitude, longitude, reach_deg, wide_deg = (
        values[rows] for values in (points.latitude, points.longitude, reach_deg, wide_deg)
    )
    row, north = _cells(latitude + 90, reach_deg)
    entry, east = _cells(longitude[row], wide_deg[row])
    cells = north[entry] * _CELLS_A_ROW + east % _CELLS_A_ROW
    north, east = _cells(latitude + 90, 0)[1], _cells(longitude, 0)[1]
    own = north * _CELLS_A_ROW + east % _CELLS_A_ROW
    yield from sharing(rows[row[entry]], cells, rows, own, suspect)


def _around(points: Points, suspect: Mask, high_deg: float, wide_deg: float) -> Rows:
    """The rows in the same region and period as a suspect, or in the next. Often they are few."""
    height, width = int(180 / high_deg) + 3, int(360 / wide_deg)
    band = points.time_ms // (GAP_S * 1000) * height
    band += np.floor((points.latitude + 90) / high_deg).astype(np.int64)
    east = np.floor((points.longitude + 180) * (width / 360)).astype(np.int64)
    regions, steps = band * width + east % width, np.array([-1, 0, 1])
    band, east = np.divmod(distinct(regions[suspect]), width)
    bands = band[:, None] + np.add.outer(height * steps, steps).ravel()
    wanted = bands[:, :, None] * width + (east[:, None, None] + steps) % width
    return np.flatnonzero(among(regions, distinct(wanted)))


def _cells(degrees: Floats, reach_deg: Floats | float) -> tuple[Rows, Integers]:
    """Each cell within reach of each coordinate, and before it whose it is."""
    first, last = (
        np.floor((degrees + s * reach_deg) / _CELL_DEG).astype(np.int64) for s in (-1, 1)
    )
    return spans(first, last - first + 1)


def _same_flight(
    leg: Leg, altitude_ft: Floats, *, named: Mask, two_sources: Mask, told_apart: Mask
) -> Mask:
    """Real aircraft are never this close with the same velocity, except on parallel finals."""
    approach = (altitude_ft < _APPROACH_FT) & (leg.speed_nm_s < _APPROACH_KT / 3600) & ~named
    together = leg.in_line(np.where(approach, 0.18, 0.6)) & leg.in_profile(450)
    doubt_s = 0.2 / leg.speed_nm_s + leg.speed_change * leg.elapsed_s
    together &= abs(leg.lead_s) < _OUT_OF_STEP_S + doubt_s
    together &= leg.turn_rad < 0.4 + leg.elapsed_s / 20
    together &= ~(abs(np.subtract(*leg.climbs_ft_s)) > 50)
    by_callsign = named & two_sources & ((leg.distance_nm < _NAMESAKE_NM) | leg.on_one_path())
    return by_callsign | (together & ~(approach & told_apart))
