"""Time and memory of importing one large file.

python -m benchmarks large_recording [readsb|csv|points] [GB...] writes simulated traffic of each
size, by default 0.3 and 1.5 GB of readsb snapshots, and imports it as a whole process. `csv` is
sorted by aircraft, so that every piece of it spans much time. `points` are the R&D archive's flight
points. The temporary folder needs up to three times that size, and for `points` fifteen times.
"""

import multiprocessing
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.processes import odm


def write(path, size, kind):
    import pandas as pd

    from benchmarks.recordings import traffic, write_readsb
    from odm.airspace.trajectories import thinned

    if kind == "readsb":
        write_readsb(path, size)
        return
    reports = traffic(10**6).sort_values(["icao24", "time_ms"])
    reports = thinned(reports, 240) if kind == "points" else reports
    time = pd.to_datetime(reports.pop("time_ms"), unit="ms")
    reports["icao24"] = "<copy>" + reports["icao24"]
    if kind == "points":
        reports = pd.DataFrame(
            {
                "ECTRL ID": reports["icao24"],
                "Time Over": time.dt.strftime("<day>-07-2026 %H:%M:%S"),
                "Flight Level": reports["altitude"] // 100,
                "Latitude": reports["latitude"],
                "Longitude": reports["longitude"],
            }
        )
    else:
        reports["timestamp"] = time.dt.strftime("2026-07-<day>T%H:%M:%SZ")
    header, _, body = reports.to_csv(index=False).partition("\n")
    with path.open("w") as file:
        file.write(header + "\n")
        for copy in count():  # the days of a month in turn, then again elsewhere
            if file.tell() >= size:
                return
            text = body.replace("<copy>", f"{copy}-").replace("<day>", f"{copy % 31 + 1:02}")
            file.write(text if copy < 31 else _moved(text, header, copy // 31))


def _moved(text, header, steps):
    import io

    import pandas as pd

    table = pd.read_csv(io.StringIO(text), names=header.split(","), dtype={"icao24": str})
    for name, step in (("latitude", -6 * (steps // 30 % 15)), ("longitude", 10 * (steps % 30))):
        column = name if name in table else name.title()
        table[column] = (table[column] + step).round(6)
    return table.to_csv(index=False, header=False)


def main(kind="readsb", *sizes_gb):
    if kind not in ("readsb", "csv", "points"):
        sys.exit(__doc__)
    for size_gb in sizes_gb or (0.3, 1.5):
        with tempfile.TemporaryDirectory() as temporary:
            path, workspace = Path(temporary, "recording"), Path(temporary, "workspace")
            # In another process, because a child's peak memory starts at its parent's.
            arguments = path, float(size_gb) * 1e9, kind
            writer = multiprocessing.get_context("fork").Process(target=write, args=arguments)
            writer.start()
            writer.join()
            cost = odm(workspace, "import", "tracks", path, output=Path(temporary, "said"))
            stored = sum(file.stat().st_size for file in (workspace / "files").iterdir())
            print(f"{path.stat().st_size / 1e9:.2f} GB: {cost}, {stored / 1e6:,.0f} MB stored")
            print(" ", Path(temporary, "said").read_text().partition("\n")[0], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
