"""A table's altitude, speed and vertical rate, whose units are stated, evident, or asked for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from odm.airspace.tracks import FEET_PER, FT_MIN_PER, HIGHEST_IN_METRES, KNOTS_PER, displacement
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import HIGHEST_FT, ReadOptions
from odm.sources.survey import Evidence
from odm.sources.tables.columns import unit_in
from odm.sources.tables.values import GROUND_WORDS, as_flags, as_numbers, as_text, check_readable
from odm.sources.tracks.tabular.layouts import Layout

TRACK = ["time_ms", "icao24", "callsign", "latitude", "longitude"]

_FACTORS = {
    "altitude": FEET_PER,
    "geometric_altitude": FEET_PER,
    "selected_altitude": FEET_PER,
    "groundspeed": KNOTS_PER,
    "vertical_rate": FT_MIN_PER,
}
_CLEAR_OF_NOISE = {"groundspeed": 60, "vertical_rate": 500}
_LARGEST_MISFIT = {"groundspeed": 0.1, "vertical_rate": 0.3}
_UNIT_NAMES = {"ft": "feet", "m": "metres", "fl": "flight levels", "kt": "knots"}
_JET_KT = 380  # a speed that traffic as a whole keeps only at height
_CRUISE_IN_METRES = 14_000
_HIGHEST_LEVEL = 660
_FITTING_SHARE = 0.3  # of selected levels, which are mostly reached or near


@dataclass(frozen=True)
class Quantities:
    """A table's columns by field, and all that bears on their units."""

    column: dict[str, pd.Series]
    options: ReadOptions
    layout: Layout | None
    decimal_mark: str
    sampled: Callable[..., pd.DataFrame]  # as `Survey.sampler` gives it

    def numbers(self, field: str) -> tuple[pd.Series, pd.Series]:
        """The numbers and, for cells such as `FL350` or `450 kt`, the factor of their unit."""
        cells = self.column[field]
        numbers = as_numbers(cells, self.decimal_mark)
        if pd.api.types.is_numeric_dtype(cells):
            return numbers, pd.Series(np.nan, cells.index)
        text = as_text(cells[numbers.isna()])
        words = text.str.replace(r"[-+−\d.,'’\s]", "", regex=True)
        units = {word: unit_in(re.sub("^[Ff]$", "FL", word)) for word in words.unique()}
        own = words.map(units).map(_FACTORS[field]).astype(float)
        digits = as_numbers(text.str.replace("[A-Za-z/]", "", regex=True), self.decimal_mark)
        return numbers.fillna(digits.where(own.notna())), own.reindex(cells.index)

    def unit_in_header(self, field: str) -> str | None:
        unit = unit_in(str(self.column[field].name))
        return unit if unit in _FACTORS[field] else None


def read_altitude(rows: pd.DataFrame, source: Quantities) -> list[str]:
    """Add `altitude` in feet and `on_ground` to rows that have time, identity and position."""
    cells = source.column["altitude"]
    numbers, own = source.numbers("altitude")
    on_ground = as_text(cells[numbers.isna()]).str.lower().isin(GROUND_WORDS)
    on_ground = on_ground.reindex(rows.index, fill_value=False)
    check_readable(cells, numbers.mask(on_ground, 0), "an altitude", source.options.survey)
    if "on_ground" in source.column:
        on_ground |= as_flags(source.column["on_ground"])
    if source.layout and source.layout.zero_is_ground:
        on_ground |= numbers == 0
    rows["on_ground"] = on_ground

    bare = numbers[own.isna() & ~on_ground].dropna()
    stated = source.unit_in_header("altitude") or source.options.altitude_unit
    counts: dict[Any, Any] = {
        ("too high", u): (bare * f > HIGHEST_FT).sum() for u, f in FEET_PER.items()
    }
    counts |= {("above", top): (bare > top).sum() for top in (_HIGHEST_LEVEL, _CRUISE_IN_METRES)}
    counts |= {"bare": len(bare), "any": bare.any(), "sum": bare.clip(-1e6, 1e6).round().sum()}
    counts["feet"] = bare.between(HIGHEST_IN_METRES, 60_000).sum()
    speed = source.numbers("groundspeed")[0] if "groundspeed" in source.column else np.nan
    evidence = Evidence(counts, sample=source.sampled(rows[TRACK], groundspeed=speed))
    verdict = partial(_altitude_unit, quoted(cells.name), stated, source.layout)
    unit = source.options.survey.settled("altitude", evidence, verdict)
    rows["altitude"] = numbers * own.fillna(FEET_PER[unit or "ft"])
    _read_geometric(
        rows, source, unit or stated or (source.layout.altitude if source.layout else "ft")
    )
    return [f"Altitudes were read as {_UNIT_NAMES[unit]}."] if unit else []


