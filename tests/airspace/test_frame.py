import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.frame import Frame, advance, signed_degrees
from odm.airspace.sectors import Sector, Volume, combine
from tests.traffic import square

quick = settings(derandomize=True, deadline=None)
frames = st.builds(Frame, st.floats(-85, 85), st.floats(-180, 360))
offsets = st.floats(-200, 200)


def test_a_minute_of_latitude_is_a_mile_and_one_of_longitude_half_of_that_at_60_north():
    assert Frame(0, 0).to_xy(1, 0) == pytest.approx((0, 60.04), abs=0.01)
    assert Frame(60, 10).to_xy(60, 11)[0] == pytest.approx(30.02, abs=0.01)


@quick
@given(frames, offsets, offsets)
def test_degrees_and_miles_convert_back_and_forth(frame, x, y):
    assert frame.to_xy(*frame.to_degrees(x, y)) == pytest.approx((x, y), abs=1e-6)


@quick
@given(frames, offsets, offsets, st.floats(0, 360))
def test_a_mile_along_a_track_is_a_mile_along_its_heading(frame, x, y, track):
    start = frame.to_degrees(x, y)
    east, north = np.subtract(frame.to_xy(*advance(*start, track, 1)), (x, y))
    assert np.hypot(east, north) == pytest.approx(1, abs=0.003)
    error = signed_degrees(np.degrees(np.arctan2(east, north)) - frame.heading(*start, track))
    assert abs(error) < 0.01


def test_the_far_side_of_the_earth_is_far_away():
    assert np.hypot(*Frame(47, 8).to_xy(-47, -172)) > 10_000


def test_volumes_on_either_side_of_the_antimeridian_make_one_outline():
    frame = combine("BOTH", [square(0, 179), square(0, -179)]).frame
    assert frame.outline.geom_type == "Polygon"
    assert frame.outline.bounds == pytest.approx((-120, -60, 120, 60), abs=0.3)


def test_neighbours_that_meet_at_different_corners_leave_no_boundary_between_them():
    south = Volume(shapely.box(0, 59, 3.3, 60), 0, 10_000)
    north = Volume(shapely.box(0.7, 60, 2.9, 61), 0, 10_000)
    outline = Sector("T", (south, north)).frame.outline
    assert outline.geom_type == "Polygon"
    assert not outline.interiors
    assert outline.boundary.distance(shapely.Point(0, 0)) > 20
