import numpy as np
import pandas as pd
import shapely

from odm.sources.demo import demo_sectors
from odm.store.workspace import Workspace
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.monitor.outlook import outlooks
from tests.centre import END_S, START_S, add_reports, furnish, reports
from tests.traffic import NOON_S, SQUARE, flight, sky

BUSY = np.arange(END_S - 2400, END_S - 900, 60)


def outlook(caller, minutes, sector="AVALON", start_s=START_S, end_s=END_S):
    return outlooks(
        caller, levels_between(caller, list_sectors(caller), start_s, end_s), minutes
    ).get(sector)


def test_later_traffic_has_no_say(centre, tmp_path):
    tick = BUSY[10]
    cut_short = furnish(Caller.at_terminal(Workspace(tmp_path / "cut")), START_S, tick + 1)
    known_then = outlook(cut_short, [tick])
    pd.testing.assert_frame_equal(outlook(centre, [tick]), known_then)
    among_others = outlook(centre, BUSY).query("tick == @tick").reset_index(drop=True)
    pd.testing.assert_frame_equal(among_others, known_then)


def test_a_wave_is_foreseen_while_the_sector_is_still_empty(caller):
    wave = [
        flight(-130 - 12 * (n // 8), -49 + 14 * (n % 8), seconds=range(-300, 1, 20))
        for n in range(24)
    ]
    save_sectors(caller, [SQUARE])
    add_reports(caller, sky(*wave, flight(0, 0, speed=100, seconds=range(-3000, 1, 20))))
    found = outlook(caller, [NOON_S], "SQUARE", NOON_S - 3000, NOON_S)
    assert found["level"].iloc[0] <= 2
    assert found["level"].iloc[-1] == 5


def test_the_range_widens_where_the_recording_stops_near_the_boundary(centre, tmp_path):
    near, frame, traffic = (
        Caller.at_terminal(Workspace(tmp_path / "near")),
        demo_sectors()[0].frame,
        reports(),
    )
    where = frame.to_xy(traffic["latitude"], traffic["longitude"])
    save_sectors(near, demo_sectors()[:1])
    add_reports(near, traffic[shapely.contains_xy(frame.outline.buffer(15), *where)])
    far, short = (outlook(caller, BUSY).query("ahead_min == 15") for caller in (centre, near))
    assert far["sight"].min() > 0.9 > 0.3 > short["sight"].max()
    assert (short["high"] - short["low"]).mean() > (far["high"] - far["low"]).mean() + 0.3
    assert ((short["low"] <= short["level"]) & (short["level"] <= short["high"])).all()


def test_a_minute_without_data_has_no_outlook(centre):
    assert outlook(centre, [END_S + 600], end_s=END_S + 600) is None
