from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from odm.errors import Refusal
from odm.learning.model import Model
from odm.sources.demo import DEMO_START_S, demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S, iso
from odm.workflows.assess.planned import planned_days
from odm.workflows.base import sectors
from odm.workflows.base.caller import Caller
from odm.workflows.ingest import imports, removal
from odm.workflows.ingest.demo import has_own_data, open_demo
from tests.centre import END_S, MINUTES, START_S, add_reports, furnish, reports, timeline
from tests.data import FORMATS
from tests.traffic import square


def new_caller(factory):
    return Caller.at_terminal(Workspace(factory.mktemp("workspace")))


@pytest.fixture(scope="module")
def at_once(tmp_path_factory):
    return timeline(furnish(new_caller(tmp_path_factory)))


@pytest.fixture
def assessed(monkeypatch):
    """Counts the images that reach the model."""
    counts, assess = [], Model.assess_scenes

    def counted(model, scenes, **options):
        counts.append(len(scenes))
        return assess(model, scenes, **options)

    monkeypatch.setattr(Model, "assess_scenes", counted)
    return counts


@settings(max_examples=5, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sets(st.integers(2, 118), min_size=1, max_size=3), st.randoms(), st.sampled_from([0, 90]))
def test_pieces_in_any_order_give_what_one_file_gives(
    tmp_path_factory, at_once, cuts, random, overlap_s
):
    caller = new_caller(tmp_path_factory)
    sectors.save_sectors(caller, demo_sectors()[:2])
    edges = [START_S, *(START_S + 60 * cut + 7 for cut in sorted(cuts)), END_S]
    for i in random.sample(range(len(cuts) + 1), len(cuts) + 1):
        add_reports(caller, reports(max(edges[i] - overlap_s, START_S), edges[i + 1]))
        result = timeline(caller)
    pd.testing.assert_frame_equal(result, at_once)


def test_the_same_reports_twice_change_nothing(centre, at_once):
    assert add_reports(centre, reports().sample(frac=1, random_state=0), "a copy").known
    assert len(imports.list_imports(centre)) == 1 and timeline(centre).equals(at_once)


def test_removal_and_redrawing_refresh_the_levels(centre, at_once):
    add_reports(
        centre,
        reports(START_S + 1800).assign(
            icao24=lambda r: "x" + r["icao24"], callsign="", latitude=lambda r: r["latitude"] + 0.05
        ),
    )
    assert timeline(centre)["aircraft"].sum() > 1.5 * at_once["aircraft"].sum()
    removal.remove_import(centre, 2)
    assert timeline(centre).equals(at_once)

    sectors.combine_sectors(centre, "BOTH", ["AVALON", "BRIGADOON"])
    counts = timeline(centre).pivot(index="time", columns="sector", values="aircraft")
    assert (counts["BOTH"] == counts["AVALON"] + counts["BRIGADOON"]).all()
    sectors.save_sectors(centre, [replace(demo_sectors()[1], name="AVALON")])
    counts = timeline(centre).pivot(index="time", columns="sector", values="aircraft")
    assert counts["AVALON"].equals(counts["BRIGADOON"]) and counts["BOTH"].equals(counts["AVALON"])


def test_only_what_is_new_is_assessed(centre, assessed):
    timeline(centre), timeline(centre)
    assert sum(assessed) == 2 * len(MINUTES)
    assessed.clear()
    add_reports(centre, reports().assign(time_ms=lambda r: r["time_ms"] + DAY_S * 1000))
    night = timeline(centre).query("sector == 'AVALON'")
    assert sum(assessed) == 2 * len(MINUTES)
    assert len(night) == 1440 + len(MINUTES) and night["level"].count() == 2 * len(MINUTES)


