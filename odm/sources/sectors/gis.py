"""The features in a Shapefile, a GeoPackage or KML, as GeoJSON in WGS 84.

GDAL chooses its driver by a file's content, and many drivers open the files and URLs that the
content names. So it is never given a user's file, only a copy that can name none.
"""

import re
import sqlite3
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyproj
import shapely

from odm.errors import Refusal

SHAPEFILE_MAGIC = b"\x00\x00\x27\x0a"
SQLITE_MAGIC = b"SQLite format 3\x00"
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")

Features = list[dict[str, Any]]

_ASK_WGS84 = "Export the sectors in WGS 84 (EPSG:4326)."
_NAMES_A_FILE = re.compile(r"PARAMETERFILE|_GRIDS|(grids?|init|file|model)\s*=(?!@null\s)", re.I)
_GEOPACKAGE_ID = 0x47504B47
_KML_SHAPES = {"Polygon", "LineString", "LinearRing"}
_KML_INNER = {"outerBoundaryIs", "innerBoundaryIs", "LinearRing", "coordinates"}


def shapefile_features(shapes: bytes, parts: Mapping[str, bytes], encoding: str | None) -> Features:
    """`parts` are the files that go with the .shp, by their suffixes."""
    if missing := [suffix for suffix in (".shx", ".dbf") if suffix not in parts]:
        raise Refusal(
            f"Its {' and '.join(missing)} is missing. Import a Shapefile's files together."
        )
    if len(shapes) < 2 * int.from_bytes(shapes[24:28]):
        raise Refusal("The file is cut short. Copy it again.")
    _check_system(parts.get(".prj", b"").decode("latin-1"))
    with _copy("sectors.shp") as path:
        for suffix, content in {**parts, ".shp": shapes}.items():
            path.with_suffix(suffix).write_bytes(content)
        features = _read(path, None if ".cpg" in parts else encoding)
    # GDAL stops without a word where the table or the index ends.
    if len(features) < (2 * int.from_bytes(parts[".shx"][24:28]) - 100) // 8:
        raise Refusal("Its .shx or .dbf is cut short. Copy them again.")
    return features


def geopackage_features(content: bytes) -> Features:
    """Only plain tables are copied. A view, a trigger or a virtual table could open other files."""
    with _copy("sectors.gpkg") as path:
        (given := path.with_name("given")).write_bytes(content)
        with closing(sqlite3.connect(path.as_uri(), uri=True)) as db:
            db.execute("ATTACH ? AS given", [f"{given.as_uri()}?immutable=1"])
            plain = "type = 'table' AND sql LIKE 'CREATE TABLE%' AND name NOT LIKE 'sqlite%'"
            tables = [
                n for (n,) in db.execute(f"SELECT name FROM given.sqlite_master WHERE {plain}")
            ]
            if "gpkg_contents" not in tables:
                raise Refusal("This is a database, but not a GeoPackage.")
            for table in tables:
                if table != "gpkg_extensions" and not table.startswith("rtree_"):
                    _copy_table(db, table)
            _check_system(str(db.execute("SELECT * FROM main.gpkg_spatial_ref_sys").fetchall()))
            db.commit()
            db.executescript(
                f"PRAGMA application_id = {_GEOPACKAGE_ID}; PRAGMA user_version = 10200"
            )
        given.unlink()
        return _read(path)


