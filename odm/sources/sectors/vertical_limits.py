"""A volume's floor and ceiling, in the spellings of charts and of GeoJSON properties."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from odm.airspace.sectors import SURFACE_FT, UNLIMITED_FT
from odm.airspace.tracks import FEET_PER, HIGHEST_IN_METRES
from odm.errors import Refusal
from odm.sources.files import quoted

Side = Literal["floor", "ceiling"]

_SIDES = {
    "floor": "min|minimum|lower|low|floor|bottom|base|from|plancher",
    "ceiling": "max|maximum|upper|high|ceiling|ceil|top|to|plafond",
}
_FILLER = "(?:limit|lim|level|lvl|altitude|alt|height|vertical|value|val|distver)*"
_UNITS = {"fl": "fl", "flightlevel": "fl", "ft": "ft", "feet": "ft", "m": "m"}
_UNITS |= dict.fromkeys(["metres", "meters"], "m")
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_OPENAIP_UNITS = {"0": "m", "1": "ft", "6": "fl"}
_SURFACE = ("gnd", "sfc", "ground", "surface", "msl")
_UNLIMITED = ("unl", "unlim", "unltd", "unlimited", "inf", "infinity")
_LIMIT = re.compile(
    rf"(fl|f)?\s*(-?\d+(?:[ ,.'’]\d{{3}})*)([.,]\d+)?\s*({_UNIT}|')?\s*"
    r"(amsl|msl|alt|std|qnh|agl|asfc|sfc|gnd)?"
)


@dataclass(frozen=True)
class Limit:
    value: float
    unit: str | None  # None for a bare number
    above_ground: bool = False


def find_limit(properties: dict[str, Any], side: Side) -> Limit | None:
    """The limit among properties whose keys are reduced to lower-case letters and digits."""
    stem = rf"({_UNIT})?{_FILLER}(?:{_SIDES[side]}){_FILLER}"
    units = (v for k, v in properties.items() if re.fullmatch(f"{stem}(units?|uom)|units?", k))
    stated = _UNITS.get(str(next(units, "")).lower())
    found = [
        (_UNITS.get(match[1] or match[2], stated), value)
        for key, value in properties.items()
        if (match := re.fullmatch(rf"{stem}({_UNIT})?", key)) and key not in ("from", "to")
    ]
    if not found:
        return None
    unit, value = min(found, key=lambda candidate: candidate[0] is None)
    if isinstance(value, dict):
        code = str(value.get("unit")).lower()
        unit, value = _OPENAIP_UNITS.get(code) or _UNITS.get(code), value.get("value")
    return parse_limit(value, unit)


def parse_limit(value: object, unit: str | None = None) -> Limit:
    """Read `FL245`, `2500 ft`, `1200 m AMSL`, `GND`, `UNL` or a number in `unit`."""
    text = " ".join((f"{value:.2f}" if isinstance(value, float) else str(value)).lower().split())
    if text in _SURFACE:
        return Limit(0, "ft")
    if text in _UNLIMITED:
        return Limit(UNLIMITED_FT, "ft")
    if not (match := _LIMIT.fullmatch(text)):
        raise Refusal(
            f"{quoted(value)} is not a vertical limit. Write FL245, 2500 ft, 750 m, GND or UNL."
        )
    prefix, whole, fraction, suffix, datum = match.groups()
    number = float(re.sub(r"[^\d-]", "", whole) + (fraction or "").replace(",", "."))
    unit = "fl" if prefix else "ft" if suffix == "'" else _UNITS.get(suffix, unit)
    return Limit(number, unit, above_ground=number > 0 and datum in ("agl", "asfc", "sfc", "gnd"))


def unit_of_bare_numbers(limits: list[Limit]) -> str | None:
    """The only unit that makes sense of all the limits that name none. None if all name one."""
    bare = [limit.value for limit in limits if limit.unit is None and limit.value > 0]
    if not bare:
        return None
    if max(bare) <= 999 and all(limit.unit != "m" for limit in limits):
        return "fl"
    if min(bare) > 999 and max(bare) > HIGHEST_IN_METRES:
        return "ft"
    doubtful = min(bare)
    raise Refusal(
        f"The limit {doubtful:g} names no unit. Write it as {doubtful:g} ft or {doubtful:g} m, "
        "and flight levels as FL245."
    )


def in_feet(floor: Limit, ceiling: Limit, bare_unit: str | None) -> tuple[float, float]:
    floor_ft, ceiling_ft = (
        min(limit.value * FEET_PER[limit.unit or bare_unit or "ft"], UNLIMITED_FT)
        for limit in (floor, ceiling)
    )
    if floor_ft >= ceiling_ft:
        raise Refusal(
            f"The floor ({floor_ft:,.0f} ft) is not below the ceiling ({ceiling_ft:,.0f} ft)."
        )
    return SURFACE_FT if floor_ft <= 0 else floor_ft, ceiling_ft
