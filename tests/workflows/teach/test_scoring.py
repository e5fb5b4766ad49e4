import pytest

from odm.errors import Refusal
from odm.imaging.framing import Box, Framing
from odm.learning.settings import Settings
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest import framings
from odm.workflows.teach import datasets, scoring, training
from odm.workflows.teach.export import export_dataset
from tests.centre import import_images
from tests.screenshots import write_screenshots

pytestmark = pytest.mark.slow


def labelled(folder, numbers, name, at_random=()):
    write_screenshots(folder, numbers, name)
    rows = [f"{name.format(n)},{1 + n % 5},{int(n in at_random)}" for n in numbers]
    (folder / "labels.csv").write_text("\n".join(["file,level,evaluable", *rows]))
    return folder


def mask(caller, name, right):
    framing = Framing(masks=(Box(0.8, 0, right, 0.1),))
    framings.set_framing(caller, framings.find_sequence(caller, name), framing)


def test_a_model_is_not_scored_on_its_own_images_however_they_come_back(caller, tmp_path):
    import_images(caller, labelled(tmp_path / "a", range(20), "{}.png", at_random=[3]), "A")
    mask(caller, "A", 0.9)
    datasets.build_dataset(caller, "A")
    model = training.train_model(caller, "A", "model", Settings(epochs=1))
    assert "only 1 scene from" in (said := scoring.verdict(model.comparison))
    assert "not drawn at random and rated blind: 19" in said
    assert model.comparison["curve_scenes"] == 1
    assert "train it again" not in model.provenance_in(list_sectors(caller))

    for source, copy in ("AB", "BC"):
        export_dataset(caller, source, tmp_path / copy)
        mask(caller, source, 1)
        import_images(caller, tmp_path / copy, copy)
        mask(caller, copy, 0.95)
        datasets.build_dataset(caller, copy, sectors=[copy])
        with pytest.raises(Refusal, match="no scene to score"):
            scoring.evaluate_model(caller, "model", copy, holdout=0.9)
    assert "masks of A have changed: train it again" in model.provenance_in(list_sectors(caller))
    assert datasets.build_dataset(caller, "all")[-1].endswith("left out: 40.")
    assert [scene.sector for _, scene in datasets.labelled_scenes(caller, "all")] == ["A"] * 20

    import_images(caller, labelled(tmp_path / "t", range(25), "2026-06-01T05-{:02}-00Z.png"), "T")
    datasets.build_dataset(caller, "T", sectors=["T"])
    assert scoring.evaluate_model(caller, "model", "T")["scenes"] == 5
