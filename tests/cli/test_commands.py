import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from odm.workflows.base import accounts
from tests.centre import write_dotted_images
from tests.command import odm, table


def test_the_timeline_is_csv_in_utc_and_says_where_its_levels_come_from(centre):
    result = odm(
        "timeline", "avalon", "--from", "2026-06-01T07:00+02:00", "--to", "2026-06-01 05:01"
    )
    header, *rows = result.stdout.splitlines()
    assert header.startswith("sector,time,level,confidence,aircraft,")
    assert [row[:27] for row in rows] == [
        "AVALON,2026-06-01T05:00:00Z",
        "AVALON,2026-06-01T05:01:00Z",
    ]
    assert "formula on simulated traffic" in result.stderr


@pytest.mark.slow
def test_a_labelled_folder_goes_through_training_and_evaluation_to_the_timeline(tmp_path):
    odm("import", "images", write_dotted_images(tmp_path / "images"), "--sector", "=1+1")
    assert "Provisional levels" in odm("timeline").stderr
    odm("dataset", "build", "set")
    assert table("dataset", "list")[["scenes", "source"]].to_numpy().tolist() == [[100, "file"]]
    odm("train", "set", "--name", "dots", "--holdout", "0.3", "--epochs", "1")

    scores = table("evaluate", "dots", "set").set_index("model")
    assert scores["scenes"].to_dict() == {
        "dots": 30,
        "image-starter": 30,
        "the commonest level": 30,
    }
    assert scores.loc["dots", "accuracy"] >= 0.8 > scores.loc["the commonest level", "accuracy"]
    odm("import", "images", tmp_path / "images", "--sector", "again")
    odm("dataset", "build", "again", "--sector", "again")
    assert table("evaluate", "dots", "again", "--holdout", "0.9")["scenes"].tolist() == [30] * 3
    odm("sector", "remove", "again")
    odm("model", "export", "dots", tmp_path / "copy.safetensors")
    odm("model", "import", tmp_path / "copy.safetensors")
    odm("model", "use", "copy")
    assert table("model", "list").query("active == 1")["name"].tolist() == ["starter", "copy"]
    levels = table("timeline")
    assert levels["index"].tolist() == list(range(1, 101)) and levels["time"].isna().all()
    assert levels["trained"].tolist() == [1] * 70 + [0] * 30
    assert set(levels["sector"]) == {"'=1+1"}


@pytest.mark.parametrize("position", [0, 1, 2])
def test_the_workspace_may_be_named_anywhere(centre, position, tmp_path, monkeypatch):
    monkeypatch.setenv("ODM_WORKSPACE", str(tmp_path / "elsewhere"))
    arguments = ["sector", "list"]
    arguments[position:position] = ["--workspace", centre.workspace.root]
    assert table(*arguments)["name"].tolist() == ["AVALON", "BRIGADOON"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["timeline", "NORTH"], "Choose from: AVALON, BRIGADOON"),
        (["timeline", "--from", "noon"], "not a time"),
        (["timeline", "--model", "none"], "no model named"),
        (["dataset", "build", "set"], "no such votes"),
        (["train", "set", "--name", "m"], "no training set"),
        (["import", "tracks", __file__], "test_commands.py"),
        (["import", "remove", "7"], "no import number 7"),
        (["restore", __file__], "not a backup"),
    ],
)
def test_a_refusal_is_one_message(centre, arguments, cause):
    result = odm(*arguments, fails=True)
    assert result.stdout == "" and cause in result.stderr and result.stderr.count("\n") == 1


def test_a_password_comes_from_standard_input(caller):
    odm("user", "add", "chief", "--role", "supervisor", "--password-stdin", input="open sesame \n")
    assert accounts.sign_in(caller.home, "chief", "open sesame ")


def test_a_read_only_workspace_gives_a_message_and_stays_as_it_is(centre):
    centre.workspace.engine.dispose()
    # Permissions do not bind root, so the command gives that up once it has loaded its code.
    code = """
import os, sys, odm.workflows.base.sectors, odm.store.faults, sqlalchemy.dialects.sqlite, sqlite3
from odm.cli import main
if os.geteuid() == 0: os.setuid(65534)
main(["sector", "remove", "AVALON", "--workspace", sys.argv[1]])"""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(centre.workspace.root, folder, dirs_exist_ok=True)
        paths = [Path(folder), *Path(folder).rglob("*")]
        for path in paths:
            path.chmod(0o555)
        before = {path: path.read_bytes() for path in paths if path.is_file()}
        result = subprocess.run(
            [sys.executable, "-c", code, folder], capture_output=True, text=True, timeout=120
        )
        assert {
            path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
        } == before
    assert result.returncode == 1 and result.stderr.startswith(
        "Error: The workspace cannot be written"
    )


def test_a_feed_can_be_named_in_the_environment(centre, tmp_path):
    (path := tmp_path / "empty.csv").touch()
    assert "empty.csv" in odm("follow", fails=True, env={"ODM_SOURCE": str(path)}).stderr


def test_a_limit_above_ground_takes_the_elevation_that_the_refusal_asks_for(caller, tmp_path):
    ring = [[2, 48], [3, 48], [3, 49], [2, 48]]
    geometry, limits = {"type": "Polygon", "coordinates": [ring]}, {"floor": "700 ft AGL"}
    (path := tmp_path / "a.json").write_text(
        json.dumps({"geometry": geometry, "properties": limits})
    )
    assert "--ground-elevation 390ft" in odm("import", "sectors", path, fails=True).stderr
    odm("import", "sectors", path, "--ground-elevation", "390ft")
    assert table("sector", "list")["content"].tolist() == ["1090 ft to unlimited"]
