"""Beside the map: the chosen scene, the selection, and the labels in doubt."""

from collections.abc import Callable, Sequence
from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from odm.levels import LEVELS
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import LEVEL_COLOURS, LEVEL_INK, level_badge
from odm.ui.embedding.parameters import DOUBTS, PANEL, SCENE, SELECTION, TRAINING_ROW
from odm.ui.embedding.stretch_chart import stretch_chart
from odm.ui.radar.thumbnails import Thumbnail, thumbnails, training_scene_panel
from odm.ui.radar.view import radar
from odm.ui.shell import address, choices, session
from odm.ui.timeline import scene_panel
from odm.words import plural
from odm.workflows.assess.replays import replay_at
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES
from odm.workflows.explain import mapped_scenes
from odm.workflows.explain.explanations import LABELLERS, training_scene
from odm.workflows.explain.mapped_scenes import MappedScenes, Rows
from odm.workflows.explain.usual import WORDS, shared_traits
from odm.workflows.voting.campaigns import MAX_SCENES

PER_PAGE = 8


def choose_scene(mapped: MappedScenes, row: int) -> None:
    TRAINING_ROW.set(None)
    PANEL.set(None)
    choices.SECTOR.set(mapped.scenes["sector"].iloc[row])
    choices.TICK[mapped.axis].set(int(mapped.scenes["tick"].iloc[row]))


