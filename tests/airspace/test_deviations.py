import numpy as np
import pandas as pd

from odm.airspace.plans.deviations import delayed, errors, varied_scenes
from odm.airspace.scenes import build_scenes, near
from odm.airspace.states import states_at
from odm.sources.demo import demo_sectors
from tests.centre import MINUTES, reports


def test_errors_are_as_large_and_as_common_as_the_manual_says():
    late_min, higher_ft = errors(np.arange(20_000).astype(str), 3)
    assert abs(late_min.mean()) < 0.1 and 4.9 < late_min.std() < 5.1 and abs(late_min).max() == 15
    steps, counts = np.unique(higher_ft, return_counts=True)
    assert steps.tolist() == [-2000, 0, 2000] and (counts / 20_000).round(1).tolist() == [
        0.1,
        0.8,
        0.1,
    ]


def test_varied_scenes_are_those_of_the_flights_moved_by_their_errors():
    sector, times_s = demo_sectors()[0], np.array([*MINUTES[:30], *MINUTES[70::2]])
    states = near(states_at(reports(), MINUTES), sector)
    [together] = varied_scenes(states, sector, times_s, 3)
    for draw in range(3):
        late_min, higher_ft = errors(states["icao24"], draw)
        flown = delayed(states, late_min).assign(altitude=states["altitude"] + higher_ft)
        expected = build_scenes(flown, sector, times_s).aircraft.drop(
            columns=["icao24", "callsign"]
        )
        found = together.take(np.flatnonzero(together.owners == draw)).aircraft
        assert len(found) > 100
        pd.testing.assert_frame_equal(found, expected, check_like=True, check_exact=True)
