from dataclasses import replace

import pytest
import shapely

from odm.airspace.sectors import SURFACE_FT, Sector, Volume
from odm.errors import Refusal
from odm.sources.sectors.adjustments import Adjustments
from odm.workflows.assess.replays import replay_at
from odm.workflows.base import sectors
from tests.centre import add_reports, timeline
from tests.traffic import NOON_S, flight, scene_at_noon, sky, square

TOP = square(0, 0, 4500, 19_500).volumes[0]
STEPS = Sector("TMA", (Volume(shapely.box(-0.5, -0.5, 0.5, 0.5), 1500, 4500), TOP))
ZONE = Volume(shapely.box(-0.2, -0.2, 0.2, 0.2), SURFACE_FT, 6000)


def stored(caller, name="TMA"):
    return sectors.find_sectors(caller, [name])[0]


def adjust(caller, **wanted):
    sectors.adjust_sector(caller, stored(caller), Adjustments(**wanted))
    return stored(caller).airspace


@pytest.fixture(autouse=True)
def _terminal_area(caller):
    sectors.save_sectors(caller, [STEPS])


def test_levels_follow_each_adjustment(caller):
    flights = [flight(0, y, altitude=5000, speed=250) for y in (10, 14)]
    add_reports(caller, sky(*flights, flight(25, 0, altitude=2000, speed=250)))

    def last(**wanted):
        adjust(caller, **wanted)
        scene = replay_at(caller, stored(caller), NOON_S).scenes()
        return [timeline(caller)["aircraft"].iloc[-1], len(scene.conflicts)]

    assert last() == [3, 0]
    assert last(separation_nm=5.0) == [3, 1]
    assert last(floor_ft=2500) == [2, 0]
    assert last(excluded=(ZONE,)) == [2, 0]


def test_a_floor_can_be_moved_back_without_losing_the_steps(caller):
    assert [v.floor_ft for v in adjust(caller, floor_ft=6000).volumes] == [6000, 6000]
    assert [v.floor_ft for v in adjust(caller, floor_ft=500).volumes] == [500, 4500]
    assert adjust(caller).digest == STEPS.digest


def test_a_flight_in_an_excluded_volume_is_inbound_as_it_climbs_out(caller):
    sector = adjust(caller, excluded=(ZONE,))
    flights = flight(altitude=5000, speed=100, rate=2000), flight(0, 5, altitude=3000, speed=100)
    assert scene_at_noon(*flights, sector=sector).aircraft["entry_s"].tolist() == [40]


def test_a_combination_follows_and_holds_what_one_part_leaves_to_another(caller):
    sectors.save_sectors(caller, [Sector("TOWER", (ZONE,)), square(0, 2)])
    sectors.combine_sectors(caller, "WITH", ["TMA", "TOWER"])
    sectors.combine_sectors(caller, "WITHOUT", ["TMA", "SQUARE"])
    adjust(caller, excluded=(ZONE,))
    assert stored(caller, "WITH").airspace.contains(0, 0, 5000)
    assert not stored(caller, "WITHOUT").airspace.contains(0, 0, 5000)
    assert "3 to 5 NM separation, 1 excluded volume," in stored(caller, "WITHOUT").description


def test_importing_the_drawing_again_keeps_the_adjustments(caller):
    wanted = {"floor_ft": 2500, "separation_nm": 2.5, "excluded": (ZONE,)}
    adjust(caller, **wanted)
    assert sectors.save_sectors(caller, [STEPS])[0] == "Unchanged: TMA."
    higher = Sector("TMA", (STEPS.volumes[0], replace(TOP, ceiling_ft=24_500)))
    redrawn, kept = sectors.save_sectors(caller, [higher])
    assert redrawn == "Redrawn: TMA." and kept.startswith("Kept")
    assert Adjustments.of(stored(caller).airspace) == Adjustments(**wanted)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"floor_ft": 19_500}, "not below the ceiling"),
        ({"excluded": square(40, 0, 0, 5000).volumes}, "wholly outside"),
        ({"excluded": (*square(0, 0, 0, 9000).volumes, replace(TOP, floor_ft=9000))}, "nothing"),
    ],
)
def test_an_adjustment_that_makes_no_sense_changes_nothing(caller, wanted, message):
    with pytest.raises(Refusal, match=message):
        adjust(caller, **wanted)
    assert stored(caller).airspace.digest == STEPS.digest


def test_only_a_supervisor_adjusts_and_only_what_was_shown(caller, controller):
    shown = stored(caller)
    with pytest.raises(Refusal, match="supervisor"):
        sectors.adjust_sector(controller, shown, Adjustments(floor_ft=3000))
    adjust(caller, floor_ft=2500)
    with pytest.raises(Refusal, match="meanwhile"):
        sectors.adjust_sector(caller, shown, Adjustments(separation_nm=5.0))
