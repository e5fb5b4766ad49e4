from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from torchvision.models import GoogLeNet, GoogLeNet_Weights

from odm.airspace.factors import factors
from odm.errors import Refusal
from odm.learning import checkpoint, neighbours
from odm.learning.fitting.training import new_network, train
from odm.learning.settings import PRESETS, Settings

QUICK = Settings(epochs=2)


@pytest.fixture(scope="module")
def opinion(traffic):
    """A panel that minds turns, hand-overs and the boundary, and not conflicts."""
    table = pd.concat(map(factors, traffic))
    load = table.eval("0.3 * aircraft + 2 * changing_track + 2 * handovers + along_boundary")
    return (load**0.8 / 2.2).to_numpy()


def test_noisy_votes_teach_an_opinion_that_the_starter_does_not_hold(simulated, opinion, starter):
    truth = opinion.clip(1, 5).round().astype(int)
    votes = (opinion + np.random.default_rng(0).normal(0, 0.35, 600)).clip(1, 5).round().astype(int)
    learning, new, points = (
        replace(simulated, levels=votes).take(np.arange(300)),
        slice(300, 600),
        [],
    )
    model = train(learning, Settings(), starter, points.append)
    given = model.assess(simulated.images[new], simulated.encoding)
    before = starter.assess(simulated.images[new], simulated.encoding)
    assert np.mean(before.levels == truth[new]) < 0.6
    assert np.mean(given.levels == truth[new]) > 0.85
    assert 0.85 < np.mean((given.low <= votes[new]) & (votes[new] <= given.high)) < 0.97
    shares = neighbours.vote(given.embeddings, model.gallery.embeddings, model.gallery.levels)
    assert np.mean(shares.argmax(axis=1) + 1 == given.levels) > 0.85
    assert (model.card.backbone, model.card.fine_tuned, model.card.trained_scenes) == (
        "cells",
        True,
        300,
    )
    assert [point["epoch"] for point in points] == list(range(1, 21))
    assert points[-1]["loss"] < points[0]["loss"]


def test_a_doubtful_label_counts_less(simulated, starter):
    examples = simulated.take(np.arange(0, 600, 4))
    wrong = np.arange(150) % 3 > 0
    levels = np.where(wrong, np.minimum(examples.levels + 1, 5), examples.levels)
    sure, voted = np.eye(5)[examples.levels - 1], np.eye(5)[levels - 1]
    hard = replace(examples, levels=levels)
    soft = replace(hard, soft=0.55 * voted + 0.45 * sure)
    right = [
        np.mean(
            train(e, QUICK, starter).assess(simulated.images, e.encoding).levels == simulated.levels
        )
        for e in (hard, soft)
    ]
    assert right[1] > right[0] + 0.2


def test_the_same_seed_gives_the_same_model_whatever_its_base_had_learnt(simulated, starter):
    first = train(simulated.take(np.arange(0, 600, 10)), QUICK, starter)
    examples = simulated.take(np.arange(5, 600, 10))
    one, other = (train(examples, QUICK, base) for base in (starter, first))
    assert (one.gallery.embeddings == other.gallery.embeddings).all()


@pytest.mark.parametrize("backbone", ["auto", "small"])
def test_the_fewest_scenes_all_alike_still_give_a_sound_model(
    simulated, starter, backbone, tmp_path
):
    alike = replace(simulated.take(np.zeros(20, int)), levels=np.array([1, 2, 3, 4, *[5] * 16]))
    settings = Settings(backbone, epochs=1, epoch_scenes=0)
    checkpoint.save(train(alike, settings, starter), tmp_path / "model")
    given = checkpoint.load(tmp_path / "model").assess(simulated.images[:20], alike.encoding)
    assert given.probabilities.sum(axis=1) == pytest.approx(1)


def test_foreign_images_train_the_small_network_from_scratch(plots, plot_model):
    assert (plot_model.card.backbone, plot_model.card.fine_tuned) == ("small", False)
    assert len(plot_model.gallery.ticks) == 75
    assert (
        np.mean(plot_model.assess(plots.images[75:], "foreign").levels == plots.levels[75:]) > 0.8
    )


def test_a_missing_level_is_refused(simulated, starter):
    with pytest.raises(Refusal, match=r"5 \(High\)"):
        train(simulated.take(simulated.levels < 5), QUICK, starter)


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
    model = train(plots.take(np.arange(20)), paper(imagenet_file))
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
