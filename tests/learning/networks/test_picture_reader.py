import weakref
from dataclasses import asdict, replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from odm.analysis.attribution import heat
from odm.errors import Refusal
from odm.imaging.backdrop import backdrops_of
from odm.imaging.encoding import ENCODING
from odm.imaging.images import Images
from odm.learning import checkpoint
from odm.learning.fitting.picture_pretraining import lessons, pretrain, untrained
from odm.learning.networks import sparse
from odm.learning.networks.picture_reader import find_marks, reading_of
from tests.screens import DARK, LIGHT, SIZE, places, screen

COUNTS = [*range(12), 14, 16, 18, 20]


def sequence(**how):
    return [screen(places(count, count), **how) for count in COUNTS]


def counted(model, pictures):
    backdrops = backdrops_of(pictures)
    return [find_marks(model.weights, picture, backdrops).own.sum() for picture in pictures]


@pytest.mark.parametrize("theme", [DARK, LIGHT])
@pytest.mark.parametrize("zoom", [1, 1.5, 2, 4.5])
def test_the_untaught_reader_counts_the_aircraft(image_starter, theme, zoom):
    size = [round(side * zoom) for side in SIZE]
    pictures = [np.asarray(Image.fromarray(p).resize(size)) for p in sequence(theme=theme)]
    assert counted(image_starter, pictures) == pytest.approx(COUNTS, abs=0.6, rel=0.12)


def test_a_change_of_theme_or_of_size_within_a_day_changes_no_count(image_starter):
    smaller = screen(places(6, 0))[:-10, :-5]
    found = counted(image_starter, [*sequence(), *sequence(theme=LIGHT), smaller])
    assert found == pytest.approx([*COUNTS, *COUNTS, 6], abs=0.8, rel=0.1)


def test_a_clock_far_from_the_traffic_changes_nothing(screen_model):
    def at(time):
        picture = Image.fromarray(screen([(60, 60), (130, 110), (60, 170)]))
        ImageDraw.Draw(picture).text((440, 320), time, DARK["ink"])
        return np.asarray(picture)

    found = screen_model.assess(
        [at("11:11:11"), at("08:08:00")], "foreign", "SCREEN", backdrops=backdrops_of(sequence())
    )
    assert np.ptp(found.score) < 0.01


@pytest.mark.parametrize("size", [16, 22, 28])
def test_a_large_clock_is_not_counted_as_traffic(image_starter, size):
    def with_clock(picture, minute):
        picture, time = Image.fromarray(picture), f"{minute // 60:02}:{minute % 60:02} UTC"
        pen = ImageDraw.Draw(picture)
        pen.text((340, 305), time, DARK["ink"], font_size=size, stroke_width=0.5)
        return np.asarray(picture)

    plain = [screen(places(5, seed)) for seed in range(12)]
    timed = [with_clock(picture, 300 + 67 * n) for n, picture in enumerate(plain)]
    errors = np.subtract(counted(image_starter, timed), counted(image_starter, plain))
    assert np.abs(errors).mean() < 0.25


@pytest.mark.parametrize("filled", [False, True])
def test_an_arrowhead_is_a_climb_in_a_label_and_nothing_far_from_a_flight(image_starter, filled):
    def climbs(x, y, *, written):
        picture = Image.fromarray(screen([(60, 60), (130, 110), (60, 170)]))
        pen = ImageDraw.Draw(picture)
        pen.text((x - 21, y - 10), "350" * written, DARK["ink"])
        pen.polygon([x, y, x + 8, y, x + 4, y - 8], DARK["ink"] if filled else None, DARK["ink"])
        marks = find_marks(image_starter.weights, np.asarray(picture), backdrops_of(sequence()))
        assert (reading_of([marks]).factors >= 0).all()
        return marks.changing_level.sum()

    assert climbs(161, 104, written=False) == pytest.approx(1, abs=0.3)
    assert climbs(440, 320, written=True) < 0.02


def test_provisional_levels_rise_with_the_traffic_and_claim_no_confidence(image_starter):
    found = image_starter.assess(sequence(), "any other encoding")
    assert (np.diff(found.levels) >= 0).all() and set(found.levels) == {1, 2, 3, 4, 5}
    assert found.by_formula.all()
    with pytest.raises(Refusal, match="This model reads images"):
        image_starter.assess(np.zeros((1, 224, 224, 3), np.uint8), ENCODING)


