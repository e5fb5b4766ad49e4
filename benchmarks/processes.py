"""Time and memory of the `odm` command, as whole processes."""

import os
import resource
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

PATIENCE_S = 3600


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float
    cpu_s: float

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds, max(self.peak_mb, other.peak_mb), self.cpu_s + other.cpu_s
        )

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_s:.2f} s of CPU, {self.peak_mb:.0f} MB"


def usage_of(
    command: list[object], output: Path = Path(os.devnull), folder: Path | None = None
) -> resource.struct_rusage:
    """Call it before this process grows: a child's peak memory starts at its parent's."""
    with output.open("wb") as file:
        process = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=subprocess.DEVNULL, cwd=folder
        )
    (watchdog := threading.Timer(PATIENCE_S, process.kill)).start()  # wait4 has no timeout
    try:
        _, status, usage = os.wait4(process.pid, 0)
    finally:
        watchdog.cancel()
    if status:
        raise RuntimeError(f"{command} failed")
    return usage


def odm(
    workspace: Path,
    *arguments: object,
    output: Path = Path(os.devnull),
    checkout: Path | None = None,
) -> Cost:
    """Python finds the package in its working folder first, so a `checkout` runs its own."""
    start = time.perf_counter()
    usage = usage_of(
        [sys.executable, "-m", "odm", "--workspace", workspace, *arguments], output, checkout
    )
    return Cost(
        time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
    )
