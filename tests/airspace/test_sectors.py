import pytest
import shapely

from odm.airspace.sectors import Sector, Volume, combine, prepared
from odm.errors import Refusal
from tests.traffic import SQUARE, square


def test_the_floor_belongs_to_a_sector_and_the_ceiling_does_not():
    altitudes = [24_999, 25_000, 44_999, 45_000]
    assert SQUARE.contains([0] * 4, [0] * 4, altitudes).tolist() == [False, True, True, False]


def test_a_sector_across_the_antimeridian_holds_both_sides_and_not_greenwich():
    found = square(0, 180).contains([0] * 4, [179.5, -179.5, -178, 0], [30_000] * 4)
    assert found.tolist() == [True, True, False, False]


def test_a_shelf_is_inside_only_at_its_own_height():
    shelf = Volume(shapely.box(0, 0, 1, 1), 20_000, 25_000)
    stacked = Sector("STACK", (shelf, *SQUARE.volumes))
    found = stacked.contains([0.5, -0.5, -0.5], [0.5] * 3, [22_000, 22_000, 30_000])
    assert found.tolist() == [True, False, True]
    assert (stacked.floor_ft, stacked.ceiling_ft) == (20_000, 45_000)


def test_the_digest_follows_the_airspace_and_not_the_name():
    assert Sector.from_json("OTHER", SQUARE.volumes_json()).digest == SQUARE.digest
    assert square(floor_ft=26_000).digest != SQUARE.digest


def test_combining_keeps_a_shared_volume_once():
    assert len(combine("BOTH", [SQUARE, square(0, 2), SQUARE]).volumes) == 2


def test_queries_leave_the_outline_that_threads_share_unprepared():
    sector = square(10, 10)
    sector.contains([10], [10], [30_000])
    assert shapely.is_prepared(prepared(sector.volumes[0].outline))
    assert not shapely.is_prepared(sector.volumes[0].outline)


def test_the_whole_globe_is_refused_but_a_polar_cap_is_not():
    with pytest.raises(Refusal, match=r"'WORLD' spans more than 180"):
        Sector("WORLD", (Volume(shapely.box(-180, -90, 180, 90), 0, 66_000),))
    cap = Sector("CAP", (Volume(shapely.box(-180, 80, 180, 90), 0, 66_000),))
    assert cap.contains([85], [-170], [35_000]).all()
