"""Released checkpoints open, and give the levels that they gave. Never change a file in `formats/`.

Each `N-NETWORK.safetensors` was written by the release of format N, from simulated votes.
`N.json` has the levels that it gave the simulated `scenes.npz`, or the fixture `plots`.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from odm.learning.card import read_gallery
from odm.learning.checkpoint import load
from odm.learning.container import VERSIONS

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize(
    ("version", "network"), [*product(VERSIONS, ["cells", "small"]), ("2", "pictures")]
)
def test_a_released_checkpoint_gives_its_levels(version, network, plots):
    path = FORMATS / f"{version}-{network}.safetensors"
    model, then = load(path), json.loads((FORMATS / f"{version}.json").read_text())[network]
    images = np.load(FORMATS / "scenes.npz")["images"] if network == "cells" else plots.images
    now = model.assess(images, model.card.encoding).levels
    assert len(set(then)) == 5 and np.mean(now == np.array(list(then), int)) >= 0.98
    assert (read_gallery(path).embeddings == model.gallery.embeddings).all()
