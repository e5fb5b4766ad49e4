import datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.sources.tables.times import parse_times

LATE = 1_773_531_900_000  # 2026-03-14 23:45 UTC


def times(*cells, header="time", **options):
    column = pd.Series(cells, range(2, 2 + len(cells)), name=header)
    return parse_times(column, ReadOptions(**options))[0].tolist()


@pytest.mark.parametrize(
    "cell",
    [
        *(1773531900, 1773531900000, "1773531900000000", 1773531900e9, "1773531900,0"),
        *("2026-03-14T23:45:00Z", "2026-03-14 23:45:00.000+00:00", "2026-03-14t23:45z"),
        *("2026-03-15T05:15:00+0530", "2026-03-14 18:45:00 -05", "2026-03-15 01:45 UTC+2"),
        *("20260314T234500Z", "Sat, 14 Mar 2026 23:45:00 GMT", "2026-03-15 00:45:00 +0100 CET"),
    ],
)
def test_times_that_name_their_zone_ignore_the_users(cell):
    assert times(cell, timezone="Asia/Tokyo") == [LATE]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-15 00:45:00", "2026/03/15 0:45", "15.03.2026 00:45:00", "15/3/26 00h45"),
        *("3/15/2026 12:45:00 AM", "15-Mar-2026 00:45", "March 15, 2026, 12:45 a.m."),
        *("20260315004500", 202603150045, "2026-03-15 00:45 CET", 46096.03125),
    ],
)
def test_times_without_a_zone_need_one(cell):
    with pytest.raises(Refusal, match=r"Row 2: .*--timezone"):
        times(cell)
    assert times(cell, timezone="europe/zurich") == [LATE]
    assert times(cell, timezone="+01:00") == times(cell, header="Time (UTC+1)") == [LATE]


def test_day_and_month_are_never_guessed():
    with pytest.raises(Refusal, match=r"Row 2: the order of day and month in '03/04/2026'"):
        times("03/04/2026 00:00Z")
    assert times("03/04/2026 00:00Z", date_order="dmy") == times("2026-04-03 00:00Z")
    assert times("03/04/2026 00:00Z", date_order="mdy") == times("2026-03-04 00:00Z")
    assert times("03/04/2026 00:00Z", "13/04/2026 00:00Z")[:1] == times("2026-04-03 00:00Z")
    assert times("04/04/2026 00:00Z") == times("2026-04-04 00:00Z")
    with pytest.raises(Refusal, match=r"Row 2 has the day first .* row 3 the month"):
        times("13/04/2026 00:00Z", "04/13/2026 00:00Z")
    with pytest.raises(Refusal, match="ambiguous"):
        times("26-03-14 00:00Z")


@pytest.mark.parametrize("cell", ["2026-03-29 02:30", "2026-10-25 02:30"])
def test_the_hour_in_which_clocks_change_is_refused(cell):
    with pytest.raises(Refusal, match="Row 2: the clocks in Europe/Zurich skipped or repeated"):
        times(cell, timezone="Europe/Zurich")


def test_an_unknown_zone_is_refused():
    with pytest.raises(Refusal, match="'Zurich' is not a time zone"):
        times("2026-03-14 23:45", timezone="Zurich")


@pytest.mark.parametrize("cells", [("23:45:00", "00:15:00"), (85_500, 900)])
def test_times_of_day_need_a_date_and_pass_midnight(cells):
    with pytest.raises(Refusal, match="--date"):
        times(*cells, timezone="UTC")
    march = datetime.date(2026, 3, 14)
    assert times(*cells, timezone="UTC", date=march) == [LATE, LATE + 1_800_000]
    with pytest.raises(Refusal, match="out of order"):
        times(*cells, *cells, timezone="UTC", date=march)


@pytest.mark.parametrize(
    "cell",
    ["", "0", "soon", "2026-03-14", "2026-02-30 10:00Z", "2026-13-01 10:00Z", "2026-03-14 25:00Z"],
)
def test_what_is_not_a_time_is_not_made_into_one(cell):
    assert pd.isna(times("2026-03-14T23:45Z", cell)[1])


def test_times_of_day_in_order_run_over_several_days():
    clock = times(*["23:45", "07:45", "15:45"] * 2, timezone="UTC", date=datetime.date(2026, 3, 14))
    assert clock == [LATE + hours * 3_600_000 for hours in range(0, 48, 8)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(700_000_000, 4_000_000_000), st.integers(-48, 56))
def test_any_instant_survives_any_offset(second, quarter_hours):
    zone = datetime.timezone(datetime.timedelta(minutes=15 * quarter_hours))
    assert times(datetime.datetime.fromtimestamp(second, zone).isoformat()) == [second * 1000]
