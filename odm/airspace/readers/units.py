"""The units of a table's altitude, speed and vertical rate: stated, or evident, or asked for."""

import re

import numpy as np
import pandas as pd

from odm.airspace.readers.cells import as_numbers, as_text
from odm.airspace.readers.columns import unit_in
from odm.airspace.readers.files import quoted
from odm.airspace.tracks import FEET_PER, HIGHEST_IN_METRES, displacement
from odm.errors import Refusal

KNOTS_PER = {"kt": 1.0, "m/s": 3600 / 1852, "km/h": 1000 / 1852, "mph": 1609.344 / 1852}
FT_MIN_PER = {"ft/min": 1.0, "m/s": 60 * FEET_PER["m"]}
UNIT_NAMES = {"ft": "feet", "m": "metres", "fl": "flight levels", "kt": "knots"}

LOW_FT = 14_000  # cruising levels in metres stay under this

_ASK_ALTITUDE = "Set the altitude unit (--altitude-unit ft, m or fl)."
_JET_KT = 380  # over the ground, a speed that traffic as a whole keeps only at height
_SAMPLED_ROWS = 50_000


def quantities(
    cells: pd.Series, factors: dict[str, float], decimal_mark: str | None
) -> tuple[pd.Series, pd.Series]:
    """A column's numbers and, for cells such as `FL350` or `450 kt`, the factor of their unit."""
    numbers = as_numbers(cells, decimal_mark)
    own = pd.Series(np.nan, cells.index)
    if not pd.api.types.is_numeric_dtype(cells) and numbers.isna().any():
        text = as_text(cells[numbers.isna()])
        words = text.str.replace(r"[-+−\d.,'’\s]", "", regex=True)
        units = {word: unit_in(re.sub("^[Ff]$", "FL", word)) for word in words.unique()}
        own = words.map(units).map(factors).astype(float).reindex(cells.index)
        digits = as_numbers(text.str.replace("[A-Za-z/]", "", regex=True), decimal_mark)
        numbers = numbers.fillna(digits.reindex(cells.index).where(own.notna()))
    return numbers, own


def too_high_for_metres(altitude: pd.Series) -> bool:
    """True of more than a few spikes."""
    return bool(altitude.between(HIGHEST_IN_METRES, 60_000).mean() > 0.05)


def evident_altitude_unit(altitude: pd.Series) -> str:
    """Only feet can be told from the values: low feet look like metres, or like flight levels."""
    if too_high_for_metres(altitude):
        return "ft"
    raise Refusal(
        f"The column {quoted(altitude.name)} names no unit, and its values (about "
        f"{altitude.median():,.0f}) fit more than one. {_ASK_ALTITUDE}"
    )


def check_feet(altitude: pd.Series, steps: pd.DataFrame) -> None:
    """Catch metres or flight levels under column names that customarily mean feet."""
    speed_kt, top = steps["groundspeed"].median(), altitude.quantile(0.98)
    if (speed_kt > _JET_KT and top < LOW_FT) or (speed_kt > _JET_KT / 2 and top <= 660):
        raise Refusal(
            f"The aircraft fly at about {speed_kt:.0f} kt, yet {quoted(altitude.name)} stays "
            f"under {top + 1:,.0f}, so it may not be in feet. {_ASK_ALTITUDE}"
        )


def measured_steps(rows: pd.DataFrame) -> pd.DataFrame:
    """Speed and vertical rate that the positions show, for a sample of the rows."""
    rows = rows.dropna(subset=["time_ms", "latitude", "longitude"])
    aircraft, _ = pd.factorize(rows["icao24"].mask(rows["icao24"] == "", rows["callsign"]))
    order = np.lexsort((rows["time_ms"], aircraft))[:_SAMPLED_ROWS]
    rows, aircraft = rows.iloc[order], aircraft[order]
    clock = aircraft * 1e13 + rows["time_ms"].to_numpy()
    start = np.searchsorted(clock, clock - 20_000, side="right") - 1
    minutes = (clock - clock[start]) / 60_000
    end = np.flatnonzero((start >= 0) & (minutes < 5))
    start, minutes = start[end], minutes[end]
    altitude = rows["altitude"].to_numpy()
    steps = {
        "groundspeed": displacement(rows, start, end)[0] * 60 / minutes,
        "vertical_rate": (altitude[end] - altitude[start]) / minutes,
    }
    return pd.DataFrame(steps, rows.index[end])


def measured_unit(
    stated: pd.Series, measured: pd.Series, factors: dict[str, float], least: float
) -> str | None:
    """The unit in which a column agrees with the motion, where that exceeds `least`."""
    ratios = (measured / stated.where(stated != 0))[measured.index[measured.abs() > least]]
    if ratios.count() < 3:
        return None
    misfit = {unit: abs(ratios.median() / factor - 1) for unit, factor in factors.items()}
    best = min(misfit, key=misfit.__getitem__)
    return best if misfit[best] < 0.25 else None
