"""Choosing a period of recorded days."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

import streamlit as st

from odm.times import DAY_S, utc


def choose_period(days: Sequence[int]) -> tuple[int, int]:
    """The first and the last second, by default of all the days."""
    first, last = utc(min(days) * DAY_S).date(), utc(max(days) * DAY_S).date()
    boxes = st.columns(4)
    start = datetime.combine(
        boxes[0].date_input("From day", first, first, last, format="YYYY-MM-DD"),
        boxes[1].time_input("From time (UTC)", time(0, 0), step=60),
        UTC,
    )
    end = datetime.combine(
        boxes[2].date_input("To day", last, first, last, format="YYYY-MM-DD"),
        boxes[3].time_input("To time (UTC)", time(23, 59), step=60),
        UTC,
    )
    return int(start.timestamp()), int(end.timestamp()) + 59
