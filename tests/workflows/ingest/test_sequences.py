import io
import shutil

import numpy as np
import pytest
from PIL import Image

from odm.errors import Refusal
from odm.imaging.png import FOREIGN, to_png
from odm.store.backup import back_up, restore
from odm.store.images import image_files, read_picture
from odm.store.integrity import check
from odm.store.workspace import Workspace
from odm.workflows.assess.replays import replay_at
from odm.workflows.base.sectors import days_of, find_sectors, list_sectors
from odm.workflows.ingest import imports, removal
from odm.workflows.ingest.image_imports import import_batches, suggested_name
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import import_images
from tests.command import odm
from tests.screenshots import screenshot, write_screenshots


def contents(caller, name="S"):
    [sector] = find_sectors(caller, [name])
    days = (image_files(caller.workspace, sector.id, day) for day in days_of(caller, sector))
    return {t: (caller.workspace.files / f).read_bytes() for day in days for t, f in day.items()}


def zipped(folder):
    return folder.with_name(shutil.make_archive(folder, "zip", folder).rpartition("/")[2])


def test_originals_are_kept_byte_for_byte_and_outlast_a_backup(caller, tmp_path):
    folder = write_screenshots(write_screenshots(tmp_path / "a", [1], "{}.png"), [2], "{}.jpg")
    import_images(caller, folder, "S")
    assert contents(caller) == {1: screenshot(1), 2: screenshot(2, "JPEG")}
    back_up(caller.workspace, tmp_path / "backup.zip")
    restore(other := Workspace(tmp_path / "other"), tmp_path / "backup.zip")
    assert check(other) == [] and {p.suffix for p in other.files.iterdir()} == {".png", ".jpg"}
    removal.remove_sector(caller, "S")
    assert not list(caller.workspace.files.iterdir())


def test_several_zips_go_into_a_known_sequence_all_or_none(caller, tmp_path):
    first, second, third = (
        zipped(write_screenshots(tmp_path / name, numbers))
        for name, numbers in {"a": [0, 1], "b": [1, 2], "c": [3]}.items()
    )
    import_images(caller, first, "West")
    (write_screenshots(tmp_path / "d", [4]) / "2026-06-01T05-09-00Z.png").write_bytes(
        screenshot(9)[:3000]
    )
    refused = odm("import", "images", second, tmp_path / "d", "--sector", "west", fails=True)
    assert "05-09-00Z.png: This is not a complete PNG" in refused.stderr
    assert len(list(caller.workspace.files.iterdir())) == 2

    (labels := tmp_path / "l.csv").write_text(
        "file,level\n2026-06-01T05-02-00Z.png,4\n2026-06-01T05-03-00Z.png,5\n"
    )
    said = odm("import", "images", second, third, "--sector", "west", "--labels", labels)
    assert "'West' has 2 images, and gains 1." in said.stdout
    assert "odm sector frame West --mask" in said.stderr
    assert list(contents(caller, "West").values()) == [screenshot(n) for n in range(4)]
    assert consensus.voted_levels(caller)["level"].tolist() == [4, 5]
    assert len(list_sectors(caller)) == 1 and len(imports.list_imports(caller)) == 3


def test_batches_that_count_from_one_are_numbered_on_when_asked_and_never_twice(caller, tmp_path):
    batches = [tmp_path / "a", tmp_path / "b"]
    for batch, numbers in zip(batches, [(1, 2), (3, 4)], strict=True):
        batch.mkdir()
        for place, number in enumerate(numbers, 1):
            (batch / f"{place}.png").write_bytes(screenshot(number))
    with pytest.raises(Refusal, match="--append"):
        import_batches(caller, batches, "S")
    summaries = import_batches(caller, batches, "S", append=True)
    assert "numbered on as images 3–4" in summaries[1].notes[-1]
    (labels := tmp_path / "l.csv").write_text("file,level\nb/2.png,5\n")
    import_batches(caller, batches, "S", labels, append=True)
    assert contents(caller) == {number: screenshot(number) for number in (1, 2, 3, 4)}
    assert consensus.voted_levels(caller)[["tick", "level"]].to_numpy().tolist() == [[4, 5]]


def test_names_without_numbers_go_on_by_themselves(caller, tmp_path):
    (folder := tmp_path / "a").mkdir()
    for number, name in enumerate(["calm", "storm", "busy"]):
        (folder / f"{name}.png").write_bytes(screenshot(number))
        import_images(caller, folder, "S")
    assert contents(caller) == {number: screenshot(number) for number in range(3)}


