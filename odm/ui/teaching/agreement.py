"""The Agreement tab: how far the votes agree, and rulings on the scenes where they do not."""

from typing import Any

import pandas as pd
import streamlit as st

from odm.levels import LEVELS
from odm.spreadsheet import to_csv
from odm.ui.drawing.theme import level_label
from odm.ui.radar.view import radar
from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.ui.shell.choices import steady_select
from odm.ui.teaching.figures import spread_figure
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES
from odm.workflows.voting import consensus
from odm.workflows.voting.pins import pin

POOL, SCENES = Parameter("votes", "source of votes", str), Parameter("scenes", "list", str)
_LISTS = {"disputed": "Disputed", "ruled": "Ruled", "all": "All voted scenes"}
_EMPTY = {
    "disputed": "Ties, and votes two or more levels apart, appear here.",
    "ruled": "Your rulings appear here, where you can change or withdraw them.",
}


def agreement(caller: Caller) -> None:
    if not (pools := consensus.pools_with_votes(caller)):
        st.info("There are no votes yet. Start a campaign, or vote on the Annotate page.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        style: dict[str, Any] = {
            "widget": st.radio,
            "horizontal": True,
            "label_visibility": "collapsed",
        }
        listed = address.select(SCENES, "Show", list(_LISTS), format_func=_LISTS.get, **style)
        st.space("stretch")
        pool = POOL.among(pools, pools[0])
        if len(pools) > 1:
            pool = address.select(POOL, "Votes", pools, format_func=str.capitalize, **style)
        st.download_button(
            "Votes as CSV",
            lambda: to_csv(consensus.votes_table(caller, pool)),
            "votes.csv",
            "text/csv",
            help="Raters appear under pseudonyms.",
            icon=":material/download:",
            on_click="ignore",
        )
    summary = consensus.vote_summary(caller, pool)
    labels = summary.labels
    ruled = labels[labels["rule"] == consensus.RULING]
    cases = {"disputed": summary.disputed, "ruled": ruled, "all": labels}[listed]
    if cases.empty:
        st.info(_EMPTY[listed])
    else:
        _case(caller, pool, cases)

    words, spread = st.columns([2, 3], vertical_alignment="center")
    words.caption(
        f"The labels of {plural(len(labels), 'scene')}, from {SOURCES[pool]}. "
        + (
            "Agreement cannot be measured until scenes have two votes."
            if summary.alpha is None
            else f"Agreement is {summary.alpha:.2f} by Krippendorff's ordinal α, where 1 is full "
            "agreement and 0 is chance."
        )
    )
    counts = labels["level"].value_counts().reindex(LEVELS, fill_value=0)
    spread.plotly_chart(spread_figure(counts.tolist()), config={"staticPlot": True})


def _case(caller: Caller, pool: str, cases: pd.DataFrame) -> None:
    picture, ruling = st.columns([3, 2])
    with ruling:
        titles = {
            case.Index: f"{case.sector}, {case.axis.spoken(case.tick)}: votes {case.levels}"
            for case in cases.itertuples()
        }
        scene_id = steady_select("Scene", titles)
        replay, cast = consensus.case(caller, scene_id, pool)
        label, ruled = (
            int(cases.at[scene_id, "level"]),
            cases.at[scene_id, "rule"] == consensus.RULING,
        )
        st.text("\n".join(level_label(n) + (f": {said}" if said else "") for n, said in cast))
        st.caption(f"{'Ruled' if ruled else 'Unless you rule, its label is'} {level_label(label)}.")
        with st.container(horizontal=True, gap="xsmall"):
            for level in LEVELS:
                if st.button(level_label(level), key=f"rule_{pool}_{scene_id}_{level}"):
                    consensus.rule(caller, scene_id, pool, level)
                    session.done(f"Ruled {level_label(level)}.")
        with st.container(horizontal=True, gap="xsmall"):
            if ruled and st.button("Withdraw the ruling", key=f"withdraw_{pool}_{scene_id}"):
                consensus.rule(caller, scene_id, pool, None)
                session.done("Withdrew the ruling. The votes give the label again.")
            if st.button(f"Pin as the example of {label}", key=f"pin_{scene_id}_{label}"):
                pin(caller, replay, label)
                session.done(f"Raters can now open this as the example of {level_label(label)}.")
    with picture:
        radar(caller, replay, key="case", height=380, loop=True)