def _altitude_unit(
    header: str, unit: str | None, layout: Layout | None, seen: Evidence
) -> str | None:
    """Of the bare numbers, if there are any. Low feet look like metres, or like flight levels."""
    counts = seen.counts
    if not counts["any"]:
        return None
    usual = f"about {counts['sum'] / counts['bare']:,.0f}"
    if not unit and counts["feet"] > 0.05 * counts["bare"]:  # more than a few spikes
        unit = "ft"
    if not unit and layout and not (layout.altitude == "ft" and _belies_feet(seen)):
        unit = layout.altitude
    if not unit:
        raise Refusal(
            f"The column {header} names no unit, and its values ({usual}) could be feet, metres "
            "or flight levels. Set the altitude unit (--altitude-unit ft, m or fl)."
        )
    if counts["too high", unit] > counts["bare"] / 2:
        raise Refusal(
            f"The values in {header} ({usual}) are too high to be {_UNIT_NAMES[unit]}. "
            "Correct the header or the altitude unit."
        )
    return unit


def _belies_feet(seen: Evidence) -> bool:
    """Whether the speeds betray metres or flight levels under names that customarily mean feet."""
    few = 0.02 * seen.counts["bare"]
    if seen.counts["above", _CRUISE_IN_METRES] > few:
        return False
    rows = seen.sample()
    flown_kt = _measured_motion(rows.assign(altitude=np.nan))["groundspeed"]
    metric = _measured_unit(rows["groundspeed"], flown_kt, "groundspeed") in ("m/s", "km/h")
    fast_kt = _JET_KT if seen.counts["above", _HIGHEST_LEVEL] > few else _JET_KT / 2
    return metric or flown_kt.median() > fast_kt


def _read_geometric(rows: pd.DataFrame, source: Quantities, altitude_unit: str) -> None:
    """A wrong unit does no harm: only what agrees with a pressure altitude is ever used.

    Rows that have both altitudes show their difference, which another piece may need.
    """
    if "geometric_altitude" in source.column:
        numbers, own = source.numbers("geometric_altitude")
        likely_unit = "ft" if altitude_unit == "fl" else altitude_unit
        unit = source.unit_in_header("geometric_altitude") or likely_unit
        rows["geometric_altitude"] = numbers * own.fillna(FEET_PER[unit])


def read_selected(rows: pd.DataFrame, source: Quantities) -> list[str]:
    """Add `selected_altitude` in feet. Without a unit, it has the one that fits the altitudes."""
    if "selected_altitude" not in source.column:
        return []
    numbers, own = source.numbers("selected_altitude")
    header = quoted(source.column["selected_altitude"].name)
    unit, bare = source.unit_in_header("selected_altitude"), numbers[own.isna() & (numbers > 0)]
    if not unit and len(bare):
        ratios = rows["altitude"][bare.index] / bare
        fits = {u: (ratios / feet).between(0.7, 1.4).sum() for u, feet in FEET_PER.items()}
        evidence = Evidence(fits | {"bare": len(bare)})
        unit = source.options.survey.settled("selected", evidence, _fitting_unit)
        if not unit:
            rows["selected_altitude"] = numbers * own
            return [f"{header} names no unit and fits the altitudes in none, so it is not used."]
    rows["selected_altitude"] = numbers * own.fillna(FEET_PER[unit or "ft"])
    return [f"{header} was read as {_UNIT_NAMES[unit]}."] if unit else []


def _fitting_unit(seen: Evidence) -> str | None:
    best = max(FEET_PER, key=seen.counts.__getitem__)
    return best if seen.counts[best] >= _FITTING_SHARE * seen.counts["bare"] else None


