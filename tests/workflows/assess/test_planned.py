import shutil

import numpy as np
import pandas as pd
import pytest

from odm.airspace.trajectories import thinned
from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.store.backup import back_up, restore
from odm.store.integrity import check
from odm.store.workspace import Workspace
from odm.times import DAY_S, iso
from odm.workflows.assess import planned as planning
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.assess.planned import planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.removal import remove_import
from tests.centre import END_S, START_S, add_as_plans, add_reports, reports, timeline
from tests.command import odm, table
from tests.data import CASES
from tests.traffic import NOON_S, SQUARE, flight, square


def plan(name, callsign, late_s=0, y=0):
    """Two points, 80 minutes apart. It is inside for the 15 minutes around noon and `late_s`."""
    points = flight(0, y, seconds=[-2400, 2400]).assign(icao24=name, callsign=callsign)
    return points.assign(time_ms=points["time_ms"] + 1000 * late_s)


def planned(caller, column="aircraft", first_s=NOON_S, last_s=NOON_S + 1800, step=30):
    [levels] = levels_between(caller, list_sectors(caller)[:1], first_s, last_s, planned=True)
    return np.nan_to_num(levels[column][::step], nan=-1).tolist()


@pytest.fixture
def box(caller):
    save_sectors(caller, [SQUARE])
    return caller


