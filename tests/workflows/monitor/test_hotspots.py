from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.analysis.hotspots import Thresholds, minutes_to_go, stretches, strictest
from odm.errors import Refusal
from odm.learning import checkpoint
from odm.learning.networks.terms import FACTOR_TERMS
from odm.sources.demo import DEMO_START_S, demo_sectors
from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between
from odm.workflows.base import models
from odm.workflows.base.sectors import combine_sectors, list_sectors, save_sectors
from odm.workflows.monitor.comparison import figures
from odm.workflows.monitor.hotspots import (
    build_ups,
    find_hotspots,
    set_thresholds,
    thresholds,
)
from tests.centre import END_S, START_S, add_reports, reports
from tests.traffic import NOON_S, SQUARE, flight, sky


def marked(levels, rule=None):
    """`.` is a minute without data."""
    level = np.array([np.nan if c == "." else int(c) for c in levels])
    hot = np.full(len(level), "-")
    for first, stop in stretches(level, rule or Thresholds()):
        hot[first:stop] = "#"
    return "".join(hot)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("3444344434443", "-------------"),
        ("3444443333333", "----#####----"),
        ("3533333333333", "-#####-------"),
        ("5443334333433", "#############"),
        ("54444..444444", "#############"),
        ("54444........", "########-----"),
        ("44..44.......", "-------------"),
    ],
)
def test_a_hotspot_is_slow_to_start_and_slow_to_end(levels, expected):
    assert marked(levels) == expected


rules = st.builds(
    Thresholds, *(st.integers(*span) for span in [(4, 5), (1, 3), (2, 4), (1, 6), (1, 6), (1, 9)])
)


@settings(derandomize=True, deadline=None)
@given(st.text("12345.", max_size=60), st.text("12345.", max_size=20), rules)
def test_later_minutes_change_nothing_and_none_is_too_short(past, future, rule):
    whole = marked(past + future, rule)
    assert whole[: len(past)] == marked(past, rule)
    ended = whole.rstrip("#").replace("-", " ").split()
    assert all(len(hotspot) >= rule.shortest_min for hotspot in ended)


@settings(derandomize=True, deadline=None)
@given(st.text("12345", min_size=1, max_size=30), rules)
def test_a_level_that_holds_raises_a_hotspot_just_when_the_build_up_said(past, rule):
    wait = minutes_to_go(np.array([*past], float), rule)
    assert (wait is None) == (int(past[-1]) < rule.sustained)
    if marked(past, rule)[-1] == "-":
        ahead = marked(past + past[-1] * 10, rule)[len(past) :]
        assert ahead.find("#") + 1 == (wait or 0)


@settings(derandomize=True, deadline=None)
@given(st.text("12345.", max_size=40), rules, rules)
def test_the_strictest_thresholds_are_never_the_later(levels, one, other):
    first = [(marked(levels, r) + "#").index("#") for r in (strictest([one, other]), one, other)]
    assert first[0] == min(first)


@pytest.mark.parametrize("values", [{"peak": 3}, {"sustained": 1}, {"calm_min": 0}, {"peak": 6}])
def test_senseless_thresholds_are_refused(values):
    with pytest.raises(Refusal):
        Thresholds(**values)


def hotspots(caller, start_s=START_S, end_s=END_S):
    return find_hotspots(caller, levels_between(caller, list_sectors(caller), start_s, end_s))


def test_a_supervisor_sets_thresholds_for_one_sector(centre, controller):
    before, low = hotspots(centre), Thresholds(sustained=2)
    with pytest.raises(Refusal, match="supervisor"):
        set_thresholds(controller, ["AVALON"], low)
    set_thresholds(centre, ["avalon"], low)
    assert thresholds(controller, ["AVALON", "BRIGADOON"]) == {
        "AVALON": low,
        "BRIGADOON": Thresholds(),
    }
    after = hotspots(centre)
    assert [h for h in after if h.sector == "BRIGADOON"] == [
        h for h in before if h.sector == "BRIGADOON"
    ]
    assert min(h.start_s for h in after if h.sector == "AVALON") < min(h.start_s for h in before)


