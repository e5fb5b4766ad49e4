import gc
import inspect
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.store.tracks import segments_between
from odm.times import DAY_S
from odm.workflows.assess.assessment import assess_day
from odm.workflows.backfill import cluster, recent
from odm.workflows.backfill.parts import MOST_SECTORS, Part, days_to_fill, shared_out
from odm.workflows.backfill.period import back_fill
from odm.workflows.base import jobs, models
from odm.workflows.base.sectors import list_sectors, save_sectors
from tests.centre import START_S, add_reports, reports, signed_in, timeline, write_dotted_images
from tests.command import odm, table
from tests.dashboard import ROOT
from tests.waiting import PATIENCE_S, wait_until

DAYS = 5  # an odd number, so that two workers split one of them


@pytest.fixture
def week(caller, monkeypatch):
    """Two sectors, with another quarter of an hour on each day."""
    monkeypatch.setenv("ODM_DATABASE_URL", caller.workspace.database_url)
    save_sectors(caller, demo_sectors()[:2])
    days = [reports(START_S + 3600 * day, START_S + 3600 * day + 900) for day in range(DAYS)]
    moved = (d.assign(time_ms=d["time_ms"] + 1000 * DAY_S * n) for n, d in enumerate(days))
    add_reports(caller, pd.concat(moved))
    return caller


def days_of(caller):
    return days_to_fill(
        caller, [(each, models.find_model(caller)) for each in list_sectors(caller)]
    )


def levels_on_disk(caller):
    return {path: path.read_bytes() for path in caller.workspace.cache.rglob("*.levels")}


@pytest.fixture
def serial(week):
    """What `odm timeline` leaves in the cache."""
    assert timeline(week)["level"].nunique() > 1
    written = levels_on_disk(week)
    shutil.rmtree(week.workspace.cache)
    return written


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 450), max_size=9), st.integers(1, 20))
def test_every_sector_day_is_in_one_part_and_a_lone_day_keeps_all_workers_busy(sizes, workers):
    days = [Part(day, "model", tuple(range(size))) for day, size in enumerate(sizes)]
    parts = shared_out(days, workers)
    assert [(p.day, s) for p in parts for s in p.sectors] == [
        (d.day, s) for d in days for s in d.sectors
    ]
    assert all(0 < len(part.sectors) <= MOST_SECTORS for part in parts)
    assert len(days) != 1 or len(parts) >= min(workers, sizes[0])


def test_a_period_is_whole_days_and_what_is_done_is_skipped(week, serial):
    period = ["--from", "2026-06-02T23:59", "--to", "2026-06-03", "--workers", 1]
    first = odm("assess", *period)
    assert first.stdout == "4 sector-days: 4 assessed, 0 done before.\n"
    assert first.stderr.splitlines() == [f"{n} of 4 sector-days" for n in (0, 2, 4)]
    one_day = odm("assess", *period[:2], "--to", "2026-06-02", "--workers", 1)
    assert one_day.stdout == "2 sector-days: 0 assessed, 2 done before.\n"
    assert odm("assess", "--workers", 1).stdout == "10 sector-days: 6 assessed, 4 done before.\n"
    assert levels_on_disk(week) == serial
    assert "no data in that period" in odm("assess", "--to", "2020-01-01", fails=True).stderr
    assert "not both" in odm("assess", "--workers", 2, "--scheduler", "x", fails=True).stderr


def test_a_damaged_day_is_named_and_the_others_are_done(week):
    [segment] = segments_between(week.workspace, START_S + 2 * DAY_S, START_S + 2 * DAY_S + 43_200)
    (week.workspace.files / segment.file).unlink()
    result = odm("assess", "--workers", 1, fails=True)
    assert result.stdout == "10 sector-days: 8 assessed, 0 done before, 2 failed.\n"
    assert "2026-06-03: " in result.stderr and segment.file in result.stderr


def test_it_takes_no_lock_that_a_vote_or_a_live_minute_takes(week):
    assess_day(week, list_sectors(week), START_S // DAY_S, models.find_model(week))
    names = {path.stem for path in (week.workspace.root / "locks").iterdir()}
    assert {"assessing", "files"} <= names
    with ThreadPoolExecutor(1) as elsewhere, ExitStack() as held:
        for name in names:
            held.enter_context(week.workspace.lock(name))
        held.enter_context(week.workspace.write())
        progress = elsewhere.submit(back_fill, week, days_of(week), 1).result(PATIENCE_S)
    assert str(progress) == "10 sector-days: 8 assessed, 2 done before."


@pytest.mark.slow
def test_a_worker_that_is_killed_within_a_part_changes_no_byte(week, serial, tmp_path):
    def die_once_after_half_a_part(mark):
        from odm.workflows.backfill import parts

        def fill_day(caller, sectors, day, model, whole=parts.fill_day):
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                whole(caller, sectors[:1], day, model)
                os.kill(os.getpid(), signal.SIGKILL)
            return whole(caller, sectors, day, model)

        parts.fill_day = fill_day

    own, parts = psutil.Process(), shared_out(days_of(week), 2)
    others, earlier = set(own.children(recursive=True)), {c.laddr for c in own.net_connections()}
    with cluster.local_cluster(week.workspace, 2) as client:
        ours = {own, *own.children(recursive=True)} - others
        sockets = [each for process in ours for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.laddr not in earlier} == {"127.0.0.1"}
        assert client.scheduler.address.startswith("tls://")
        assert set(client.run(signal.getsignal, signal.SIGINT).values()) == {signal.SIG_IGN}
        blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [])  # from their first moment
        assert all(signal.SIGINT in mask for mask in client.run(blocked).values())
        assert signal.SIGINT not in blocked()
        client.run(die_once_after_half_a_part, tmp_path / "killed")
        outcomes = list(cluster.fill_on(client, week.workspace, parts))
    assert (tmp_path / "killed").exists() and not any(outcome.fault for outcome in outcomes)
    assert {outcome.part for outcome in outcomes} == set(parts)
    assert levels_on_disk(week) == serial