def panels(
    caller: Caller,
    mapped: MappedScenes,
    chosen: int,
    selected: Rows | None,
    training_row: int | None,
) -> None:
    panel = address.select(
        PANEL,
        "Panel",
        [SCENE, SELECTION, DOUBTS],
        widget=st.segmented_control,
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    with st.container(key="why"):
        if panel == DOUBTS:
            _doubts(caller, mapped)
        elif panel == SELECTION:
            _selection(caller, mapped, selected)
        elif training_row is not None:
            training_scene_panel(caller, training_scene(caller, mapped.model, training_row), 400)
        else:
            _scene(caller, mapped, chosen, selected)


def _scene(caller: Caller, mapped: MappedScenes, chosen: int, selected: Rows | None) -> None:
    scene, sector = mapped.scenes.iloc[chosen], mapped.sectors[mapped.codes.iloc[chosen]]
    run = selected is not None and _is_run(mapped, selected)
    facts = [
        level_badge(scene["level"]) + (" (partial)" if scene["partial"] else ""),
        *(["provisional"] if scene["by_formula"] and not sector.airspace else []),
        *([] if scene["by_formula"] else [f"confidence {min(scene['confidence'], 0.99):.0%}"]),
        *([] if np.isnan(scene["aircraft"]) else [f"{scene['aircraft']:.0f} aircraft"]),
        *([f"labelled {scene['voted']} ({LABELLERS[scene['source']]})"] if scene["voted"] else []),
    ]
    where = f"<b>{escape(sector.name)}</b>, {mapped.axis.spoken(scene['tick'])}"
    st.html(f"<div class='odm-headline'>{where}<br>{' &ensp;'.join(facts)}</div>")
    if replay := replay_at(caller, sector, scene["tick"]):
        radar(caller, replay, key="radar", height=320 if run else 430)
    else:
        st.info("This scene's data has been removed. Reload the page.")
    own = mapped.scenes.loc[mapped.codes == mapped.codes.iloc[chosen], ["tick"]]
    with st.container(horizontal=True, vertical_alignment="center"):
        scene_panel.stepper(own, chosen - own.index[0], mapped.axis)
        st.page_link(
            "pages/timeline.py",
            label="Open on the Timeline",
            icon=":material/timeline:",
            query_params=choices.scene_link(sector.name, scene["tick"], mapped.axis),
        )
    if run and selected is not None:
        st.caption(plain(f"Selected: {_stretch(mapped, mapped.scenes.iloc[selected])}"))
        stretch_chart(mapped, selected, run=True)
    scene_panel.cautions(scene)


def _selection(caller: Caller, mapped: MappedScenes, rows: Rows | None) -> None:
    if rows is None or not len(rows):
        st.info("Nothing is selected. Drag a lasso around points on the map, or isolate a group.")
        return
    scenes, run = mapped.scenes.iloc[rows], _is_run(mapped, rows)
    st.html(_summary(mapped, scenes, run))
    stretch_chart(mapped, rows, run=run)
    # Every page is a sample of the whole selection, and together they show all of it.
    pages = -(-len(rows) // PER_PAGE)
    grid, actions = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with actions:
        if caller.user().supervises:
            _sending(caller, mapped, rows)
            _export(caller, mapped, rows)
        shown = rows[_page(pages) :: pages]
    with grid:
        voted = mapped.scenes["voted"].iloc[shown]
        notes = [f"labelled {level}" if level else "" for level in voted]
        _gallery(caller, mapped, shown, mapped.scenes["level"].iloc[shown], notes)


def _summary(mapped: MappedScenes, scenes: pd.DataFrame, run: bool) -> str:
    count, shares = len(scenes), scenes["level"].value_counts(normalize=True)
    sectors = scenes["sector"].value_counts(normalize=True)
    where = ", ".join(f"{name} {share:.0%}" for name, share in sectors.head(3).items() if share)
    bar = "".join(
        f"<span title='Level {n}: {shares[n]:.0%}' style='flex:{shares[n]};"
        f"background:{LEVEL_COLOURS[n]};color:{LEVEL_INK[n]}'><b>{n}</b> {shares[n]:.0%}</span>"
        for n in LEVELS
        if n in shares
    )
    lines = []
    traits = shared_traits(scenes, mapped.scenes)
    for trait in traits[traits["notable"]].head(3).itertuples():
        lines.append(f"<b>{trait.mean:.1f} {WORDS[trait.Index][1]}</b> (map: {trait.usual:.1f})")
    text = f"On average {', '.join(lines)}." if lines else ""
    if len(traits) and not lines:
        text = "Their traffic is much like that of the whole map."
    if len(confidence := scenes["confidence"][~scenes["by_formula"]]):
        text += f" Mean confidence {min(confidence.mean(), 0.99):.0%}."
    if len(voted := scenes[scenes["voted"] > 0]):
        agreed = (voted["voted"] == voted["level"]).sum()
        sources = ", ".join(LABELLERS[source] for source in voted["source"].unique())
        text += f" The model matches {agreed:,} of {plural(len(voted), 'label')} ({sources})."
    return (
        f"<div class='odm-why odm-selection'><p><b>{plural(count, 'scene')}</b>: "
        f"{escape(_stretch(mapped, scenes) if run else where)}</p>"
        f"<div class='odm-shares'>{bar}</div><p>{text}</p></div>"
    )


def _doubts(caller: Caller, mapped: MappedScenes) -> None:
    sources = mapped.scenes["source"][mapped.scenes["voted"] > 0]
    if sources.empty:
        st.info("No scene here has a label that you may see. Rate some on the Annotate page.")
        return
    with st.spinner("Comparing the labels…"):
        doubts = mapped.doubts
    st.markdown(
        f"**{len(doubts):,} of {plural(len(sources), 'label')}** "
        f"disagree{'s' * (len(doubts) == 1)} with those of the most similar "
        "scenes from other times." + (" The plainest come first." if len(doubts) else "")
    )
    st.caption(plain(f"Labels from {' and '.join(SOURCES[s] for s in sources.unique())}."))
    if doubts.empty:
        return
    rows = doubts.index.to_numpy()
    grid, actions = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with actions:
        if caller.user().supervises:
            _campaign_form(
                "Ask again",
                "A new campaign",
                "Another vote",
                len(rows),
                lambda count, name: mapped_scenes.ask_again(caller, mapped, rows[:count], name),
            )
            _export(caller, mapped, rows)
        size = PER_PAGE + 4
        shown = rows[_page(-(-len(rows) // size)) * size :][:size]
    with grid:
        notes = [f"others say {level}" for level in doubts[shown]]
        _gallery(caller, mapped, shown, mapped.scenes["voted"].iloc[shown], notes)


def _is_run(mapped: MappedScenes, rows: Rows) -> bool:
    """Whether these are consecutive scenes of one sector, over less than a day."""
    if not len(rows) or rows[-1] - rows[0] != len(rows) - 1:
        return False
    ticks = mapped.scenes["tick"].to_numpy()[rows]
    within_a_day = mapped.axis.day(ticks[-1] - ticks[0]) == 0
    return bool(mapped.codes.iloc[rows[0]] == mapped.codes.iloc[rows[-1]] and within_a_day)


def _stretch(mapped: MappedScenes, run: pd.DataFrame) -> str:
    ticks = run["tick"].to_numpy()
    return f"{run['sector'].iloc[0]} {mapped.axis.span(ticks[0], ticks[-1])}"


def _page(pages: int) -> int:
    if pages == 1:
        return 0
    return st.pagination(pages, max_visible_pages=1) - 1


def _gallery(
    caller: Caller, mapped: MappedScenes, rows: Rows, levels: pd.Series, notes: Sequence[str]
) -> None:
    scenes = mapped.scenes.iloc[rows]
    lines = [
        [s, mapped.axis.brief(t)] for s, t in zip(scenes["sector"], scenes["tick"], strict=True)
    ]
    cards = zip(
        mapped_scenes.replays_of(caller, mapped, rows), levels.tolist(), notes, lines, strict=True
    )

    def on_click(card: int) -> None:
        choose_scene(mapped, int(rows[card]))

    thumbnails(caller, [Thumbnail(*c) for c in cards], key="gallery", height=92, on_click=on_click)


def _sending(caller: Caller, mapped: MappedScenes, rows: Rows) -> None:
    _campaign_form(
        "To a campaign",
        "Campaign (new, or an open one)",
        "Second look",
        len(rows),
        lambda count, name: mapped_scenes.send_selection(
            caller, mapped, mapped_scenes.spread_out(rows, count), name
        ),
    )


def _campaign_form(
    title: str, label: str, default: str, scenes: int, send: Callable[[int, str], int]
) -> None:
    with st.popover(title), st.form(title, border=False):
        most = min(scenes, MAX_SCENES)
        count = st.number_input(
            f"How many of the {plural(scenes, 'scene')}", 1, most, min(most, 100)
        )
        name = st.text_input(label, default)
        if st.form_submit_button("Send", type="primary"):
            with session.refusals():
                with st.spinner("Freezing the scenes…"):
                    added = send(count, name)
                session.done(f"Added {plural(added, 'scene')} to the campaign {name}.")


def _export(caller: Caller, mapped: MappedScenes, rows: Rows) -> None:
    st.download_button(
        "CSV",
        lambda: mapped_scenes.selection_csv(caller, mapped, rows),
        "scenes.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
