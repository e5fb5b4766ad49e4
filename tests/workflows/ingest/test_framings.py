import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from odm.errors import Refusal
from odm.imaging.framing import UNFRAMED, Box, Framing
from odm.workflows.assess.assessment import levels_folder
from odm.workflows.assess.pictures import thumbnail_of
from odm.workflows.assess.radar_views import replay_view
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest import framings, removal
from odm.workflows.teach import datasets
from odm.workflows.teach.export import dataset_zip
from odm.workflows.voting import ballots, campaigns
from tests.centre import import_images
from tests.command import odm, table
from tests.screenshots import CLOCK, SECRET, SIZE, sent, shows_clock, write_screenshots

MASK = ",".join(map(str, CLOCK))


@pytest.mark.both_databases
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_masked_clock_reaches_neither_rater_nor_model(caller, controller, tmp_path, suffix):
    name = f"L-3/2026-06-01T05-{{:02}}-00Z.{suffix}"
    import_images(caller, write_screenshots(tmp_path / "a", range(3), name), "S")
    campaign = campaigns.start_campaign(caller, "c", ["S"], 3)
    datasets.build_dataset(caller, "set")

    def seen():
        replay = ballots.next_ballot(controller, campaign)[0].replay
        view = replay_view(controller, replay)
        shown = [
            sent(each["src"]) for each in [*view["pictures"], thumbnail_of(controller, replay)]
        ]
        assert not any(SECRET.encode() in content for content, _ in shown)
        words = json.dumps(view | {"pictures": [each | {"src": ""} for each in view["pictures"]]})
        assert not any(word in words for word in ("2026", "05-", replay.images[-1][:8]))
        with zipfile.ZipFile(io.BytesIO(dataset_zip(caller, "set"))) as archive:
            files = [archive.read(n) for n in archive.namelist() if n != "labels.csv"]
        return [pixels for _, pixels in shown] + [Image.open(io.BytesIO(file)) for file in files]

    assert all(map(shows_clock, seen())) and seen()[0].shape == (400, 640, 3)
    removal.remove_sector(caller, "S")
    framing = Framing(Box(0.25, 0, 1, 1), (Box.parse(MASK, SIZE),))
    sequence = framings.find_sequence(caller, "s")
    assert sequence.removed and shows_clock(framings.sample_of(caller, sequence, 2).under(UNFRAMED))
    framings.set_framing(caller, sequence, framing)
    assert not any(map(shows_clock, seen())) and seen()[0].shape == (400, 480, 3)
    with pytest.raises(Refusal, match="changed meanwhile"):
        framings.set_framing(caller, sequence, UNFRAMED)

    assert "crop and masks of 'S' apply" in import_images(caller, tmp_path / "a", "S").notes[-1]
    assert list_sectors(caller)[0].framing == framing and framings.unchecked_names(caller) == ["S"]


def test_the_command_sets_changes_and_removes_a_framing(caller, tmp_path):
    import_images(caller, write_screenshots(tmp_path / "a", range(2)), "S")
    [unframed], frame = list_sectors(caller), ("sector", "frame", "s")
    odm(*frame, "--mask", MASK, "--dry-run", "--preview", tmp_path / "p.png")
    assert not shows_clock(Image.open(tmp_path / "p.png"))
    assert table(*frame).to_numpy().tolist() == [["image", 0, 0, 640, 400]]
    assert framings.unchecked_names(caller) == ["S"]

    odm(*frame, "--mask", MASK, "--crop", "10%,0,100%,50%")
    assert table(*frame, "--mask", "0,0,9,9").to_numpy().tolist()[1:] == [
        ["crop", 64, 0, 640, 200],
        ["mask 1", *CLOCK],
        ["mask 2", 0, 0, 9, 9],
    ]
    assert framings.unchecked_names(caller) == []
    workspace = caller.workspace
    assert levels_folder(workspace, list_sectors(caller)[0]) != levels_folder(workspace, unframed)
    for bad in (["--unmask", "3"], ["--mask", "540,0,100,24"], ["--crop", MASK, "--no-crop"]):
        odm(*frame, "--no-masks", *bad, fails=True)
    left = table(*frame, "--unmask", 1, "--no-crop").to_numpy().tolist()
    assert np.array_equal(left[1:], [["mask 1", 0, 0, 9, 9]])
    odm(*frame, "--no-masks")
    assert list_sectors(caller) == [unframed]
