"""Which centre and sectors the Overview shows, and a supervisor's form for grouping them."""

from collections.abc import Mapping, Sequence

import streamlit as st

from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.configurations import move_sectors
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.watchlist import Watchlist, remember, remembered

CENTRE = Parameter("centre", "centre", str)
ONLY = Parameter("only", "sector", str)
FLIGHT_LEVEL = Parameter("fl", "flight level", float, "{:g}".format)


def choose_sectors(caller: Caller, sectors: Sequence[StoredSector]) -> list[StoredSector]:
    """The address decides, so that each screen in a room can have its own choice.

    Where it has none, the user's last choice is written into it.
    """
    if not (CENTRE.texts or ONLY.texts) and (last := remembered(caller)) != Watchlist():
        if address.came_back():
            ONLY.set_several([], None)  # that view showed all, and must go on saying so
        else:
            _link(last)

    def choose(watchlist: Watchlist) -> None:
        _link(watchlist)
        FLIGHT_LEVEL.set(None)
        remember(caller, watchlist)

    centres = centres_of(caller)
    groups = sorted({centres[sector.name] for sector in sectors})
    centre = CENTRE.among(groups, "", "all sectors")
    if len(groups) > 1:
        address.show(
            st.selectbox,
            "Centre",
            centre,
            lambda chosen: choose(Watchlist(chosen)),
            options=["", *filter(None, groups)],
            format_func=lambda name: name or "All",
            width=130,
        )
    offered = [sector.name for sector in Watchlist(centre).among(sectors, centres)]
    only = ONLY.several(offered)
    with st.popover(f"Sectors: {len(only)} of {len(offered)}" if only else "Sectors"):
        address.show(
            st.multiselect,
            "Show only",
            only,
            lambda chosen: choose(Watchlist(centre, tuple(chosen))),
            options=offered,
            placeholder="All",
            width=320,
        )
        if caller.user().supervises:
            _grouping(caller, {sector.name: centres[sector.name] for sector in sectors})
    return Watchlist(centre, tuple(only)).among(sectors, centres)


def _link(watchlist: Watchlist) -> None:
    CENTRE.set(watchlist.centre, "")
    ONLY.set_several(watchlist.only)


def _grouping(caller: Caller, centres: Mapping[str, str]) -> None:
    with st.expander("Group into centres"), st.form("centres", border=False, clear_on_submit=True):
        names = st.multiselect("Sectors to move", list(centres), width=290)
        whole = st.multiselect("And all of", sorted(set(centres.values()) - {""}), width=290)
        centre = st.text_input("To the centre", placeholder="Empty for none", width=290)
        if st.form_submit_button("Move"):
            moved = [name for name in centres if name in names or centres[name] in whole]
            if not moved:
                st.info("Choose the sectors to move.")
                return
            with session.refusals():
                move_sectors(caller, dict.fromkeys(moved, centre))
                _link(Watchlist())
                session.done(f"Moved {plural(len(moved), 'sector')}.")
