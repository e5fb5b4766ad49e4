"""The Models tab: compare them, put one in use, and train with choices of one's own."""

from functools import partial
from typing import Any

import streamlit as st

from odm.errors import Refusal
from odm.learning.settings import PRESETS
from odm.store.schema import Job
from odm.ui.drawing.text import plain
from odm.ui.shell import address, session
from odm.ui.shell.choices import MODEL
from odm.ui.shell.confirmation import confirm, rename
from odm.ui.shell.uploads import on_disk
from odm.ui.teaching.figures import confusion_figure, curves_figure, scores_table
from odm.ui.teaching.in_use import models_in_use
from odm.ui.teaching.lessons import learning_curve, what_it_learnt
from odm.words import plural
from odm.workflows.base import jobs
from odm.workflows.base import models as workflow
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES, StoredModel
from odm.workflows.base.names import file_stem, next_name
from odm.workflows.teach import scoring
from odm.workflows.teach.corrections import delete_model, rename_model
from odm.workflows.teach.datasets import list_datasets
from odm.workflows.teach.training import start_training

_RECIPES = {"Default (seconds to minutes)": "default", "The paper's (hours without a GPU)": "paper"}


def models(caller: Caller, job: Job | None) -> None:
    datasets = [dataset.name for dataset in reversed(list_datasets(caller))]
    stored = {model.name: model for model in reversed(workflow.list_models(caller))}
    promoted = workflow.promotions(caller)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        models_in_use(caller, promoted)
        st.space("stretch")
        if datasets and st.button("Train with other choices"):
            _training(caller, datasets, next_name("model", stored))
        if st.button("Upload"):
            _upload(caller)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        model = stored[MODEL.among(stored, next(iter(stored)))]
        style: dict[str, Any] = {"options": list(stored), "label_visibility": "collapsed"}
        address.show(st.selectbox, "Model", model.name, MODEL.set, **style)
        _actions(
            caller, model, any(history[-1].name == model.name for history in promoted.values())
        )
    model.require_whole()
    scenes = plural(model.card.trained_scenes, "scene")
    st.caption(plain(f"{model.provenance} It was trained on {scenes}."))
    if model in workflow.starters():
        return
    scored, learnt, votes = st.tabs(["Scores", "What it learnt", "Enough votes?"])
    with scored:
        _scores(caller, model, datasets)
        own = job and job.state == jobs.DONE and job.arguments["name"] == model.name
        if job and job.points and own and model.dataset:
            curves = curves_figure(job.points)
            st.expander("Training curves").plotly_chart(curves, config={"staticPlot": True})
    with learnt:
        if model.card.fine_tuned:
            what_it_learnt(model.load())
        else:
            st.info("Only the default model can say what it has learnt.")
    with votes:
        if model.comparison.get("curve"):
            learning_curve(model.comparison)
        else:
            st.info("Train the default model here to see its learning curve.")


def _actions(caller: Caller, model: StoredModel, active: bool) -> None:
    """The buttons' keys hold the name, so that a late click cannot reach another model."""
    name, shipped = model.name, model in workflow.starters()
    if st.button("Promote", f"use_{name}", disabled=active or bool(model.damage)):
        workflow.promote(caller, name)
        session.done(f"{name} is now in use.")
    st.download_button(
        "Download",
        partial(workflow.export_model, caller, name),
        f"{file_stem(name)}.safetensors",
        help="The checkpoint holds no tracks, callsigns or raters' names.",
        on_click="ignore",
    )
    if st.button("Rename", f"rename_model_{name}", disabled=shipped):
        rename(name, partial(_rename, caller, model))
    kept = "It is in use." if active and not shipped else None
    if st.button("Delete", f"delete_model_{name}", kept, disabled=shipped or active):
        confirm(f"Delete the model {name}?", "Yes, delete it", partial(_delete, caller, model))


def _rename(caller: Caller, model: StoredModel, name: str) -> str:
    MODEL.set(name := rename_model(caller, model, name))
    return name


def _delete(caller: Caller, model: StoredModel) -> str:
    delete_model(caller, model)
    MODEL.set(None)
    return f"Deleted {model.name}."


def _scores(caller: Caller, model: StoredModel, datasets: list[str]) -> None:
    if comparison := model.comparison:
        conclusive = comparison["scenes"] >= scoring.CONCLUSIVE
        (st.markdown if conclusive else st.warning)(plain(scoring.verdict(comparison)))
        _tables(comparison["scores"], "here")
    if scoring.trained_here(model):
        return
    if own := scoring.own_scores(model):
        st.markdown(
            f"Its file gives these scores from where it was trained, on "
            f"{plural(int(own['scenes']), 'scene')} with labels from {SOURCES[model.card.source]}."
        )
        _tables({model.name: own}, "elsewhere")
    else:
        st.info("This model was trained elsewhere, and its file holds no scores.")
    if not datasets:
        st.caption("Once you have a training set, you can score it on your own votes here.")
        return
    with st.form(f"score_{model.name}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            dataset = st.selectbox("Your training set", datasets, width=280)
            asked = st.form_submit_button("Score it on this set")
        if asked:
            with session.refusals(), st.spinner("Scoring…"):
                scoring.score_on(caller, model.name, dataset)
                session.done(f"Scored {model.name} on {dataset}.")


def _tables(scores: dict[str, Any], key: str) -> None:
    if scores:
        st.table(
            scores_table({plain(name): s for name, s in scores.items()}),
            hide_index=True,
            border="horizontal",
        )
    for column, (name, s) in zip(st.columns(3), scores.items(), strict=False):
        figure = confusion_figure(name, s["confusion"])
        column.plotly_chart(figure, config={"staticPlot": True}, key=f"confusion_{key}_{name}")


@st.dialog("Train with other choices")
def _training(caller: Caller, datasets: list[str], name: str) -> None:
    with st.form("train", border=False):
        dataset = st.selectbox("Training set", datasets)
        name = st.text_input("Name of the new model", name)
        settings = PRESETS[_RECIPES[st.selectbox("Recipe", list(_RECIPES))]]
        if st.form_submit_button("Train", type="primary"):
            with session.refusals():
                start_training(caller, dataset, name, settings)
                MODEL.set(None)
                st.rerun()


@st.dialog("Upload a model")
def _upload(caller: Caller) -> None:
    with st.form("upload", border=False):
        file = st.file_uploader("Checkpoint", type="safetensors", max_upload_size=500)
        name = st.text_input("Name", placeholder="The file's name")
        if st.form_submit_button("Add the model", type="primary"):
            with session.refusals():
                if not file:
                    raise Refusal("Choose a checkpoint first.")
                with on_disk([file]) as [path], st.spinner("Checking it…"):
                    MODEL.set(name := workflow.import_model(caller, path, name))
                session.done(f"Added {name}.")
