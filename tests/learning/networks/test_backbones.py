import numpy as np
import pytest
import torch

from odm.imaging.images import Images
from odm.learning.networks import backbones
from odm.learning.settings import Settings


def test_embedding_has_full_precision_on_any_device_and_leaves_torchs_flags_alone():
    torch.manual_seed(0)
    network, rounded = backbones.build("small", Settings("small")).eval(), []
    pixels = np.random.default_rng(0).integers(256, size=(3, 224, 224, 3), dtype=np.uint8)
    on_cpu = network(torch.from_numpy(pixels)).detach().numpy()
    network.register_forward_hook(lambda *_: rounded.append(torch.backends.cudnn.allow_tf32))

    assert backbones.embed(network, Images.of(pixels)) == pytest.approx(on_cpu, abs=2e-6)
    assert rounded == [False]
    assert torch.backends.cudnn.allow_tf32
