import time
from dataclasses import replace

import numpy as np

from odm.imaging.encoding import ENCODING
from odm.imaging.png import to_png
from odm.sources.tracks.formats import ReadOptions
from odm.times import utc
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.assess.replays import pixels_of, replay_at
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.feeds import FeedState
from odm.workflows.monitor.comparison import figures
from odm.workflows.monitor.overview import live_time, strip
from tests.centre import END_S, START_S, add_reports, furnish, import_images, reports, timeline
from tests.traffic import square


def period(caller, start_s=START_S, end_s=END_S - 1):
    return levels_between(caller, list_sectors(caller), start_s, end_s)


def test_a_period_has_the_timelines_levels_and_follows_new_imports(caller):
    furnish(caller, START_S, START_S + 3600)
    assert np.isnan(period(caller)[0]["level"][61:]).all()
    add_reports(caller, reports(START_S + 3600, END_S))
    expected = timeline(caller).query("sector == 'AVALON'")
    for column in ("level", "aircraft"):
        assert period(caller)[0][column].tolist() == expected[column].tolist()


def test_a_strip_without_data_has_an_age_and_no_level(centre):
    save_sectors(centre, [square()])
    avalon, _, elsewhere = period(centre, end_s=END_S + 600)
    late = strip(avalon, [], END_S + 600, END_S + 600)
    assert (late.level, late.aircraft, late.absence, late.age_s) == (None, None, "No data", 660)
    assert strip(avalon, [], START_S, START_S + 95, dead=True).level is None
    assert "not in the recording" in strip(elsewhere, [], START_S, START_S).absence
    assert figures(elsewhere, []).mean_level is None


def test_a_strip_looks_only_backwards(centre):
    whole = period(centre)[1]
    strips = [strip(whole, [], tick, tick) for tick in whole.minutes[::7]]
    assert strips == [strip(period(centre, end_s=t)[1], [], t, t) for t in whole.minutes[::7]]
    assert {"rising", "steady", ""} <= {each.trend for each in strips}


def test_an_image_stands_until_the_next_is_due(centre, tmp_path):
    avalon, folder = list_sectors(centre)[0], tmp_path / "images"
    folder.mkdir()
    for tick in (START_S + 60 * minute for minute in (0, 5, 10, 30)):
        png = to_png(pixels_of(centre, replay_at(centre, avalon, tick)), ENCODING)
        (folder / f"{utc(tick):%Y%m%dT%H%M%SZ}.png").write_bytes(png)
    import_images(centre, folder, "PICTURES", None, ReadOptions())
    pictures = period(centre)[-1]
    assert np.flatnonzero(pictures["level"] > 0).tolist() == [*range(15), *range(30, 35)]
    shown = strip(pictures, [], START_S + 420, START_S + 420)
    assert (shown.level, shown.aircraft, shown.age_s) == (period(centre)[0]["level"][5], None, 120)
    assert len(timed_days(centre)) == 1


def test_the_live_minute_goes_by_the_wall_clock_once_every_feed_is_dead():
    alive = FeedState("a", time.time() - 5, START_S + 62, START_S + 60)
    slower, dead = replace(alive, minute_s=START_S), replace(alive, heard_s=time.time() - 600)
    assert live_time([alive, dead])[0] == START_S + 60
    assert live_time([alive, slower])[0] == START_S
    assert live_time([dead])[0] == START_S + 660
    assert not replace(alive, heard_s=time.time() - 100).alive
