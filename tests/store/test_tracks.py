import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources.feeds.events import Feed
from odm.store.tracks import segments_between
from odm.workflows.assess import assessment
from odm.workflows.ingest import feeds
from odm.workflows.ingest.removal import remove_import
from tests.centre import START_S, add_reports, furnish, reports, timeline

pytestmark = pytest.mark.both_databases
FEED, NOTHING = Feed("a test", "test", None), np.empty(0, np.int64)


def once_the_files_are_listed(monkeypatch, change):
    read = assessment.read_reports

    def overtaken(*arguments):
        monkeypatch.setattr(assessment, "read_reports", read)
        change()
        return read(*arguments)

    monkeypatch.setattr(assessment, "read_reports", overtaken)


def test_a_numpy_integer_finds_what_a_plain_one_does(caller):
    add_reports(caller, reports(START_S, START_S + 60))
    for kind in (np.int64, np.int32, np.uint32):
        assert len(segments_between(caller.workspace, kind(START_S), kind(START_S + 60))) == 1


def test_a_merge_during_an_assessment_leaves_no_gap(caller, monkeypatch):
    expected = timeline(furnish(caller, end_s=START_S + 300))
    remove_import(caller, 1)
    for start_s in (START_S, START_S + 150):
        feeds.append(caller, FEED, reports(start_s, start_s + 150), NOTHING, [])
    once_the_files_are_listed(monkeypatch, lambda: feeds.compact(caller, FEED, START_S + 7200))
    for _ in range(2):
        pd.testing.assert_frame_equal(timeline(caller), expected)
    assert (
        len(segments_between(caller.workspace, 0, 2**32)) == 1 and expected["level"].notna().any()
    )


def test_a_removal_during_an_assessment_leaves_no_gap_for_the_same_file_later(caller, monkeypatch):
    furnish(caller, end_s=START_S + 300)
    once_the_files_are_listed(monkeypatch, lambda: remove_import(caller, 1))
    with pytest.raises(Refusal, match="removed while"):
        timeline(caller)
    assert timeline(furnish(caller, end_s=START_S + 300))["level"].notna().all()


def test_a_feed_goes_on_storing_and_merging_beside_a_missing_file(caller):
    def append(minute):
        start_s = START_S + 60 * minute
        feeds.append(caller, FEED, reports(start_s, start_s + 60), NOTHING, [])

    append(28)
    next(caller.workspace.files.iterdir()).unlink()
    for minute in (29, 30, 31):  # the hour ends after the first of these
        append(minute)
    feeds.compact(caller, FEED, START_S + 7200)
    segments = segments_between(caller.workspace, 0, 2**32)
    assert len(segments) == 3
    assert sum(s.rows for s in segments) == len(reports(START_S + 28 * 60, START_S + 32 * 60))
