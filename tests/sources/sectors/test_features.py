import json

import pytest

from odm.airspace.sectors import SURFACE_FT, UNLIMITED_FT
from odm.errors import Refusal
from odm.sources.sectors.coordinates import parse_corners
from odm.sources.sectors.features import typed_sector
from odm.sources.sectors.formats import read_sectors

LIMITS = {"min_fl": 245, "max_fl": 660}


def ring(west=7, south=46, east=9, north=47):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(*polygons, name="A", **properties):
    geometry = {"type": "MultiPolygon", "coordinates": list(polygons) or [[ring()]]}
    return {"type": "Feature", "properties": {"name": name, **properties}, "geometry": geometry}


def read(folder, *features, **answers):
    path = folder / "centre.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return read_sectors(path, **answers)


@pytest.mark.parametrize(
    ("properties", "floor_ft", "ceiling_ft"),
    [
        (LIMITS, 24_500, 66_000),
        ({"level_min": 0, "level_max": 999}, SURFACE_FT, UNLIMITED_FT),
        ({"LOWER": "GND", "Upper Limit": "UNL"}, SURFACE_FT, UNLIMITED_FT),
        ({"floor": "2,500 ft AMSL", "ceiling": "FL 095"}, 2_500, 9_500),
        ({"floor": "700 ft", "floor_ref": "MSL", "type": "Surface", "top": "FL95"}, 700, 9_500),
        ({"floor": "700 ft AMSL", "altitude_ref": "AGL", "top": "FL95"}, 700, 9_500),
        ({"bottom": "1500'", "top": "F195"}, 1_500, 19_500),
        ({"minAltitudeFt": 500.0, "maxAltitudeFt": "900"}, 500, 900),
        ({"lower_m": 304.8, "upper_m": "3 048"}, 1_000, 10_000),
        ({"floor": 24_500, "ceiling": 66_000}, 24_500, 66_000),
        ({"LOWER_VAL": 700, "LOWER_UOM": "FT", "UPPER_VAL": 180, "UPPER_UOM": "FL"}, 700, 18_000),
        (
            {"lowerLimit": {"value": 700, "unit": 1}, "upperLimit": {"value": 65, "unit": 6}},
            700,
            6_500,
        ),
        ({"LOWER_VAL": "245", "LOWER_CODE": "STD", "UPPER_VAL": "-9998"}, 24_500, UNLIMITED_FT),
        ({"LOWER_VAL": -9998, "UPPER_VAL": 0, "UPPER_CODE": "UNLTD"}, SURFACE_FT, UNLIMITED_FT),
        ({"MIN_FLIGHT": 195, "MAX_FLIGHT": 660}, 19_500, 66_000),
        ({"MIN_FLIGHT_LEVEL": 195, "MAX_FLIGHT_LEVEL": 999}, 19_500, UNLIMITED_FT),
        (
            {
                "lowerCeiling": {"value": 700, "unit": "FT", "referenceDatum": "MSL"},
                "upperCeiling": '{"value": 65, "unit": "FL", "referenceDatum": "STD"}',
            },
            700,
            6_500,
        ),
    ],
)
def test_spellings_of_limits(tmp_path, properties, floor_ft, ceiling_ft):
    (sector,), _ = read(tmp_path, feature(**properties))
    assert (sector.floor_ft, sector.ceiling_ft) == pytest.approx((floor_ft, ceiling_ft))


def test_assumptions_are_reported(tmp_path):
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [7, 46]}}
    _, notes = read(tmp_path, feature(lower="1000 ft AGL"), point, ground_elevation="390 ft")
    assert notes == [
        "A: no ceiling (max_fl) is given, so it is unlimited.",
        "A: heights above ground count from 390 ft.",
        "Features left out because they are not polygons: 1.",
    ]


