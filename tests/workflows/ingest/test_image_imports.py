import shutil

import numpy as np
import pytest

from odm.errors import Refusal
from odm.learning.examples import split_by_time
from odm.sources.recording import ReadOptions
from odm.workflows.base import sectors
from odm.workflows.ingest import imports, removal
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import datasets
from odm.workflows.teach.examples import examples_of
from odm.workflows.teach.export import dataset_zip, export_dataset
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import (
    MINUTES,
    import_images,
    signed_in,
    timeline,
    write_dotted_images,
    write_formula_votes,
)


def test_uploaded_images_can_be_labelled_at_once_by_one_person(caller, tmp_path):
    folder = write_dotted_images(tmp_path / "images", 12, labelled=False)
    assert import_images(caller, folder, "../x", preview=True).period == "image 1 to image 12"
    assert sectors.list_sectors(caller) == []
    import_images(caller, folder, "../x")
    assert import_images(caller, folder, "../x").known
    chief, [sector] = signed_in(caller, "chief", "supervisor"), sectors.list_sectors(caller)
    campaigns.draw_more(chief, sector)
    campaign = campaigns.solo_campaign(chief, sector)
    for _ in range(ballots.next_ballot(chief, campaign)[1].left):
        ballot = ballots.next_ballot(chief, campaign)[0]
        assert len(ballot.replay.images) == min(ballot.replay.tick, 5)
        ballots.vote(chief, ballot.task_id, ballot.replay.tick % 5 + 1)

    removal.remove_sector(caller, "../x")
    datasets.build_dataset(chief, "set")
    examples = examples_of(chief, "set")
    assert (
        examples.levels.tolist() == [tick % 5 + 1 for tick in range(1, 13)]
        and not examples.axis.timed
    )
    export_dataset(chief, "set", tmp_path / "out")
    assert len(list((tmp_path / "out").glob("0000??-x.png"))) == 12


def test_a_campaign_needs_no_model_that_reads_the_images(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "images", 12, labelled=False), "S")
    campaigns.start_campaign(caller, "c", ["S"], 7)
    assert campaigns.list_campaigns(caller)[0].scenes == 7
    with pytest.raises(Refusal, match="label some of its scenes and train one"):
        timeline(caller)


def test_a_different_picture_never_replaces_one(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "a", 5), "S")
    files = sorted(caller.workspace.files.iterdir())
    with pytest.raises(Refusal, match="different picture"):
        import_images(caller, write_dotted_images(tmp_path / "b", 5, seed=1), "S")
    assert sorted(caller.workspace.files.iterdir()) == files


def test_labels_go_with_their_import_and_no_other(caller, tmp_path):
    folder = write_dotted_images(tmp_path / "a", 6)
    import_images(caller, folder, "S")
    shutil.move(folder / "L-2", folder / "L-5")
    import_images(caller, folder, "S")
    assert consensus.voted_levels(caller)["level"].tolist() == [1, 1, 1, 5, 5, 5]
    removal.remove_import(caller, 2)
    assert consensus.voted_levels(caller)["level"].tolist() == [1, 1, 1, 2, 2, 2]
    removal.remove_import(caller, 1)
    assert consensus.voted_levels(caller).empty and sectors.list_sectors(caller) == []


def test_an_exported_set_reads_back_to_the_same_images_labels_and_levels(centre, tmp_path):
    import_votes(
        centre, write_formula_votes(centre, tmp_path / "votes.csv", MINUTES[::6]), simulated=True
    )
    datasets.build_dataset(centre, "set")
    (tmp_path / "set.zip").write_bytes(dataset_zip(centre, "set"))
    import_images(centre, tmp_path / "set.zip", "copy")
    datasets.build_dataset(centre, "copy", sectors=["copy AVALON", "copy BRIGADOON"])

    original, copy = (examples_of(centre, name) for name in ("set", "copy"))
    for field in ("images", "levels", "ticks", "evaluable", "encoding", "source"):
        assert np.array_equal(getattr(copy, field), getattr(original, field))
    levels = timeline(centre).pivot(index="time", columns="sector", values="level").dropna()
    assert len(levels) == 20 and levels["copy AVALON"].equals(levels["AVALON"])

    with pytest.raises(Refusal, match="same scenes twice"):
        datasets.build_dataset(centre, "both")

    removal.remove_sector(centre, "copy AVALON")
    assert consensus.voted_levels(centre)["sector"].value_counts().to_dict() == dict.fromkeys(
        ["AVALON", "BRIGADOON", "copy BRIGADOON"], 20
    )
    assert not import_images(centre, tmp_path / "set.zip", "copy").known
    assert len(consensus.voted_levels(centre)) == 80


@pytest.mark.parametrize("numbers_run_on", [True, False])
def test_folders_numbered_level_by_level_are_held_out_level_by_level(
    caller, tmp_path, numbers_run_on
):
    files = iter(sorted(write_dotted_images(tmp_path / "all", 40, labelled=False).iterdir()))
    for level, count in enumerate([5, 5, 20, 5, 5], 1):
        (folder := tmp_path / "images" / f"L-{level}").mkdir(parents=True)
        for number in range(count):
            next(files).rename(folder / f"{number + 100 * level * numbers_run_on}.png")
    import_images(caller, tmp_path / "images", "S")
    datasets.build_dataset(caller, "set")
    latest = split_by_time(examples_of(caller, "set"), 0.2)[1]
    assert latest.levels.tolist() == [1, 2, 3, 3, 3, 3, 4, 5]


def test_images_read_with_a_corrected_zone_replace_their_earlier_import(caller, tmp_path):
    folder = write_dotted_images(tmp_path / "a", 4)
    for path in list(folder.rglob("*.png")):
        path.rename(path.with_name(f"20260601_{int(path.stem) + 10}00.png"))
    import_images(caller, folder, "S", None, ReadOptions(timezone="UTC"))
    right = ReadOptions(timezone="+02:00")  # two of its times are those of other pictures so far
    with pytest.raises(Refusal, match="--replace"):
        import_images(caller, folder, "S", None, right)
    with pytest.raises(Refusal, match="different picture"):
        import_images(caller, folder, "S", None, right, replace=False)
    assert import_images(caller, folder, "S", None, right, preview=True).earlier == [1]
    assert not import_images(caller, folder, "T", None, right, preview=True).earlier
    import_images(caller, folder, "S", None, right, replace=True)
    votes = consensus.voted_levels(caller).sort_values("tick")
    assert (votes["tick"] // 3600 % 24).tolist() == [9, 10, 11, 12]
    assert votes["level"].tolist() == [1, 1, 1, 2]
    assert list(imports.list_imports(caller)) == [2]
