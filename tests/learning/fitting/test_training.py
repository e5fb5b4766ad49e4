from dataclasses import replace

import numpy as np
import pytest
import torch
from torchvision.models import GoogLeNet, GoogLeNet_Weights

from odm.errors import Refusal
from odm.learning import checkpoint
from odm.learning.fitting.training import new_network, train
from odm.learning.settings import PRESETS, Settings


@pytest.mark.parametrize("backbone", ["auto", "small"])
def test_the_fewest_scenes_all_alike_still_give_a_sound_model(
    simulated, starter, backbone, tmp_path
):
    alike = replace(
        simulated.take(np.zeros(20, int)), contexts={}, levels=np.array([1, 2, 3, 4, *[5] * 16])
    )
    settings = Settings(backbone, epochs=1, epoch_scenes=0)
    checkpoint.save(train(alike, settings, starter).model, tmp_path / "model")
    given = checkpoint.load(tmp_path / "model").assess(
        simulated.images.take(slice(20)), alike.encoding
    )
    assert given.probabilities.sum(axis=1) == pytest.approx(1)


def test_the_small_network_learns_from_scratch(plots, plot_model):
    assert (plot_model.card.backbone, plot_model.card.fine_tuned) == ("small", False)
    assert len(plot_model.gallery.ticks) == 75
    assert (
        np.mean(
            plot_model.assess(plots.images.take(slice(75, None)), "foreign").levels
            == plots.levels[75:]
        )
        > 0.8
    )


def test_a_network_from_scratch_needs_every_level(simulated, starter):
    with pytest.raises(Refusal, match=r"5 \(High\)"):
        train(simulated.take(simulated.levels < 5), Settings("small"), starter)


def test_the_papers_loss_and_recipe_learn_without_collapsing(plots):
    """On the small network, since GoogLeNet would take minutes."""
    settings = replace(
        PRESETS["paper"], backbone="small", epochs=8, learning_rate=2e-3, epoch_scenes=300
    )
    model = train(plots.take(np.arange(75)), settings, None).model
    assert (
        np.mean(
            model.assess(plots.images.take(slice(75, None)), "foreign").levels == plots.levels[75:]
        )
        > 0.6
    )


@pytest.fixture(scope="module")
def imagenet_file(tmp_path_factory):
    """Weights of the published file's form, with its auxiliary heads."""
    path = tmp_path_factory.mktemp("private-folder") / "googlenet.pth"
    torch.save(GoogLeNet(init_weights=True).state_dict(), path)
    return path


def paper(pretrained):
    return replace(PRESETS["paper"], epochs=1, pretrained=str(pretrained))


@pytest.mark.slow
def test_the_paper_preset_trains_from_a_file_and_forgets_its_path(plots, imagenet_file, tmp_path):
    model = train(plots.take(np.arange(20)), paper(imagenet_file), None).model
    first = torch.load(imagenet_file)["conv1.conv.weight"].numpy()
    assert 0 < np.abs(model.weights["body.conv1.conv.weight"] - first).max() < 2e-4
    checkpoint.save(model, tmp_path / "model")
    assert b"private-folder" not in (tmp_path / "model").read_bytes()
    assert checkpoint.load(tmp_path / "model").gallery.embeddings.shape == (20, 512)


def test_unusable_pretrained_weights_are_refused(plots, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(GoogLeNet_Weights, "get_state_dict", offline)
    torch.save({"weight": torch.zeros(1)}, tmp_path / "other.pth")
    torch.save(torch.nn.Linear(1, 1), tmp_path / "pickled.pth")
    (tmp_path / "text.safetensors").write_text("hello")
    causes = {
        "torchvision": "Could not download",
        tmp_path / "absent.pth": "no file",
        tmp_path / "other.pth": "does not hold torchvision's GoogLeNet",
        tmp_path / "pickled.pth": "file of weights",
        tmp_path / "text.safetensors": "file of weights",
    }
    for source, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            new_network("googlenet", paper(source), plots)
