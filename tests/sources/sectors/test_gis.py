import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

from odm.errors import Refusal
from odm.sources.sectors.formats import read_sectors
from tests.damage import damaged

BOXES = [shapely.box(7, 46, 8, 47), shapely.box(8, 46, 9, 47)]
FIELDS = {
    "AV_NAME": np.array(["Genève", "Zürich"], object),
    "MIN_FLIGHT": np.array([245, 195]),
    "MAX_FLIGHT": np.array([660, np.nan]),
}
KML = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>
<Placemark><name>Genève</name>
<ExtendedData><Data name="lower"><value>FL245</value></Data>
<Data name="upper"><value>FL660</value></Data></ExtendedData>
<Polygon><outerBoundaryIs><LinearRing><coordinates>
7,46,7500 8, 46, 7500 8,47,7500
7,47,7500 7,46,7500</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>
</Folder><Placemark><name>A label</name><Point><coordinates>8,46</coordinates></Point></Placemark>
<Placemark><name>Zürich</name>
<ExtendedData><SchemaData><SimpleData name="min_fl">195</SimpleData></SchemaData></ExtendedData>
<LineString><coordinates>8,46 9,46 9,47 8,47 8,46</coordinates></LineString></Placemark>
</Document></kml>"""


def exported(path, system="EPSG:4326", rows=slice(None), **options):
    to_system = pyproj.Transformer.from_crs(4326, system, always_xy=True).transform
    shapes = shapely.to_wkb(shapely.transform(BOXES, to_system, interleaved=False))
    columns = [column[rows] for column in FIELDS.values()]
    pyogrio.raw.write(
        path, shapes[rows], columns, list(FIELDS), crs=system, geometry_type="Polygon", **options
    )
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.writestr(zipfile.ZipInfo(f"export/{file.name}"), file.read_bytes())
        archive.writestr(zipfile.ZipInfo("export/icon.png"), "")
    return path


def assert_reads_right(paths):
    sectors, _ = read_sectors(paths)
    limits = [(sector.name, sector.floor_ft, sector.ceiling_ft) for sector in sectors]
    assert limits == [("Genève", 24_500, 66_000), ("Zürich", 19_500, 99_900)]
    for sector, box in zip(sectors, BOXES, strict=True):
        assert sector.volumes[0].outline.hausdorff_distance(box) < 1e-6


@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:2056", "EPSG:3035", "EPSG:3857"])
@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_any_coordinate_system_gives_degrees(tmp_path, name, system):
    assert_reads_right(exported(tmp_path / name, system))


def test_a_shapefile_may_come_as_all_its_files_or_zipped(tmp_path):
    exported(tmp_path / "a.shp", "EPSG:2056", encoding="CP1252")
    files = sorted(tmp_path.iterdir())
    assert_reads_right(files)
    assert_reads_right(zipped(tmp_path / "a.zip", files))
    (tmp_path / "a.prj").unlink()
    with pytest.raises(Refusal, match="not degrees"):
        read_sectors(tmp_path / "a.shp")
    (tmp_path / "a.dbf").unlink()
    with pytest.raises(Refusal, match=r"a.shp: Its .dbf is missing"):
        read_sectors(tmp_path / "a.shp")


@pytest.mark.parametrize("suffix", [".shp", ".shx", ".dbf"])
def test_a_cut_shapefile_is_refused(tmp_path, suffix):
    part = exported(tmp_path / "a.shp").with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:-8])
    with pytest.raises(Refusal, match="cut short"):
        read_sectors(tmp_path / "a.shp")


def test_every_layer_is_read_in_its_own_system(tmp_path):
    exported(tmp_path / "a.gpkg", rows=slice(1), layer="a")
    assert_reads_right(exported(tmp_path / "a.gpkg", "EPSG:2056", slice(1, 2), layer="b"))


def test_kml_and_kmz(tmp_path):
    (path := tmp_path / "doc.kml").write_text(KML, "utf-8")
    assert_reads_right(path)
    assert_reads_right(zipped(tmp_path / "a.kmz", [path]))
    assert_reads_right(exported(tmp_path / "b.kml", driver="KML"))
    path.write_text(KML.replace("8,47,7500", "8,4?,7500"), "utf-8")
    sectors, notes = read_sectors(path)
    assert len(sectors) == 1 and "Skipped feature 1, and with it sector 'Genève'" in notes[0]


def test_a_file_never_leads_to_another(tmp_path):
    other = exported(tmp_path / "other.shp")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    vrt = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    linked = exported(tmp_path / "other.kml", driver="KML")
    link = f"<NetworkLink><Link><href>{linked}</href></Link></NetworkLink>"
    entity = f'<!DOCTYPE kml [<!ENTITY e SYSTEM "{tmp_path / "other.kml"}">]><kml>&e;</kml>'
    (tmp_path / "a.vrt").write_text(vrt)
    assert len(pyogrio.raw.read(tmp_path / "a.vrt")[2]) == 2  # as GDAL would, left to itself
    for content in (vrt, f"<!-- <kml> -->{vrt}", f"<kml>{link}</kml>", entity):
        for name in ("a.vrt", "a.shp", "a.gpkg", "a.kml"):
            (tmp_path / name).write_text(content)
            with pytest.raises(Refusal):
                read_sectors(tmp_path / name)

    grid = f',EXTENSION["PROJ4","+proj=longlat +nadgrids={other}"]]'
    other.with_suffix(".prj").write_text(other.with_suffix(".prj").read_text()[:-1] + grid)
    with pytest.raises(Refusal, match="needs another file"):
        read_sectors(other)


def test_only_a_geopackages_plain_tables_reach_gdal(tmp_path, monkeypatch):
    with closing(sqlite3.connect(exported(tmp_path / "a.gpkg"))) as db:
        db.execute("CREATE VIEW seen AS SELECT * FROM a")
    schemas, list_layers = [], pyogrio.list_layers

    def listing(path):
        with closing(sqlite3.connect(path)) as db:
            schemas.extend(sql for (sql,) in db.execute("SELECT sql FROM sqlite_master") if sql)
        return list_layers(path)

    monkeypatch.setattr(pyogrio, "list_layers", listing)
    assert_reads_right(tmp_path / "a.gpkg")
    assert schemas and all(sql.startswith("CREATE TABLE ") for sql in schemas)


@pytest.mark.parametrize(
    "suffix", [".shp", ".shx", ".dbf", ".prj", ".gpkg", ".kml", ".zip", ".json"]
)
def test_any_damage_gives_sectors_or_a_refusal(tmp_path, suffix, monkeypatch):
    monkeypatch.setenv("OGR_CURRENT_DATE", "2020-01-01T00:00:00.000Z")  # content seeds the damage
    shapes = exported(tmp_path / "a.shp", DBF_DATE_LAST_UPDATE="2020-01-01")
    zipped(tmp_path / "a.zip", sorted(tmp_path.iterdir()))
    exported(tmp_path / "a.gpkg")
    (tmp_path / "a.kml").write_text(KML, "utf-8")
    limit = {"value": 65, "unit": 6, "referenceDatum": 2}
    item = {"name": "A", "upperLimit": limit, "geometry": BOXES[0].__geo_interface__}
    (tmp_path / "a.json").write_text(json.dumps({"items": [item, item]}))
    path = shapes.with_suffix(suffix)
    for content in damaged(path.read_bytes(), 25):
        path.write_bytes(content)
        try:
            sectors, _ = read_sectors(shapes if suffix in (".shx", ".dbf", ".prj") else path)
        except Refusal:
            continue
        assert all(v.outline.is_valid and v.outline.area for s in sectors for v in s.volumes)
