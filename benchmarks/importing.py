"""Reading CAT062 and readsb, and importing votes, beside a released checkout.

python -m benchmarks importing RELEASED, where RELEASED is the folder of that checkout. Each side
runs in a process of its own, which first reads a tiny file so that loading libraries is not timed.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

from benchmarks.data import ROOT
from benchmarks.recordings import traffic, write_readsb
from odm.workflows.ingest.samples import recording
from tests.data import SWISS
from tests.sources.tracks.test_cat062 import capture, record, status

VOTES = 9_180
PROBE = """
import datetime, importlib, json, pathlib, sys, time
from odm.cli import main
moved = pathlib.Path("odm/sources").is_dir()
readers = importlib.import_module(
    "odm.sources.tracks.formats" if moved else "odm.airspace.readers.recordings"
)
options = readers.ReadOptions(date=datetime.date(2026, 6, 1))

def timed(work, *arguments):
    start = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return time.perf_counter() - start[0], time.process_time() - start[1], result

def odm(*arguments):
    main(["--workspace", sys.argv[1], "import", *arguments], standalone_mode=False)

def read(path):
    return len(readers.read_recording(pathlib.Path(path), options).reports)

sectors, tracks, votes, one_vote, tiny, *paths = sys.argv[2:]
read(tiny)
found = [timed(read, path) for path in paths]
odm("sectors", sectors), odm("tracks", tracks), odm("votes", one_vote, "--dry-run")
print(json.dumps([*found, timed(odm, "votes", votes)]))
"""
# Beside position and velocity, what a tracker with Mode S and flight plans sends.
FULL = status() | {
    "060": 0o1000,
    "100": (("X", (1000.0, "m")), ("Y", (2000.0, "m"))),
    "130": (36_000.0, "ft"),
    "135": (("QNH", 0), ("CTB", (350.0, "FL"))),
    "200": 0,
    "210": 0,
    "290": dict.fromkeys(["PSR", "SSR", "MDS"], 4),
    "295": dict.fromkeys(["MFL", "MDA", "MHG", "FSS", "COM", "BVR", "IAR", "MAC"], 4),
    "340": dict.fromkeys(["SID", "POS", "MDC", "MDA", "TYP"], 0),
    "390": dict.fromkeys(["TAG", "CS", "IFI", "FCT", "TAC", "WTC", "DEP", "DST", "CFL"], 0),
    "500": dict.fromkeys(["APC", "AGA", "ABA", "ATV", "AA", "ARC"], 0),
}


def cat062_packets(records, changes, a_block):
    """Encoding is slower than any reading, so some minutes are repeated at later times."""
    reports, instants = traffic(1_500), defaultdict(list)
    numbers = {address: n for n, address in enumerate(reports["icao24"].unique())}
    for report in reports.itertuples():
        encoded = record(report, numbers[report.icao24], True, changes).unparse().to_bytes()
        instants[report.time_ms / 1000].append(encoded)
    span_s = max(instants) - min(instants) + 70
    for repeat in range(records // len(reports)):
        for time_s, encoded in instants.items():
            time_s += repeat * span_s
            moved = map(_at, encoded, [time_s] * len(encoded))
            while body := b"".join(islice(moved, a_block)):
                yield time_s, b"\x3e" + (3 + len(body)).to_bytes(2) + body


def _at(encoded, time_s):
    """The time of day follows the octets that list the items, and two that name the source."""
    place = next(n for n, octet in enumerate(encoded) if not octet & 1) + 3
    return encoded[:place] + int(time_s % 86_400 * 128).to_bytes(3) + encoded[place + 3 :]


def write_inputs(folder):
    contents = {
        "tiny": capture(islice(cat062_packets(1_500, {}, 10), 5)),
        "CAT062, raw, few items": b"".join(b for _, b in cat062_packets(60_000, {}, 10)),
        "CAT062, pcap, many items": capture(cat062_packets(9_000, FULL, 10)),
        "CAT062, pcap, a record a packet": capture(cat062_packets(60_000, {}, 1)),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    write_readsb(full := folder / "readsb, every key", 150e6)
    write_readsb(bare := folder / "readsb, few keys", 40e6, full=False)
    return [*(folder / name for name in contents), full, bare]


def main(released, folder):
    tiny, *paths = write_inputs(folder)
    votes, one_vote = SWISS / "votes.csv", folder / "vote.csv"
    one_vote.write_text("".join(votes.read_text().splitlines(keepends=True)[:2]))
    files = [SWISS / "sectors.geojson", recording("switzerland"), votes, one_vote, tiny, *paths]
    found = []
    for name, checkout in (("released", released), ("this", ROOT)):
        command = [sys.executable, "-c", PROBE, folder / name, *files]
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        printed = subprocess.check_output(command, cwd=checkout, env=environment, timeout=3600)
        found.append(json.loads(printed.splitlines()[-1]))
    print("| Work | Rows | Released | This | Ratio | Ratio of CPU time |\n" + "|---" * 6 + "|")
    for name, old, new in zip([*(p.name for p in paths), "The Swiss votes"], *found, strict=True):
        assert old[2] == new[2], f"{name}: {old[2]} reports against {new[2]}"
        print(
            f"| {name} | {new[2] or VOTES:,} | {old[0]:.2f} s | {new[0]:.2f} s | "
            f"{old[0] / new[0]:.1f} | {old[1] / new[1]:.1f} ({old[1]:.2f} s, {new[1]:.2f} s) |"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
