"""What Python's garbage collector would cost the commands and the dashboard if left alone."""

import gc
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.processes import usage_of
from odm.assets import ASSETS
from odm.workflows.ingest.samples import recording

REPEATS = 5
PREAMBLES = {
    "as odm/cli/root.py sets it": "",
    "left alone": "import gc; gc.set_threshold = gc.freeze = lambda *_: None; ",
}


def swiss_day(preamble: str, tracks: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of importing the day and printing its levels."""
    program = [sys.executable, "-c", f"{preamble}from odm.cli import main; main()"]
    steps = ["import", "sectors", ASSETS / "switzerland.geojson"], ["import", "tracks", tracks]
    with tempfile.TemporaryDirectory() as workspace:
        usages = [
            usage_of([*program, "--workspace", workspace, *step]) for step in (*steps, ["timeline"])
        ]
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages[1:])
    return seconds, max(usage.ru_maxrss for usage in usages) / 1024


def main() -> None:
    tracks = recording("switzerland")
    runs = [[swiss_day(text, tracks) for text in PREAMBLES.values()] for _ in range(REPEATS)]
    for name, costs in zip(PREAMBLES, zip(*runs, strict=True), strict=True):
        seconds, peak_mb = sorted(costs)[REPEATS // 2]
        print(f"The Swiss day, collector {name}: {seconds:.2f} s of CPU, {peak_mb:.0f} MB")

    import odm.ui.voting.booth  # noqa: F401  (the least that a server with voters has loaded)

    gc.collect()
    start = time.process_time()
    gc.collect()
    pause_ms = 1000 * (time.process_time() - start)
    print(f"Streamlit's postScriptGC would stop the server for {pause_ms:.0f} ms after each vote")


if __name__ == "__main__":
    main()
