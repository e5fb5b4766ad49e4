"""Annotate: rate scenes blind, one key press each."""

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.ui.voting.booth import booth
from odm.ui.voting.examples import examples_button
from odm.ui.voting.practice import practice_booth
from odm.workflows.base.sectors import list_sectors
from odm.workflows.voting.campaigns import own_campaigns, solo_campaign
from odm.workflows.voting.practice import is_new_to_rating, practice_round

RATE, PRACTICE = Parameter("rate", "choice", str), "practice"


def onward() -> None:
    """Asked anew, since a campaign may have begun while this one was on screen."""
    if waiting := [(n, each) for n, each in own_campaigns(caller).items() if each.left]:
        number, campaign = waiting[0]
        if st.button(plain(f"Go on with {campaign.name}"), key=f"on_{number}", type="primary"):
            RATE.set(None)
            st.rerun()
    elif caller.user().supervises:
        st.page_link("pages/teach.py", label="See the next step", query_params=address.link({}))


caller = session.caller()
own = own_campaigns(caller)
campaigns = {f"campaign-{number}": number for number in own}
sectors = {f"sector-{sector.name}": sector for sector in list_sectors(caller)}
titles = {
    **{key: f"Campaign: {own[number].name}" for key, number in campaigns.items()},
    **{key: f"Any scene of {s.name} ({s.description})" for key, s in sectors.items()},
    PRACTICE: "Practice round",
}

title, choice, examples = st.columns([1.4, 3, 0.8], vertical_alignment="bottom")
title.title("Annotate", anchor=False)
if not (campaigns or sectors):
    st.info("There is nothing to rate yet. A supervisor can add data on the Import page.")
    st.stop()
last = st.session_state.get("last_rated")
default = last if last in sectors and not any(c.left for c in own.values()) else next(iter(titles))
with choice:
    chosen = RATE.among(titles, default, titles[default])
    style = {"format_func": titles.get, "label_visibility": "collapsed", "filter_mode": None}
    address.show(st.selectbox, "What to rate", chosen, RATE.set, options=list(titles), **style)
st.session_state["last_rated"] = chosen
with examples:
    examples_button(caller)

if chosen == PRACTICE:
    practice_booth(caller, onward)
    st.stop()
notes = []
if is_new_to_rating(caller) and practice_round(caller):
    notes.append("New to this? Choose Practice round above.")
if chosen in sectors:
    booth(caller, solo_campaign(caller, sectors[chosen]), onward, " ".join(notes), sectors[chosen])
else:
    if own[campaigns[chosen]].raters <= 2 and not caller.user().supervises:
        notes.append("So few take part that a supervisor may work out which votes are yours.")
    booth(caller, campaigns[chosen], onward, " ".join(notes))
