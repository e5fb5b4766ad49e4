"""What holds whichever faults are put into simulated traffic."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.cleaning import LOOKBACK_S, clean
from odm.airspace.tracks import MOTION
from tests.faults import FAULTS, MINUTES_S, trial
from tests.traffic import NOON_S

SEEDS = st.integers(0, 1_000_000)
LACKING = [[], ["callsign"], MOTION]


def assert_within_one(made):
    errors = made.errors()
    assert not (abs(errors) > 1).any(), made.about
    assert not np.isnan(errors[made.deaf_s > MINUTES_S]).any()  # no data only where there are none


@settings(derandomize=True, deadline=None, max_examples=25)
@given(SEEDS, st.sets(st.sampled_from(FAULTS), min_size=2))
def test_with_any_mix_of_faults_the_count_is_within_one_or_there_is_no_data(seed, faults):
    assert_within_one(trial(seed, faults))


@pytest.mark.parametrize("lacking", LACKING[1:])
@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_met_without_callsigns_or_velocities(fault, lacking):
    assert_within_one(trial(FAULTS.index(fault), [fault], lacking=lacking))


@settings(derandomize=True, deadline=None, max_examples=5)
@given(SEEDS, st.sampled_from(LACKING), st.integers(0, 300), st.integers(1, 300))
def test_a_shuffled_window_gets_the_tracks_and_names_of_the_whole(seed, lacking, start_s, length_s):
    whole = trial(seed, FAULTS[:-1], lacking=lacking, length_s=LOOKBACK_S + 900).reports
    start_ms = 1000 * (NOON_S + LOOKBACK_S + 300 + start_s)
    end_ms = start_ms + 1000 * length_s

    def settled(reports):
        cleaned = clean(reports)[0]
        cleaned = cleaned[cleaned["time_ms"].between(start_ms, end_ms)].reset_index(drop=True)
        return cleaned.assign(landed_ms=cleaned["landed_ms"].clip(upper=end_ms + 1))

    window = whole[whole["time_ms"].between(start_ms - 1000 * LOOKBACK_S, end_ms)]
    pd.testing.assert_frame_equal(settled(window.sample(frac=1, random_state=0)), settled(whole))
