"""A centre's day, one minute of it, the day again and a live minute, beside a released checkout.

    python -m benchmarks centre [--released PATH] [--copies N] [ROW]...

The rows are day, minute, cached, live and simulated. Without any, all are run. `day` includes
GoogLeNet's forward passes, and `simulated` is the first three on the simulator's traffic.
Everything is timed in whole processes. The live minute needs ../shared/data/public.
"""

import argparse
import compileall
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import ROOT
from benchmarks.processes import PATIENCE_S, Cost, odm

ROWS = ("day", "minute", "cached", "live", "simulated")
FRANCE = ROOT.parent / "shared" / "data" / "public" / "france-sectors.geojson"
FRENCH_SECTORS, LEAD_IN_MIN, LIVE_MINUTES = 168, 60, 4
SEED, REPEATS = 31_415, 5
NOISE_S = 0.05  # a smaller difference between two processes counts as this


@dataclass(frozen=True)
class Checkout:
    name: str
    folder: Path

    def odm(self, workspace: Path, *arguments: object, **options: Path) -> Cost:
        return odm(workspace / self.name, *arguments, checkout=self.folder, **options)

    def least(self, workspace: Path, *arguments: object, cached: bool) -> Cost:
        """The quickest of a few runs, or of one if that is long."""
        costs: list[Cost] = []
        while len(costs) < REPEATS and sum(cost.seconds for cost in costs) < 4:
            if not cached:
                shutil.rmtree(workspace / self.name / "cache", ignore_errors=True)
            costs.append(self.odm(workspace, *arguments))
        return min(costs, key=lambda cost: cost.seconds)


def apart(module: str, function: str, *arguments: object) -> object:
    """In another process, since a child's peak memory starts at its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_call, (module, function, *arguments))


def _call(module: str, function: str, *arguments: object) -> object:
    return getattr(__import__(f"benchmarks.{module}", fromlist=[function]), function)(*arguments)


def day_rows(checkouts: list[Checkout], folder: Path, noon: str, rows: set[str]) -> None:
    found: dict[str, list[float]] = {}

    def tell(row: str, checkout: Checkout, seconds: float, words: str) -> None:
        found.setdefault(row, []).append(seconds)
        print(f"  {row}, {checkout.name}: {words}", flush=True)

    for checkout in checkouts:
        importing = checkout.odm(folder, "import", "sectors", folder / "sectors.geojson")
        importing += checkout.odm(folder, "import", "tracks", folder / "day.parquet")
        assessing = checkout.odm(folder, "timeline", output=folder / f"{checkout.name}.csv")
        day = importing + assessing
        tell("day", checkout, day.seconds, f"{day} (import {importing}; timeline {assessing})")
        nothing = ("timeline", "--from", "2001-01-01T00:00Z", "--to", "2001-01-01T00:00Z")
        if rows & {"cached", "minute"}:
            start_up_s = checkout.least(folder, *nothing, cached=True).seconds
            print(f"  start-up, {checkout.name}: {start_up_s:.2f} s")
        if "cached" in rows:
            again_s = checkout.least(folder, "timeline", cached=True).seconds - start_up_s
            again_s = max(again_s, NOISE_S)
            share = f"1/{(assessing.seconds - start_up_s) / again_s:.0f} of the first timeline"
            tell("cached", checkout, again_s, f"{again_s:.2f} s beyond start-up, {share}")
        if "minute" in rows:
            minute = checkout.least(folder, "timeline", "--from", noon, "--to", noon, cached=False)
            shares = (
                f"1/{day.seconds / minute.seconds:.1f} of the day, "
                f"1/{assessing.seconds / minute.seconds:.1f} of its timeline"
            )
            tell("minute", checkout, minute.seconds, f"{minute}, {shares}")
    for row, seconds in found.items():
        tell_ratio(row, seconds)
    print(" ", apart("centres", "agreement", [folder / f"{c.name}.csv" for c in checkouts]))
    if "day" in rows:
        scenes = (folder / f"{checkouts[-1].name}.csv").read_bytes().count(b"\n") - 1
        passes_s = apart("tracks_to_levels", "googlenet_seconds", 300) * scenes / 300
        print(f"  GoogLeNet, from 300 forward passes: {passes_s:.0f} s for {scenes:,} scenes")
        for checkout, seconds in zip(checkouts, found["day"], strict=True):
            print(f"  day, {checkout.name}: {passes_s / seconds:.0f} times as fast as those")


def tell_ratio(row: str, seconds: list[float]) -> None:
    if len(seconds) == 2:
        print(f"  {row}: {seconds[0] / seconds[1]:.1f} times as fast as released")


def live_minute_s(checkout: Checkout, folder: Path) -> float:
    """From a minute's file arriving in a followed folder until its last sector is printed."""
    workspace, feed = folder / "live", folder / f"feed-{checkout.name}"
    checkout.odm(workspace, "import", "sectors", FRANCE)
    feed.mkdir()
    command = [sys.executable, "-m", "odm", "--workspace", workspace / checkout.name]
    command += ["follow", feed, "--interval", "0.01"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    taken = []
    with subprocess.Popen(command, cwd=checkout.folder, text=True, **streams) as follower:
        (watchdog := threading.Timer(PATIENCE_S, follower.kill)).start()
        try:
            for minute, file in enumerate(sorted(folder.glob("minute-*"))):
                start = time.perf_counter()
                os.link(file, feed / file.name)
                rows = (row for row in follower.stdout if f"T12:{minute:02}:00Z" in row)
                for _ in range(FRENCH_SECTORS):
                    next(rows)
                taken.append(time.perf_counter() - start)
        finally:
            watchdog.cancel()
            follower.kill()
    return statistics.median(taken[1:])


def main(folder: Path, released: Path | None, copies: int, rows: set[str]) -> None:
    checkouts = [Checkout("this", ROOT)]
    if released:  # a copy, as it may be read only and so be compiled again at every start
        for part in ("odm", "assets"):
            shutil.copytree(released / part, folder / "released" / part)
        checkouts.insert(0, Checkout("released", folder / "released"))
    for checkout in checkouts:
        compileall.compile_dir(checkout.folder / "odm", quiet=1)

    if rows - {"simulated"}:
        print(f"The Swiss day, {copies} times side by side")
        apart("centres", "swiss_centre", folder / "swiss", copies)
    if rows & {"day", "minute", "cached"}:
        day_rows(checkouts, folder / "swiss", "2018-08-01T12:00Z", rows)
    if "live" in rows and not FRANCE.exists():
        print(f"  live: left out, as there is no {FRANCE}")
    elif "live" in rows:
        arguments = (folder / "swiss", "2018-08-01T12:00Z", LEAD_IN_MIN, LIVE_MINUTES)
        apart("centres", "live_files", *arguments)
        seconds = [live_minute_s(checkout, folder / "swiss") for checkout in checkouts]
        for checkout, taken in zip(checkouts, seconds, strict=True):
            print(f"  live, {checkout.name}: {taken:.2f} s a minute of {FRENCH_SECTORS} sectors")
        tell_ratio("live", seconds)
    if "simulated" in rows:
        print(f"A simulated day, {(copies := max(copies // 4, 1))} times side by side")
        apart("centres", "simulated_centre", folder / "simulated", copies, SEED)
        day_rows(checkouts, folder / "simulated", "2026-06-01T12:00Z", set(ROWS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--released", type=Path)
    parser.add_argument("--copies", type=int, choices=range(1, 21), default=20, metavar="N")
    parser.add_argument("rows", nargs="*")
    asked = parser.parse_args()
    if unknown := set(asked.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), asked.released, asked.copies, set(asked.rows or ROWS))
