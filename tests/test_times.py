import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.times import iso, parse_time, spoken


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_a_printed_time_reads_back(time_s):
    assert parse_time(iso(time_s)) == time_s


@pytest.mark.parametrize(
    "text", ["2018-08-01T16:54Z", "2018-08-01 16:54", "2018-08-01t18:54+02:00"]
)
def test_a_time_is_utc_unless_it_says_otherwise(text):
    assert spoken(parse_time(text)) == "2018-08-01 16:54 UTC"