def test_the_same_pixels_in_another_file_are_no_different_picture(caller, tmp_path):
    import_images(caller, folder := write_screenshots(tmp_path / "a", [1], "{}.png"), "S")
    Image.open(io.BytesIO(screenshot(1))).save(folder / "1.png", compress_level=1)
    assert import_images(caller, folder, "S").known and contents(caller) == {1: screenshot(1)}


@pytest.mark.both_databases
def test_originals_take_the_place_of_small_copies_and_the_votes_stay(caller, controller, tmp_path):
    originals = write_screenshots(tmp_path / "new", range(1, 4), "L-2/{}.jpg")
    (copies := tmp_path / "old" / "L-2").mkdir(parents=True)
    for path in originals.rglob("*.jpg"):
        small = Image.open(path).resize((224, 224), Image.Resampling.BILINEAR)
        (copies / f"{path.stem}.png").write_bytes(to_png(np.asarray(small), FOREIGN))
    import_images(caller, copies.parent, "S")
    campaign = campaigns.start_campaign(caller, "c", ["S"], 3)
    ballots.vote(controller, ballots.next_ballot(controller, campaign)[0].task_id, 5)
    votes = [consensus.votes_table(caller, pool) for pool in consensus.pools_with_votes(caller)]
    same = {"ODM_DATABASE_URL": caller.workspace.database_url}
    refused = odm("sector", "frame", "S", "--mask", "0,0,99,24", fails=True, env=same)
    assert "in per cent" in refused.stderr

    with pytest.raises(Refusal, match="different picture"):
        import_images(caller, write_screenshots(tmp_path / "other", [6], "1.jpg"), "S")
    assert not import_images(caller, originals, "S", preview=True).known
    assert "small copies: 3." in " ".join(import_images(caller, originals, "S").notes)

    assert contents(caller) == {number: screenshot(number, "JPEG") for number in (1, 2, 3)}
    assert {path.suffix for path in caller.workspace.files.iterdir()} == {".jpg"}
    assert list(imports.list_imports(caller)) == [1] and import_images(caller, originals, "S").known
    for before, pool in zip(votes, consensus.pools_with_votes(caller), strict=True):
        assert consensus.votes_table(caller, pool).equals(before)
    shown = ballots.next_ballot(controller, campaign)[0].replay
    assert shown == replay_at(caller, list_sectors(caller)[0], shown.tick)


def test_a_transparent_sequence_has_one_background_also_where_it_is_empty(caller, tmp_path):
    for number, ink in enumerate([(0, 0, 0, 0), (0, 0, 0, 255), (255, 255, 255, 255)]):
        (image := Image.new("RGBA", (9, 9))).putpixel((4, 4), ink)
        (folder := tmp_path / str(number)).mkdir()
        image.save(folder / f"{number}.png")
        import_images(caller, folder, "S")
    [sector] = list_sectors(caller)
    files = image_files(caller.workspace, sector.id, 0).values()
    pictures = [read_picture(caller.workspace, file, sector.framing) for file in files]
    assert [p[0, 0, 0] for p in pictures] == [255] * 3 and pictures[1][4, 4, 0] == 0


def test_a_replay_reaches_back_over_midnight(caller, tmp_path):
    write_screenshots(tmp_path / "a", [58, 59], "2026-06-01T23-{}-00Z.png")
    import_images(caller, write_screenshots(tmp_path / "a", [0], "2026-06-02T00-00-00Z.png"), "S")
    assert len(replay_at(caller, list_sectors(caller)[0], max(contents(caller))).images) == 3


@pytest.mark.parametrize(
    ("files", "known", "name"),
    [
        (["dots.zip"], ["West"], "dots"),
        (["WEST.zip"], ["West", "West high"], "West"),
        (["west-high 2.zip"], ["West", "West high"], "West high"),
        (["western.zip"], ["West"], "western"),
        (["west-day2.zip"], ["west-day1"], "west-day1"),
        (["west_2026-06-02.zip"], ["west_2026-06-01"], "west_2026-06-01"),
        (["west (1).zip"], ["west"], "west"),
        (["sector2.zip"], ["sector1"], "sector2"),
        (["sector 2.zip"], ["sector 1"], "sector 2"),
        (["2026-06-02.zip"], ["West"], "2026-06-02"),
        (["west-part1.zip", "west-part2.zip"], [], "west"),
        (["WEST_20260601_0500.png", "WEST_20260601_0501.png"], [], "WEST"),
        (["1.png", "2.png"], ["West"], "Images"),
    ],
)
def test_the_name_that_is_offered(files, known, name):
    assert suggested_name(files, known) == name
