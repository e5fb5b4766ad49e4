import numpy as np
import pandas as pd
import pytest
import shapely

from odm.airspace.coverage import coverage, deaf, footprint, watched
from odm.airspace.sectors import Sector, Volume
from odm.sources.sectors.formats import read_sectors
from odm.sources.tracks.formats import read_recording
from tests.data import FORMATS
from tests.traffic import NOON_S, SQUARE, flight, sky, square


def cloud(longitude=0, lowest_ft=30_000, highest_ft=41_000):
    """A long recording, four degrees wide and high."""
    rng, size = np.random.default_rng(0), 30_000
    return pd.DataFrame(
        {
            "latitude": rng.uniform(-2, 2, size),
            "longitude": (rng.uniform(-2, 2, size) + longitude + 180) % 360 - 180,
            "altitude": rng.uniform(lowest_ft, highest_ft, size),
        }
    )


@pytest.mark.parametrize("meridian", [0, 180])
@pytest.mark.parametrize(
    ("east", "floor_ft", "ceiling_ft", "expected"),
    [
        (0, 31_500, 66_000, "full"),  # hardly anybody flies above FL410
        (0, 24_500, 66_000, "partial"),
        (0, 19_500, 30_000, "none"),
        (0, 45_000, 66_000, "none"),
        (1, 31_500, 66_000, "full"),
        (2, 31_500, 66_000, "partial"),
        (3, 31_500, 66_000, "none"),  # only touches
        (90, 31_500, 66_000, "none"),
    ],
)
def test_a_long_recording(meridian, east, floor_ft, ceiling_ft, expected):
    sector = square(0, meridian + east, floor_ft, ceiling_ft)
    assert coverage(footprint(cloud(meridian)), sector) == expected


def test_a_recording_of_low_traffic_covers_a_tall_sector_in_part():
    cells = footprint(cloud(lowest_ft=1_000, highest_ft=15_000))
    assert coverage(cells, square(floor_ft=-2_000, ceiling_ft=14_500)) == "full"
    assert coverage(cells, square(floor_ft=-2_000, ceiling_ft=66_000)) == "partial"


def test_a_sector_smaller_than_a_cell_is_reached():
    tiny = Sector("TINY", (Volume(shapely.box(0.01, 0.01, 0.03, 0.03), 31_000, 40_000),))
    assert coverage(footprint(cloud()), tiny) == "full"


def test_a_sector_between_two_recordings_is_not_reached():
    cells = np.union1d(footprint(cloud(-4)), footprint(cloud(4)))
    assert coverage(cells, SQUARE) == "none"


def test_no_reports_reach_nothing():
    assert coverage(footprint(cloud()[:0]), SQUARE) == "none"


def test_footprints_of_pieces_join_into_that_of_the_whole():
    reports = cloud()
    pieces = np.union1d(footprint(reports[:9_000]), footprint(reports[9_000:]))
    assert np.array_equal(pieces, footprint(reports))


def test_a_few_flights_are_not_taken_for_partial_coverage():
    (box,), _ = read_sectors(FORMATS / "box.geojson")
    reports = read_recording(FORMATS / "plain.csv").reports
    assert coverage(footprint(reports), box) == "full"


def test_a_minute_is_watched_by_a_report_in_the_sixty_seconds_up_to_it():
    times_s = NOON_S + np.array([-1, 0, 59, 60])
    assert watched(flight(seconds=[0]), [], SQUARE, times_s).tolist() == [False, True, True, False]


def test_traffic_outside_the_sector_shows_life_but_not_from_another_country():
    assert watched(flight(250, 0), [], SQUARE, [NOON_S]).all()
    assert not watched(sky(flight(400, 0), flight(0, -3000)), [], SQUARE, [NOON_S]).any()


def test_a_feed_that_answers_with_an_empty_sky_is_alive():
    found = watched(flight()[:0], [NOON_S], SQUARE, [NOON_S - 60, NOON_S, NOON_S + 60])
    assert found.tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("lost", "is_deaf"),
    [
        ([], False),
        ([{"x": 100}], False),
        ([{"x": 58}], False),
        ([{"x": 100}, {"x": -100, "heading": 270}, {"y": 100, "heading": 0}], False),
        ([{"altitude": 900, "speed": 140, "rate": -700}], False),
        ([{"y": y, "altitude": 900, "speed": 140, "rate": -700} for y in (0, 2)], False),
        ([{"altitude": 8000}], False),
        ([{"y": y, "altitude": 8000} for y in (0, 10)], True),
        ([{"x": -100}], False),
        ([{"x": 0}], True),
        ([{"x": -100}, {"y": -100, "heading": 0}], True),
        ([{"x": 100, "y": y} for y in (0, 10, 20, 30)], True),
    ],
)
def test_an_empty_sky_is_calm_only_if_its_last_flights_had_left(lost, is_deaf):
    long_gone = flight(seconds=range(-900, -600, 10), x=180)
    heard = sky(long_gone, *(flight(**how) for how in lost))
    assert (
        deaf(heard, square(floor_ft=-2000), [NOON_S + 120, NOON_S + 9000]).tolist() == [is_deaf] * 2
    )
