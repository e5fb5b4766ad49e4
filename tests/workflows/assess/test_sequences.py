import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from odm.imaging.images import Images
from odm.workflows.assess import assessment, sequences
from odm.workflows.assess.replays import replay_at
from odm.workflows.base.models import starter
from odm.workflows.base.sectors import find_sectors
from odm.workflows.explain.explanations import heat_of
from tests.centre import import_images
from tests.screens import DARK, LIGHT, places, screen

MODEL = starter("foreign")


def picture(number, theme):
    """On a map with beacons, which look just like aircraft."""
    beacons = [(40 + 60 * i, 330) for i in range(8)]
    return screen([*places(1 + number % 4, number), *beacons], theme=theme)


@pytest.fixture
def add(caller, tmp_path, monkeypatch):
    monkeypatch.setattr(sequences, "_SETTLED_AFTER", 12)

    def add(numbers, theme, name="S"):
        (folder := tmp_path / f"{name}-{numbers[0]}").mkdir()
        for number in numbers:
            Image.fromarray(picture(number, theme)).save(folder / f"{number}.png")
        import_images(caller, folder, name)
        found = assessment.assess_day(caller, find_sectors(caller, [name]), 0, MODEL)
        return found[name].scenes.set_index("tick")

    return add


def test_a_theme_that_comes_late_in_the_day_gets_its_own_backdrop(caller, add):
    day = add(range(24), LIGHT)
    assert day["level"].max() <= 2 and not day["unfamiliar"].any()
    dusk = add(range(24, 28), DARK)
    assert dusk["unfamiliar"].tolist() == [False] * 24 + [True] * 4
    assert dusk["level"].loc[24:].max() > 2  # too few to tell the beacons from the traffic

    night = add(range(28, 40), DARK)
    assert night["level"].max() <= 2 and not night["unfamiliar"].any()
    pd.testing.assert_frame_equal(night.loc[:23], day)
    [sector] = find_sectors(caller, ["S"])
    assert len(heat_of(caller, MODEL, sector, replay_at(caller, sector, 27))) == 4

    shutil.rmtree(assessment.levels_folder(caller.workspace, sector))
    at_once = assessment.assess_day(caller, [sector], 0, MODEL)["S"].scenes
    pd.testing.assert_frame_equal(at_once.set_index("tick"), night)


def test_the_first_images_of_a_sequence_are_doubted_until_they_show_its_map(add):
    assert add(range(6), DARK)["unfamiliar"].all()
    assert not add(range(6, 8), DARK)["unfamiliar"].any()


def test_a_training_set_has_a_backdrop_for_its_rarer_theme_too():
    images = Images.lazy(lambda row: picture(row, DARK if row >= 42 else LIGHT), 50)
    assert [each.has_map for each in images.backdrops()] == [True, True]
    assert MODEL.load().assess(images, "foreign").levels[np.arange(42, 50)].max() <= 2
