"""Which sectors and days the map shows, and the wait for a map that is being fitted."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from odm.analysis.embedding_map import EmbeddingMap
from odm.axis import Axis
from odm.times import DAY_S, utc
from odm.ui.drawing.text import plain
from odm.ui.shell import choices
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
    linked = st.query_params.get("sector") or st.session_state.get("last_sector")
    fitting = (name for name, own in options.items() if linked in [s.name for s in own])
    name = st.query_params.get("show")
    if name is None or name not in options:
        name = next(fitting, next(iter(options)))
    choices.select("Sectors", list(options), name, lambda choice: choices.link("show", choice))
    return options[name]


def choose_days(recorded: Sequence[int], sectors: int) -> list[int]:
    """At first up to a week, as much as needs no sampling, that ends on the linked day."""
    labels = [f"{utc(day * DAY_S):%Y-%m-%d}" for day in recorded]
    tick = choices.linked_tick(Axis.TIME)
    last = recorded.index(tick // DAY_S) if tick and tick // DAY_S in recorded else len(labels) - 1
    count = max(min(MOST_DRAWN // (sectors * DAY_S // 60), _DAYS_AT_FIRST), 1)
    ends = {"from": max(last + 1 - count, 0), "to": last}
    for name in ends:
        if st.query_params.get(name) in labels:
            ends[name] = labels.index(st.query_params[name])
    for box, name, end in zip(st.columns(2), ends, sorted(ends.values()), strict=True):

        def on_choice(choice: str, name: str = name) -> None:
            choices.link(name, choice)

        with box:
            choices.select(f"{name.capitalize()} (UTC)", labels[::-1], labels[end], on_choice)
        choices.link(name, labels[end])  # or a click on an earlier day would move the period
    return list(recorded[min(ends.values()) : max(ends.values()) + 1])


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
