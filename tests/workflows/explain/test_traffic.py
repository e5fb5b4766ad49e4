import numpy as np
import pandas as pd

from odm.times import DAY_S
from odm.workflows.assess.replays import replay_at
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.explain.traffic import find_flights, passages_during, replay_around
from tests.centre import MINUTES, add_reports, timeline
from tests.traffic import NOON_S, SQUARE, flight, sky

HOURS = range(-7200, 7201, 20)


def test_the_hours_agree_with_single_scenes_and_with_the_count_of_aircraft(centre):
    sector = list_sectors(centre)[0]
    counts = timeline(centre).query("sector == 'AVALON'")["aircraft"].tolist()
    for row in [0, 30, 31, 90, 119, *np.random.default_rng(0).integers(0, 120, 5)]:
        tick = MINUTES[row]
        pd.testing.assert_frame_equal(
            replay_around(centre, sector.airspace, tick).states,
            replay_at(centre, sector, tick).states,
        )
        assert len(passages_during(centre, sector.airspace, tick, tick)) == counts[row]


def test_a_passage_is_whole_however_long_and_says_when_an_end_was_not_seen(caller):
    save_sectors(caller, [SQUARE])
    quick = flight(1, 20, name="quick", seconds=range(-900, 901, 20))
    slow = flight(0.4, -20, speed=50, name="slow", seconds=HOURS)
    add_reports(caller, sky(quick, slow, flight(0, 0, heading=0, speed=25, seconds=HOURS)))
    found = passages_during(caller, SQUARE, NOON_S, NOON_S)
    assert {p.callsign: (p.entry, p.exit) for p in found} == {
        "A": ("by 10:00", "after 14:00"),
        "SLOW": ("10:47", "13:11"),
        "QUICK": ("11:52", "12:07"),
    }


def test_a_whole_callsign_wins_over_those_that_contain_it(caller):
    save_sectors(caller, [SQUARE])
    names = {"swr1": 0, "swr12": 20, "near": 80, "far": 400}
    add_reports(caller, sky(*(flight(0, y, name=name) for name, y in names.items())))

    def found(text):
        flights = find_flights(caller, SQUARE, NOON_S // DAY_S, text)
        return {each.callsign: len(each.passages) for each in flights}

    assert found(" swr 1") == {"SWR1": 1} and found("wr") == {"SWR1": 1, "SWR12": 1}
    assert found("b") == {"SWR12": 1} and found("near") == {"NEAR": 0}
    assert found("far") == found("(") == found(" ") == {}


def test_an_aircraft_with_two_callsigns_is_two_flights_that_can_each_be_named(caller):
    save_sectors(caller, [SQUARE])
    out, back = flight(name="out"), flight(name="back", heading=270)
    out.loc[:5, "callsign"] = ""
    back["time_ms"] += 3 * 3600 * 1000
    add_reports(caller, pd.concat([out, back]).assign(icao24="4b1234"))
    for text, callsigns in {"4b1234": ["BACK", "OUT"], "OUT@4b1234": ["OUT"], "OUT@4b": []}.items():
        found = find_flights(caller, SQUARE, NOON_S // DAY_S, text)
        assert [(f.callsign, len(f.passages)) for f in found] == [(c, 1) for c in callsigns]
