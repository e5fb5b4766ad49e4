"""Models: train one, compare it, and put it in use."""

import streamlit as st

from odm.learning.settings import PRESETS
from odm.store.schema import Job
from odm.ui.drawing.text import plain
from odm.ui.shell import session
from odm.ui.shell.job_status import follow_job
from odm.ui.shell.uploads import on_disk
from odm.ui.teaching.figures import confusion_figure, curves_figure, scores_table
from odm.ui.teaching.in_use import models_in_use
from odm.ui.teaching.lessons import learning_curve, what_it_learnt
from odm.workflows.base import jobs, models
from odm.workflows.base.names import file_stem
from odm.workflows.teach import scoring, training
from odm.workflows.teach.datasets import list_datasets

RECIPES = {"Default (seconds to minutes)": "default", "The paper's (hours without a GPU)": "paper"}

caller = session.caller()
datasets = [dataset.name for dataset in reversed(list_datasets(caller))]
stored = {model.name: model for model in reversed(models.list_models(caller))}
promoted = models.promotions(caller)
active = [history[-1].name for history in promoted.values()]
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Models", anchor=False)
    models_in_use(caller, promoted)


def live(job: Job) -> None:
    st.button("Cancel", on_click=jobs.cancel, args=(caller, job.id))
    if job.points:
        st.plotly_chart(curves_figure(job.points), config={"staticPlot": True})


job = training.training_job(caller)
if job and job.state == jobs.RUNNING:
    follow_job(caller, job.key, live)
elif not datasets:
    st.info("To teach the model your centre's judgement, collect votes and build a training set.")
else:
    with st.form("train"):
        boxes = st.columns([2, 2, 2.4, 1], vertical_alignment="bottom")
        dataset = boxes[0].selectbox("Training set", datasets)
        name = boxes[1].text_input("Name of the new model", f"model-{len(stored)}")
        settings = PRESETS[RECIPES[boxes[2].selectbox("Recipe", list(RECIPES))]]
        if boxes[3].form_submit_button("Train", type="primary", width="stretch"):
            with session.refusals():
                training.start_training(caller, dataset, name, settings)
                st.rerun()
    if job and job.state != jobs.DONE:
        (st.error if job.state == jobs.FAILED else st.caption)(plain(f"{job.title}: {job.message}"))

choice, promote, download, upload = st.columns([3, 1, 1, 1], vertical_alignment="bottom")
model = stored[choice.selectbox("Model", list(stored))]
if promote.button("Promote", type="primary", disabled=model.name in active, width="stretch"):
    models.promote(caller, model.name)
    session.done(f"{model.name} is now in use.")
download.download_button(
    "Download",
    lambda: models.export_model(caller, model.name),
    f"{file_stem(model.name)}.safetensors",
    help="The checkpoint holds no tracks, callsigns or raters' names.",
    on_click="ignore",
    width="stretch",
)
with upload.popover("Upload", width="stretch"), st.form("upload", border=False):
    file = st.file_uploader("Checkpoint", type="safetensors", max_upload_size=500)
    given = st.text_input("Name", placeholder="The file's name")
    if st.form_submit_button("Add the model") and file:
        with session.refusals(), on_disk([file]) as [path], st.spinner("Checking it…"):
            session.done(f"Added {models.import_model(caller, path, given)}.")
model.require_whole()
st.caption(plain(f"{model.provenance} It was trained on {model.card.trained_scenes:,} scenes."))

if not (model.comparison or model.card.fine_tuned):
    st.stop()
scored, learnt, votes = st.tabs(["Scores", "What it learnt", "Enough votes?"])
with scored:
    if model.comparison:
        conclusive = model.comparison["scenes"] >= scoring.CONCLUSIVE
        (st.markdown if conclusive else st.warning)(plain(scoring.verdict(model.comparison)))
    else:
        st.info("This model was trained elsewhere. Train one here to see scores on your own votes.")
    if scores := model.comparison.get("scores"):
        st.dataframe(scores_table(scores), hide_index=True)
        for column, (name, s) in zip(st.columns(3), scores.items(), strict=False):
            column.plotly_chart(confusion_figure(name, s["confusion"]), config={"staticPlot": True})
    if job and job.points and job.state == jobs.DONE and job.arguments["name"] == model.name:
        st.expander("Training curves").plotly_chart(
            curves_figure(job.points), config={"staticPlot": True}
        )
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
