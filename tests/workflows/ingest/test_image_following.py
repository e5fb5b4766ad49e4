import errno
import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.imaging.png import to_png
from odm.sources.feeds import image_folder
from odm.sources.feeds.image_folder import ImageFolder
from odm.sources.recording import ReadOptions
from odm.store.workspace import Workspace
from odm.workflows.assess.periods import levels_between
from odm.workflows.assess.replays import pixels_of, replay_at
from odm.workflows.base.sectors import find_sectors
from odm.workflows.ingest import feeds, imports, removal
from odm.workflows.ingest.image_following import ImageFollower
from tests.centre import MINUTES, import_images, timeline
from tests.screenshots import screenshot, write_screenshots
from tests.waiting import PATIENCE_S, wait_until
from tests.workflows.ingest.test_sequences import contents


class Watch:
    def __init__(self, caller, folder, name="S", **how):
        folder.mkdir(exist_ok=True)
        self.said = []
        watched = ImageFolder(folder, ReadOptions(), **how)
        self.follower = ImageFollower(caller, watched, name, self.said.append)

    def look(self):
        """Twice, since a file has to be steady."""
        return [*self.follower.step(), *self.follower.step()]

    @property
    def skipped(self):
        return [line.partition("Skipped ")[2] for line in self.said if "Skipped" in line]


def state(caller):
    [feed] = feeds.feed_states(caller).values()
    return feed


@pytest.mark.both_databases
def test_new_images_get_the_levels_of_an_import_and_the_pages_see_them(centre, tmp_path):
    watch, [avalon] = Watch(centre, folder := tmp_path / "in"), find_sectors(centre, ["AVALON"])
    tables, ticks = [], [int(tick) for tick in MINUTES[20:23]]
    for tick in ticks:
        png = to_png(pixels_of(centre, replay_at(centre, avalon, tick)), ENCODING)
        (folder / f"{tick}.png").write_bytes(png)
        tables += watch.look()
        [period] = levels_between(centre, find_sectors(centre, ["S"]), tick, tick)
        assert period["level"].tolist() == tables[-1]["level"].tolist()
        assert state(centre).alive and state(centre).minute_s == tick
    assert watch.look() == [] and state(centre).images == 3
    import_images(centre, folder, "T")
    expected = timeline(centre).query("sector == 'T'")[["time", "level"]]
    assert pd.concat(tables)[["time", "level"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_an_image_that_is_a_second_late_leaves_no_gap_but_a_missing_one_does(centre, tmp_path):
    [avalon], start_s = find_sectors(centre, ["AVALON"]), int(MINUTES[20])
    watch = Watch(centre, folder := tmp_path / "in")
    png = to_png(pixels_of(centre, replay_at(centre, avalon, start_s)), ENCODING)
    for after_s in (0, 61, 120, 180, 240, 360):
        (folder / f"{start_s + after_s}.png").write_bytes(png)
    watch.look()
    [period] = levels_between(centre, find_sectors(centre, ["S"]), start_s, start_s + 360)
    assert pd.isna(period["level"]).nonzero()[0].tolist() == [5]


@pytest.mark.parametrize("padding", [b"", b"\0"])
def test_a_half_written_image_waits(caller, tmp_path, padding):
    watch, whole = Watch(caller, tmp_path / "in"), screenshot(1, "JPEG")
    (path := tmp_path / "in" / "1.jpg").write_bytes(whole[:9000] + padding * (len(whole) - 9000))
    watch.look()
    assert state(caller).images == 0 and not watch.skipped
    path.write_bytes(whole)
    os.utime(path, ns=(1, 1))
    watch.look()
    assert contents(caller) == {1: whole} and not state(caller).has_clock


def test_what_does_not_fit_is_named_once_and_the_rest_goes_on(caller, tmp_path, monkeypatch):
    monkeypatch.setattr(image_folder, "FINISHED_S", 0)
    watch = Watch(caller, folder := write_screenshots(tmp_path / "in", [0]))
    watch.look()
    for name, content, cause in [
        ("2026-06-01T05-01-00Z.png", b"text", "not a complete PNG"),
        ("2026-06-01T05-00-00Z.jpg", screenshot(7, "JPEG"), "different picture"),
        ("20260601_0502.png", screenshot(2), "--timezone"),
        ("2099-06-01T05-00-00Z.png", screenshot(3), "a day ahead"),
        ("legend.png", screenshot(4), "no time in its name"),
    ]:
        (folder / name).write_bytes(content)
        watch.look()
        assert watch.skipped[-1].startswith(name) and cause in watch.skipped[-1]
    write_screenshots(folder, [1])
    watch.look()
    assert list(contents(caller).values()) == [screenshot(0), screenshot(1)]
    assert len(watch.skipped) == 5
    with pytest.raises(Refusal, match="folder that exists"):
        ImageFolder(folder / "legend.png", ReadOptions())


@pytest.mark.parametrize("name", ["2026-06-01/05{:02}Z.png", "shot_{}.png", "a{}b/latest.png"])
def test_no_restart_or_import_doubles_an_image(caller, tmp_path, name):
    import_images(caller, folder := write_screenshots(tmp_path / "in", [1, 2], name), "S")
    for number in (3, 4, 5):
        Watch(caller, write_screenshots(folder, [number], name)).look()
        if number == 4:
            shutil.rmtree(caller.workspace.cache)
    assert list(contents(caller).values()) == [screenshot(n) for n in range(1, 6)]
    assert imports.list_imports(caller)[2].content == "3 images"
    removal.remove_import(caller, 2)
    assert len(contents(caller)) == 2
    Watch(caller, folder).look()
    assert len(contents(caller)) == 5


def test_one_file_that_is_overwritten_is_timed_by_its_writing(caller, tmp_path):
    watch, start_s = Watch(caller, tmp_path / "in", file_times=True), int(time.time()) - 900
    for number in range(3):
        write_screenshots(tmp_path / "in", [number], "latest.png")
        os.utime(tmp_path / "in" / "latest.png", (start_s + 300 * number,) * 2)
        watch.look()
    assert contents(caller) == {start_s + 300 * n: screenshot(n) for n in range(3)}
    assert state(caller).dead_after_s == 750


def test_a_full_disk_loses_nothing(caller, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    watch = Watch(caller, write_screenshots(tmp_path / "in", [0, 1]))
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "put", full)
        watch.look(), watch.look()
    assert sum("disk is full" in line for line in watch.said) == 1
    watch.look()
    assert len(contents(caller)) == 2


def test_the_command_names_a_folder_of_images_after_the_folder(caller, tmp_path):
    folder = write_screenshots(tmp_path / "S", [0])
    command = [sys.executable, "-m", "odm", "follow", folder, "--interval", "0.05"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: any(feed.images for feed in feeds.feed_states(caller).values()))
        finally:
            process.send_signal(signal.SIGTERM)
        said = process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 0 and "odm sector frame S" in said and "Stopped." in said
    assert list(contents(caller).values()) == [screenshot(0)]
