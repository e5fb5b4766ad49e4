import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.axis import Axis
from odm.errors import Refusal

NOON_S = 1_533_124_800  # on 1 August 2018


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(Axis), st.integers(0, 2**32))
def test_a_written_tick_reads_back(axis, tick):
    assert axis.parse(str(axis.written(tick))) == tick


@pytest.mark.parametrize(
    ("axis", "first", "last", "expected"),
    [
        (Axis.TIME, NOON_S, NOON_S + 300, "2018-08-01 12:00–12:05 UTC"),
        (Axis.TIME, NOON_S, NOON_S, "2018-08-01 12:00 UTC"),
        (Axis.NUMBER, 4, 9, "images 4–9"),
        (Axis.NUMBER, 4, 4, "image 4"),
    ],
)
def test_a_span_in_words(axis, first, last, expected):
    assert axis.span(first, last) == expected


def test_numbers_lie_on_day_0_and_in_every_period():
    ticks = np.array([5, NOON_S])
    assert Axis.NUMBER.day(ticks).tolist() == [0, 0]
    assert Axis.NUMBER.within(ticks, 10, 20).all()
    assert Axis.TIME.within(ticks, NOON_S, NOON_S).tolist() == [False, True]


def test_a_typed_time_is_on_the_day_shown_unless_it_has_a_date():
    for text in ("14:20", "1420", " 14.20 utc", "14h20", "1420z", "1970-01-02 14:20"):
        assert Axis.TIME.typed(text, 1) == 86_400 + 14 * 3600 + 20 * 60
    assert [Axis.TIME.typed(text, 0) for text in ("9", "905", "0:00:07")] == [32_400, 32_700, 7]
    assert Axis.NUMBER.typed("1420", 0) == 1420
    for axis in Axis:
        for text in ("", "24:00", "14:60", "noon", "-1", "2026-13-01", "9" * 30):
            with pytest.raises(Refusal):
                axis.typed(text, 0)
