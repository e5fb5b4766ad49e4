"""Sectors from the features of a map, or from coordinates and limits that a user types."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import shapely

from odm.airspace.sectors import Sector, Volume
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.sectors.adjustments import Adjustments, adjusted, parse_separation
from odm.sources.sectors.coordinates import parse_corners
from odm.sources.sectors.findings import Findings, sector_name
from odm.sources.sectors.outlines import Outline, build_outline
from odm.sources.sectors.vertical_limits import (
    Limit,
    find_elevation_ft,
    find_limit,
    in_feet,
    parse_elevation_ft,
    parse_limit,
    require_below,
    unit_of_bare_numbers,
)

MAX_TYPED_CHARACTERS = 20_000
_DEEPEST = 10  # of collections within collections

# Most specific first: where a feature has both, `name` is the volume's and `sector` the sector's.
_NAME_KEYS = (
    *("elementarysector", "sector", "sectorname", "name", "avname", "sectorid", "designator"),
    *("airspace", "ident", "identifier", "code", "label", "title", "nom", "id"),
)
# A Shapefile cuts its keys to ten letters.
_OTHER_KEYS = {
    **dict.fromkeys(["lowerceiling", "lowerceili"], "lowerlimit"),
    **dict.fromkeys(["upperceiling", "upperceili"], "upperlimit"),
    **dict.fromkeys(["avairspaceid", "avairspac"], "airspace"),
    **{"minflight": "minfl", "maxflight": "maxfl", "elementary": "elementarysector"},
}
_CENTRE_KEYS = ("acc", "centre", "center", "artcc", "fir")
_SEPARATION = r"(min|minimum|horizontal|lateral|radar)*separation(min|minimum|minima)?(nm)?"
_EXCLUDED_KEYS = ("excluded", "exclude", "exclusion")
_YES, _NO = ("true", "yes", "y", "1", "1.0"), ("false", "no", "n", "0", "0.0")


@dataclass(frozen=True)
class _Feature:
    name: str
    centre: str
    outline: Outline
    repairs: list[str]
    floor: Limit | None
    ceiling: Limit | None
    elevation_ft: float | None = None
    separation_nm: float | None = None
    excluded: bool = False


def feature_sectors(
    given: list[dict[str, Any]], file_name: str, ground_elevation: str, found: Findings
) -> None:
    """Add the sectors of one file's features, which are as in GeoJSON."""
    outlined = {
        number: polygons
        for number, feature in enumerate(given)
        if (polygons := _polygons(feature.get("geometry"))) or not feature.get("geometry")
    }
    if not any(outlined.values()):
        raise Refusal("The file holds no polygon, so no sector.")
    properties = {number: _properties(given[number]) for number in outlined}
    lone_name = file_name.split(".")[0] if len(given) == 1 else ""
    own = {n: _name_and_centre(p, given[n].get("id", lone_name)) for n, p in properties.items()}
    # Centres choose their sectors' names independently, so equal names need not be one sector.
    qualify = len(set(own.values())) > len({name for name, _ in own.values()})
    features = []
    for number, (name, centre) in own.items():
        name = f"{centre}-{name}" if qualify and centre and name else name
        title = f"Feature {number + 1}" + f", and with it sector {quoted(name)}" * bool(name)
        with found.skipping(name or title, title):
            features.append(_read_feature(name, centre, properties[number], outlined[number]))
    _assemble(features, ground_elevation, found)
    if others := len(given) - len(outlined):
        found.note(f"Features left out because they are not polygons: {others}.")


def typed_sector(
    name: str,
    coordinates: str,
    floor: str,
    ceiling: str,
    ground_elevation: str = "",
    separation: str = "",
) -> tuple[Sector, list[str]]:
    """A sector of one volume. Two corners stand for the box between them."""
    if len(coordinates) > MAX_TYPED_CHARACTERS:
        raise Refusal(f"That is over {MAX_TYPED_CHARACTERS:,} characters. Import it as GeoJSON.")
    corners = parse_corners(coordinates)
    if len(corners) == 2:
        (west, south), (east, north) = corners
        corners = [(west, south), (east, south), (east, north), (west, north)]
    if len(corners) < 3:
        raise Refusal("Give at least three corners, or two opposite corners of a box.")
    limits = [parse_limit(text) if text.strip() else None for text in (floor, ceiling)]
    outline, repairs = build_outline([[corners]])
    feature = _Feature(sector_name(name), "", outline, repairs, limits[0], limits[1])
    if separation.strip():
        feature = replace(feature, separation_nm=parse_separation(separation))
    _assemble([feature], ground_elevation, found := Findings())
    sectors, notes = found.chosen()
    return sectors[0], notes


def typed_floor_ft(floor: str, ground_elevation: str = "") -> float:
    limit = parse_limit(floor)
    return in_feet(limit, unit_of_bare_numbers([limit]), _elevation_ft(ground_elevation))


def _elevation_ft(typed: str) -> float | None:
    return parse_elevation_ft(typed) if typed.strip() else None


