import pytest

from odm.airspace.factors import factors
from tests.traffic import flight, scene_at_noon, square

TERMINAL = square(floor_ft=-2000, ceiling_ft=19_500)


def final(to_go_nm, y, speed=160, **changes):
    """On a glide path of 3 degrees to a runway at x = 0."""
    motion = {"altitude": 318 * to_go_nm, "rate": -318 * speed / 60} | changes
    return flight(-to_go_nm, y, speed=speed, **motion)


def conflicts(*flights):
    return len(scene_at_noon(*flights, sector=TERMINAL).conflicts)


@pytest.mark.parametrize("aside_nm", [0.12, 0.6, 1.8])
def test_flights_on_parallel_finals_are_in_no_conflict_or_encounter(aside_nm):
    scene = scene_at_noon(final(8, 0), final(8.5, aside_nm, speed=175), sector=TERMINAL)
    found = factors(scene).iloc[0]
    assert found["aircraft"] == 2 and scene.pairs.empty
    assert not found.filter(regex="conflict|encounter|close_pairs").any()


def test_nor_is_one_that_joins_from_below_or_that_departs_alongside():
    assert conflicts(final(10, 0), final(12, 1.8, altitude=3000, rate=0)) == 0
    assert conflicts(*(flight(3, y, altitude=1500, speed=170, rate=2200) for y in (0, 1.6))) == 0


@pytest.mark.parametrize(
    "flights",
    [
        [final(8, 0), final(8, 1.8, heading=110)],  # it turns towards the other final
        [final(8, 0), final(4, 1.8, heading=270, altitude=2300)],
        [final(8, 0), final(9.5, 0)],  # too close behind on the same one
        [final(8, 0), final(8, 1.8, altitude=3100, rate=0)],  # above the glide path
        [final(8, y, rate=0) for y in (0, 1.8)],
        [final(15, y, speed=280) for y in (0, 1.8)],
        [final(45, y) for y in (0, 1.8)],
        [final(28, y) for y in (0, 1.8)],  # at 8,900 ft, with no sign of an airport
        [flight(0, y, altitude=6000, speed=170, rate=1000) for y in (0, 1)],
        [final(12, 0), flight(-12, 1, altitude=2800, speed=160, rate=1000)],  # it climbs through
    ],
)
def test_any_other_pair_that_close_is_a_conflict(flights):
    assert conflicts(*flights) == 1


def test_a_stream_of_flights_shows_the_finals_of_a_high_airport():
    def high(to_go_nm, y, **changes):
        return final(to_go_nm, y, altitude=5400 + 318 * to_go_nm, **changes)

    abreast = high(11, 0), high(11, 1.8)
    assert conflicts(*abreast, high(5, 0)) == 0
    assert conflicts(*abreast, high(5, 9, heading=0)) == 1


def test_a_faster_flight_behind_on_a_final_is_a_conflict_only_when_that_is_imminent():
    assert conflicts(final(8, 0, speed=140), final(12.5, 0, speed=185)) == 0
    assert conflicts(final(8, 0, speed=140), final(11, 0, speed=185)) == 1


def test_no_conflict_is_predicted_below_the_ground():
    def crossing(height_ft):
        one = flight(-10, 0, altitude=height_ft, speed=150, rate=-800)
        return conflicts(one, flight(0, -10, heading=0, altitude=height_ft, speed=150, rate=-800))

    assert (crossing(1000), crossing(4000)) == (0, 1)