@pytest.mark.parametrize(
    "floor",
    [
        {"floor": "700 ft AGL"},
        {"floor": "700ft SFC"},
        {"floor_ft_agl": 700},
        {"floorAglFt": 700},
        {"LOWER_VAL": 700, "LOWER_UOM": "FT", "LOWER_CODE": "SFC"},
        {"lowerLimit": "700 ft", "lowerLimitReference": "SFC"},
        {"lowerLimit": {"value": 700, "unit": 1, "referenceDatum": 0}},
        {"floor": "700 ft above ground"},
        {"floor": "700 ft", "floor_ref": "AAL"},
        {"floor": "700 ft", "floor_type": "above_ground"},
        {"floor": 700, "floor_unit": "ft AGL"},
        {"floor": "700 ft", "altitude_reference": "AGL"},
        {"floor": {"value": 700, "unit": "ft", "reference": "AGL"}},
    ],
)
def test_a_limit_above_ground_is_asked_about(tmp_path, floor):
    with pytest.raises(Refusal, match=r"700 ft is a height above ground.*ground elevation"):
        read(tmp_path, feature(**floor, ceiling="FL100"))
    features = feature(**floor), feature(name="B", ground_elevation_m=304.8, **floor)
    sectors, _ = read(tmp_path, *features, ground_elevation="5400ft")
    assert [sector.floor_ft for sector in sectors] == pytest.approx([6100, 1700])


def test_a_minimum_and_excluded_volumes_come_from_the_properties(tmp_path):
    zone = feature([ring(7.5, 46.2, 8.5, 46.8)], min_fl=0, max_fl=40, excluded=True)
    stack = feature(min_fl=0, max_fl=95, separation_nm="2,5"), feature(min_fl=95, max_fl=195)
    (sector,), _ = read(tmp_path, zone, *stack)
    assert sector.minima_nm == [2.5, 2.5]
    assert sector.contains(46.5, [8, 8, 7.2], [3900, 4000, 3900]).tolist() == [False, True, True]


def test_features_of_one_name_stack_unless_their_centres_differ(tmp_path):
    low, high = feature(acc="N", min_fl=0, max_fl=245), feature(acc="N", **LIMITS)
    assert [(s.name, len(s.volumes)) for s in read(tmp_path, low, high)[0]] == [("A", 2)]
    sectors, _ = read(tmp_path, low, high, feature(acc="S", **LIMITS))
    assert [sector.name for sector in sectors] == ["N-A", "S-A"]


def test_holes_and_islands(tmp_path):
    holed, island = [ring(), ring(7.5, 46.2, 8.5, 46.8)], [ring(10, 46, 11, 47)]
    (sector,), notes = read(tmp_path, feature(holed, island, **LIMITS))
    assert sector.contains(46.5, [7.2, 8, 9.5, 10.5], 30_000).tolist() == [True, False, False, True]
    assert notes == []


def test_a_bow_tie_is_repaired_with_both_its_halves(tmp_path):
    (sector,), notes = read(tmp_path, feature([[[7, 46], [9, 47], [9, 46], [7, 47]]], **LIMITS))
    assert sector.volumes[0].outline.area == pytest.approx(1)
    assert notes == ["A: repaired an invalid outline (self-intersection)."]


@pytest.mark.parametrize(
    "polygons",
    [
        [[ring(179, 46, -179, 47)]],
        [[ring(179, 46, 181, 47)]],
        [[ring(-181, 46, -179, 47)]],
        [[ring(-180, 46, -179, 47)], [ring(179, 46, 180, 47)]],
    ],
)
def test_across_the_antimeridian_a_sector_is_one_piece(tmp_path, polygons):
    (sector,), _ = read(tmp_path, feature(*polygons, **LIMITS))
    assert sector.volumes[0].outline.bounds == (179, 46, 181, 47)
    assert sector.contains(46.5, [179.5, 180, -179.5, 0], 30_000).tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (feature(floor=1500, ceiling=6000), "1500 names no unit"),
        (feature(floor=500, ceiling=24_500), "500 names no unit"),
        (feature(floor="500 AGL", ceiling="FL100"), "500 names no unit"),
        (feature(floor="500 ft AGL", ground_elevation=390), "not a ground elevation"),
        (feature(separation="1000 ft"), "not a separation minimum"),
        (feature(excluded="maybe"), "true or false"),
        (feature(excluded=True), "only excluded"),
        (feature(floor="by NOTAM"), "Feature 1, .*'A': 'by NOTAM' is not a vertical limit"),
        (feature(min_fl=300, max_fl=200), "Sector 'A': The floor .* is not below"),
        (feature([ring(-34, 150, -33, 151)]), "axes are probably swapped"),
        (feature([ring(2_600_000, 1_200_000, 2_700_000, 1_300_000)]), "WGS 84"),
        (feature([ring(7, 46, 7, 47)]), "encloses no area"),
        (feature([ring(7, None)]), "lacks its longitude or latitude"),
        (feature([[[0, 80], [120, 80], [-120, 80]]]), "round a pole"),
        (feature([[7, 46]]), "not rings"),
        (feature(name="x" * 81), "1 to 80"),
        ({"geometry": None}, "no polygon"),
    ],
)
def test_refusals(tmp_path, bad, message):
    with pytest.raises(Refusal, match=f"^centre.geojson: .*{message}"):
        read(tmp_path, bad)


