"""What one can do with the chosen scene. Each dialog keeps the scene that it was opened on."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from odm.errors import Refusal
from odm.imaging.encoding import LEGEND
from odm.levels import LEVELS
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_label
from odm.ui.radar.thumbnails import training_scene_panel
from odm.ui.shell import session
from odm.ui.shell.choices import scene_link
from odm.ui.timeline.case_form import case_form
from odm.ui.timeline.day import Day
from odm.ui.timeline.scenes import similar_scenes
from odm.ui.voting.own_votes import vote_form, withdrawal
from odm.words import plural
from odm.workflows.assess.replays import pixels_of, replay_at
from odm.workflows.base.sectors import list_sectors
from odm.workflows.cases.cases import Draft, mark_case
from odm.workflows.explain.explanations import TrainingScene
from odm.workflows.explain.usual import USUAL_DAYS
from odm.workflows.voting.ballots import disagree
from odm.workflows.voting.campaigns import send_to_campaign
from odm.workflows.voting.own_votes import disagreements
from odm.workflows.voting.pins import pin

_OPEN = "timeline_dialog"
_AROUND = 10  # scenes on either side that a new case covers
_HELP = f"""
**The curve** is the level before rounding. Click it to choose a scene, drag to zoom, and
double-click to see all of it. ← and → step.

**The radar** zooms with the wheel and moves when dragged. A dashed amber line joins a predicted
conflict, and says how close the two will come and when. The ringed flights add most.

**Adds** is how far the level, before rounding, would fall without that flight. A conflict counts
for both its flights, so the figures do not add up.

**Usual** is the middle half of this sector's minutes in the {USUAL_DAYS} days up to this one.

**The small pictures** are similar scenes that the model learnt from. Their vote gives the level.
Blue is changing level and amber a predicted conflict. Click one to enlarge it.
"""


def begin(day: Day, request: Mapping[str, Any]) -> None:
    row = day.nearest(int(request["at"]))
    tick = int(day.ticks[row])
    # Back can change the page under an open dialog, so its title says what it is about.
    sector = plain(day.sector.name)
    when = f"{sector}, {day.axis.spoken(tick)}"
    match request["action"]:
        case "case":
            suggested = _suggested(day, row, request.get("shown"))
            _open(f"Mark a case in {sector}", partial(_case, day, suggested))
        case "disagree":
            _open(f"Your level for {when}", partial(_disagreement, day, tick))
        case "pin":
            _open(f"Pin {when} as an example", partial(_pinning, day, tick))
        case "campaign":
            _open(f"To a campaign, from {when}", partial(_sending, day, row))
        case "network":
            _open(f"What the model saw of {when}", partial(_network_image, day, tick))
        case "precedent":
            for scene in similar_scenes(day, row)[1][int(request["card"]) :][:1]:
                _open("A scene that the model learnt from", partial(_enlarged, day, scene))
        case "help":
            _open("How to read this page", partial(st.markdown, _HELP))


def _open(title: str, body: Callable[[], object]) -> None:
    st.session_state[_OPEN] = title, body


def close() -> None:
    st.session_state.pop(_OPEN, None)


def show() -> None:
    """At every run until it is closed, or a feed's next minute would wipe a half-typed note."""
    if _OPEN in st.session_state:
        title, body = st.session_state[_OPEN]

        def dialog() -> None:
            body()

        st.dialog(title, width="medium", on_dismiss=close)(dialog)()


def _done(message: str) -> None:
    close()
    session.done(message)


def _suggested(day: Day, row: int, zoom: Any) -> Draft:
    """The zoomed stretch, or else the hotspot under the cursor, or else the scenes around it."""
    tick = day.ticks[row]
    hot = [(h.start_s, h.start_s + 60 * h.minutes - 60) for h in day.hotspots]
    around = day.ticks[[max(row - _AROUND, 0), min(row + _AROUND, len(day.ticks) - 1)]]
    first, last = zoom or next((ends for ends in hot if ends[0] <= tick <= ends[1]), around)
    return Draft(int(first), int(last), "")


def _case(day: Day, suggested: Draft) -> None:
    def save(draft: Draft) -> None:
        mark_case(day.caller, day.sector, draft)
        _done("Saved. Export it on the Cases page.")

    case_form(day.axis, suggested, save)


def _disagreement(day: Day, tick: int) -> None:
    st.caption("You have seen the model's level, so this vote teaches but never scores a model.")
    vote = disagreements(day.caller, day.sector).get(tick)
    if vote_form(vote, partial(disagree, day.caller, day.sector, tick), _done) and vote:
        with session.refusals():
            _done(withdrawal(day.caller, vote))


def _pinning(day: Day, tick: int) -> None:
    with st.form("pin", border=False):
        level = st.radio("It is a good example of", LEVELS, None, level_label)
        st.caption("Raters can open it while they vote, so it is never put to the vote itself.")
        if st.form_submit_button("Pin it", type="primary"):
            with session.refusals():
                if level is None:
                    raise Refusal("Choose a level first.")
                if (replay := replay_at(day.caller, day.sector, tick)) is None:
                    raise Refusal("There is no data at that time, so there is nothing to pin.")
                pin(day.caller, replay, level)
                _done(f"Pinned as the example of {level_label(level)}.")


def _sending(day: Day, row: int) -> None:
    with st.form("send", border=False):
        unit = "minutes" if day.sector.airspace else "images"
        length = st.number_input(f"How many {unit} from this scene on", 1, 1440, 30)
        step = st.number_input("Take one scene in", 1, 60, 3, help="Neighbours teach little more.")
        name = st.text_input("Campaign (new, or an open one)", "Second look")
        if st.form_submit_button("Send", type="primary"):
            chosen = [(day.sector.name, t) for t in day.ticks[row : row + length : step].tolist()]
            with session.refusals():
                added = send_to_campaign(day.caller, chosen, name)
                _done(f"Added {plural(added, 'scene')} to the campaign {name}.")


def _network_image(day: Day, tick: int) -> None:
    if day.sector.airspace and (replay := replay_at(day.caller, day.sector, tick)):
        picture, legend = st.columns([3, 2])
        picture.image(pixels_of(day.caller, replay), width="stretch", output_format="PNG")
        legend.caption(LEGEND)


def _enlarged(day: Day, scene: TrainingScene) -> None:
    training_scene_panel(day.caller, scene, 430)
    sector = next((s for s in list_sectors(day.caller) if s.name == scene.sector), None)
    recorded = scene.replay and sector and replay_at(day.caller, sector, scene.tick)
    if recorded and st.button("Open it on the Timeline"):
        close()
        link = scene_link(scene.sector, scene.tick, scene.axis)
        st.switch_page("pages/timeline.py", query_params=link)
