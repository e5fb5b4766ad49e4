"""Cropping and masking a sequence: boxes drawn on one of its images, beside the outcome."""

from dataclasses import replace

import streamlit as st

from odm.imaging.framing import BACKGROUNDS, Framing
from odm.imaging.screen import Shown, for_screen
from odm.store.cache import cached, key_of
from odm.ui.drawing.components import component
from odm.ui.drawing.text import plain
from odm.ui.shell import choices, session
from odm.ui.shell.address import Parameter
from odm.workflows.base.caller import Caller
from odm.workflows.ingest import framings
from odm.workflows.ingest.framings import FramedSequence, Sample

LINKED = Parameter("frame", "sequence", str)  # the address's parameter that names the sequence
_LIMITS = 1600, 500_000


def frame_editor(caller: Caller) -> None:
    sequences = {
        s.name + " (removed, but has rated scenes)" * s.removed: s
        for s in framings.list_sequences(caller)
    }
    if LINKED.get() not in [None, *(s.name for s in sequences.values())]:
        LINKED.refuse("is not in this workspace")
    if not sequences:
        return
    st.subheader("Crop and mask", anchor=False)
    linked = (title for title, s in sequences.items() if s.name == LINKED.get())
    unchecked = (title for title, s in sequences.items() if not (s.checked or s.removed))
    title = next(linked, None) or next(unchecked, None) or next(iter(sequences))
    sequence = sequences[title]
    with st.container(width=420):
        choices.select(
            "Sequence to crop and mask",
            list(sequences),
            title,
            lambda chosen: LINKED.set(sequences[chosen].name),
        )
    if not sequence.checked:
        advice = "Mask it before anybody rates them. If there is none, just save."
        st.warning(
            f"{framings.CLOCK_WARNING} Do the images of {plain(sequence.name)} show one? {advice}"
        )
    with session.refusals():
        _editor(caller, sequence)


def _editor(caller: Caller, sequence: FramedSequence) -> None:
    state = st.session_state
    key = f"frame_{key_of(sequence.name, sequence.framing, state.get('frames_discarded', 0))}"
    draft: Framing = state.get(f"{key}_draft", sequence.framing)
    drawing, outcome = st.columns([3, 2])
    with outcome:
        preview, back = st.container(), 0
        if sequence.images > 1:
            back = st.slider("Check an earlier image", 1 - sequence.images, 0, 0, key=f"{key}_back")
        if draft.background is not None:
            greys = {
                grey: name.replace("-", " ").capitalize() for name, grey in BACKGROUNDS.items()
            }
            chosen = st.selectbox(
                "Behind transparent parts",
                list(greys),
                list(greys).index(sequence.framing.background or 0),
                greys.__getitem__,
                key=f"{key}_background",
            )
            draft = replace(draft, background=chosen)
    sample = framings.sample_of(caller, sequence, -back)

    def drawn() -> None:
        if boxes := state[key].boxes:
            state[f"{key}_draft"] = Framing.from_json({**draft.to_json(), **boxes})

    with drawing:
        whole = _shown(sample, Framing(background=draft.background))
        editor = component("FrameEditor", "importing/frame_editor.js", "importing/frame_editor.css")
        editor(data={"picture": whole, **draft.to_json()}, key=key, on_boxes_change=drawn)
    changed, shown = draft != sequence.framing, _shown(sample, draft)
    preview.caption("What raters and models see" + ", **once you save**" * changed)
    preview.html(f'<img class="odm-framed" alt="What raters and models see" src="{shown["src"]}">')
    with outcome, st.container(horizontal=True):
        # Never disabled: a click may come before the page has heard of the last box.
        if st.button("Save", type="primary", key=f"{key}_save"):
            message = framings.set_framing(caller, sequence, draft)
            LINKED.set(sequence.name)
            _start_afresh()
            session.done(message)
        st.button("Discard the changes", disabled=not changed, on_click=_start_afresh)


def _start_afresh() -> None:
    st.session_state["frames_discarded"] = st.session_state.get("frames_discarded", 0) + 1


@cached
def _shown(sample: Sample, framing: Framing) -> Shown:
    return for_screen(sample.under(framing), *_LIMITS)
