"""What the Timeline shows of one scene, and of a flight that was looked for."""

from dataclasses import replace
from typing import Any

import numpy as np

from odm.airspace.scenes import LOOKAHEAD_S
from odm.airspace.sectors import Sector
from odm.times import utc
from odm.ui.radar.thumbnails import Thumbnail, thumbnail_grid
from odm.ui.radar.view import blobs
from odm.ui.timeline.day import Day
from odm.ui.timeline.scene_panel import cautions_of
from odm.workflows.assess.radar_views import still_view
from odm.workflows.assess.replays import FRAME_S, REPLAY_S, replay_at
from odm.workflows.explain.explanations import TrainingScene, heat_of, precedents
from odm.workflows.explain.flights import Flight, scene_flights, weightiest
from odm.workflows.explain.traffic import Passage, find_flights, passages_during, replay_around
from odm.workflows.explain.usual import counts_of, sentence

_MOST_MATCHES = 6
_NEVER = 2**53  # sorts an unknown exit last


def picture(day: Day, row: int, *, weighed: bool = True) -> dict[str, Any]:
    """The radar view and the flights. What each flight adds comes only if they are `weighed`."""
    scene, tick = day.timeline.iloc[row], int(day.ticks[row])
    parts: dict[str, Any] = {"tick": tick, "view": None, "cautions": cautions_of(scene)}
    if np.isnan(scene["score"]):
        return parts
    if not (airspace := day.sector.airspace):
        if replay := replay_at(day.caller, day.sector, tick):
            view = still_view(day.caller, replace(replay, images=replay.images[-1:]), 0)
            heat = blobs(heat_of(day.caller, day.model, day.sector, replay))
            parts["view"] = view | {"mode": "still", "heat": heat}
        return parts
    replay = replay_around(day.caller, airspace, tick)
    traffic = replay.scenes()
    flights = scene_flights(day.caller, day.model if weighed else None, traffic)
    ringed = [flight.identity for flight in weightiest(flights)]
    # Of two passages of one flight, the earlier is the one under way.
    coming = passages_during(day.caller, airspace, tick, tick + LOOKAHEAD_S + 60)
    passages = {passage.identity: passage for passage in reversed(coming)}
    return parts | {
        "view": still_view(day.caller, replay, REPLAY_S, ringed, traffic) | {"mode": "still"},
        "flights": [
            _cells(flight, passages.get(flight.identity), tick)
            | {"ringed": flight.identity in ringed}
            for flight in flights
        ],
    }


def _cells(flight: Flight, passage: Passage | None, tick: int) -> dict[str, Any]:
    expected_s, adds = tick + int(flight.entry_s), flight.contribution
    doing, level = ", ".join(flight.doing), max(round(flight.altitude_ft / 100), 0)
    return {
        "identity": flight.identity,
        "plain": doing == "level flight",
        "flight": [flight.callsign] * 2,
        "entry": [passage.first_s, passage.entry]
        if passage
        else [expected_s, f"due {utc(expected_s):%H:%M}"],
        "exit": [passage.last_s, passage.exit] if passage else [_NEVER, "–"],
        "level": [level, f"{level:03}"],
        "adds": [0, "…"] if adds is None else [adds, f"{round(adds, 2) + 0:+.2f} levels"],
        "doing": [doing] * 2,
    }


def reasons(day: Day, row: int) -> dict[str, Any]:
    """They complete a `picture`. The first look at a sector assesses its earlier days for them."""
    parts = {"tick": int(day.ticks[row]), "whole": True}
    if np.isnan(day.timeline["score"].iloc[row]):
        return parts
    if day.sector.airspace:
        words = sentence(counts_of(day.timeline.iloc[[row]]).iloc[0], day.usual)
    elif day.model.load().reads_pictures:
        words = (
            "The amber glow shows what raises this level: the stronger, the more it would fall "
            "without that part of the picture."
        )
    else:
        words = "An imported image has no tracks, so its flights cannot be named."
    tally, found = similar_scenes(day, row)
    cards = [Thumbnail(p.replay, p.level or 0, p.labelled_by, [_whereabouts(p)]) for p in found]
    return parts | {"words": words, "tally": tally, "precedents": thumbnail_grid(day.caller, cards)}


def similar_scenes(day: Day, row: int) -> tuple[str, list[TrainingScene]]:
    tick, level = int(day.ticks[row]), int(day.timeline["level"].iloc[row])
    embedding = day.assessed.embeddings[np.searchsorted(day.assessed.scenes["tick"], tick)]
    return precedents(day.caller, day.model, embedding, level, day.sector.name, tick)


def _whereabouts(scene: TrainingScene) -> str:
    return (
        "simulated traffic"
        if scene.simulated
        else f"{scene.axis.brief(scene.tick)}, {scene.sector}"
    )


def search(day: Day, airspace: Sector, text: str) -> dict[str, Any]:
    """One flight with its passages and its path, or else the flights to choose from."""
    found = find_flights(day.caller, airspace, day.stored.day, text)
    answer: dict[str, Any] = {"text": text, "passages": [], "others": []}
    if not found:
        return answer | {"words": f"No flight '{text}' came near this sector on this day."}
    if len(found) > 1:
        others = [
            [f"{f.callsign}@{f.identity}", f"{f.callsign} {utc(f.path['time_s'].iloc[0]):%H:%M}"]
            for f in found[:_MOST_MATCHES]
        ]
        more = f", of which the first {len(others)} are" * (len(found) > len(others))
        return answer | {"words": f"{len(found)} flights match{more}:", "others": others}
    [flight] = found
    xy = airspace.frame.to_xy(flight.path["latitude"], flight.path["longitude"])
    breaks = np.flatnonzero(np.diff(flight.path["time_s"]) > 8 * FRAME_S) + 1
    points = (np.column_stack(xy) * 10).round().astype(int)
    return answer | {
        "identity": flight.identity,
        "callsign": flight.callsign,
        "words": flight.callsign
        + (" inside:" if flight.passages else " came near, but stayed out."),
        "passages": [
            {"from": p.first_s, "to": p.last_s, "text": f"{p.entry} to {p.exit}"}
            for p in flight.passages
        ],
        "paths": [part.tolist() for part in np.split(points, breaks)],
    }