def _copy_table(db: sqlite3.Connection, table: str) -> None:
    def named(name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    columns = db.execute(f"PRAGMA given.table_info({named(table)})").fetchall()
    one_key = sum(bool(column[5]) for column in columns) == 1
    declared = ", ".join(
        f"{named(name)} {re.sub('[^A-Za-z].*', '', kind, flags=re.S)}"
        + " PRIMARY KEY" * bool(key and one_key)
        for _, name, kind, _, _, key in columns
    )
    names = ", ".join(named(column[1]) for column in columns)
    db.execute(f"CREATE TABLE main.{named(table)} ({declared})")
    db.execute(f"INSERT INTO main.{named(table)} SELECT {names} FROM given.{named(table)}")


def is_kml(content: bytes) -> bool:
    head = content[:5000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return head.startswith(b"<") and bool(re.search(rb"<(\w+:)?(kml|Placemark)\b", head))


def kml_features(content: bytes) -> Features:
    """The copy holds shapes and numbers alone, without links, styles or any of the user's text."""
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise Refusal("The KML defines entities, which are not read. Export it again.")
    with _copy("sectors.kml") as path:
        root = ElementTree.fromstring(content.lstrip())
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        features: Features = []
        marks = ""
        for number, placemark in enumerate(_outermost(root, {"Placemark"})):
            shapes = list(_outermost(placemark, _KML_SHAPES))
            other = None if shapes else {"type": "Point"}
            features.append({"properties": _kml_properties(placemark), "geometry": other})
            # GDAL would keep the corners up to a garbled one.
            corners = (c for s in shapes for text in s.iter("coordinates") for c in _corners(text))
            if shapes and all(map(_is_corner, corners)):
                geometry = f"<MultiGeometry>{''.join(map(_kml_shape, shapes))}</MultiGeometry>"
                marks += f"<Placemark><name>{number}</name>{geometry}</Placemark>"
        space = "http://www.opengis.net/kml/2.2"
        path.write_text(f'<kml xmlns="{space}"><Document>{marks}</Document></kml>')
        for read in _read(path) if marks else ():
            features[int(read["properties"]["Name"])]["geometry"] = read["geometry"]
    return features


def _outermost(element: ElementTree.Element, tags: set[str]) -> Iterator[ElementTree.Element]:
    if element.tag in tags:
        yield element
    else:
        for child in element:
            yield from _outermost(child, tags)


def _kml_shape(element: ElementTree.Element) -> str:
    inner = "".join(_kml_shape(child) for child in element if child.tag in _KML_INNER)
    if element.tag == "coordinates":
        inner = " ".join(_corners(element))
    return f"<{element.tag}>{inner}</{element.tag}>"


def _corners(coordinates: ElementTree.Element) -> list[str]:
    return re.sub(" ?, ?", ",", " ".join((coordinates.text or "").split())).split()


def _is_corner(text: str) -> bool:
    number = r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?"
    return bool(re.fullmatch(f"{number}(,{number}){{1,2}}", text, re.ASCII))


def _kml_properties(placemark: ElementTree.Element) -> dict[str, str | None]:
    return {
        **{data.get("name", ""): data.findtext("value") for data in placemark.iter("Data")},
        **{data.get("name", ""): data.text for data in placemark.iter("SimpleData")},
        **({"name": name} if (name := placemark.findtext("name")) else {}),
    }


def _check_system(definition: str) -> None:
    if _NAMES_A_FILE.search(definition):
        raise Refusal(f"Its coordinate system needs another file. {_ASK_WGS84}")


@contextmanager
def _copy(name: str) -> Iterator[Path]:
    """Where to write the copy. Whatever fails meanwhile is the file's damage."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        try:
            yield Path(folder, name)
        except pyproj.exceptions.ProjError as error:
            raise Refusal(f"Its coordinate system is not known. {_ASK_WGS84}") from error
        except (Refusal, OSError):
            raise
        except Exception as error:  # GDAL, SQLite and the XML parser have errors of many kinds
            raise Refusal("The file is damaged or cut short. Export it again.") from error


def _read(path: Path, encoding: str | None = None) -> Features:
    import pyogrio

    features: Features = []
    for layer, kind in pyogrio.list_layers(path):
        if kind is None:  # a table without shapes
            continue
        about, _, shapes, columns = pyogrio.raw.read(path, layer, encoding, force_2d=True)
        shapes = _in_degrees(shapely.from_wkb(shapes, on_invalid="fix"), about["crs"])
        table = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(shapes)))
        rows = table.astype(object).where(table.notna(), None).to_numpy()
        features += [
            {
                "properties": dict(zip(table.columns, map(_plain, row), strict=True)),
                "geometry": None if shape is None else shape.__geo_interface__,
            }
            for row, shape in zip(rows, shapes, strict=True)
        ]
    return features


def _plain(value: object) -> object:
    """A column of whole numbers comes as floats if one of them is missing."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _in_degrees(shapes: np.ndarray, system: str | None) -> np.ndarray:
    if system is None or (crs := pyproj.CRS(system)).is_engineering:  # which names no place
        return shapes
    transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    return shapely.transform(shapes, lambda xy: np.column_stack(transformer.transform(*xy.T)))
