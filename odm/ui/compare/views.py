"""Compare's two views. Each opens on the busiest of the user's sectors on the latest day."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import streamlit as st

from odm.spreadsheet import to_csv
from odm.times import DAY_S
from odm.ui.compare.figures import day_figure, figures_table
from odm.ui.compare.week_table import week_table
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import PLOT_CONFIG
from odm.ui.shell import address, choices
from odm.ui.shell.address import Parameter
from odm.workflows.assess.periods import SectorPeriod, levels_between, provenance
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor import comparison
from odm.workflows.monitor.comparison import Figures, figures
from odm.workflows.monitor.hotspots import find_hotspots
from odm.workflows.monitor.week import usual_week

MOST_SECTORS, MOST_DAYS = 12, 7
_SECTORS_AT_FIRST = 5
_WEEKS = {"4": "Last 4 weeks", "13": "Last 13 weeks", "52": "Last 52 weeks", "all": "All stored"}

SECTORS = Parameter("sectors", "sector", str)
DAY = choices.day_parameter("day")
WEEKS = Parameter("weeks", "number of weeks", str)

Sectors = Mapping[str, StoredSector]


def side_by_side(caller: Caller, sectors: Sectors, days: Sequence[int]) -> None:
    left, right = st.columns([2, 1])
    with right:
        chosen_days = _several(DAY, "Days (UTC)", days[::-1], lambda: days[-1:], MOST_DAYS)

    def busiest() -> list[str]:
        first = _busiest(caller, sectors, max(chosen_days or days))[:_SECTORS_AT_FIRST]
        return [name for name, sector in sectors.items() if sector in first]

    with left:
        names = _several(SECTORS, "Sectors", list(sectors), busiest, MOST_SECTORS)
    if not (names and chosen_days):
        st.info("Choose a sector and a day.")
        return
    found: dict[tuple[str, int], tuple[SectorPeriod, Figures]] = {}
    with st.spinner("Assessing…"):
        for day in chosen_days:
            period = levels_between(caller, [sectors[name] for name in names], *_span(day))
            hotspots = find_hotspots(caller, period)
            found |= {(e.sector.name, day): (e, figures(e, hotspots)) for e in period}
    rows = {
        name + f", {choices.day_label(day)}" * (len(chosen_days) > 1): found[name, day]
        for name in names
        for day in sorted(chosen_days)
    }
    _lanes_and_table(rows)


def week(caller: Caller, sectors: Sectors, days: Sequence[int]) -> None:
    left, right = st.columns([2, 1])
    if (name := choices.SECTOR.read()) is None or name not in sectors:
        name = choices.SECTOR.among(sectors, _busiest(caller, sectors, days[-1])[0].name)
    with left:
        choices.select("Sector", list(sectors), name, choices.SECTOR.set)
        choices.SECTOR.pin(name)
    with right:
        weeks = address.select(WEEKS, "Period", list(_WEEKS), "13", format_func=_WEEKS.get)
    days = [day for day in days if weeks == "all" or days[-1] - day < 7 * int(weeks)]
    note = st.empty()
    usual = usual_week(caller, sectors[name], days, lambda done: note.progress(done, "Assessing…"))
    period = f"{choices.day_label(days[0])} to {choices.day_label(days[-1])}"
    if not usual.hours["minutes"].any():
        note.info(plain(f"No data for {name} from {period}. Choose another sector or period."))
        return
    partial = " Partial: only part of the sector's area or height is covered." * usual.partial
    note.caption(f"The mean level of each hour, {period}. Hatched: no data.{partial}")
    st.html(week_table(usual))
    _footer(usual.provenance, usual.hours.round(2), "week.csv")


def _several(
    parameter: Parameter[address.Value],
    label: str,
    options: Sequence[address.Value],
    at_first: Callable[[], Sequence[address.Value]],
    most: int,
) -> list[address.Value]:
    """The first choice is pinned, since tomorrow's data would give another."""
    if not parameter.texts:
        parameter.pin(*at_first())
    return address.multiselect(parameter, label, options, most=most)


def _busiest(caller: Caller, sectors: Sectors, day: int) -> list[StoredSector]:
    with st.spinner("Assessing…"):
        return comparison.busiest_watched(caller, list(sectors.values()), *_span(day))


def _span(day: int) -> tuple[int, int]:
    return day * DAY_S, (day + 1) * DAY_S - 1


def _lanes_and_table(rows: Mapping[str, tuple[SectorPeriod, Figures]]) -> None:
    rows = {label + " (partial)" * row[0].partial: row for label, row in rows.items()}
    lanes = {label: levels for label, (levels, _) in rows.items()}
    st.plotly_chart(day_figure(lanes), config=PLOT_CONFIG)
    table = figures_table({label: numbers for label, (_, numbers) in rows.items()})
    st.dataframe(table, hide_index=True, placeholder="–")
    _footer(provenance(list(lanes.values())), table, "comparison.csv")


def _footer(sources: Sequence[str], table: pd.DataFrame, name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(plain(" ".join(sources)))
        st.download_button("CSV", to_csv(table), name, "text/csv", on_click="ignore")
