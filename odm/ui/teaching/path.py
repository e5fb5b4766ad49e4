"""The top of the Teach page: four stations from votes to the model in use, and the next step."""

from html import escape

import streamlit as st

from odm.learning.examples import FEWEST_SCENES
from odm.store.schema import Job
from odm.ui.drawing.text import plain, without_options
from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.ui.shell.choices import MODEL
from odm.ui.shell.job_status import follow_job
from odm.ui.teaching.figures import curves_figure
from odm.ui.teaching.tabs import CAMPAIGNS, MODELS, TAB
from odm.words import plural
from odm.workflows.backfill.recent import backfill_job
from odm.workflows.base import jobs, models
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES, StoredModel
from odm.workflows.teach import scoring
from odm.workflows.teach.path import Standing, Step, teach
from odm.workflows.voting.campaigns import OPEN, own_campaigns

KIND = Parameter("for", "kind of input", str)
_STATION = {Step.TRAIN: 2, Step.AWAIT_TRAINING: 2, Step.PROMOTE: 3, Step.DONE: None}


def stations(now: Standing) -> None:
    votes, dataset, alpha = now.votes, now.dataset, now.votes.alpha
    raters = plural(votes.raters, "rater" if now.pool == "people" else f"{now.pool} rater")
    to_rule = f"{plural(len(votes.disputed), 'scene')} to rule on"
    size = dataset and plural(sum(dataset.scenes_per_level), "scene")
    shown = {
        "Votes": (plural(now.scenes, "scene"), f"{plural(votes.votes, 'vote')} by {raters}"),
        "Agreement": ("–", to_rule if len(votes.disputed) else "It takes two votes on a scene")
        if alpha is None
        else (f"{alpha:.2f} of 1", to_rule),
        "Training set": (
            dataset.name,
            f"{size}, {'up to date' if now.current else 'not the latest votes'}",
        )
        if dataset
        else ("–", "Training builds one"),
        "Model in use": (now.in_use.name, _origin(now.in_use)),
    }
    cards = (
        f"<li{' aria-current=step' * (i == _STATION.get(now.step, 0))}>{title}"
        f"<strong>{escape(figure)}</strong>{escape(detail)}</li>"
        for i, (title, (figure, detail)) in enumerate(shown.items())
    )
    st.html(f"<ol class='odm-path'>{''.join(cards)}</ol>")


def _origin(model: StoredModel) -> str:
    return "Its file cannot be read" if model.damage else f"From {SOURCES[model.card.source]}"


def next_step(caller: Caller, now: Standing) -> None:
    job = now.job
    if job and now.step is Step.AWAIT_TRAINING:
        return follow_job(caller, job.key, lambda job: _while_training(caller, job))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Next:** {plain(advice(now))}", width="stretch")
        train, promote = _actions(caller, now)
    with session.refusals():
        if train:
            with st.spinner("Building the training set…"):
                notes = teach(caller, now.kind)
            TAB.set(MODELS)
            MODEL.set(None)
            session.done(" ".join(["Training has begun. You can leave the page.", *notes]))
        if promote and now.candidate:
            models.promote(caller, now.candidate.name)
            session.done(f"{now.candidate.name} is now in use.")
    if job and job.state in (jobs.FAILED, jobs.CANCELLED):
        said = plain(without_options(f"{job.title}: {job.message}"))
        (st.error if job.state == jobs.FAILED else st.caption)(said)
    _back_fill(caller)


def _back_fill(caller: Caller) -> None:
    """Not redrawn by itself, since nothing waits for it."""
    job = backfill_job(caller)
    if job and job.state == jobs.RUNNING:
        so_far = f" ({job.fraction:.0%} so far)" if job.fraction else ""
        st.caption(f"{job.title} in the background{so_far}. You need not wait for it.")
    elif job and job.state == jobs.FAILED:
        st.caption("Not all recent days were assessed in advance. The rest are when you open them.")


