"""Training sets: freeze today's labels under a name, and export them."""

from functools import partial

import streamlit as st

from odm.labels.consensus import DEFAULT_METHOD, METHODS
from odm.times import spoken
from odm.ui.drawing.text import plain
from odm.ui.shell import session
from odm.ui.teaching.figures import spread_figure
from odm.workflows.base.models import SOURCES
from odm.workflows.base.names import file_stem
from odm.workflows.teach import datasets
from odm.workflows.teach.export import dataset_zip, too_large_to_zip
from odm.workflows.voting.consensus import pools_with_votes, voted_sectors

caller = session.caller()
existing = datasets.list_datasets(caller)
st.title("Training sets", anchor=False)
if not (pools := pools_with_votes(caller)) and not existing:
    st.info("There are no labels yet. Vote on the Annotate page, or import labelled images.")
    st.stop()

with st.form("build"):
    name_box, sector_box, pool_box = st.columns([2, 2, 1])
    name = name_box.text_input("Name", f"set-{len(existing) + 1}")
    sectors = sector_box.multiselect("Sectors", voted_sectors(caller), placeholder="All")
    pool = pool_box.selectbox("Votes", pools, format_func=str.capitalize)
    methods = sorted(METHODS, key=lambda method: method != DEFAULT_METHOD)
    method = st.radio(
        "From votes to a label, unless you have ruled",
        methods,
        format_func=str.capitalize,
        captions=[METHODS[method] for method in methods],
    )
    if st.form_submit_button("Build the set", type="primary"):
        with session.refusals(), st.spinner("Labelling the scenes…"):
            notes = datasets.build_dataset(caller, name, pool=pool, method=method, sectors=sectors)
            session.done(" ".join([f"Built {name}. Train on it on the Models page.", *notes]))

for dataset in reversed(existing):
    about, spread, download = st.container(border=True).columns(
        [2, 2, 1.4], vertical_alignment="center"
    )
    about.markdown(f"**{plain(dataset.name)}**: {sum(dataset.scenes_per_level):,} scenes")
    about.caption(
        f"From {SOURCES[dataset.source]}. Rule: {dataset.method}. "
        f"Built {spoken(dataset.created_s // 60 * 60)}."
    )
    spread.plotly_chart(
        spread_figure(dataset.scenes_per_level),
        config={"staticPlot": True},
        key=f"spread_{dataset.id}",
    )
    large = too_large_to_zip(caller, dataset.name)
    download.download_button(
        "Images and labels",
        partial(dataset_zip, caller, dataset.name),
        f"{file_stem(dataset.name)}.zip",
        "application/zip",
        key=f"export_{dataset.id}",
        icon=":material/download:",
        on_click="ignore",
        disabled=large,
        help="Too large for a download. It can be exported on the server." if large else None,
    )