def _polygons(geometry: Any, depth: int = 0) -> list[Any]:
    match geometry:
        case {"type": "Polygon", "coordinates": rings}:
            return [rings]
        case {"type": "MultiPolygon", "coordinates": [*polygons]}:
            return polygons
        case {"type": "LineString", "coordinates": [first, _, _, *_, last] as ring} if (
            first == last
        ):
            return [[ring]]
        case {"type": "MultiLineString", "coordinates": [ring]}:
            return _polygons({"type": "LineString", "coordinates": ring})
        case {"type": "GeometryCollection", "geometries": [*members]} if depth < _DEEPEST:
            return [polygon for member in members for polygon in _polygons(member, depth + 1)]
    return []


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    """Those with a value, by keys that are reduced to lower-case letters and digits."""
    given = feature.get("properties")
    reduced = {
        re.sub(r"[\W_]", "", key[:100].casefold()): value
        for key, value in (given.items() if isinstance(given, dict) else ())
        if value is not None and str(value).strip()
    }
    return {_OTHER_KEYS.get(key, key): value for key, value in reduced.items()}


def _name_and_centre(properties: dict[str, Any], otherwise: object) -> tuple[str, str]:
    name = next((properties[key] for key in _NAME_KEYS if key in properties), otherwise)
    # Beside a `SECTOR`, the FAA's `NAME` is that of the airspace which it is a part of.
    keys = _CENTRE_KEYS + ("name",) * ({"sector", "upperval"} <= set(properties))
    centre = next((properties[key] for key in keys if key in properties), "")
    return " ".join(str("" if name is None else name).split()), str(centre).strip()


def _read_feature(
    name: str, centre: str, properties: dict[str, Any], polygons: list[Any]
) -> _Feature:
    if not name:
        raise Refusal("It has no name. Give it a `name` property.")
    if not polygons:
        raise Refusal("Its outline is missing or garbled.")
    limits = find_limit(properties, "floor"), find_limit(properties, "ceiling")
    minima = [parse_separation(v) for k, v in properties.items() if re.fullmatch(_SEPARATION, k)]
    excluded = next((properties[key] for key in _EXCLUDED_KEYS if key in properties), "no")
    if str(excluded).strip().lower() not in _YES + _NO:
        raise Refusal(f"`excluded` is {quoted(excluded)}. Write true or false.")
    return _Feature(
        sector_name(name),
        centre,
        *build_outline(polygons),
        *limits,
        # Some files give an elevation in any spelling. It is read only where it is needed.
        find_elevation_ft(properties) if any(x and x.above_ground for x in limits) else None,
        max(minima, default=None),
        str(excluded).strip().lower() in _YES,
    )


def _assemble(features: list[_Feature], ground_elevation: str, found: Findings) -> None:
    typed_ft, bare_unit, doubt = _elevation_ft(ground_elevation), None, None
    try:
        bare_unit = unit_of_bare_numbers([x for f in features for x in (f.floor, f.ceiling) if x])
    except Refusal as refusal:
        doubt = refusal
    if bare_unit:
        unit = {"fl": "flight levels", "ft": "feet"}[bare_unit]
        found.note(f"Limits without a unit were read as {unit}: no other unit fits them.")
    stacks = defaultdict(list)
    for feature in features:
        stacks[feature.name.casefold()].append(feature)
    for stack in stacks.values():
        name = stack[0].name
        with found.skipping(name):
            if doubt and any(x and x.is_bare for f in stack for x in (f.floor, f.ceiling)):
                raise doubt
            volumes = [(_volume(f, bare_unit, typed_ft, found), f.excluded) for f in stack]
            found.add(replace(_sector(name, volumes), centre=stack[-1].centre))


def _volume(
    feature: _Feature, bare_unit: str | None, typed_ft: float | None, found: Findings
) -> Volume:
    floor, ceiling = feature.floor or parse_limit("GND"), feature.ceiling or parse_limit("UNL")
    ground_ft = typed_ft if feature.elevation_ft is None else feature.elevation_ft
    floor_ft, ceiling_ft = (in_feet(x, bare_unit, ground_ft) for x in (floor, ceiling))
    require_below(floor_ft, ceiling_ft)
    note = partial(found.note, about=feature.name)
    if feature.repairs:
        note(f"repaired an invalid outline ({', '.join(feature.repairs)}).")
    if not feature.floor:
        note("no floor (min_fl) is given, so it starts at the surface.")
    if not feature.ceiling:
        note("no ceiling (max_fl) is given, so it is unlimited.")
    if floor.above_ground or ceiling.above_ground:
        note(f"heights above ground count from {ground_ft:,.0f} ft.")
    outline = shapely.normalize(feature.outline)
    return Volume(outline, floor_ft, ceiling_ft, separation_nm=feature.separation_nm)


def _sector(name: str, stack: list[tuple[Volume, bool]]) -> Sector:
    own = tuple(dict.fromkeys(volume for volume, excluded in stack if not excluded))
    holes = tuple(volume for volume, excluded in stack if excluded)
    stated = {volume.separation_nm for volume in own} - {None}
    if not own:
        raise Refusal("It is only excluded. Name it as the sector that it is cut from.")
    minimum_nm = stated.pop() if len(stated) == 1 else None
    return adjusted(Sector(name, own), Adjustments(None, minimum_nm, holes))
