"""`odm assess` with two workers against one, and what a centre's year and Europe's day would cost.

It takes about two minutes, on as many days of a centre as fit into them. The centre is the Swiss
day 20 times side by side. `backfill COPIES DAYS` sets both numbers.
"""

import hashlib
import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from benchmarks.centres import swiss_centre
from benchmarks.processes import Cost, odm

BUDGET_S = 100
CENTRE_COPIES, SECTORS_A_COPY = 20, 3
NETWORK_SECTORS = 750  # an assumption, with as much traffic in each as in the centre's


def apart(function, *arguments) -> None:
    """So that this process stays small, since a child's peak memory starts at its parent's."""
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError(f"{function.__name__} failed")


def write_later_day(folder: Path, days: int) -> None:
    day = pd.read_parquet(folder / "day.parquet")
    day["timestamp"] += pd.Timedelta(days=days)
    day.to_parquet(folder / "later.parquet", index=False)


def from_nothing(workspace: Path, workers: int) -> tuple[Cost, dict[Path, bytes]]:
    shutil.rmtree(workspace / "cache", ignore_errors=True)
    cost = odm(workspace, "assess", "--workers", workers)
    files = filter(Path.is_file, (workspace / "cache" / "levels").rglob("*"))
    return cost, {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def busy_s() -> float:
    return os.times().children_user + os.times().children_system


def gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e9


def spoken(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds > 5400 else f"{seconds / 60:.1f} min"


def main(folder: Path, copies: int = CENTRE_COPIES, days: int = 0) -> None:
    workspace = folder / "workspace"
    apart(swiss_centre, folder, copies)
    odm(workspace, "import", "sectors", folder / "sectors.geojson")
    importing = odm(workspace, "import", "tracks", folder / "day.parquet")
    if not days:
        each_s = importing.seconds + 1.5 * from_nothing(workspace, 1)[0].seconds
        days = 2 * max(1, round(BUDGET_S / each_s / 2))
    for later in range(1, days):
        apart(write_later_day, folder, later)
        importing += odm(workspace, "import", "tracks", folder / "later.parquet")
    reports = pq.read_metadata(folder / "day.parquet").num_rows
    print(f"{days} days of {reports:,} reports and {copies * SECTORS_A_COPY} sectors")

    start_s = busy_s()
    one, serial = from_nothing(workspace, 1)
    print(f"One worker: {one}, {(between_s := busy_s()) - start_s:.1f} s of CPU")
    two, shared = from_nothing(workspace, 2)
    print(f"Two workers: {two} in the largest process, {busy_s() - between_s:.1f} s of CPU")
    print(f"Two are {one.seconds / two.seconds:.2f} times as fast as one")
    print(f"The {len(serial):,} files are {'identical' if serial == shared else 'NOT IDENTICAL'}")
    print(f"Again, with nothing left to do: {odm(workspace, 'assess', '--workers', 1)}")

    print("\nScaled up in proportion:\n")
    print("| | Import | One worker | Two workers | Tracks | Levels, for each model |")
    print("|---" * 6 + "|")
    for name, sector_days in {
        "A centre's year": 365 * CENTRE_COPIES * SECTORS_A_COPY,
        f"Europe's day, as {NETWORK_SECTORS} sectors": NETWORK_SECTORS,
    }.items():
        scale = sector_days / (days * copies * SECTORS_A_COPY)
        times = [spoken(scale * cost.seconds) for cost in (importing, one, two)]
        disk = [f"{scale * gigabytes(workspace / part):.1f} GB" for part in ("files", "cache")]
        print(f"| {' | '.join([name, *times, *disk])} |")
    if not serial or serial != shared:
        sys.exit(1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *map(int, sys.argv[1:]))
