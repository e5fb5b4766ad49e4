"""Consensus: how far the votes agree, and rulings on the scenes where they do not."""

import streamlit as st

from odm.levels import LEVELS
from odm.spreadsheet import to_csv
from odm.ui.drawing.theme import level_label
from odm.ui.radar.view import radar
from odm.ui.shell import session
from odm.ui.shell.choices import steady_select
from odm.ui.teaching.figures import spread_figure
from odm.workflows.base.models import SOURCES
from odm.workflows.voting import consensus

caller = session.caller()
caller.supervisor()
title, source, download = st.columns([2.5, 1.2, 1], vertical_alignment="bottom")
title.title("Consensus", anchor=False)
if not (pools := consensus.pools_with_votes(caller)):
    st.info("There are no votes yet. Start a campaign, or vote on the Annotate page.")
    st.stop()
pool = source.selectbox("Votes", pools, format_func=str.capitalize) if len(pools) > 1 else pools[0]
download.download_button(
    "Votes as CSV",
    lambda: to_csv(consensus.votes_table(caller, pool)),
    "votes.csv",
    "text/csv",
    help="Raters appear under pseudonyms.",
    icon=":material/download:",
    width="stretch",
)
if pool != "people":
    st.caption(f"These labels come from {SOURCES[pool]}.")

summary = consensus.vote_summary(caller, pool)
labels = summary.labels
scenes, votes, alpha, spread = st.columns([0.8, 1.1, 1.6, 3], vertical_alignment="center")
scenes.metric("Scenes", f"{len(labels):,}")
votes.metric(f"Votes ({summary.raters} rater{'s' * (summary.raters != 1)})", f"{summary.votes:,}")
alpha.metric(
    "Agreement (ordinal α)",
    "–" if summary.alpha is None else f"{summary.alpha:.2f}",
    help="Krippendorff's alpha: 1 is full agreement, 0 is chance. It needs scenes with two votes.",
)
counts = labels["level"].value_counts().reindex(LEVELS, fill_value=0)
spread.plotly_chart(spread_figure(counts.tolist()), config={"staticPlot": True})

ruled = labels["rule"] == consensus.RULING
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(f"{(labels['disputed'] & ~ruled).sum():,} to adjudicate", anchor=False)
    cases = labels[ruled if st.toggle("Review earlier rulings") else labels["disputed"] & ~ruled]
if cases.empty:
    st.info("Ties, and votes two or more levels apart, appear here. Next: build a training set.")
    st.stop()

picture, ruling = st.columns([3, 2])
with ruling:
    scene_id = steady_select(
        "Scene",
        {
            case.Index: f"{case.sector}, {case.axis.spoken(case.tick)}: votes {case.levels}"
            for case in cases.itertuples()
        },
    )
    replay, cast = consensus.case(caller, scene_id, pool)
    st.text("\n".join(level_label(level) + (f": {said}" if said else "") for level, said in cast))
    standing = "Ruled" if ruled[scene_id] else "Until you rule, its label is"
    st.caption(f"{standing} {level_label(cases.at[scene_id, 'level'])}.")
    with st.container(horizontal=True):
        for level in LEVELS:
            if st.button(level_label(level), key=f"rule_{pool}_{scene_id}_{level}"):
                consensus.rule(caller, scene_id, pool, level)
                session.done(f"Ruled {level_label(level)}.")
with picture:
    radar(caller, replay, key="case", loop=True)
