"""Which sectors and days the map shows, and the wait for a map that is being fitted."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import streamlit as st

from odm.analysis.embedding_map import EmbeddingMap
from odm.times import DAY_S
from odm.ui.drawing.text import plain
from odm.ui.embedding.parameters import ENDS, ONLY, SHOW, TRACE
from odm.ui.shell import address, choices
from odm.ui.shell.job_status import follow_job
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector, list_sectors
from odm.workflows.explain.embedding_map import request_map
from odm.workflows.explain.mapped_scenes import MOST_DRAWN

_DAYS_AT_FIRST = 7


def choose_sectors(caller: Caller) -> list[StoredSector]:
    """One sector, or all of one kind: at first the kind of the linked one."""
    sectors = list_sectors(caller)
    if not sectors:
        st.info("There are no sectors yet. A supervisor can add them on the Import page.")
        st.stop()
    kinds = defaultdict(list)
    for sector in sectors:
        kinds["All sectors" if sector.airspace else f"All {sector.description}"].append(sector)
    options = {name: kind for name, kind in kinds.items() if len(kind) > 1}
    options |= {sector.name: [sector] for sector in sectors}
    linked = choices.SECTOR.get() or st.session_state.get("last_sector")
    fitting = (name for name, own in options.items() if linked in [s.name for s in own])
    name = SHOW.among(options, next(fitting, next(iter(options))))

    def choose(choice: str) -> None:
        SHOW.set(choice)
        if choices.SECTOR.get() not in [sector.name for sector in options[choice]]:
            forget_scene()

    choices.select("Sectors", list(options), name, choose)
    return options[name]


def choose_days(recorded: Sequence[int], sectors: int) -> list[int]:
    """At first up to a week, as much as needs no sampling, that ends on the linked day."""
    linked = choices.linked_day(recorded)
    last = len(recorded) - 1 if linked is None else recorded.index(linked)
    count = max(min(MOST_DRAWN // (sectors * DAY_S // 60), _DAYS_AT_FIRST), 1)
    defaults = recorded[max(last + 1 - count, 0)], recorded[last]
    ends = sorted(end.among(recorded, day) for end, day in zip(ENDS, defaults, strict=True))

    def choose(side: int, day: int) -> None:
        first, last = (day, max(day, ends[1])) if side == 0 else (min(day, ends[0]), day)
        ENDS[0].set(first)
        ENDS[1].set(last)
        if (tick := choices.TIME.get()) is not None and not first <= tick // DAY_S <= last:
            choices.TIME.set(None)
            TRACE.set(None)

    for side, (box, end) in enumerate(zip(st.columns(2), ENDS, strict=True)):
        label, days = f"{end.name.capitalize()} (UTC)", recorded[::-1]
        on_choice = partial(choose, side)
        address.show(
            box.selectbox, label, ends[side], on_choice, options=days, format_func=end.write
        )
        end.pin(ends[side])  # or a click on an earlier day would move the period
    return [day for day in recorded if ends[0] <= day <= ends[1]]


def forget_scene() -> None:
    for tick in choices.TICK.values():
        tick.set(None)
    for parameter in (choices.SECTOR, TRACE, ONLY):
        parameter.set(None)


def await_map(caller: Caller, model: StoredModel) -> EmbeddingMap:
    """Stops the page while there is none, and shows how far the fit is."""
    found = request_map(caller, model)
    if isinstance(found, EmbeddingMap):
        return found
    if found.state == jobs.RUNNING:
        follow_job(caller, found.key)
        st.caption("This is done once for each model. It goes on if you leave the page.")
    else:
        st.error(plain(f"The map could not be fitted. {found.message}"))
        if st.button("Try again"):
            request_map(caller, model, retry=True)
            st.rerun()
    st.stop()
