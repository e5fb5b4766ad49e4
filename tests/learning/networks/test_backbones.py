import numpy as np
import pytest
import torch

from odm.imaging.images import Images
from odm.learning.networks import backbones
from odm.learning.settings import Settings


@pytest.fixture
def convolutions():
    before = torch.backends.cudnn.conv.fp32_precision
    yield torch.backends.cudnn.conv
    torch.backends.cudnn.conv.fp32_precision = before


@pytest.mark.parametrize("callers", ["tf32", "ieee"])
def test_embedding_has_full_precision_and_leaves_the_callers_alone(convolutions, callers):
    convolutions.fp32_precision = callers
    torch.manual_seed(0)
    network, used = backbones.build("small", Settings("small")).eval(), []
    pixels = np.random.default_rng(0).integers(256, size=(3, 224, 224, 3), dtype=np.uint8)
    on_cpu = network(torch.from_numpy(pixels)).detach().numpy()
    network.register_forward_hook(lambda *_: used.append(convolutions.fp32_precision))

    assert backbones.embed(network, Images.of(pixels)) == pytest.approx(on_cpu, abs=2e-6)
    assert (used, convolutions.fp32_precision) == (["ieee"], callers)
