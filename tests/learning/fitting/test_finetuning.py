"""The default model, taught by simulated panels in the demo's centre."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from odm.airspace.scenes import build_scenes, near, scenes_together
from odm.airspace.sectors import combine
from odm.airspace.states import states_at
from odm.analysis import lessons
from odm.imaging.encoding import ENCODING, encode
from odm.learning import checkpoint
from odm.learning.examples import Context
from odm.learning.fitting.training import train
from odm.learning.settings import Settings
from odm.learning.starter import formula_examples
from odm.sources.demo import DEMO_START_S, demo_sectors
from tests.centre import reports

pytestmark = pytest.mark.slow
TIMES_S = DEMO_START_S + 60 * np.arange(240, 840)
HARD_PLACE_NM = (-10, 10)


@pytest.fixture(scope="module")
def states():
    return states_at(reports(TIMES_S[0] - 600, TIMES_S[-1] + 1), TIMES_S)


@pytest.fixture(scope="module")
def sectors(states):
    return [build_scenes(states, sector, TIMES_S) for sector in demo_sectors()[:3]]


@pytest.fixture(scope="module")
def day(states, sectors):
    """The first two sectors, with the formula's levels. The third never gets a vote."""
    contexts = {s.sector.name: Context.of(s, near(states, s.sector)) for s in sectors[:2]}
    return replace(formula_examples(sectors[:2]), contexts=contexts, source="simulated")


@pytest.fixture(scope="module")
def opinion(sectors):
    """The second sector is harder, so is one place in the first, and the last minutes count."""
    loads = []
    for scenes, harder in zip(sectors, (1, 1.5), strict=False):
        aircraft = scenes.aircraft
        apart_nm = np.hypot(
            aircraft["x_nm"] - HARD_PLACE_NM[0], aircraft["y_nm"] - HARD_PLACE_NM[1]
        )
        load = scenes.total(
            aircraft["inside"] * (1 + 2 * (harder == 1) * np.exp(-((apart_nm / 22) ** 2)))
        )
        loads.append(harder * pd.Series(load).ewm(alpha=0.4).mean())
    load = np.concatenate(loads) ** 0.7
    return 3 + 1.2 * (load - load.mean()) / load.std()


@pytest.fixture(scope="module")
def voted(day, opinion):
    """By three raters, of whom one rates high and one presses any key."""
    rng = np.random.default_rng(0)
    votes = (opinion[:, None] + rng.normal([0, 0.2, -0.2], 0.3, (len(day), 3))).round().clip(1, 5)
    careless = rng.integers(1, 6, len(day))
    levels = np.median(votes, axis=1).astype(int)
    return replace(day, levels=levels, votes=np.column_stack([votes, careless]).astype(np.int8))


@pytest.fixture(scope="module")
def taught(voted, starter):
    points, early = [], np.flatnonzero(voted.ticks < TIMES_S[420])[::3]
    return train(voted.take(early), Settings(), starter, points.append, learning_curve=True), points


@pytest.fixture
def model(taught):
    return taught[0].model


def test_votes_teach_capacity_places_and_memory(model, voted, opinion, starter):
    later, truth = voted.ticks >= TIMES_S[420], opinion.round().clip(1, 5)
    given = model.assess_examples(voted).take(later)
    assert np.mean(starter.assess_examples(voted).levels[later] == truth[later]) < 0.6
    assert np.mean(given.levels == truth[later]) > 0.8
    assert (
        0.8
        < np.mean((given.low <= voted.levels[later]) & (voted.levels[later] <= given.high))
        < 0.97
    )


def test_it_shows_what_it_learnt(model, voted, opinion):
    for name, capacity in lessons.capacities(model)[4].items():
        at_the_cut = (voted.sectors == name) & (np.abs(opinion - 3.5) < 0.3)
        assert capacity == pytest.approx(voted.indicators[at_the_cut, 0].mean(), abs=1)
    assert 0.4 < lessons.memory_share(model) < 0.75
    places = lessons.hard_places(model, 0)
    hardest = np.nanargmax(places.cost)
    at_nm = places.x_nm.flat[hardest], places.y_nm.flat[hardest]
    assert np.hypot(*np.subtract(at_nm, HARD_PLACE_NM)) < 15 and places.cost.flat[hardest] > 0.4
    assert set(lessons.weights_by_cause(model).index[:2]) == {
        lessons.CAUSE_WORDS[c] for c in ("volume", "places")
    }