def _while_training(caller: Caller, job: Job) -> None:
    st.button("Cancel", on_click=jobs.cancel, args=(caller, job.id))
    if job.points and TAB.get() == MODELS:
        st.plotly_chart(curves_figure(job.points), config={"staticPlot": True})


def advice(now: Standing) -> str:
    more = plural(now.lacking, "more scene" if now.scenes else "scene")
    waiting = ""
    if campaign := now.campaign:
        scenes = plural(campaign.waiting, "scene")
        state = "still waits" if campaign.state == OPEN else "is paused, and waits"
        waiting = f"The campaign {campaign.name} {state} for votes on {scenes}."
    match now.step:
        case Step.IMPORT:
            return "Import sectors and a recording of their traffic, or a sequence of images."
        case Step.RATE:
            return f"Rate {more}. A first model takes {FEWEST_SCENES}, and more make it better."
        case Step.START_CAMPAIGN:
            return f"Start a campaign. A first model takes votes on {more}."
        case Step.RESUME_CAMPAIGN:
            return f"Resume the campaign. {waiting} A first model takes {more}."
        case Step.AWAIT_VOTES:
            return f"Ask people to vote on Annotate. {waiting} A first model takes {more}."
        case Step.TRAIN if ready := now.ready_set:
            scenes = plural(sum(ready.scenes_per_level), "scene")
            return f"Train a model on the {scenes} of {ready.name}. {waiting}"
        case Step.TRAIN:
            left_out = (
                now.left_out and f"Like the last set, it leaves out {', '.join(now.left_out)}."
            )
            parts = [f"Train a model on {plural(now.scenes, 'voted scene')}.", left_out, waiting]
            return " ".join(str(part) for part in parts if part)
        case Step.PROMOTE if now.candidate:
            return _comparison(now.candidate)
    waiting = waiting or "None has come since the last training."
    return f"Collect more votes, if you want a better model. {waiting}"


def _comparison(model: StoredModel) -> str:
    scores = {name: s["accuracy"] for name, s in model.comparison.get("scores", {}).items()}
    if model.name not in scores:
        return f"Decide on {model.name}. There was no scene to score it on."
    others = ", ".join(
        f"{name} {share:.0%}" for name, share in scores.items() if name != model.name
    )
    scenes = model.comparison["scenes"]
    figures = f"It matches the labels in {scores[model.name]:.0%} of {plural(scenes, 'scene')}"
    figures += f" ({others})." if others else "."
    doubt = " That is too few to tell." * (scenes < scoring.CONCLUSIVE)
    if scoring.is_best(model):
        return f"Promote {model.name}{', or vote more to be sure' * bool(doubt)}. {figures}{doubt}"
    return f"Vote more before you promote {model.name}. {figures}{doubt or ' That is no gain.'}"


def _actions(caller: Caller, now: Standing) -> tuple[bool, bool]:
    """Whether Train was pressed, and whether Promote was."""
    link = address.link({})
    if now.step is Step.IMPORT:
        st.page_link("pages/import.py", label="Import data", query_params=link)
    elif now.step is Step.TRAIN:
        return st.button("Train a model", type="primary"), False
    elif now.step is Step.PROMOTE and (model := now.candidate):
        again = not (now.current or now.lacking) and st.button("Train on the latest votes")
        label, key = plain(f"Promote {model.name}"), f"promote_{model.name}"
        return again, st.button(
            label, key, type="primary" if scoring.is_best(model) else "secondary"
        )
    elif now.step in (Step.START_CAMPAIGN, Step.RESUME_CAMPAIGN) and TAB.get() not in (
        None,
        CAMPAIGNS,
    ):
        st.button("To the campaigns", type="primary", on_click=TAB.set, args=(CAMPAIGNS,))
    elif now.step is not Step.AWAIT_VOTES or any(c.left for c in own_campaigns(caller).values()):
        label = "Rate scenes" if now.step is Step.RATE else "Rate some yourself"
        st.page_link(
            "pages/annotate.py", label=label, icon=":material/how_to_vote:", query_params=link
        )
    return False, False
