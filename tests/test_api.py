import io
import json
import re
import shlex
import tempfile
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal

import odm
from odm.assets import ASSETS, IMAGE_STARTER
from odm.workflows.assess.timeline import CSV_COLUMNS
from tests.centre import START_S, furnish, reports, write_dotted_images, write_formula_votes
from tests.command import odm as command
from tests.command import table
from tests.data import FORMATS

SECTORS = ASSETS / "demo.geojson"


def in_traffic_columns(frame):
    return frame.assign(timestamp=pd.to_datetime(frame.pop("time_ms"), unit="ms", utc=True))


@pytest.fixture
def tracks():
    return in_traffic_columns(reports(START_S, START_S + 600))


def assert_same_as_csv(typed, csv):
    assert list(typed.columns) == list(csv.columns) == CSV_COLUMNS
    assert typed["sector"].tolist() == csv["sector"].tolist()
    assert (
        pd.to_datetime(typed["time"], utc=True)
        .astype(str)
        .equals(pd.to_datetime(csv["time"], utc=True).astype(str))
    )
    numbers = CSV_COLUMNS[2:]
    assert_frame_equal(typed[numbers].astype(float), csv[numbers].astype(float), check_exact=True)


@pytest.mark.slow
def test_the_examples_in_the_docs_run_and_agree_with_the_commands(caller, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ODM_WORKSPACE", str(tmp_path / "exports"))
    write_formula_votes(furnish(caller), tmp_path / "votes.csv")
    heard = reports()
    heard = heard[~(heard["time_ms"] // 1000 - START_S).between(3000, 3600)]  # a dead feed
    in_traffic_columns(heard).to_parquet("tracks.parquet")
    Path("sectors.geojson").write_bytes(SECTORS.read_bytes())

    made, draws = {}, torch.get_rng_state()
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, made)
            continue
        for words, _, file in (line.partition(" > ") for line in code.splitlines()):
            Path(file or "said.txt").write_bytes(command(*shlex.split(words)[1:]).stdout_bytes)

    assert torch.equal(torch.get_rng_state(), draws)  # the analyst's own are not seeded anew
    timeline, taught, model = made["timeline"], made["taught"], made["model"]
    assert timeline["level"].isna().any() and timeline["level"].nunique() > 2
    assert_same_as_csv(timeline, table("timeline"))
    assert_same_as_csv(pd.DataFrame(json.loads(Path("levels.json").read_text())), table("timeline"))
    assert_frame_equal(made["exported"], timeline, check_exact=True)
    assert_frame_equal(made["same"], timeline, check_exact=True)
    assert "Starter model" in timeline.attrs["notes"][-1]

    command("import", "votes", "votes.csv")
    command("dataset", "build", "votes")
    assert_frame_equal(model.scores, table("train", "votes", "--name", "custom"))
    assert_same_as_csv(taught, table("timeline", "--model", "custom"))
    assert taught["confidence"].notna().any() and taught["trained"].eq(1).any()

    assert np.allclose(np.linalg.norm(made["embeddings"], axis=1), 1, atol=1e-5)
    assert made["scenes"]["x"].notna().equals(taught["level"].notna())


def test_paths_give_the_true_counts_across_midnight_and_leave_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("ODM_DATABASE_URL", "not a database")
    timeline = odm.assess([str(FORMATS / "opensky.csv")], FORMATS / "box.geojson")
    expected = pd.read_csv(FORMATS / "expected.csv", parse_dates=["time"])
    counts = timeline.set_index("time")["aircraft"]
    assert counts[expected["time"]].tolist() == expected["aircraft"].tolist()
    assert not list(tmp_path.iterdir())


def test_a_table_is_read_in_any_shape_and_stays_as_it_was(tracks):
    plain = odm.assess(tracks, SECTORS)
    odd = tracks.assign(
        timestamp=tracks["timestamp"].dt.tz_convert("Asia/Tokyo"),
        icao24=tracks["icao24"].astype("category"),
        altitude=tracks["altitude"].astype("double[pyarrow]"),
        extra=[[{"a": 1}, 2, "b", object()][row % 4] for row in range(len(tracks))],
    )
    odd = odd.sample(frac=1, random_state=0).set_index("timestamp")
    before = odd.copy()
    assert_frame_equal(odm.assess([SimpleNamespace(data=odd[::2]), odd[1::2]], SECTORS), plain)
    assert_frame_equal(odd, before)


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        (lambda t: t.drop(columns="latitude"), {}, r"^tracks: .*columns=\{'latitude': 'HEADER'\}"),
        (lambda t: t.assign(timestamp=t["timestamp"].dt.tz_localize(None)), {}, r"\(timezone="),
        (lambda t: pd.concat([t, t["track"]], axis=1), {}, "Two columns are called 'track'"),
        (lambda t: t[:0], {}, "no rows"),
        (lambda t: [], {}, "No tracks"),
        (lambda t: "absent.csv", {}, "absent.csv: No such file"),
        (lambda t: t, {"model": "absent"}, "absent"),
        (lambda t: t, {"model": IMAGE_STARTER}, "reads images"),
        (lambda t: t, {"altitude_unit": "yards"}, "altitude_unit must be one of ft, m, fl"),
    ],
)
def test_bad_input_is_refused_in_the_words_of_python(tracks, change, options, said):
    with pytest.raises(odm.Refusal, match=said):
        odm.assess(change(tracks), SECTORS, **options)


