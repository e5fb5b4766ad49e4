"""The benchmarks' inputs and the protocol's cut in time."""

from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUT = ROOT / "benchmarks" / "out"
CUT_S = int(datetime(2018, 8, 1, 16, 54, tzinfo=UTC).timestamp())