def test_votes_teach_a_sign_that_the_reader_does_not_know(screen_model, screens, image_starter):
    new = screens.take(np.arange(110, 160))
    assert np.mean(screen_model.assess_examples(new).levels == new.levels) > 0.8
    assert np.mean(image_starter.assess_examples(new).levels == new.levels) < 0.5


def test_votes_hold_under_another_name_but_not_on_another_display(screen_model, image_starter):
    def assessed(model, name, **how):
        return model.assess(sequence(odd=2, **how), "foreign", name)

    own, renamed = assessed(screen_model, "SCREEN"), assessed(screen_model, "February")
    assert np.array_equal(own.score, renamed.score) and not own.by_formula.any()
    next_door = assessed(screen_model, "Next", outline=((20, 20), (300, 30), (250, 320)))
    assert not next_door.by_formula.any() and not np.array_equal(own.score, next_door.score)
    other, untaught = (assessed(m, "Other", theme=LIGHT) for m in (screen_model, image_starter))
    assert other.by_formula.all() and other.score == pytest.approx(untaught.score)
    recoloured = DARK | {"ink": (255, 200, 0), "odd": (0, 255, 0)}
    assert assessed(screen_model, "Other", theme=recoloured).by_formula.all()


def test_a_result_depends_on_the_backdrops_and_on_no_other_picture(screen_model, tmp_path):
    checkpoint.save(screen_model, tmp_path / "model")
    pictures, loaded = sequence(), checkpoint.load(tmp_path / "model")
    together = asdict(screen_model.assess(pictures, "foreign", "SCREEN"))
    alone = loaded.assess(pictures[9:10], "foreign", "SCREEN", backdrops=backdrops_of(pictures))
    for name, values in asdict(alone).items():
        np.testing.assert_allclose(values[0], together[name][9], atol=1e-6, err_msg=name)
    assert not len(loaded.assess([], "foreign").levels)


def test_the_heat_lies_on_the_flights_that_raise_the_level_most(screen_model):
    flights = places(8, 3)
    found = heat(screen_model, screen(flights, odd=2), "SCREEN", backdrops_of(sequence()))
    hottest = np.array(sorted(found, key=lambda mark: -mark[2])[:2])[:, :2] * SIZE
    apart = np.linalg.norm(hottest[:, None] - flights[:2], axis=2)
    assert apart.min(axis=0).max() < 12


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (17, 401), (2100, 5), (450, 450)])
def test_any_pixels_give_a_level(screen_model, shape):
    noise = np.random.default_rng(0).integers(256, size=(2, *shape, 3), dtype=np.uint8)
    assert np.isfinite(screen_model.assess(noise, "foreign", "SCREEN").score).all()


def test_only_a_few_images_are_in_memory_at_once(screens, image_starter):
    """Had it kept them, or asked for them all first, their weak references would be alive."""
    handed, most = [], 0

    def fetch(row):
        nonlocal most
        handed.append(weakref.ref(picture := screens.images[row].copy()))
        most = max(most, sum(each() is not None for each in handed))
        return picture

    image_starter.assess_examples(replace(screens, images=Images.lazy(fetch, len(screens))))
    assert len(handed) >= len(screens) and most < 30


def test_pretraining_learns_to_count():
    pool = sorted(lessons([1], 8, drill=True), key=lambda each: len(each.targets))[4:8]

    def error(weights):
        outputs = (
            sparse.convolve(weights, each.tiles.ink / each.contrast, each.tiles.tables)[1]
            for each in pool
        )
        found = [np.logaddexp(0, each[1:, 0]).sum() for each in outputs]
        return np.abs(np.subtract(found, [each.targets[:, 0].sum() for each in pool])).mean()

    assert error(pretrain(untrained(0), pool, 120, 2e-3)) < error(untrained(0)) / 2


def test_practice_on_a_display_improves_the_count_in_its_crowds(screen_model, image_starter):
    rng = np.random.default_rng(0)
    crowds = [screen(rng.integers(120, 250, (10, 2)).tolist()) for _ in range(40)]
    backdrops = backdrops_of(sequence())
    before, after = (
        np.abs([find_marks(m.weights, crowd, backdrops).own.sum() - 10 for crowd in crowds]).mean()
        for m in (image_starter, screen_model)
    )
    assert after < 0.8 * before
