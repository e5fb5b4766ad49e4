"""The Training sets tab: freeze today's labels under a name, and export them."""

from functools import partial

import streamlit as st

from odm.labels.consensus import DEFAULT_METHOD, METHODS
from odm.store.schema import Dataset
from odm.times import spoken
from odm.ui.drawing.text import plain
from odm.ui.shell import session
from odm.ui.shell.confirmation import confirm, rename
from odm.ui.teaching.figures import spread_figure
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES
from odm.workflows.base.names import file_stem, next_name
from odm.workflows.teach import datasets
from odm.workflows.teach.corrections import delete_dataset, rename_dataset
from odm.workflows.teach.export import dataset_zip, too_large_to_zip
from odm.workflows.voting.campaigns import list_campaigns
from odm.workflows.voting.consensus import pools_with_votes, voted_sectors


def training_sets(caller: Caller) -> None:
    existing, pools = datasets.list_datasets(caller), pools_with_votes(caller)
    campaigns = {campaign.id: campaign.name for campaign in list_campaigns(caller)}
    if pools:
        with st.expander("Build a set of your own choice", expanded=not existing):
            name = next_name("set", [dataset.name for dataset in existing])
            _building(caller, name, pools, list(campaigns.values()))
    elif not existing:
        st.info("There are no labels yet. Vote on the Annotate page, or import labelled images.")
    for dataset in reversed(existing):
        left_out = [campaigns[n] for n in dataset.basis.get("left_out", []) if n in campaigns]
        with st.container(border=True, key=f"set_{dataset.id}"):
            _card(caller, dataset, left_out)


def _building(caller: Caller, name: str, pools: list[str], campaigns: list[str]) -> None:
    with st.form("build", border=False):
        name_box, sector_box, pool_box = st.columns([2, 2, 1])
        name = name_box.text_input("Name", name)
        sectors = sector_box.multiselect("Sectors", voted_sectors(caller), placeholder="All")
        pool = pool_box.selectbox("Votes", pools, format_func=str.capitalize)
        only, leave_out = [], []
        if campaigns:
            left, right = st.columns(2)
            only = left.multiselect("Only these campaigns", campaigns, placeholder="All votes")
            leave_out = right.multiselect("Leave out", campaigns, placeholder="No campaign")
        methods = sorted(METHODS, key=lambda method: method != DEFAULT_METHOD)
        method = st.radio(
            "From votes to a label, unless you have ruled",
            methods,
            format_func=str.capitalize,
            captions=[METHODS[method] for method in methods],
        )
        if st.form_submit_button("Build the set", type="primary"):
            with session.refusals(), st.spinner("Labelling the scenes…"):
                notes = datasets.build_dataset(
                    caller,
                    name,
                    pool=pool,
                    method=method,
                    sectors=sectors,
                    campaigns=only,
                    leave_out=leave_out,
                )
                session.done(" ".join([f"Built {name}.", *notes]))


def _card(caller: Caller, dataset: Dataset, left_out: list[str]) -> None:
    about, spread = st.columns([3, 2], vertical_alignment="center")
    about.markdown(f"**{plain(dataset.name)}**: {plural(sum(dataset.scenes_per_level), 'scene')}")
    without = f", without {', '.join(left_out)}" * bool(left_out)
    about.caption(
        plain(
            f"From {SOURCES[dataset.source]}{without}. Rule: {dataset.method}. "
            f"Built {spoken(dataset.created_s // 60 * 60)}."
        )
    )
    figure = spread_figure(dataset.scenes_per_level)
    spread.plotly_chart(figure, config={"staticPlot": True}, key=f"spread_{dataset.id}")
    large = too_large_to_zip(caller, dataset.name)
    with about.container(horizontal=True, gap="xsmall"):
        st.download_button(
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
        if st.button("Rename", key=f"rename_set_{dataset.id}"):
            rename(dataset.name, partial(rename_dataset, caller, dataset.id))
        if st.button("Delete", key=f"delete_set_{dataset.id}"):
            question = f"Delete the training set {dataset.name}? Its votes and its models stay."
            confirm(question, "Yes, delete it", partial(_delete, caller, dataset))


def _delete(caller: Caller, dataset: Dataset) -> str:
    delete_dataset(caller, dataset.id)
    return f"Deleted {dataset.name}."
