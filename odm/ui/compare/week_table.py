"""The weekday-by-hour heat map: a table, so that every colour has its number on it."""

from typing import Any

from odm.levels import LEVEL_COLOURS, LEVEL_INK, LEVELS
from odm.ui.drawing.theme import level_badge
from odm.words import plural
from odm.workflows.monitor.week import Week


def week_table(week: Week) -> str:
    """HTML that holds nobody's text."""
    heads = "".join(f"<th scope='col'>{hour:02}</th>" for hour in range(24))
    rows = "".join(
        f"<tr><th scope='row'>{str(weekday)[:3]}</th>"
        + "".join(_cell(hour, week.sustained) for hour in hours.itertuples())
        + f"<td class='days'>{hours['days'].max()}</td></tr>"
        for weekday, hours in week.hours.groupby("weekday", sort=False)
    )
    return (
        "<table class='odm-week' aria-label='Mean level by weekday and hour'>"
        f"<tr><th scope='col'>UTC</th>{heads}<th scope='col'>Days</th></tr>{rows}</table>"
        f"<p class='odm-week-key'>{' &ensp;'.join(map(level_badge, LEVELS))}</p>"
    )


def _cell(hour: Any, sustained: int) -> str:
    when = f"{hour.weekday} {hour.hour_utc:02}:00–{hour.hour_utc:02}:59 UTC"
    if not hour.minutes:
        return f"<td class='blank' title='{when}: no data'></td>"
    mean = round(hour.mean_level, 1)
    level = int(mean + 0.5)
    facts = (
        f"{hour.minutes:,} min on {plural(hour.days, 'day')}, "
        f"{hour.minutes_sustained / hour.minutes:.0%} of them at level {sustained} or more"
    )
    style = f"background:{LEVEL_COLOURS[level]};color:{LEVEL_INK[level]}"
    return f"<td style='{style}' title='{when}: {facts}'>{mean:.1f}</td>"