@pytest.mark.slow
def test_a_killed_command_takes_its_workers_along_and_resumes(week, serial):
    command = [sys.executable, "-m", "odm", "assess", "--workers", "2"]
    with psutil.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert next(process.stderr) == "0 of 10 sector-days\n"
            assert next(process.stderr).endswith(" of 10 sector-days\n")
            workers = process.children(recursive=True)
        finally:
            process.kill()

    def ended(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(ended, workers)))
    kept = len(levels_on_disk(week))
    said = odm("assess", "--workers", 1).stdout
    assert kept and said == f"10 sector-days: {10 - kept} assessed, {kept} done before.\n"
    assert levels_on_disk(week) == serial


@pytest.mark.both_databases
def test_a_scheduler_that_somebody_else_runs_gives_the_same(week, serial):
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    shape = {"n_workers": 0, "threads_per_worker": 2, "processes": False, "memory_limit": 0}
    with (
        ThreadPoolExecutor(1) as elsewhere,
        LocalCluster(**where, **shape, scheduler_kwargs={"dashboard": False}) as theirs,
    ):
        address, waits = theirs.scheduler_address, []

        def on_wait(line):
            waits.append(line)
            if len(waits) == 2:
                theirs.scale(1)

        days = days_of(week)[:2]
        filling = elsewhere.submit(back_fill, week, days, scheduler=address, on_wait=on_wait)
        assert filling.result(PATIENCE_S).done == 4 and "no worker" in waits[1]
        said = odm("assess", "--scheduler", address)
    assert said.stdout == "10 sector-days: 6 assessed, 4 done before.\n"
    assert address in said.stderr and "no worker" not in said.stderr
    assert levels_on_disk(week) == serial


def test_a_worker_refuses_what_it_cannot_safely_share(caller, tmp_path):
    place = cluster.Place.of(caller.workspace)
    for change, said in [
        ({"root": tmp_path / "not mounted"}, "does not see this workspace"),
        ({"identity": "another"}, "does not see this workspace"),
        ({"only_host": "another machine"}, "needs a workspace in PostgreSQL"),
        ({"version": -1}, "another release"),
    ]:
        with pytest.raises(Refusal, match=said):
            replace(place, **change).open()
    assert not (tmp_path / "not mounted").exists()


def test_each_change_of_model_starts_one_job_for_the_recent_days(week, monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: started.append(1) or NeverFails())
    monkeypatch.setattr(recent, "RECENT_DAYS", 2)
    controller = signed_in(week, "controller-1")
    recent.follow_promotions(controller)
    assert not started

    models.promote(week, models.import_model(week, models.STARTER, "new"))
    recent.follow_promotions(controller), recent.follow_promotions(controller)
    first = recent.backfill_job(week)
    assert len(started) == 1 and first.state == jobs.RUNNING
    said = recent._job(week, lambda *_: None, **first.arguments)
    assert said == "4 sector-days: 4 assessed, 0 done before."
    assert str(back_fill(week, days_of(week)[:2], 1)).endswith("0 assessed, 4 done before.")

    models.roll_back(week)
    recent.follow_promotions(controller), recent.follow_promotions(controller)
    assert len(started) == 2 and recent.backfill_job(week).id != first.id


def test_the_recent_days_are_each_sectors_own(week, tmp_path, monkeypatch):
    monkeypatch.setattr(recent, "RECENT_DAYS", 2)
    odm("import", "images", write_dotted_images(tmp_path / "dots", 3), "--sector", "DOTS")
    assert recent._job(week, lambda *_: None, []) == "5 sector-days: 5 assessed, 0 done before."
    kept = levels_on_disk(week)
    assert len(table("timeline", "DOTS")) == 3 and levels_on_disk(week) == kept


class NeverFails:
    def wait(self):
        return 0


def test_no_day_leaves_its_arrays_to_the_garbage_collector(week):
    """Commands collect seldom, so what a cycle holds would pile up over a year's days."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        back_fill(week, days_of(week), workers=1)
        gc.collect()
        kinds = [each if inspect.isfunction(each) else type(each) for each in gc.garbage]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    heavy = ("odm.airspace", "odm.imaging", "odm.learning", "odm.workflows.assess")
    assert not [kind for kind in kinds if str(kind.__module__).startswith(heavy)]
