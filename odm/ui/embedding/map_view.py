"""The Embedding page's map and its choices."""

from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from odm.times import utc
from odm.ui.drawing.text import plain
from odm.ui.embedding import map_panels
from odm.ui.embedding.colourings import (
    CLUSTER,
    LISTED_CLUSTERS,
    TRAINING,
    cluster_names,
    colourings,
)
from odm.ui.embedding.map_canvas import map_canvas
from odm.ui.embedding.map_panels import choose_scene
from odm.ui.embedding.parameters import (
    COLOUR,
    LASSO,
    ONLY,
    PANEL,
    SCENE,
    SELECTION,
    TRACE,
    TRAINING_ROW,
    Lasso,
)
from odm.ui.shell import address, choices
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import SOURCES
from odm.workflows.explain.mapped_scenes import MOST_DRAWN, MappedScenes, Rows

_ALL, _NO_TRACE = "Everything", "None"
_TRACED_SCENES = 60


@st.fragment
def map_view(caller: Caller, mapped: MappedScenes) -> None:
    """Redrawn by itself, so that a click or a new colour does not gather the scenes again."""
    user, chosen = caller.user(), _chosen(mapped)
    left, right = st.columns([8, 5])
    with left:
        colour_box, group_box, trace_box = st.columns([3.5, 3.3, 3.2])
        schemes = colourings(mapped)
        with colour_box:
            scheme = address.select(COLOUR, "Colour by", list(schemes), resets=[ONLY, TRAINING_ROW])
        colouring = schemes[scheme](mapped)
        training_row = TRAINING_ROW.read()
        if training_row is not None and not (
            scheme == TRAINING and training_row in mapped.elsewhere.index
        ):
            TRAINING_ROW.refuse("is not on this map, so it is ignored")
            training_row = None
        with group_box:
            if scheme == CLUSTER:
                isolated = _choose_cluster(mapped, colouring.names, chosen)
            else:
                groups = {name: group for group, name in colouring.names.items()}
                name = ONLY.among([_ALL, *groups], _ALL)
                choices.select("Isolate", [_ALL, *groups], name, lambda n: _isolate(n, SELECTION))
                isolated = groups.get(name)
        with trace_box:
            path = _choose_trace(mapped, chosen)
        selected = None if isolated is None else colouring.groups == isolated
        if scheme == CLUSTER and selected is not None and not len(path):
            path = np.flatnonzero(selected)
        selected = _lassoed(mapped, selected)

        def on_event(event: dict[str, Any]) -> None:
            if "scene" in event and (row := mapped.row_of(*event["scene"])) is not None:
                choose_scene(mapped, row)
                if scheme == CLUSTER:
                    _isolate("cluster", SCENE)
            elif "training" in event:
                TRAINING_ROW.set(int(event["training"]))
                PANEL.set(None)
            elif "lasso" in event:
                LASSO.set(Lasso.drawn(mapped.model.digest, event["lasso"]))
                PANEL.set(SELECTION)
            elif "group" in event and scheme == CLUSTER:
                _isolate_cluster(mapped, colouring.names, event["group"])
            elif "group" in event:
                _isolate(event["group"], SELECTION)

        map_canvas(
            mapped,
            colouring,
            runs=scheme == CLUSTER,
            elsewhere=scheme == TRAINING,
            isolated=isolated,
            selected=selected,
            chosen=chosen if training_row is None else None,
            path=path,
            on_event=on_event,
        )
        st.caption(_key(mapped, scheme, user.supervises))
    with right:
        rows = None if selected is None else np.flatnonzero(selected)
        map_panels.panels(caller, mapped, chosen, rows, training_row)


def _chosen(mapped: MappedScenes) -> int:
    """The linked scene, or else the linked sector's most complex one, or the map's.

    A combined sector is not chosen unasked: at the peak it is never open, and always the highest.
    """
    scenes, linked = mapped.scenes, choices.TICK[mapped.axis]
    name, tick = choices.SECTOR.read(), linked.read()
    own = scenes["sector"] == name
    if not own.any():
        if name is not None:
            choices.SECTOR.refuse("has no scene on this map, so it is ignored")
        combined = scenes["sector"].isin([sector.name for sector in mapped.sectors if sector.parts])
        own = ~combined | combined.all()
    if tick is not None and not (own & (scenes["tick"] == tick)).any():
        linked.refuse("has no scene on this map. Showing the most complex one instead")
    elif tick is not None:
        own &= scenes["tick"] == tick
    row = int(scenes["score"].where(own, -np.inf).argmax())
    choices.SECTOR.pin(scenes["sector"].iloc[row])
    linked.pin(int(scenes["tick"].iloc[row]))
    return row


