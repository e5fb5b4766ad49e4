"""Compare: sectors and days side by side, and positions merged against split."""

import streamlit as st

from odm.analysis.hotspots import Thresholds
from odm.spreadsheet import to_csv
from odm.times import DAY_S, utc
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import PLOT_CONFIG
from odm.ui.overview.comparison_figures import day_figure, figures_table, merged_figure
from odm.ui.shell import session
from odm.workflows.assess.periods import levels_between, provenance, timed_days
from odm.workflows.base.sectors import list_sectors
from odm.workflows.monitor.comparison import CALM_MIN, calm_periods, figures, merged_levels
from odm.workflows.monitor.hotspots import find_hotspots

MOST_SECTORS, MOST_DAYS = 12, 7

caller = session.caller()
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Compare", anchor=False)
sectors = {sector.name: sector for sector in list_sectors(caller) if sector.axis.timed}
starts_s = {f"{utc(day * DAY_S):%Y-%m-%d}": day * DAY_S for day in reversed(timed_days(caller))}
if not (sectors and starts_s):
    st.info("There is nothing to compare yet. A supervisor can add sectors and tracks on Import.")
    st.stop()
views = ["Sectors and days", "Merged against split"]
view = top.segmented_control(
    "View", views, default=views[0], required=True, label_visibility="collapsed"
)
merging = view == views[1]

left, right = st.columns([2, 1])
if merging:
    offered = [name for name, sector in sectors.items() if sector.volumes]
    names = left.multiselect(
        "Positions worked as one", offered, offered[:2], max_selections=MOST_SECTORS
    )
    dates = [right.selectbox("Day (UTC)", list(starts_s))]
else:
    names = left.multiselect(
        "Sectors", list(sectors), list(sectors)[:5], max_selections=MOST_SECTORS
    )
    dates = right.multiselect(
        "Days (UTC)", list(starts_s), list(starts_s)[:1], max_selections=MOST_DAYS
    )
if len(names) <= merging or not dates:
    st.info(
        "Choose two or more sectors with an outline." if merging else "Choose a sector and a day."
    )
    st.stop()

chosen, found = [sectors[name] for name in names], []
with st.spinner("Assessing…"):
    for date in sorted(dates):
        span = starts_s[date], starts_s[date] + DAY_S - 1
        period = levels_between(caller, chosen, *span)
        period += [merged_levels(caller, chosen, *span)] if merging else []
        hotspots = find_hotspots(caller, period)
        found += [(i, date, each, figures(each, hotspots)) for i, each in enumerate(period)]
days, rows = {}, {}
for i, date, each, numbers in sorted(found, key=lambda entry: entry[:2]):
    label = "Merged as one" if i == len(chosen) else each.sector.name
    label += f", {date}" * (len(dates) > 1) + " (partial)" * each.partial
    days[label], rows[label] = each, numbers

st.plotly_chart(day_figure(days), config=PLOT_CONFIG)
if merging:
    *parts, merged = period
    st.plotly_chart(merged_figure(merged, parts), config=PLOT_CONFIG)
    limit = Thresholds().sustained
    calm = [f"{utc(a):%H:%M}–{utc(b):%H:%M}" for a, b in calm_periods(merged, limit)]
    st.write(
        f"Merged, below level {limit} for {CALM_MIN} minutes or more: {', '.join(calm) or 'never'}."
    )
table = figures_table(rows)
st.dataframe(table, hide_index=True, placeholder="–")
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption(plain(" ".join(provenance(list(days.values())))))
    st.download_button("CSV", to_csv(table), "comparison.csv", "text/csv", on_click="ignore")
