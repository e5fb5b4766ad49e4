"""Reading sectors, in whichever formats the files' content shows."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from odm.airspace.sectors import Sector
from odm.errors import Refusal
from odm.sources.files import (
    UNPACKING_ERRORS,
    ZIP_MAGIC,
    check_size,
    decode,
    is_litter,
    naming,
    read_bytes,
    unpack,
)
from odm.sources.sectors import gis
from odm.sources.sectors.blocks import nest_sectors
from odm.sources.sectors.features import feature_sectors
from odm.sources.sectors.findings import Findings
from odm.sources.sectors.geojson import geojson_features
from odm.sources.sectors.nest import NestFiles

MAX_BYTES = 50_000_000

_SUFFIXES = (".geojson", ".json", ".shp", ".gpkg", ".kml", ".are", ".sls", ".gar", ".gsl", ".spc")
_BESIDE_A_SHAPEFILE = (*gis.SHAPEFILE_PARTS, ".sbn", ".sbx", ".qix", ".qpj", ".qmd", ".shp.xml")


def read_sectors(
    paths: Path | Sequence[Path],
    encoding: str | None = None,
    ground_elevation: str = "",
    only: Sequence[str] = (),
    known: Sequence[Sector] = (),
) -> tuple[list[Sector], list[str]]:
    """The files' sectors, and notes on what was skipped, repaired or assumed.

    `ground_elevation`, such as `390 ft`, is for limits above ground whose feature states none.
    `only` are the beginnings of the names or centres to keep. A collapsed sector may have its parts
    among the `known` ones.
    """
    paths = [paths] if isinstance(paths, Path) else paths
    contents = {name: content for path in paths for name, content in _contents(path)}
    found, nest = Findings(), NestFiles()
    for name, content in contents.items():
        if name.name.lower().endswith(_BESIDE_A_SHAPEFILE):
            continue
        with naming(name.name):
            if content.startswith(gis.SHAPEFILE_MAGIC):
                features = gis.shapefile_features(content, _parts(name, contents), encoding)
            elif content.startswith(gis.SQLITE_MAGIC):
                features = gis.geopackage_features(content)
            elif gis.is_kml(content):
                features = gis.kml_features(content)
            else:
                text, notes = decode(content, encoding)
                for note in notes:
                    found.note(note)
                if text.lstrip().startswith(("{", "[")):
                    features = geojson_features(text)
                elif nest.add(name.name, text):
                    continue
                else:
                    raise Refusal(
                        "This is not GeoJSON, a Shapefile, a GeoPackage, KML, or NEST's .are, "
                        ".sls, .gar, .gsl or .spc. Export the sectors as one, or type them in."
                    )
            feature_sectors(features, name.name, ground_elevation, found)
    nest_sectors(nest, known, found)
    with naming(", ".join(path.name for path in paths)):
        sectors, notes = found.chosen(only)
        if not sectors:
            raise Refusal(
                "There is no sector in it. Import a .spc with the files that draw its sectors, "
                "and a Shapefile with its .shp."
            )
    return sectors, notes


def _contents(path: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The file unpacked, or the files in it. A Shapefile comes with those that lie beside it."""
    name = PurePosixPath(path.resolve().parent.as_posix(), path.name)
    with naming(path.name):
        content = read_bytes(path, MAX_BYTES)
        if content.startswith(ZIP_MAGIC) and len(members := _members(content)) > 1:
            yield from ((name / member, inner) for member, inner in members.items())
        elif content.startswith(ZIP_MAGIC) and members:
            yield name, unpack(members.popitem()[1], MAX_BYTES)
        elif path.name.lower().endswith(_BESIDE_A_SHAPEFILE):  # which may be empty
            yield name, content
        else:
            yield name, unpack(content, MAX_BYTES)
    if content.startswith(gis.SHAPEFILE_MAGIC) and path.suffix.lower() != ".shx":
        for suffix in (*gis.SHAPEFILE_PARTS, *map(str.upper, gis.SHAPEFILE_PARTS)):
            if (part := path.with_suffix(suffix)).is_file():
                with naming(part.name):
                    yield name.with_suffix(suffix), read_bytes(part, MAX_BYTES)


def _members(content: bytes) -> dict[str, bytes]:
    """Those that can hold sectors. A .kmz has pictures too, and NEST's archives much else."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            wanted = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(_SUFFIXES + gis.SHAPEFILE_PARTS)
                and not is_litter(member.filename)
            ]
            check_size(sum(member.file_size for member in wanted), MAX_BYTES)
            return {m.filename.lstrip("/"): archive.open(m).read(m.file_size) for m in wanted}
    except UNPACKING_ERRORS:
        return {}  # and `unpack` says what is wrong


def _parts(name: PurePosixPath, contents: Mapping[PurePosixPath, bytes]) -> dict[str, bytes]:
    return {
        other.suffix.lower(): content
        for other, content in contents.items()
        if other.suffix.lower() in gis.SHAPEFILE_PARTS
        and (other.parent, other.stem.lower()) == (name.parent, name.stem.lower())
    }
