"""How long a vote and a live minute take while each kind of long work runs.

One person votes ten times a second, and `odm follow` replays a simulated day at a minute every two
seconds. The work runs as the `odm` command, beside both. A minute's delay counts from when it is
due, going by the promptest minute.
"""

import io
import subprocess
import sys
import tempfile
import threading
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import PATIENCE_S
from benchmarks.recordings import traffic, write_readsb
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S, iso, parse_time
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.imports import add_recordings
from odm.workflows.voting import ballots, campaigns
from tests.centre import signed_in
from tests.waiting import wait_until

SPEED, RATERS, REST_S = 30, 20, 12


def command(root, *arguments):
    return [sys.executable, "-m", "odm", "--workspace", str(root), *map(str, arguments)]


def write_inputs(folder):
    rng, minutes = np.random.default_rng(0), range(DEMO_START_S + 300, DEMO_START_S + DAY_S, 60)
    scenes = product([sector.name for sector in demo_sectors()], map(iso, minutes))
    votes = pd.DataFrame(scenes, columns=["sector", "time"])
    votes = votes.merge(pd.DataFrame({"rater": [f"rater {n}" for n in range(RATERS)]}), "cross")
    votes.assign(level=rng.integers(1, 6, len(votes))).to_csv(folder / "votes.csv", index=False)
    write_readsb(folder / "tracks.jsonl", 400e6, first_day=2)
    live = traffic(10**6)
    live["timestamp"] = live.pop("time_ms") + 100 * DAY_S * 1000
    live.to_parquet(folder / "live.parquet")
    return len(votes)


def keep_voting(voter, campaign, stop, votes):
    """Each vote is taken back, so that the scenes never run out. Those times are noted below 0."""
    task = ballots.next_ballot(voter, campaign)[0].task_id
    while not stop.wait(0.05):
        start = time.monotonic()
        receipt = ballots.vote(voter, task, 3)
        votes.append((start, time.monotonic() - start))
        stop.wait(0.05)
        start = time.monotonic()
        ballots.undo(voter, receipt)
        votes.append((start, -(time.monotonic() - start)))


def note_minutes(printed, minutes):
    for line in io.TextIOWrapper(printed):
        if line.startswith("AVALON,"):
            minutes.append((time.monotonic(), parse_time(line.split(",")[1])))


def main(folder):
    root, count = folder / "workspace", write_inputs(folder)
    caller = Caller.at_terminal(Workspace(root))
    save_sectors(caller, demo_sectors())
    add_recordings(caller, [("demo", simulated(demo_reports()))])
    campaign = campaigns.start_campaign(caller, "benchmark", ["AVALON"], 20, seed=0)
    tracks, until = folder / "tracks.jsonl", iso(DEMO_START_S + 8 * 3600)
    work = {
        "Nothing": [],
        f"Importing {count:,} votes": [("import", "votes", folder / "votes.csv", "--simulated")],
        "A dry run of 400 MB of tracks": [("import", "tracks", tracks, "--dry-run")],
        "Importing them": [("import", "tracks", tracks)],
        "A backup": [("backup", folder / "backup.zip")],
        "Building a set and training": [
            ("dataset", "build", "set", "--source", "simulated", "--to", until),
            ("train", "set", "--name", "model", "--holdout", 0.2),
        ],
        "A back-fill": [("assess", "--to", iso(DEMO_START_S + 50 * DAY_S))],
    }
    votes, minutes, spans, stop = [], [], {}, threading.Event()
    voting = (signed_in(caller, "controller-1"), campaign, stop, votes)
    follow = command(root, "follow", folder / "live.parquet", "--speed", SPEED)
    with subprocess.Popen(follow, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as follower:
        voter = threading.Thread(target=keep_voting, args=voting)
        try:
            threading.Thread(target=note_minutes, args=(follower.stdout, minutes)).start()
            wait_until(lambda: len(minutes) > 8)
            voter.start()
            for name, commands in work.items():
                start = time.monotonic()
                time.sleep(0 if commands else REST_S)
                for each in commands:
                    subprocess.run(
                        command(root, *each), check=True, capture_output=True, timeout=PATIENCE_S
                    )
                spans[name] = start, time.monotonic()
            wait_until(lambda: minutes[-1][0] > spans[name][1] + 60 / SPEED)
            assert voter.is_alive(), "a vote failed"
        finally:
            stop.set()
            follower.terminate()
        voter.join()
    report(spans, np.array(votes), np.array(minutes))


def report(spans, votes, minutes):
    assert (np.diff(minutes[:, 1]) == 60).all(), "a live minute is missing"
    delay_s = minutes[:, 0] - minutes[:, 1] / SPEED
    delay_s -= delay_s.min()
    due_s, usual = minutes[:, 0] - delay_s, None
    print("| Work | Took | Votes | Median | Ratio | 95% | Longest write | Latest minute |")
    print("|---" * 8 + "|")
    for name, (start, end) in spans.items():
        writes_ms = 1000 * votes[(votes[:, 0] >= start) & (votes[:, 0] < end), 1]
        median, most = np.percentile(writes_ms[writes_ms > 0], [50, 95])
        usual = usual or median
        late_s = delay_s[(minutes[:, 0] >= start) & (due_s < end)].max(initial=0)
        print(
            f"| {name} | {end - start:.0f} s | {(writes_ms > 0).sum()} | {median:.1f} ms | "
            f"{median / usual:.2f} | {most:.0f} ms | {abs(writes_ms).max():.0f} ms | "
            f"{late_s:.1f} s |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