def test_plans_and_the_record_never_mix(centre):
    record = timeline(centre)
    plans = thinned(reports(), 120)
    add_as_plans(
        centre, plans[plans["icao24"] < plans["icao24"].sort_values().iloc[len(plans) // 2]]
    )
    add_as_plans(centre, plans.assign(time_ms=plans["time_ms"] + 1000 * DAY_S))
    assert timeline(centre).equals(record) and timed_days(centre) == [START_S // DAY_S]
    ahead = planned(centre, "score", START_S, END_S + DAY_S, 1)
    remove_import(centre, 1)
    assert planned(centre, "score", START_S, END_S + DAY_S, 1) == ahead and max(ahead) > 3


def test_the_record_as_plans_gives_its_counts_and_levels_with_a_range(centre):
    add_as_plans(centre, thinned(reports(), 120))
    record, ahead = timeline(centre), timeline(centre, planned=True)
    assert ahead["time"].equals(record["time"]) and ahead["planned"].eq(1).all()
    for column in ("aircraft", "level"):
        assert (ahead[column] - record[column]).abs().max() <= 1
    assert abs(ahead["entries"].sum() - record["entries"].sum()) <= 2 < record["entries"].sum()
    assert ahead["level"].between(ahead["low"], ahead["high"]).all()
    assert 0.3 < (ahead["high"] - ahead["low"]).mean() < 2

    # A minute's range is the same whatever else is asked for.
    shutil.rmtree(centre.workspace.cache)
    tick = START_S + 5400
    alone = table("timeline", "BRIGADOON", "--planned", "--from", iso(tick), "--to", iso(tick))
    among = ahead.set_index(["sector", "time"]).loc["BRIGADOON", iso(tick)]
    columns = ["level", "low", "high", "confidence"]
    assert alone.loc[0, columns].tolist() == among[columns].tolist()


def test_a_minutes_range_is_worked_out_once_until_its_plans_or_its_sector_change(box, monkeypatch):
    varied, real = [], planning.varied_scenes

    def counted(states, sector, times_s, draws):
        varied.append(len(times_s))
        return real(states, sector, times_s, draws)

    def ranges(first_min, last_min):
        varied.clear()
        period = {"start_s": NOON_S + 60 * first_min, "end_s": NOON_S + 60 * last_min}
        return timeline(box, planned=True, **period)

    def crowd(first):
        return pd.concat(plan(str(n), f"C{n}", y=5 * n - 50) for n in range(first, first + 10))

    monkeypatch.setattr(planning, "varied_scenes", counted)
    add_as_plans(box, crowd(0))
    ranges(0, 4)
    pieced = ranges(-10, 10)
    assert varied == [16] and pieced["confidence"].nunique() > 3
    assert ranges(-10, 10).equals(pieced) and not varied
    shutil.rmtree(box.workspace.cache)
    assert ranges(-10, 10).equals(pieced) and varied == [21]

    add_as_plans(box, crowd(10))
    assert ranges(-10, 10)["high"].sum() > pieced["high"].sum() and varied == [21]
    save_sectors(box, [square(latitude=1.5)])
    assert ranges(-10, 10)["high"].sum() < pieced["high"].sum() and varied == [21]


def test_a_sector_without_planned_traffic_in_the_period_has_a_range(box):
    add_as_plans(box, plan("1", "A"))
    found = timeline(box, planned=True, start_s=NOON_S - 2400, end_s=NOON_S - 2400)
    assert found[["level", "low", "high", "confidence"]].to_numpy().tolist() == [[1, 1, 1, 1]]


@pytest.mark.parametrize(
    ("new", "counts"),
    [
        (plan("1", "A", 1800), [1, 1]),
        (plan("1", "", 1800), [1, 1]),
        (plan("9", "A", 1800), [1, 1]),
        (plan("1", "OTHER", 1800), [2, 1]),
        (plan("1", "A", DAY_S), [2, 0]),
    ],
    ids=["same", "no callsign", "new id", "another flight's id", "next day"],
)
def test_a_new_plan_of_a_flight_replaces_its_old_one_until_it_is_removed(box, new, counts):
    add_as_plans(box, pd.concat([plan("1", "A"), plan("2", "B", y=20)]))
    assert planned(box) == [2, 0]
    notes = add_as_plans(box, new).notes
    assert planned(box) == counts and bool(notes) == (counts == [1, 1])
    remove_import(box, 2)
    assert planned(box) == [2, 0]


def test_a_known_file_counts_anew_only_once_it_has_been_overruled(box):
    add_as_plans(box, plan("1", "A"))
    assert add_as_plans(box, plan("1", "A")).known
    add_as_plans(box, plan("1", "A", 1800))
    assert not add_as_plans(box, plan("1", "A")).known
    assert planned(box) == [1, 0] and list(list_imports(box)) == [2, 3]


def test_what_the_plans_do_not_speak_for_is_no_calm_sky(box):
    long_haul = flight(0, 0, speed=100, seconds=[0, 30_000]).assign(icao24="3")
    add_as_plans(box, pd.concat([plan("1", "A", -3600), plan("2", "B", -1800), long_haul]))
    hours = NOON_S - 2 * 3600, NOON_S + 4 * 3600, 60
    assert planned(box, "level", *hours) == [-1, 1, 1, 1, 1, 1, -1]
    assert planned(box, "partial", *hours)[2:6] == [1, 1, 1, 1]
    save_sectors(box, [square(47, 8)])
    assert set(planned(box, "level", *hours)) == {-1}


@pytest.mark.both_databases
def test_plans_are_backed_up_checked_and_removed(box, tmp_path):
    add_as_plans(box, plan("1", "A"), "filed.so6")
    back_up(box.workspace, tmp_path / "backup.zip")
    restore(copy := Workspace(tmp_path / "copy"), tmp_path / "backup.zip")
    assert planned(Caller.at_terminal(copy)) == [1, 0]

    add_reports(box, flight())  # which clears away the files that nothing refers to
    assert check(box.workspace) == []
    [name] = (path.name for path in copy.files.iterdir())
    (box.workspace.files / name).write_bytes(b"spoilt")
    assert "flight plans of import 1, 'filed.so6'" in check(box.workspace)[0]
    with pytest.raises(Refusal, match="damaged"):
        planned(box)
    remove_import(box, 1)
    assert planned_days(box) == [] and not (box.workspace.files / name).exists()


@pytest.mark.parametrize("file", ["so6/traffic.so6", "flight-points/flight-points.csv"])
def test_eurocontrols_files_are_plans_or_a_recording_or_both(file):
    path = CASES / file
    odm("import", "sectors", path.parent / "sectors.geojson")
    assert "odm import plans" in odm("timeline", "--planned", fails=True).output
    odm("import", "plans", path, path.parent / "expected.csv", fails=True)
    odm("import", "plans", path, "--dry-run")
    assert table("import", "list").empty
    assert "plans of 8 flights" in odm("import", "plans", path).output
    assert table("timeline").empty
    found = pd.read_csv(path.parent / "expected.csv").merge(table("timeline", "--planned"), "left")
    assert found["aircraft"].between(found["fewest"], found["most"]).all()
    odm("import", "tracks", path)
    assert table("timeline")["entries"].sum() == table("timeline", "--planned")["entries"].sum() > 4


def test_a_sector_has_the_same_levels_and_ranges_alone_as_among_others(caller, tmp_path):
    scores, tables = [], []
    for own, count in ((caller, 1), (Caller.at_terminal(Workspace(tmp_path / "all")), 4)):
        save_sectors(own, demo_sectors()[:count])
        add_as_plans(own, thinned(reports(), 300))
        scores.append(levels_between(own, list_sectors(own), START_S, END_S, planned=True)[0])
        tables.append(timeline(own, planned=True))
    np.testing.assert_array_equal(scores[0].values, scores[1].values)
    assert tables[1].head(len(tables[0])).equals(tables[0])