def test_cross_validation_scores_every_scene_and_more_votes_score_better(taught):
    training, points = taught
    levels = training.model.gallery.levels
    curve = {n: np.mean(unseen == levels) for n, unseen in training.unseen_levels.items()}
    assert list(curve) == [31, 93, 280] and curve[31] + 0.03 < curve[280] < 0.9
    assert [point["epoch"] for point in points] == list(range(1, 21))
    assert points[-1]["loss"] < points[0]["loss"] / 2


def test_the_ordered_loss_reaches_the_weights_that_decide_the_level(voted, starter):
    few = voted.take(np.arange(0, len(voted), 20))
    plain, again, ordered = (
        train(few, Settings(ordered_weight=weight), starter).model.weights for weight in (0, 0, 0.3)
    )
    for name in ("taught.factors", "taught.cuts", "sectors.places"):
        assert (plain[name] == again[name]).all() and (plain[name] != ordered[name]).any()


def test_a_level_depends_on_the_past_alone_and_a_hole_leaves_one(model, sectors):
    scenes = sectors[0].take(np.arange(100, 160))
    whole = model.assess_scenes(scenes, in_sequence=True).score

    def last_score(rows):
        return model.assess_scenes(scenes.take(rows), in_sequence=True).score[-1]

    assert last_score(np.arange(31)) == pytest.approx(whole[30])
    assert last_score(np.arange(30 - model.memory, 31)) == pytest.approx(whole[30])
    alone = model.assess_scenes(scenes, in_sequence=False).score[30]
    assert last_score([0, 1, 30]) == pytest.approx(alone) != pytest.approx(whole[30])


def test_sectors_that_are_assessed_together_get_what_each_gets_alone(model, states):
    wanted = [(demo_sectors()[i], TIMES_S[100 + i : 130]) for i in (2, 0, 3, 1)]
    [scenes] = scenes_together(states, wanted)
    alone = [model.assess_scenes(build_scenes(states, *own), in_sequence=True) for own in wanted]
    for name, values in vars(model.assess_scenes(scenes, in_sequence=True)).items():
        expected = np.concatenate([getattr(each, name) for each in alone])
        np.testing.assert_allclose(values, expected, atol=1e-6)


def test_a_sector_without_votes_keeps_the_starters_opinion(model, sectors, starter):
    ours, starters = (m.assess_scenes(sectors[2], in_sequence=True) for m in (model, starter))
    assert ours.score == pytest.approx(starters.score) and ours.by_formula.all()
    assert np.mean(ours.levels == starters.levels) > 0.97


def test_a_sector_is_known_by_its_airspace(model, sectors, states):
    one, other, unvoted = (scenes.sector for scenes in sectors)
    redrawn = replace(one, volumes=(replace(one.volumes[0], ceiling_ft=70_000),))
    known = [replace(one, name="RENAMED"), redrawn, combine("BOTH", [one, other])]
    elsewhere = [combine("HALF", [one, unvoted]), replace(demo_sectors()[4], name="OTHER")]
    assert not any(map(model.falls_back, known)) and all(map(model.falls_back, elsewhere))

    # The hard place moves along onto the image of the merged sector, and into exported images.
    places = lessons.terms.CAUSES.index("places")
    own = model.assess_scenes(sectors[0], in_sequence=False)
    merged = model.assess_scenes(build_scenes(states, known[2], TIMES_S), in_sequence=False)
    both = (
        own.loads[:, places] + model.assess_scenes(sectors[1], in_sequence=False).loads[:, places]
    )
    assert np.corrcoef(merged.loads[:, places], both)[0, 1] > 0.9
    assert model.assess(encode(sectors[0].take(range(50))), ENCODING).score == pytest.approx(
        own.score[:50]
    )


def test_a_few_quiet_scenes_train_and_the_starter_stands_in_for_the_other_levels(day, starter):
    quiet = np.flatnonzero(day.levels <= 2)
    model = train(day.take(quiet[:: len(quiet) // 20][:20]), Settings(), starter).model
    given = model.assess_examples(day).levels
    assert set(given) == set(day.levels) and np.abs(given - day.levels).max() == 1
    assert np.mean(given == day.levels) > 0.7


def test_exported_images_teach_without_their_tracks(voted, opinion, starter):
    images = replace(voted, contexts={}, indicators=None)
    model = train(images.take(voted.ticks < TIMES_S[200]), Settings(), starter).model
    assert np.mean(model.assess_examples(images).levels == opinion.round().clip(1, 5)) > 0.8
    assert np.isfinite(lessons.hard_places(model, 0).cost).any()


def test_it_survives_a_checkpoint(model, voted, tmp_path):
    checkpoint.save(model, tmp_path / "model")
    loaded = checkpoint.load(tmp_path / "model")
    np.testing.assert_equal(*(vars(m.assess_examples(voted)) for m in (model, loaded)))
