"""Sectors from GeoJSON, or from coordinates and limits that a user types."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import shapely

from odm.airspace.sectors import Sector, Volume
from odm.errors import Refusal
from odm.sources.files import decode, json_documents, naming, quoted, read_content
from odm.sources.sectors.adjustments import Adjustments, adjusted, parse_separation
from odm.sources.sectors.coordinates import parse_corners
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

MAX_BYTES = 50_000_000
MAX_NAME_LENGTH = 100
MAX_TYPED_CHARACTERS = 20_000

# Most specific first: where a feature has both, `name` is the volume's and `sector` the sector's.
_NAME_KEYS = (
    *("elementarysector", "sector", "sectorname", "name", "sectorid", "designator", "airspace"),
    *("ident", "identifier", "code", "label", "title", "nom", "id"),
)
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


def read_sectors(
    path: Path, encoding: str | None = None, ground_elevation: str = ""
) -> tuple[list[Sector], list[str]]:
    """The sectors in a GeoJSON file, and notes on what was repaired, assumed or left out.

    `ground_elevation`, such as `390 ft`, is for limits above ground whose feature states none.
    """
    with naming(path.name):
        text, text_notes = decode(read_content(path, MAX_BYTES), encoding)
        if not text.lstrip().startswith(("{", "[")):
            raise Refusal("This is not GeoJSON. Export the sectors as GeoJSON, or type them in.")
        found = [feature for document in json_documents(text) for feature in _features(document)]
        features = []
        for number, feature in enumerate(found, start=1):
            with naming(f"Feature {number}"):
                if polygons := _polygons(feature.get("geometry")):
                    lone_name = path.name.split(".")[0] if len(found) == 1 else ""
                    features.append(_read_feature(feature, polygons, lone_name))
        if not features:
            raise Refusal("The file holds no GeoJSON polygon, so no sector.")
        sectors, notes = _assemble(features, ground_elevation)
    if skipped := len(found) - len(features):
        notes.append(f"Features left out because they are not polygons: {skipped}.")
    return sectors, text_notes + notes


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
    feature = _Feature(_checked(name), "", outline, repairs, limits[0], limits[1])
    if separation.strip():
        feature = replace(feature, separation_nm=parse_separation(separation))
    sectors, notes = _assemble([feature], ground_elevation)
    return sectors[0], notes


def typed_floor_ft(floor: str, ground_elevation: str = "") -> float:
    limit = parse_limit(floor)
    return in_feet(limit, unit_of_bare_numbers([limit]), _elevation_ft(ground_elevation))


def _elevation_ft(typed: str) -> float | None:
    return parse_elevation_ft(typed) if typed.strip() else None


def _features(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        if "features" not in document:
            return [document if "geometry" in document else {"geometry": document}]
        document = document["features"]
    return [item for item in document if isinstance(item, dict)] if type(document) is list else []


def _polygons(geometry: Any) -> list[Any]:
    match geometry:
        case {"type": "Polygon", "coordinates": rings}:
            return [rings]
        case {"type": "MultiPolygon", "coordinates": list(polygons)}:
            return polygons
        case {"type": "LineString", "coordinates": [first, _, _, *_, last] as ring} if (
            first == last
        ):
            return [[ring]]
        case {"type": "GeometryCollection", "geometries": list(members)}:
            return [polygon for member in members for polygon in _polygons(member)]
    return []


def _read_feature(feature: dict[str, Any], polygons: list[Any], lone_name: str) -> _Feature:
    given = feature.get("properties")
    properties = {
        re.sub(r"[\W_]", "", key.casefold()): value
        for key, value in (given.items() if isinstance(given, dict) else ())
        if value is not None and str(value).strip()
    }
    names = [properties[key] for key in _NAME_KEYS if key in properties]
    name = str(names[0] if names else feature.get("id", lone_name))
    centre = next((str(properties[key]).strip() for key in _CENTRE_KEYS if key in properties), "")
    if not name:
        raise Refusal("It has no name. Give it a `name` property.")
    limits = find_limit(properties, "floor"), find_limit(properties, "ceiling")
    minima = [parse_separation(v) for k, v in properties.items() if re.fullmatch(_SEPARATION, k)]
    excluded = next((properties[key] for key in _EXCLUDED_KEYS if key in properties), "no")
    if str(excluded).strip().lower() not in _YES + _NO:
        raise Refusal(f"`excluded` is {quoted(excluded)}. Write true or false.")
    return _Feature(
        _checked(name),
        centre,
        *build_outline(polygons),
        *limits,
        # Some files give an elevation in any spelling. It is read only where it is needed.
        find_elevation_ft(properties) if any(x and x.above_ground for x in limits) else None,
        max(minima, default=None),
        str(excluded).strip().lower() in _YES,
    )


def _checked(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH or {"Cc", "Cs"} & set(map(unicodedata.category, name)):
        raise Refusal(f"A sector needs a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


def _assemble(features: list[_Feature], ground_elevation: str) -> tuple[list[Sector], list[str]]:
    notes, typed_ft = [], _elevation_ft(ground_elevation)
    limits = [limit for f in features for limit in (f.floor, f.ceiling) if limit]
    if bare_unit := unit_of_bare_numbers(limits):
        unit = {"fl": "flight levels", "ft": "feet"}[bare_unit]
        notes.append(f"Limits without a unit were read as {unit}: no other unit fits them.")
    # Centres choose their sectors' names independently, so equal names need not be one sector.
    qualify = len({(f.centre, f.name) for f in features}) > len({f.name for f in features})

    volumes: dict[str, list[tuple[Volume, bool]]] = defaultdict(list)
    centres = {}
    for feature in features:
        name = f"{feature.centre}-{feature.name}" if qualify and feature.centre else feature.name
        floor, ceiling = feature.floor or parse_limit("GND"), feature.ceiling or parse_limit("UNL")
        ground_ft = typed_ft if feature.elevation_ft is None else feature.elevation_ft
        with naming(f"Sector {quoted(name)}"):
            floor_ft, ceiling_ft = (in_feet(x, bare_unit, ground_ft) for x in (floor, ceiling))
            require_below(floor_ft, ceiling_ft)
        outline = shapely.normalize(feature.outline)
        volume = Volume(outline, floor_ft, ceiling_ft, separation_nm=feature.separation_nm)
        volumes[name].append((volume, feature.excluded))
        centres[name] = feature.centre
        if feature.repairs:
            notes.append(f"{name}: repaired an invalid outline ({', '.join(feature.repairs)}).")
        if not feature.floor:
            notes.append(f"{name}: no floor (min_fl) is given, so it starts at the surface.")
        if not feature.ceiling:
            notes.append(f"{name}: no ceiling (max_fl) is given, so it is unlimited.")
        if floor.above_ground or ceiling.above_ground:
            notes.append(f"{name}: heights above ground count from {ground_ft:,.0f} ft.")
    return [replace(_sector(n, stack), centre=centres[n]) for n, stack in volumes.items()], notes


def _sector(name: str, stack: list[tuple[Volume, bool]]) -> Sector:
    own = tuple(dict.fromkeys(volume for volume, excluded in stack if not excluded))
    holes = tuple(volume for volume, excluded in stack if excluded)
    stated = {volume.separation_nm for volume in own} - {None}
    if not own:
        raise Refusal(
            f"{quoted(name)} is only excluded. Name it as the sector that it is cut from."
        )
    sector = Sector(name, own)
    with naming(f"Sector {quoted(name)}"):
        return adjusted(
            sector, Adjustments(None, stated.pop() if len(stated) == 1 else None, holes)
        )
