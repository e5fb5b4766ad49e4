from dataclasses import asdict, replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from odm.assets import STARTER
from odm.errors import Refusal
from odm.learning import container
from odm.learning.card import read_card, read_gallery
from odm.learning.checkpoint import load, save


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def test_a_saved_model_assesses_as_before(plot_model, plots, path):
    save(plot_model.with_scores({"accuracy": 0.5}), path)
    before, after = (
        m.assess(plots.images.take(slice(9)), "foreign") for m in (plot_model, load(path))
    )
    np.testing.assert_equal(asdict(before), asdict(after))
    assert read_card(path) == replace(plot_model.card, scores={"accuracy": 0.5})
    np.testing.assert_equal(asdict(read_gallery(path)), asdict(plot_model.gallery))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(starter, path, monkeypatch):
    def full(_):
        raise OSError("disk full")

    path.write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="disk full"):
        save(starter, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("read", [load, read_card, read_gallery])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: b"", "not a whole safetensors file"),
        (lambda data: data[:-100], "not a whole safetensors file"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "checksum"),
        (lambda data: data.replace(b"formula", b"peoples"), "checksum"),
        (lambda data: data.replace(b'"odm":"2"', b'"odm":"7"'), "format 7"),
        (lambda _: safetensors.numpy.save({"w": np.ones(3)}), "not an ODM checkpoint"),
    ],
)
def test_a_damaged_file_is_refused(path, read, damage, cause):
    path.write_bytes(damage(STARTER.read_bytes()))
    with pytest.raises(Refusal, match=cause):
        read(path)


def test_a_pickle_a_missing_file_and_a_huge_one_are_refused(path):
    with pytest.raises(Refusal, match="no checkpoint file"):
        load(path)
    torch.save(torch.nn.Linear(1, 1), path)
    with pytest.raises(Refusal, match="not a whole safetensors file"):
        load(path)
    with path.open("wb") as file:
        file.truncate(container.LARGEST_MB * 10**6 + 1)
    with pytest.raises(Refusal, match="larger than"):
        load(path)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("network.reader.first", lambda array: array * np.nan, "not finite"),
        ("network.reader.first", lambda array: array[1:], "not those of the default model"),
        ("network.reader.last", lambda array: array.astype(float) * 1e308, "not finite|no numbers"),
        ("network.taught.cuts", lambda array: array[::-1], "not in order"),
        ("gallery.embeddings", lambda array: array[:, 1:], "does not fit its network"),
        ("gallery.embeddings", lambda array: array * 9, "not normalised"),
        ("gallery.levels", lambda array: array + 1, "other than 1 to 5"),
        ("gallery.ticks", lambda array: array[1:], "do not fit together"),
        ("gallery.sectors", lambda array: array + 9000, "missing or of the wrong kind"),
    ],
)
def test_unsound_tensors_are_refused_even_with_a_right_checksum(path, name, change, cause):
    with container.opened(STARTER) as (description, tensors), np.errstate(over="ignore"):
        container.write(path, description, tensors | {name: change(tensors[name])})
    with pytest.raises(Refusal, match=cause):
        load(path)


@pytest.mark.parametrize(
    ("part", "change", "cause"),
    [
        ("card", {"encoding": "odm-cells-0"}, "another version.*train again"),
        ("card", {"backbone": "small", "settings": {"dimensions": 16}}, "not those of the small"),
        ("card", {"source": "experts"}, "not that of a model"),
        ("card", {"settings": {"dimensions": 10**9}}, "settings are out of range"),
        ("card", {"surprise": 1}, "wrong kind"),
        ("card", {"scores": {"accuracy": "high"}}, "scores"),
        ("calibration", {"blur": 0}, "calibration"),
    ],
)
def test_an_unsound_description_is_refused(path, part, change, cause):
    with container.opened(STARTER) as (description, tensors):
        container.write(path, description | {part: description[part] | change}, tensors)
    with pytest.raises(Refusal, match=cause):
        load(path)
