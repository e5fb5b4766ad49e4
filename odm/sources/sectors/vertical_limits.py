"""A volume's floor and ceiling, in the spellings of charts and of GeoJSON properties."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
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
_FILLER = "(?:limit|lim|level|lvl|altitude|alt|height|vertical|value|val|distvert?)*"
_UNITS = {"fl": "fl", "flightlevel": "fl", "ft": "ft", "feet": "ft", "m": "m"}
_UNITS |= dict.fromkeys(["metres", "meters"], "m")
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_OPENAIP_UNITS = {"0": "m", "1": "ft", "6": "fl"}
_FAA_UNLIMITED = -9998
_SURFACE = ("gnd", "sfc", "ground", "surface", "msl")
_UNLIMITED = ("unl", "unlim", "unltd", "unlimited", "inf", "infinity")
# Above ground level, the surface, aerodrome level or field elevation.
_HEIGHT = "agl|asfc|aal|afe|qfe"
_ABOVE_GROUND = rf"{_HEIGHT}|sfc|gnd|above (?:the )?(?:ground(?: level)?|surface)"
# As a reference of its own, also in AIXM's and openAIP's codes.
_GROUND_REFERENCE = re.compile(rf"\b(?:{_ABOVE_GROUND}|ground|surface|hei|height)\b")
_REFERENCE = "(?:ref|reference|datum|code|type|units?|uom)+"
_ELEVATION = "(?:ground|field|terrain|airport|airfield|aerodrome)elev(?:ation)?"
_ELEVATIONS_FT = (-1_500, 29_000)
_LIMIT = re.compile(
    rf"(fl|f)?\s*(-?\d+(?:[ ,.'’]\d{{3}})*)([.,]\d+)?\s*({_UNIT}|')?\s*"
    rf"(?:amsl|msl|alt|std|qnh|({_ABOVE_GROUND}))?"
)


@dataclass(frozen=True)
class Limit:
    value: float
    unit: str | None  # None for a bare number
    above_ground: bool = False

    @property
    def is_bare(self) -> bool:
        return self.unit is None and self.value > 0


def find_limit(properties: dict[str, Any], side: Side) -> Limit | None:
    """The limit among properties whose keys are reduced to lower-case letters and digits."""
    stem = rf"({_UNIT})?{_FILLER}(?:{_SIDES[side]}){_FILLER}"
    units = (v for k, v in properties.items() if re.fullmatch(f"{stem}(units?|uom)|units?", k))
    stated = _unit_in(next(units, ""))
    found = [
        (_UNITS.get(match[1] or match[2] or match[4], stated), value, match[3])
        for key, value in properties.items()
        if (match := re.fullmatch(rf"{stem}({_UNIT})?(?:({_HEIGHT})|amsl|msl)?({_UNIT})?", key))
        and key not in ("from", "to")
    ]
    own = rf"{stem}{_REFERENCE}|{_REFERENCE}{stem}"
    codes = {_words(value) for key, value in properties.items() if re.fullmatch(own, key)}
    if side == "ceiling" and not codes.isdisjoint(_UNLIMITED):
        return parse_limit("UNL")
    if not found:
        return None
    unit, value, datum = min(found, key=lambda candidate: candidate[0] is None)
    if isinstance(value, str) and value.startswith("{"):  # as GIS files hold openAIP's limits
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    shared = rf"(?:altitude|alt|height|vertical|limits?){_REFERENCE}|units?"
    datums = [datum, *(v for k, v in properties.items() if re.fullmatch(f"{own}|{shared}", k))]
    if isinstance(value, dict):
        datums += [v for k, v in value.items() if k != "value"]
        datums.append("gnd" if value.get("referenceDatum") == 0 else None)
        code, value = value.get("unit"), value.get("value")
        unit = _OPENAIP_UNITS.get(str(code)) or _unit_in(code)
    limit = parse_limit(value, unit)
    if limit.value == _FAA_UNLIMITED:
        return parse_limit("UNL") if side == "ceiling" else None
    if limit.is_bare and limit.value <= 999 and "std" in codes:
        return replace(limit, unit="fl")
    if limit.unit != "fl" and 0 < limit.value < UNLIMITED_FT and "msl" not in _words(value):
        above_ground = any(_GROUND_REFERENCE.search(_words(datum)) for datum in datums)
        return replace(limit, above_ground=limit.above_ground or above_ground)
    return limit


def _words(value: object) -> str:
    return " ".join(re.findall("[a-z]+", str(value).lower()))


def _unit_in(value: object) -> str | None:
    """A unit may come with its reference, as in `ft AGL`."""
    return _UNITS.get(re.split("[ _]", str(value).strip().lower())[0])


def find_elevation_ft(properties: dict[str, Any]) -> float | None:
    for key, value in properties.items():
        if match := re.fullmatch(rf"{_ELEVATION}({_UNIT})?", key):
            return parse_elevation_ft(value, _UNITS.get(match[1]))
    return None


def parse_elevation_ft(value: object, unit: str | None = None) -> float:
    wrong = Refusal(f"{quoted(value)} is not a ground elevation. Write 390 ft or 120 m.")
    try:
        limit = parse_limit(value, unit)
    except Refusal:
        raise wrong from None
    if limit.above_ground or (limit.value and limit.unit not in ("ft", "m")):
        raise wrong
    elevation_ft = limit.value * FEET_PER[limit.unit or "ft"]
    if not _ELEVATIONS_FT[0] <= elevation_ft <= _ELEVATIONS_FT[1]:
        raise wrong
    return elevation_ft


def parse_limit(value: object, unit: str | None = None) -> Limit:
    """Read `FL245`, `2500 ft`, `1200 m AMSL`, `GND`, `UNL` or a number in `unit`."""
    text = " ".join((f"{value:.2f}" if isinstance(value, float) else str(value)).lower().split())
    if text in _SURFACE:
        return Limit(0, "ft")
    if text in _UNLIMITED:
        return Limit(UNLIMITED_FT, "ft")
    if len(text) > 100 or not (match := _LIMIT.fullmatch(text)):
        raise Refusal(
            f"{quoted(value)} is not a vertical limit. Write FL245, 2500 ft, 750 m, GND or UNL."
        )
    prefix, whole, fraction, suffix, datum = match.groups()
    number = float(re.sub(r"[^\d-]", "", whole) + (fraction or "").replace(",", "."))
    unit = "fl" if prefix else "ft" if suffix == "'" else _UNITS.get(suffix, unit)
    return Limit(number, unit, above_ground=number > 0 and bool(datum))


def unit_of_bare_numbers(limits: list[Limit]) -> str | None:
    """The only unit that makes sense of all the limits that name none. None if all name one."""
    bare = [limit.value for limit in limits if limit.is_bare]
    if not bare:
        return None
    heights = any(limit.above_ground and limit.unit is None for limit in limits)
    if max(bare) <= 999 and not heights and all(limit.unit != "m" for limit in limits):
        return "fl"
    if min(bare) > 999 and max(bare) > HIGHEST_IN_METRES:
        return "ft"
    doubtful = min(bare)
    raise Refusal(
        f"The limit {doubtful:g} names no unit. Write it as {doubtful:g} ft or {doubtful:g} m, "
        "and flight levels as FL245."
    )


def in_feet(limit: Limit, bare_unit: str | None, elevation_ft: float | None) -> float:
    feet = limit.value * FEET_PER[limit.unit or bare_unit or "ft"]
    if not limit.above_ground:
        return SURFACE_FT if feet <= 0 else min(feet, UNLIMITED_FT)
    if elevation_ft is None:
        raise Refusal(
            f"{feet:,.0f} ft is a height above ground, and how high the ground lies is not known. "
            "Give the ground elevation (--ground-elevation 390ft), or write the limit as an "
            "altitude."
        )
    return min(feet + elevation_ft, UNLIMITED_FT)


def require_below(floor_ft: float, ceiling_ft: float) -> None:
    if floor_ft >= ceiling_ft:
        floor, ceiling = (0 if feet == SURFACE_FT else feet for feet in (floor_ft, ceiling_ft))
        raise Refusal(f"The floor ({floor:,.0f} ft) is not below the ceiling ({ceiling:,.0f} ft).")


def spoken_limit(feet: float) -> str:
    """In a spelling that `parse_limit` reads. Low down, limits are altitudes in feet."""
    if feet <= 0 or feet >= UNLIMITED_FT:
        return "surface" if feet <= 0 else "unlimited"
    return f"FL{feet / 100:03.0f}" if feet > 5_000 and not feet % 100 else f"{feet:.0f} ft"
