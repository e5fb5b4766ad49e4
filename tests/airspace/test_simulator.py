import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.indicators import formula_level, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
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
@given(st.integers(0, 2**32))
def test_any_seed_gives_a_valid_sector_and_ordered_reports(seed):
    sector, reports = random_airspace(seed)
    assert all(v.outline.is_valid and v.floor_ft < v.ceiling_ft for v in sector.volumes)
    assert reports.notna().all(axis=None)
    assert reports.set_index(["icao24", "time_ms"]).index.is_monotonic_increasing
    assert reports["longitude"].abs().max() <= 180
    assert reports["groundspeed"].between(60, 700).all()


def test_every_level_and_every_indicator_occurs_often():
    scenes = pd.concat(map(assess, range(40)))
    assert np.bincount(formula_level(scenes))[1:].min() > 0.08 * len(scenes)
    assert (scenes > 0).mean().min() > 0.05
