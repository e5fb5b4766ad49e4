import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from odm.learning.checkpoint import save
from odm.learning.settings import Settings
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.replays import pixels_of
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import find_model, import_model, starter
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.explain.explanations import precedents, training_scene
from odm.workflows.explain.flights import scene_flights, weightiest
from odm.workflows.explain.usual import WORDS, sentence, shared_traits, usual_counts
from odm.workflows.ingest import removal
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.training import train_model
from tests.centre import START_S, add_reports, furnish, reports, write_formula_votes
from tests.traffic import flight, scene_at_noon

DAY, TICK = START_S // DAY_S, START_S + 3600


def explained(caller, model):
    sector = list_sectors(caller)[0]
    found = assess_day(caller, [sector], DAY, model)[sector.name]
    [embedding] = found.embeddings[found.scenes["tick"] == TICK]
    [level] = found.scenes["level"][found.scenes["tick"] == TICK]
    words, scenes = precedents(caller, model, embedding, level, sector.name, TICK)
    agreeing, neighbours = map(
        int, re.match(rf"(\d+) of the (\d+) most .* level {level}", words).groups()
    )
    assert agreeing > neighbours / 2 and {scene.level for scene in scenes} == {level}
    return scenes


def top_flights(caller, model, scene):
    return weightiest(scene_flights(caller, model, scene))


def test_the_flights_in_conflict_come_first(caller):
    calm = [flight(-40 + 25 * i, 40, altitude=27_000 + 4000 * i) for i in range(4)]
    head_on = flight(-14.7, -30, name="east"), flight(14.7, -30, heading=270, name="west")
    falling = flight(-40, 0, altitude=43_000, rate=-1500, name="down")
    flights = top_flights(caller, starter(), scene_at_noon(*calm, *head_on, falling))
    assert {f.callsign: f.doing for f in flights} == {
        "EAST": ["conflict with WEST (0.0 NM in 1 min 50 s)"],
        "WEST": ["conflict with EAST (0.0 NM in 1 min 50 s)"],
        "DOWN": ["descending"],
    }
    assert flights[2].callsign == "DOWN" and flights[1].contribution > flights[2].contribution > 0


def test_an_empty_sector_has_no_flights_and_a_lone_flight_is_all_of_its_level(caller):
    assert top_flights(caller, starter(), scene_at_noon(flight(500, 500))) == []
    assert [f.doing for f in top_flights(caller, starter(), scene_at_noon(flight()))] == [
        ["level flight"]
    ]


def test_the_starters_precedents_are_the_scenes_it_learnt_from(centre):
    found, model = explained(centre, starter()), starter().load()
    assert len(found) == 4 and {(p.labelled_by, p.simulated) for p in found} == {("formula", True)}
    for p in found:
        row = (model.gallery.sectors == p.sector) & (model.gallery.ticks == p.tick)
        seen = model.assess(pixels_of(centre, p.replay)[None], p.replay.encoding).embeddings
        np.testing.assert_allclose(seen, model.gallery.embeddings[row], atol=1e-5)


@pytest.mark.slow
def test_a_precedents_picture_is_the_labelled_scene_or_none(centre, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "votes.csv"), simulated=True)
    build_dataset(centre, "set")
    model = train_model(centre, "set", "own", Settings(epochs=1, holdout=0))
    other = furnish(Caller.at_terminal(Workspace(tmp_path / "other")))
    copy = find_model(other, import_model(other, model.path, "copy"))
    sector = list_sectors(centre)[0]
    day = assess_day(centre, [sector], DAY, model)[sector.name]
    scene = day.embeddings[60], day.scenes["level"][60], "AVALON", TICK

    def pictures(caller, model):
        return [p.replay is not None for p in precedents(caller, model, *scene)[1]]

    found = explained(centre, model)
    assert {p.labelled_by for p in found} == {"1 simulated vote"}
    assert np.diff(sorted([TICK, *(p.tick for p in found)])).min() >= 15 * 60
    assert pictures(other, copy) == [True] * len(found)
    for caller in (centre, other):
        removal.remove_import(caller, 1)
    add_reports(other, reports().iloc[::-1].query("altitude > 36000"))  # the same names and times
    assert pictures(centre, model) == [True] * len(found)
    assert pictures(other, copy) == [False] * len(found)


def test_a_controller_cannot_look_up_a_label_that_people_gave(caller, controller, tmp_path):
    model = starter().load()
    save(replace(model, card=replace(model.card, source="people")), tmp_path / "taught")
    taught = find_model(caller, import_model(caller, tmp_path / "taught"))
    assert training_scene(caller, taught, 0).level == model.gallery.levels[0]
    assert training_scene(controller, taught, 0).level is None
    assert training_scene(controller, starter(), 0).level == model.gallery.levels[0]


def history(**columns):
    return pd.DataFrame(
        dict.fromkeys(WORDS, 0.0) | {"aircraft": np.arange(100) // 10 + 5} | columns
    )


@pytest.mark.parametrize(
    ("counts", "usual", "text"),
    [
        (
            {"aircraft": 14, "conflicts": 3, "changing_level": 4},
            history(conflicts=3, changing_level=5),
            "14 aircraft, more than the usual 7 to 12; 3 predicted conflicts; 4 changing level.",
        ),
        (
            {"aircraft": 9, "conflicts": 1, "turning": 2},
            history(),
            "9 aircraft, as usual; 1 predicted conflict, usually none; "
            "none changing level; 2 turning, usually none.",
        ),
        (
            {"aircraft": 6},
            history(),
            "6 aircraft, fewer than the usual 7 to 12; no predicted conflicts; "
            "none changing level.",
        ),
        ({}, history(), "No aircraft; no predicted conflicts; none changing level."),
        (
            {"aircraft": 14},
            history().head(29),
            "14 aircraft; no predicted conflicts; none changing level.",
        ),
    ],
)
def test_the_sentence(counts, usual, text):
    assert sentence(dict.fromkeys(WORDS, 0) | counts, usual) == text


def test_what_is_usual_follows_imports_and_redrawn_sectors(centre):
    def usual():
        return usual_counts(centre, list_sectors(centre)[0], DAY)

    today = usual()
    for days in (-7, -6, 1):
        moved = reports().assign(time_ms=lambda r, days=days: r["time_ms"] + days * DAY_S * 1000)
        add_reports(centre, moved, f"moved by {days}")
    assert usual()["aircraft"].tolist() == 2 * today["aircraft"].tolist()
    first, second = (sector.airspace for sector in list_sectors(centre))
    save_sectors(centre, [type(first)(first.name, second.volumes)])
    assert usual()["aircraft"].sum() != 2 * today["aircraft"].sum()


def test_a_selection_is_described_by_what_sets_it_apart():
    everything = history(conflicts=np.arange(100) % 10 == 0)
    traits = shared_traits(everything[everything["conflicts"]], everything)
    assert traits[traits["notable"]].to_dict("index") == {
        "conflicts": {"mean": 1.0, "usual": 0.1, "notable": True}
    }
    assert shared_traits(everything * np.nan, everything * np.nan).empty
