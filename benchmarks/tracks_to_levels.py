"""The Swiss day from file to levels, beside GoogLeNet's forward passes, and ten such days."""

import gzip
import os
import re
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.processes import Cost, odm
from odm.workflows.ingest.samples import recording
from tests.data import SWISS

SCENES, REPEATS = 3060, 3


def assess(workspace: Path, files: list[Path]) -> Cost:
    odm(workspace, "import", "sectors", SWISS / "sectors.geojson")
    importing = odm(workspace, "import", "tracks", *files)
    return importing + odm(workspace, "timeline", output=workspace / "levels.csv")


def moved(folder: Path, days: int) -> Path:
    """The recording, some days later."""
    content = re.sub(
        rb'(?<="timestamp":)\d+',
        lambda found: b"%d" % (int(found[0]) + days * 86_400_000),
        gzip.decompress(recording("switzerland").read_bytes()),
    )
    (path := folder / f"day-{days}.json.gz").write_bytes(gzip.compress(content, 1))
    return path


def googlenet_seconds(scenes: int = SCENES) -> float:
    import torch
    from torchvision.models import googlenet

    torch.set_num_threads(os.cpu_count())
    network = googlenet(aux_logits=False, init_weights=False).eval()
    batch = torch.rand(30, 3, 224, 224)
    with torch.inference_mode():
        network(batch)
        start = time.perf_counter()
        for _ in range(scenes // len(batch)):
            network(batch)
    return time.perf_counter() - start


def main(folder: Path) -> None:
    runs = [assess(folder / f"one-{i}", [recording("switzerland")]) for i in range(REPEATS)]
    one = sorted(runs, key=lambda cost: cost.seconds)[REPEATS // 2]
    both = pd.read_csv(SWISS / "reference.csv").merge(
        pd.read_csv(folder / "one-0" / "levels.csv"), "left", ["sector", "time"]
    )
    print(
        f"Aircraft equal to the reference: {(both['aircraft_x'] == both['aircraft_y']).mean():.1%}"
    )
    print(f"One day: {one}")

    ten = assess(folder / "ten", [moved(folder, day) for day in range(10)])
    print(
        f"Ten days: {ten}: {ten.seconds / one.seconds:.1f} times the time, "
        f"{ten.peak_mb / one.peak_mb:.2f} times the memory"
    )
    before = {
        path: path.stat().st_mtime_ns for path in (folder / "ten" / "cache").rglob("*.levels")
    }
    added = assess(folder / "ten", [moved(folder, 10)])
    redone = sum(path.stat().st_mtime_ns != written for path, written in before.items())
    print(f"An eleventh day: {added}; {redone} of {len(before)} earlier sector-days assessed again")

    passes = googlenet_seconds()
    print(
        f"GoogLeNet, {SCENES} float32 forward passes: {passes:.1f} s, "
        f"{passes / one.seconds:.1f} times one day"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