@pytest.mark.parametrize(
    "bad",
    [
        feature(floor="by NOTAM"),
        feature(floor="700 ft AGL"),
        feature() | {"geometry": None},
        feature(floor=1500, ceiling=6000),
        feature([ring(7, 46, 7, 47)]),
        feature(excluded="maybe"),
    ],
)
def test_a_sector_with_an_unusable_feature_is_named_and_skipped_whole(tmp_path, bad):
    sectors, (note,) = read(tmp_path, feature(**LIMITS), bad, feature(name="B", **LIMITS))
    assert [sector.name for sector in sectors] == ["B"]
    assert note.startswith("Skipped") and "sector 'A'" in note


def test_openaip_has_its_properties_beside_the_outline(tmp_path):
    floor = {"value": 65, "unit": 6, "referenceDatum": 2}
    item = {"name": "TMA", "type": 7, "lowerLimit": floor, "geometry": feature()["geometry"]}
    (path := tmp_path / "asp.json").write_text(json.dumps({"page": 1, "items": [item]}))
    (sector,), _ = read_sectors(path)
    assert (sector.name, sector.floor_ft) == ("TMA", 6_500)


def test_the_faas_sectors_of_two_airspaces_stay_apart(tmp_path):
    parts = (feature(name=name, SECTOR="1", UPPER_VAL=-9998) for name in ("ZOA", "ZLA"))
    assert [sector.name for sector in read(tmp_path, *parts)[0]] == ["ZOA-1", "ZLA-1"]


def test_a_lone_outline_takes_its_files_name(tmp_path):
    (path := tmp_path / "TMA.json").write_text(json.dumps(feature()["geometry"]))
    assert read_sectors(path)[0][0].name == "TMA"


@pytest.mark.parametrize(
    "text",
    [
        *("46.5, -7.25", "46.5,-7.25", "46.5\t−7.25", "46,5 -7,25", "46,5; -7,25", "46,5, -7,25"),
        *("(46.5, -7.25),", "46.5N 7.25W", "7.25° W, 46.5° N", "N46 30 W007 15", "46.5° -7.25°"),
        *(
            "46°30'N 7°15'W",
            "46° 30′ 00″ N, 7° 15′ 0.0″ W",
            "46:30:00n 007:15:00w",
            "46°30' -7°15'",
        ),
        *("463000N 0071500W", "4630N00715W", "N4630.0 W00715.0", "463000.00N/0071500.00W -"),
    ],
)
def test_spellings_of_a_corner(text):
    assert parse_corners(text) == [(-7.25, 46.5)]


def test_corners_on_one_line_as_publications_print_them():
    assert parse_corners("4630N 00715E - 4700N 00800E") == [(7.25, 46.5), (8, 47)]
    assert parse_corners("46.5,7.25; 47,8") == [(7.25, 46.5), (8, 47)]


@pytest.mark.parametrize(
    "text", ["46.5", "46 30 7 15", "46,5,7,25", "4670N 00715E", "95, 7", "46N 7N", "Geneva"]
)
def test_a_doubtful_corner_is_refused(text):
    with pytest.raises(Refusal, match="Line 3"):
        parse_corners(f"46, 7\n\n{text}")


def test_two_typed_corners_make_a_box():
    sector, _ = typed_sector(" Paris  TMA ", "48.4N 1.8E\n49.4N 3.2E", "sfc", "195")
    assert (sector.name, sector.floor_ft, sector.ceiling_ft) == ("Paris TMA", SURFACE_FT, 19_500)
    assert sector.volumes[0].outline.bounds == (1.8, 48.4, 3.2, 49.4)
    with pytest.raises(Refusal, match="at least three corners"):
        typed_sector("A", "48.4N 1.8E", "GND", "UNL")