def _isolate(name: str | None, panel: str) -> None:
    LASSO.set(None)
    PANEL.set(SCENE if name in (None, _ALL) else panel, SCENE)
    ONLY.set(name, _ALL)


def _choose_cluster(mapped: MappedScenes, listed: dict[int, str], chosen: int) -> int | None:
    """The isolated cluster is that of the chosen scene, so a link needs nothing more."""
    clusters = mapped.scenes["cluster"].to_numpy()
    own = int(clusters[chosen]) if ONLY.texts else None
    if own is not None and own not in listed:
        listed = cluster_names(mapped, [own]) | listed
    choices.select(
        "Isolate",
        [_ALL, *listed.values()],
        _ALL if own is None else listed[own],
        lambda name: _isolate_cluster(mapped, listed, name),
    )
    return own


def _isolate_cluster(mapped: MappedScenes, listed: dict[int, str], name: str | None) -> None:
    cluster = next((cluster for cluster in listed if listed[cluster] == name), None)
    _isolate(None if cluster is None else "cluster", SCENE)
    if cluster is not None:
        choose_scene(mapped, int(np.searchsorted(mapped.scenes["cluster"], cluster)))


def _choose_trace(mapped: MappedScenes, chosen: int) -> Rows:
    """The hours on offer are those of the chosen scene's sector and day, and the one traced."""
    codes, ticks = mapped.codes.to_numpy(), mapped.scenes["tick"].to_numpy()
    hours = ticks // (_TRACED_SCENES * mapped.axis.step)

    def name(code: int, hour: int) -> str:
        if mapped.axis.timed:
            return (
                f"{utc(hour * 3600):%H:%M} {mapped.sectors[code].name} {utc(hour * 3600):%Y-%m-%d}"
            )
        return f"From {hour * _TRACED_SCENES}, {mapped.sectors[code].name}"

    own = (codes == codes[chosen]) & (mapped.axis.day(ticks) == mapped.axis.day(ticks[chosen]))
    offered = {name(codes[chosen], h): (codes[chosen], h) for h in np.unique(hours[own]).tolist()}
    traced = TRACE.get()
    if traced and traced not in offered:
        for code in (c for c, sector in enumerate(mapped.sectors) if sector.name in traced):
            for hour in np.unique(hours[codes == code]).tolist():
                offered |= {traced: (code, hour)} if name(code, hour) == traced else {}
    label = "Trace an hour (UTC)" if mapped.axis.timed else f"Trace {_TRACED_SCENES} images"
    code, hour = offered.get(address.select(TRACE, label, [_NO_TRACE, *offered]), (-1, 0))
    return np.flatnonzero((codes == code) & (hours == hour))


def _lassoed(mapped: MappedScenes, isolated: NDArray[np.bool_] | None) -> NDArray[np.bool_] | None:
    """A lasso narrows an isolated group further. It means nothing on another model's map."""
    if (lasso := LASSO.read()) is None:
        return isolated
    if not mapped.model.digest.startswith(lasso.model):
        LASSO.refuse("was drawn on another model's map, so it is ignored")
        return isolated
    within = mapped.within(lasso.corners)
    return within if isolated is None else within & isolated


def _key(mapped: MappedScenes, scheme: str, supervises: bool) -> str:
    scenes = mapped.scenes
    parts = [f"{plural(len(scenes), 'scene')}. ◆ level's mean, ● new, ○ trained on."]
    if len(scenes) > MOST_DRAWN:
        parts[0] = f"**A sample:** {MOST_DRAWN:,} of {parts[0]} Selections count them all."
    if scheme == CLUSTER:
        count = scenes["cluster"].iloc[-1] + 1
        longest = f" The list has the {LISTED_CLUSTERS} longest." if count > LISTED_CLUSTERS else ""
        runs = plural(count, "run")
        parts.append(f"{runs} of one level: click a point to isolate its run.{longest}")
    elif "vote" in scheme.casefold():
        sources = scenes["source"][scenes["voted"] > 0].unique()
        named = " and ".join(SOURCES[source] for source in sources)
        parts.append(plain(f"Labels from {named}.") if named else "No labels here: see Annotate.")
        parts += [] if supervises else ["Colleagues' votes show once you have rated the scene."]
    elif scheme == "Traffic pattern":
        parts.append("Patterns are the dense regions among the model's training scenes.")
    else:
        parts.append("Click a point, drag a lasso, or scroll to zoom.")
    return " ".join(parts)