def test_a_period_costs_its_own_minutes_and_gives_what_the_whole_day_gives(
    centre, at_once, assessed
):
    for first, last, new in [(70, 70, 1), (10, 12, 3), (70, 70, 0), (8, 15, 5), (69, 71, 2)]:
        assessed.clear()
        part = timeline(centre, start_s=MINUTES[first], end_s=MINUTES[last])
        same = at_once[at_once["time"].between(iso(MINUTES[first]), iso(MINUTES[last]))]
        pd.testing.assert_frame_equal(part, same.reset_index(drop=True))
        assert sum(assessed) == 2 * new
    assessed.clear()
    pd.testing.assert_frame_equal(timeline(centre), at_once)
    assert sum(assessed) == 2 * (len(MINUTES) - 11)


def test_a_day_in_small_pieces_and_batches_gives_the_same(centre, at_once, monkeypatch):
    monkeypatch.setattr("odm.workflows.assess.assessment.REPORTS_AT_ONCE", len(reports()) // 3)
    monkeypatch.setattr("odm.airspace.scenes._AIRCRAFT_AT_ONCE", 1)
    pd.testing.assert_frame_equal(timeline(centre), at_once)


def test_a_hole_and_an_unreached_sector_are_no_data_and_an_empty_sector_is_level_1(caller):
    sectors.save_sectors(caller, [demo_sectors()[0], square(47, 8)])
    add_reports(caller, reports(DEMO_START_S, DEMO_START_S + 7200))
    add_reports(caller, reports(DEMO_START_S + 7800, START_S))
    levels = timeline(caller).set_index(["sector", "time"])
    assert levels.loc["SQUARE", ["level", "aircraft"]].isna().all(axis=None)
    avalon = levels.loc["AVALON"]
    assert avalon.index[avalon["level"].isna()].tolist() == [
        iso(DEMO_START_S + 7260 + 60 * i) for i in range(9)
    ]
    assert set(avalon.loc[avalon["aircraft"] == 0, "level"]) == {1}


def test_a_recording_of_another_region_does_not_make_a_hole_an_empty_sector(caller):
    sectors.save_sectors(caller, demo_sectors()[:1])
    morning = reports(START_S, START_S + 600)
    middle = morning["latitude"].median()
    add_reports(caller, morning[(morning["latitude"] - middle).abs() < 1.5])
    later = reports(START_S + 3600)
    later = later[(later["latitude"] - middle).abs() < 0.6]
    add_reports(caller, later.assign(latitude=later["latitude"] + 4.2))
    assert timeline(caller)["level"].notna().tolist() == [True] * 11 + [False] * 109


def test_a_recording_that_misses_the_lower_levels_is_partial(caller):
    sectors.save_sectors(caller, demo_sectors()[:1])
    add_reports(caller, reports().query("altitude > 34000"))
    assert timeline(caller)["partial"].eq(1).all()


def test_one_bad_file_stops_the_whole_import(caller, tmp_path):
    good = reports(START_S, START_S + 300).rename(columns={"time_ms": "timestamp"})
    good.to_csv(tmp_path / "good.csv", index=False)
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    assert imports.import_tracks(caller, [tmp_path / "good.csv"], preview=True)[0].period
    with pytest.raises(Refusal, match=r"bad\.csv"):
        imports.import_tracks(caller, [tmp_path / "good.csv", tmp_path / "bad.csv"])
    assert imports.list_imports(caller) == {} and not list(caller.workspace.files.glob("*"))


def test_the_demo_is_a_day_of_its_own(caller):
    demo = Caller.at_terminal(open_demo(caller.home))
    assert len(sectors.list_sectors(demo)) >= 4 and not has_own_data(caller.home)
    assert len(imports.list_imports(Caller.at_terminal(open_demo(caller.home)))) == 2
    assert planned_days(demo) == [DEMO_START_S // DAY_S + n for n in (0, 1)]


@pytest.mark.parametrize("file", ["plain.csv", "opensky.csv", "readsb.jsonl", "spreadsheet.csv"])
def test_each_format_gives_the_expected_counts_across_midnight(caller, file):
    imports.import_sectors(caller, FORMATS / "box.geojson")
    imports.import_tracks(caller, [FORMATS / file])
    expected = pd.read_csv(FORMATS / "expected.csv")
    assert (
        timeline(caller)[["time", "aircraft"]].to_numpy().tolist() == expected.to_numpy().tolist()
    )
