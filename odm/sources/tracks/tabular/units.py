"""A table's altitude, speed and vertical rate, whose units are stated, evident, or asked for."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from odm.airspace.tracks import FEET_PER, FT_MIN_PER, HIGHEST_IN_METRES, KNOTS_PER, displacement
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import HIGHEST_FT, ReadOptions
from odm.sources.tables.columns import unit_in
from odm.sources.tables.values import GROUND_WORDS, as_flags, as_numbers, as_text, unreadable_notes
from odm.sources.tracks.tabular.layouts import Layout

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
_ASK_ALTITUDE = "Set the altitude unit (--altitude-unit ft, m or fl)."
_JET_KT = 380  # a speed that traffic as a whole keeps only at height
_CRUISE_IN_METRES = 14_000
_HIGHEST_LEVEL = 660
_FITTING_SHARE = 0.3  # of selected levels, which are mostly reached or near
_SAMPLED_ROWS = 50_000


@dataclass(frozen=True)
class Quantities:
    """A table's columns by field, and all that bears on their units."""

    column: dict[str, pd.Series]
    options: ReadOptions
    layout: Layout | None
    decimal_mark: str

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
    notes = unreadable_notes(cells, numbers.mask(on_ground, 0), "an altitude")
    if "on_ground" in source.column:
        on_ground |= as_flags(source.column["on_ground"])
    if source.layout and source.layout.zero_is_ground:
        on_ground |= numbers == 0
    rows["on_ground"] = on_ground

    bare = numbers[own.isna() & ~on_ground].dropna()
    unit = source.unit_in_header("altitude") or source.options.altitude_unit
    if not bare.any():
        rows["altitude"] = numbers * own.fillna(1)
        unit = unit or source.options.held("altitude", lambda: None)
        _read_geometric(rows, source, unit or (source.layout.altitude if source.layout else "ft"))
        return notes
    if not unit:
        unit = source.options.held("altitude", lambda: _evident_unit(bare, rows, source))
        if unit != "ft" and _shows_feet(bare):
            raise Refusal(
                f"From row {bare.index[0]} on, {quoted(cells.name)} looks like feet, but the rows "
                f"above were read as {_UNIT_NAMES[unit]}. {_ASK_ALTITUDE}"
            )
    if bare.median() * FEET_PER[unit] > HIGHEST_FT:
        raise Refusal(
            f"The values in {quoted(cells.name)} (about {bare.median():,.0f}) are too high to be "
            f"{_UNIT_NAMES[unit]}. Correct the header or the altitude unit."
        )
    rows["altitude"] = numbers * own.fillna(FEET_PER[unit])
    _read_geometric(rows, source, unit)
    return [*notes, f"Altitudes were read as {_UNIT_NAMES[unit]}."]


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
        unit = source.options.held("selected", lambda: _fitting_unit(rows["altitude"], bare))
        if not unit:
            return [f"{header} names no unit and fits the altitudes in none, so it is not used."]
    rows["selected_altitude"] = numbers * own.fillna(FEET_PER[unit or "ft"])
    return [f"{header} was read as {_UNIT_NAMES[unit]}."] if unit else []


def _fitting_unit(altitude_ft: pd.Series, selected: pd.Series) -> str | None:
    ratios = altitude_ft[selected.index] / selected
    fits = {unit: (ratios / feet).between(0.7, 1.4).mean() for unit, feet in FEET_PER.items()}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] >= _FITTING_SHARE else None


def _shows_feet(altitude: pd.Series) -> bool:
    return altitude.between(HIGHEST_IN_METRES, 60_000).mean() > 0.05  # more than a few spikes


def _evident_unit(altitude: pd.Series, rows: pd.DataFrame, source: Quantities) -> str:
    """Only feet show in the values: low feet look like metres, or like flight levels."""
    if _shows_feet(altitude):
        return "ft"
    if source.layout and not (
        source.layout.altitude == "ft" and _belies_feet(altitude, rows, source)
    ):
        return source.layout.altitude
    raise Refusal(
        f"The column {quoted(altitude.name)} names no unit, and its values (about "
        f"{altitude.median():,.0f}) could be feet, metres or flight levels. {_ASK_ALTITUDE}"
    )


def _belies_feet(altitude: pd.Series, rows: pd.DataFrame, source: Quantities) -> bool:
    """Whether the speeds betray metres or flight levels under names that customarily mean feet."""
    top = altitude.quantile(0.98)
    if top > _CRUISE_IN_METRES:
        return False
    flown_kt = _measured_motion(rows.assign(altitude=np.nan))["groundspeed"]
    metric = "groundspeed" in source.column and (
        _measured_unit(source.numbers("groundspeed")[0], flown_kt, "groundspeed") in ("m/s", "km/h")
    )
    return metric or flown_kt.median() > (_JET_KT if top > _HIGHEST_LEVEL else _JET_KT / 2)


def read_motion(rows: pd.DataFrame, source: Quantities) -> list[str]:
    """Add the columns for speed, track and vertical rate that make sense of the positions."""
    notes, measured = [], cache(lambda: _measured_motion(rows))

    def shown_unit(field: str, stated: pd.Series) -> str | None:
        return source.options.held(field, lambda: _measured_unit(stated, measured()[field], field))

    for field in ("groundspeed", "vertical_rate"):
        if field not in source.column:
            continue
        numbers, own = source.numbers(field)
        unit = (
            source.unit_in_header(field)
            or (source.options.speed_unit if field == "groundspeed" else None)
            or shown_unit(field, numbers[own.isna()])
            or (getattr(source.layout, field) if source.layout else None)
        )
        if unit or own.notna().any():
            rows[field] = numbers * own.fillna(_FACTORS[field][unit] if unit else np.nan)
        header = quoted(source.column[field].name)
        if unit:
            notes.append(f"{header} was read as {_UNIT_NAMES.get(unit, unit)}.")
        elif field not in rows and numbers.any():
            notes.append(f"{header} names no unit and the positions show none, so it is not used.")

    if (cells := source.column.get("track")) is not None:
        numeric = pd.api.types.is_numeric_dtype(cells)
        degrees = as_numbers(cells if numeric else as_text(cells).str.rstrip("°"))
        if source.options.held("track", lambda: _is_no_direction(degrees, measured())):
            notes.append(f"{quoted(cells.name)} is not the direction of flight, so it is not used.")
        else:
            rows["track"] = degrees
    if derived := [f for f in ("groundspeed", "track", "vertical_rate") if f not in rows]:
        notes.append(f"Derived from the positions: {', '.join(derived)}.")
    return notes


def _is_no_direction(degrees: pd.Series, measured: pd.DataFrame) -> bool | None:
    """Some tables give radians, and some call the track number `track`."""
    moving = measured["track"][measured["groundspeed"] > _CLEAR_OF_NOISE["groundspeed"]]
    off = ((degrees[moving.index] - moving + 180) % 360 - 180).abs().median()
    return None if np.isnan(off) else bool(off > 45)


def _measured_motion(rows: pd.DataFrame) -> pd.DataFrame:
    """The speed, track and vertical rate that the positions show, for a sample of the rows."""
    rows = rows.dropna(subset=["time_ms", "latitude", "longitude"])
    aircraft, _ = pd.factorize(rows["icao24"].mask(rows["icao24"] == "", rows["callsign"]))
    order = np.lexsort((rows["time_ms"], aircraft))[:_SAMPLED_ROWS]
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