def read_motion(rows: pd.DataFrame, source: Quantities) -> list[str]:
    """Add the columns for speed, track and vertical rate that make sense of the positions."""
    read = {field: source.numbers(field) for field in _CLEAR_OF_NOISE if field in source.column}
    bare = {field: numbers.where(own.isna()) for field, (numbers, own) in read.items()}
    if (cells := source.column.get("track")) is not None:
        numeric = pd.api.types.is_numeric_dtype(cells)
        bare["track"] = as_numbers(cells if numeric else as_text(cells).str.rstrip("°"))
    counts = {("any", field): numbers.any() for field, (numbers, _) in read.items()}
    counts |= {("own", field): own.notna().any() for field, (_, own) in read.items()}
    stated = {field: source.unit_in_header(field) for field in read}
    if "groundspeed" in read:
        stated["groundspeed"] = stated["groundspeed"] or source.options.speed_unit
    headers = {field: quoted(source.column[field].name) for field in bare}
    factors, notes = source.options.survey.settled(
        "motion",
        Evidence(counts, sample=source.sampled(rows[[*TRACK, "altitude"]], **bare)),
        partial(_motion_factors, headers, stated, source.layout),
    )
    for field, factor in factors.items():
        numbers, own = read.get(field, (bare[field], None))
        rows[field] = numbers if own is None else numbers * own.fillna(factor or np.nan)
    return notes


def _motion_factors(
    headers: dict[str, str], stated: dict[str, str | None], layout: Layout | None, seen: Evidence
) -> tuple[dict[str, float | None], list[str]]:
    """For the fields that are used, the factor of their bare numbers. Also the notes."""
    rows = seen.sample()
    measured, notes = _measured_motion(rows), []
    factors: dict[str, float | None] = {}
    for field, unit in stated.items():
        unit = unit or _measured_unit(rows[field], measured[field], field)
        if unit := unit or (getattr(layout, field) if layout else None):
            factors[field] = _FACTORS[field][unit]
            notes.append(f"{headers[field]} was read as {_UNIT_NAMES.get(unit, unit)}.")
        elif seen.counts["own", field]:
            factors[field] = None
        elif seen.counts["any", field]:
            notes.append(
                f"{headers[field]} names no unit and the positions show none, so it is not used."
            )
    if "track" in headers and _is_no_direction(rows["track"], measured):
        notes.append(f"{headers['track']} is not the direction of flight, so it is not used.")
    elif "track" in headers:
        factors["track"] = 1
    if derived := [f for f in ("groundspeed", "track", "vertical_rate") if f not in factors]:
        notes.append(f"Derived from the positions: {', '.join(derived)}.")
    return factors, notes


def _is_no_direction(degrees: pd.Series, measured: pd.DataFrame) -> bool:
    """Some tables give radians, and some call the track number `track`."""
    moving = measured["track"][measured["groundspeed"] > _CLEAR_OF_NOISE["groundspeed"]]
    off = ((degrees[moving.index] - moving + 180) % 360 - 180).abs().median()
    return bool(off > 45)


def _measured_motion(rows: pd.DataFrame) -> pd.DataFrame:
    """The speed, track and vertical rate that the positions show."""
    rows = rows.dropna(subset=["time_ms", "latitude", "longitude"])
    aircraft, _ = pd.factorize(rows["icao24"].mask(rows["icao24"] == "", rows["callsign"]))
    order = np.lexsort((rows["time_ms"], aircraft))
    rows, aircraft = rows.iloc[order], aircraft[order]
    clock = aircraft * 1e13 + rows["time_ms"].to_numpy()
    start = np.searchsorted(clock, clock - 15_000, side="right") - 1
    minutes = (clock - clock[start]) / 60_000
    end = np.flatnonzero((start >= 0) & (minutes < 5))
    start, minutes = start[end], minutes[end]
    altitude = rows["altitude"].to_numpy()
    distance_nm, track = displacement(rows, start, end)
    motion = {
        "groundspeed": distance_nm * 60 / minutes,
        "track": track,
        "vertical_rate": (altitude[end] - altitude[start]) / minutes,
    }
    return pd.DataFrame(motion, rows.index[end])


def _measured_unit(stated: pd.Series, measured: pd.Series, field: str) -> str | None:
    """The unit in which a column agrees with the measured motion, if there is one."""
    measured = measured[measured.abs() > _CLEAR_OF_NOISE[field]]
    ratios = measured / stated.where(stated != 0).reindex(measured.index)
    if ratios.count() < 3:
        return None
    # Miles an hour are left out: they are as near to knots as a tailwind takes an airspeed.
    units = [unit for unit in _FACTORS[field] if unit != "mph"]
    misfit = {unit: abs(ratios.median() / _FACTORS[field][unit] - 1) for unit in units}
    best = min(misfit, key=misfit.__getitem__)
    return best if misfit[best] < _LARGEST_MISFIT[field] else None