def test_a_list_of_flights_is_one_recording(tracks):
    flights = [SimpleNamespace(data=flight) for _, flight in tracks.groupby("icao24")]
    timeline, plain = odm.assess([*flights, tracks[:0]], SECTORS), odm.assess(tracks, SECTORS)
    assert_frame_equal(timeline, plain)
    assert len(flights) > 5 and timeline.attrs == plain.attrs


def test_a_zone_may_be_an_object_and_a_mapped_column_is_always_read(tracks):
    zone = ZoneInfo("Asia/Tokyo")
    own = tracks.drop(columns=["latitude", "longitude"]).assign(
        timestamp=tracks["timestamp"].dt.tz_convert(zone).dt.tz_localize(None),
        where=tracks[["latitude", "longitude"]].to_numpy().tolist(),
    )
    timeline = odm.assess(own, SECTORS, timezone=zone, columns={"position": "where"})
    assert_frame_equal(timeline, odm.assess(tracks, SECTORS))


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda t: odm.assess(SECTORS, t), "sectors takes a path.* not DataFrame"),
        (lambda t: odm.assess(t, json.loads(SECTORS.read_text())), "sectors takes .* not dict"),
        (lambda t: odm.assess(t.to_dict("list"), SECTORS), "tracks takes .* not dict"),
        (lambda t: odm.assess(io.StringIO(t.to_csv()), SECTORS), "tracks takes .* not StringIO"),
        (lambda t: odm.embed(t, SECTORS, 3), "model takes .* not int"),
        (lambda t: odm.train(t, SECTORS, None), "votes takes .* not NoneType"),
        (lambda t: odm.assess(t, SECTORS, columns="altitude=h"), "columns takes a dict"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(tracks, call, said):
    with pytest.raises(TypeError, match=said):
        call(tracks)


def test_a_misspelt_option_is_not_ignored(tracks):
    with pytest.raises(TypeError, match="time_zone"):
        odm.assess(tracks, SECTORS, time_zone="UTC")


def test_json_and_parquet_hold_numbered_images_any_name_and_an_empty_period(caller, tmp_path):
    furnish(caller, START_S, START_S + 300)
    command("import", "images", write_dotted_images(tmp_path / "dots", 3), "--sector", "=Zürich")
    csv = table("timeline").replace("'=Zürich", "=Zürich")
    assert csv["index"].count() == 3
    readers = {"json": pd.read_json, "parquet": pd.read_parquet}
    for format, read in readers.items():
        whole = command("timeline", "--format", format).stdout_bytes
        assert_same_as_csv(read(io.BytesIO(whole)), csv)
        nothing = command("timeline", "AVALON", "--to", "2000-01-01", "--format", format)
        assert read(io.BytesIO(nothing.stdout_bytes)).empty
