import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.indicators import formula_level, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.simulator import AIRPORT_SEEDS, SIMULATED_TIMES_S, random_airspace, with_airports
from odm.airspace.states import states_at


def assess(seed):
    sector, reports = random_airspace(seed)
    states = states_at(reports, SIMULATED_TIMES_S)
    return indicators(build_scenes(states, sector, SIMULATED_TIMES_S))


def test_a_seed_gives_the_same_airspace_again_and_another_seed_another():
    (sector, reports), (again, repeated) = random_airspace(7), random_airspace(7)
    assert sector == again
    pd.testing.assert_frame_equal(reports, repeated)
    assert random_airspace(8)[0].digest != sector.digest


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32) | st.integers(AIRPORT_SEEDS[0], AIRPORT_SEEDS[-1]))
def test_any_seed_gives_a_valid_sector_and_ordered_reports(seed):
    sector, reports = random_airspace(seed)
    assert all(v.outline.is_valid and v.floor_ft < v.ceiling_ft for v in sector.volumes)
    assert reports.notna().all(axis=None)
    assert reports.set_index(["icao24", "time_ms"]).index.is_monotonic_increasing
    assert reports["longitude"].abs().max() <= 180
    assert reports["groundspeed"].between(40, 700).all()


def test_every_level_and_every_indicator_occurs_often():
    scenes = pd.concat(map(assess, range(40)))
    assert np.bincount(formula_level(scenes))[1:].min() > 0.08 * len(scenes)
    assert (scenes > 0).mean().min() > 0.05


def test_the_lessons_hold_airports_with_flights_abreast_on_parallel_finals():
    seeds = [seed for seed in with_airports(range(32)) if seed in AIRPORT_SEEDS]
    abreast = 0
    for seed in seeds:
        sector, reports = random_airspace(seed)
        scenes = build_scenes(states_at(reports, SIMULATED_TIMES_S), sector, SIMULATED_TIMES_S)
        landing = scenes.aircraft.query("vertical_rate < -500 and groundspeed < 175").reset_index()
        pairs = landing.merge(landing, on="scene").query("index_x < index_y")
        pairs = pairs.query("(x_nm_x - x_nm_y) ** 2 + (y_nm_x - y_nm_y) ** 2 < 2.3 ** 2")
        both = ["index_x", "index_y"]
        assert pairs.merge(scenes.conflicts, left_on=both, right_on=["first", "second"]).empty
        assert sector.minima_nm == [3]
        abreast += len(pairs)
    assert len(seeds) == 4 and abreast > 10
