"""The Swiss day followed from a local aircraft.json, against the same day imported.

`odm follow` is killed at noon and started again, and the server then repeats ten minutes.
"""

import io
import shutil
import subprocess
import sys

import pandas as pd

from benchmarks.data import OUT
from benchmarks.workspaces import swiss_caller
from odm.assets import ASSETS
from odm.sources.tracks.formats import read_recording
from odm.store.tracks import segments_between
from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.feeds import feed_states
from odm.workflows.ingest.imports import import_sectors
from odm.workflows.ingest.samples import recording
from tests.feeds import Receiver, snapshots
from tests.waiting import PATIENCE_S, wait_until

ROOT = OUT / "followed"
REPEATED = 60  # snapshots, ten seconds apart


def odm(root, *arguments):
    return [sys.executable, "-m", "odm", "--workspace", str(root), *arguments]


def levels(text):
    table = pd.read_csv(io.StringIO(text))
    return table.drop_duplicates(["sector", "time"]).set_index(["sector", "time"])


def timeline(root):
    command = odm(root, "timeline")
    return levels(subprocess.check_output(command, text=True, stderr=subprocess.PIPE, timeout=3600))


def agreement(followed, imported):
    """For every minute that either lists. No data agrees with no data, and with nothing else."""
    ours, theirs = followed.align(imported)
    return (ours == theirs) | (ours.isna() & theirs.isna())


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    caller = Caller.at_terminal(Workspace(ROOT))
    import_sectors(caller, ASSETS / "switzerland.geojson")
    reports = read_recording(recording("switzerland")).reports
    day = snapshots(reports)

    def reached_s():
        return max((feed.minute_s for feed in feed_states(caller).values()), default=0)

    with Receiver(day) as receiver, (ROOT / "printed.csv").open("w+") as printed:
        command = odm(ROOT, "follow", receiver.url, "--interval", "0.001")
        for until_s, end in ((day[0]["now"] + 7 * 3600, "kill"), (day[-1]["now"], "terminate")):
            with subprocess.Popen(command, stdout=printed) as follower:
                try:
                    wait_until(lambda until_s=until_s: reached_s() > until_s - 60, 3600)
                    getattr(follower, end)()
                    follower.wait(PATIENCE_S)
                finally:
                    follower.kill()
            receiver.served = int(reached_s() - day[0]["now"]) // 10 - REPEATED
        printed.seek(0)
        header, *rows = printed
        at_once = levels(header + "".join(row for row in rows if row != header))

    imported = timeline(swiss_caller().workspace.root)
    for name, followed in (("as printed on the way", at_once), ("as stored", timeline(ROOT))):
        same = agreement(followed, imported)[["level", "aircraft"]]
        blank = (len(same) - table["level"].count() for table in (followed, imported))
        print(f"Of {len(same):,} sector-minutes, {name}: {same['level'].mean():.2%} have the same "
              f"level, {same['aircraft'].mean():.2%} the same count. Without data: "
              f"{next(blank)} followed, {next(blank)} imported")  # fmt: skip
    segments = segments_between(caller.workspace, 0, 2**32)
    rows = sum(segment.rows for segment in segments)
    print(f"Stored {rows:,} of {len(reports):,} reports in {len(segments)} files")


if __name__ == "__main__":
    main()
