"""Time and peak memory of training on 20,000 scenes or screenshots, and of exporting them.

Only the cost matters here, so the labels are the starter's levels, or made up.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.data import ROOT
from benchmarks.processes import odm

SCENES = 20_000


def write_inputs(folder: Path) -> None:
    """In a process of its own, because a child's peak memory starts at its parent's."""
    from benchmarks.pictures import drawn
    from benchmarks.swiss import swiss_day
    from odm.sources.demo import demo_reports

    days = [demo_reports(day).eval(f"time_ms = time_ms + {day * 86_400_000}") for day in range(3)]
    reports = pd.concat(days)
    reports["timestamp"] = pd.to_datetime(reports.pop("time_ms"), unit="ms", utc=True)
    reports.to_parquet(folder / "tracks.parquet", index=False)
    pictures = sorted((drawn("tower", swiss_day()) / "WEST").iterdir())
    (folder / "screens").mkdir()
    for number in range(SCENES):  # each differs in a few bytes after its end, so none is shared
        content = pictures[number % len(pictures)].read_bytes() + b"%d" % number
        (folder / "screens" / f"{number + 1}.png").write_bytes(content)
    levels = [(f"{number + 1}.png", number * 5 // SCENES + 1) for number in range(SCENES)]
    pd.DataFrame(levels, columns=["file", "level"]).to_csv(folder / "labels.csv", index=False)


def main(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", __spec__.name, folder], check=True, cwd=ROOT)
    tracks, screens = folder / "of tracks", folder / "of screenshots"
    odm(tracks, "import", "sectors", ROOT / "assets" / "demo.geojson")
    odm(tracks, "import", "tracks", folder / "tracks.parquet")
    odm(tracks, "timeline", output=folder / "levels.csv")
    levels = pd.read_csv(folder / "levels.csv")[["sector", "time", "level"]].dropna().head(SCENES)
    levels.assign(rater="formula").to_csv(folder / "votes.csv", index=False)
    odm(tracks, "import", "votes", folder / "votes.csv", "--simulated")
    odm(
        screens,
        "import",
        "images",
        folder / "screens",
        "--sector",
        "W",
        "--labels",
        folder / "labels.csv",
    )
    for workspace in (tracks, screens):
        odm(workspace, "dataset", "build", "set")
        training = odm(workspace, "train", "set", "--name", "model")
        exporting = odm(workspace, "dataset", "export", "set", workspace / "export")
        count = len(list((workspace / "export").iterdir())) - 1
        print(
            f"{count:,} scenes {workspace.name}: training {training}; exporting {exporting}",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        write_inputs(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary))