def test_a_combination_takes_its_own_thresholds_or_else_the_strictest_of_its_parts(centre):
    set_thresholds(centre, ["AVALON"], Thresholds(sustained=3, calm_min=2))
    combine_sectors(centre, "NIGHT", ["AVALON", "BRIGADOON"])
    assert thresholds(centre, ["NIGHT"]) == {"NIGHT": Thresholds(sustained=3)}
    set_thresholds(centre, ["NIGHT"], Thresholds(sustained=5))
    assert thresholds(centre, ["NIGHT"]) == {"NIGHT": Thresholds(sustained=5)}


def test_a_hotspot_ends_with_the_recording_and_a_build_up_counts_from_before_the_period(caller):
    save_sectors(caller, demo_sectors()[1:2])
    add_reports(caller, reports(END_S - 1800, END_S + 1801))
    set_thresholds(caller, ["BRIGADOON"], Thresholds(sustained=2, sustained_min=1))
    [levels] = levels_between(caller, list_sectors(caller), START_S, END_S + 7200)
    [hotspot] = find_hotspots(caller, [levels])
    assert (hotspot.minutes, hotspot.ending) == (61, "no data")
    assert figures(levels, [hotspot]).hot_minutes == 61

    set_thresholds(caller, ["BRIGADOON"], Thresholds(5, 60, 2, 60))
    minute = levels_between(caller, list_sectors(caller), END_S, END_S)
    assert build_ups(caller, minute, END_S) == {"BRIGADOON": 60 - 31}


def test_a_hotspot_keeps_its_start_across_midnight(caller):
    save_sectors(caller, demo_sectors()[:2])
    midnight_s, busy_s = DEMO_START_S + DAY_S, DEMO_START_S + 6 * 3600 + 15 * 60
    traffic = reports()
    add_reports(caller, traffic.assign(time_ms=traffic["time_ms"] + 1000 * (midnight_s - busy_s)))
    both_days = hotspots(caller, midnight_s - 7200, midnight_s + 600)
    across = [h for h in both_days if h.start_s < midnight_s < h.start_s + 60 * h.minutes]
    assert across
    assert [
        h for h in hotspots(caller, midnight_s, midnight_s + 600) if h.start_s < midnight_s
    ] == across


@pytest.mark.parametrize(
    ("rate", "extra", "cause"),
    [(0, 14, "Traffic volume: 24 aircraft"), (700, 0, "Level changes: 10 climbing, 0 descending")],
)
def test_the_main_cause_is_what_has_changed(caller, rate, extra, cause):
    def spread(number, **manner):
        return flight(-30 + 30 * (number % 3), -49 + 14 * (number // 3), speed=100, **manner)

    before, after = range(-600, 0, 10), range(0, 301, 10)
    steady = [spread(n, seconds=[*before, *after]) for n in range(10)]
    for each in steady:
        later = each["time_ms"] >= 1000 * NOON_S
        each.loc[later, "altitude"] += rate * np.array(after) / 60
        each.loc[later, "vertical_rate"] = rate
    save_sectors(caller, [SQUARE])
    add_reports(caller, sky(*steady, *(spread(10 + n, seconds=after) for n in range(extra))))
    [hotspot] = hotspots(caller, NOON_S - 600, NOON_S + 300)
    assert (hotspot.cause, hotspot.ending) == (cause, "open")


def test_the_main_cause_is_that_of_the_model_in_use(centre, starter, tmp_path):
    assert not any(hotspot.cause.startswith("Hand-overs") for hotspot in hotspots(centre))
    only_exits = 0.8 * np.equal(FACTOR_TERMS, "exits")
    checkpoint.save(
        replace(starter, weights=starter.weights | {"taught.factors": only_exits}),
        tmp_path / "exits",
    )
    models.promote(centre, models.import_model(centre, tmp_path / "exits"))
    assert {hotspot.cause.partition(":")[0] for hotspot in hotspots(centre)} == {"Hand-overs"}
