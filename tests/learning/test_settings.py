import pytest

from odm.errors import Refusal
from odm.learning.settings import PRESETS, Settings


def test_the_paper_preset_is_the_papers_recipe():
    paper = PRESETS["paper"]
    assert (paper.backbone, paper.dimensions, paper.holdout) == ("googlenet", 512, 0.3)
    assert (paper.epochs, paper.learning_rate, paper.halve_every) == (80, 1e-4, 10)
    assert (paper.alpha, paper.margin, paper.temperature, paper.summed) == (1.4, 0.8, 20, True)
    assert not any([paper.centred, paper.ordinal_weight, paper.shift_px, paper.calibration_share])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"epochs": 0}, "epochs must be from 1"),
        ({"seed": -1}, "seed"),
        ({"holdout": float("nan")}, "holdout"),
        ({"alpha": 0.5}, "less than alpha"),
        ({"backbone": "resnet"}, "not a backbone"),
        ({"pretrained": "torchvision"}, "for GoogLeNet"),
    ],
)
def test_impossible_settings_are_refused(wrong, cause):
    with pytest.raises(Refusal, match=cause):
        Settings(**wrong)
