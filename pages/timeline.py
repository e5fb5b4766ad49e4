"""Timeline: one sector's levels over a day, and the radar view of any minute. Or a planned day."""

import streamlit as st

from odm.spreadsheet import to_csv
from odm.times import DAY_S, utc
from odm.ui.drawing.text import plain
from odm.ui.shell import address, choices, session
from odm.ui.shell.live import follow_live
from odm.ui.timeline.answering import answer
from odm.ui.timeline.day import Day, draw_day, feed_of
from odm.ui.timeline.planned import TRAFFIC, planned_day, wants_plans
from odm.ui.timeline.position import RADAR, check_link
from odm.workflows.assess.assessment import StoredDay, assess_day
from odm.workflows.assess.planned import planned_days
from odm.workflows.assess.timeline import export_table
from odm.workflows.base.names import file_stem
from odm.workflows.base.sectors import days_of

caller = session.caller()
follow_live(caller)
has_plans = bool(planned_days(caller))
title, sector_box, day_box, model_box, *traffic_box, download = st.columns(
    [1.05, 1.2, 1.1, 1.05, 1.65, 0.8] if has_plans else [1.2, 1.4, 1, 1.2, 0.7],
    vertical_alignment="bottom",
)
title.title("Timeline", anchor=False)
with sector_box:
    sector = choices.choose_sector(caller, resets=[RADAR])
days = days_of(caller, sector)
if has_plans:
    with traffic_box[0]:
        planned = wants_plans(recorded=bool(days))
    if planned:
        planned_day(caller, sector, day_box, download)
        st.stop()
else:
    TRAFFIC.among(["recorded"], "recorded", "the record")
if not days:
    st.info("There are no tracks yet. A supervisor can add a recording on the Import page.")
    st.stop()
with day_box:
    day = choices.choose_day(days) if sector.axis.timed else 0
with model_box:
    model = choices.choose_model(caller, sector.encoding)

stored = StoredDay.of(caller, day)
with st.spinner("Assessing the day…"):
    assessed = assess_day(caller, [sector], day, model)[sector.name]
if assessed.scenes.empty:
    st.info(
        f"No data: this day's recording never reaches {plain(sector.name)}. "
        "Choose another day or sector, or import a recording that covers it."
    )
    st.stop()
download.download_button(
    "CSV",
    lambda: to_csv(export_table(sector, assessed.timeline)),
    f"{file_stem(sector.name)}{f'-{utc(day * DAY_S):%Y-%m-%d}' if sector.axis.timed else ''}.csv",
    "text/csv",
    icon=":material/download:",
    on_click="ignore",
    width="stretch",
)
partial = " :orange[**Partial:** the recording covers only part of this sector's area or height.]"
st.caption(
    plain(model.provenance_in([sector])) + (partial if assessed.coverage == "partial" else "")
)

shown = Day(caller, sector, model, stored, assessed, feed_of(caller, sector, days[-1]))
check_link(shown)
answers = st.container(key="answers")  # above the rest, where an error cannot be missed
draw_day(shown)
with answers:
    answer(shown, address.snapshot())
