"""A centre's day as files: a small day and its sectors, copied side by side with new addresses."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from odm.assets import ASSETS
from odm.sources.demo import demo_reports
from odm.sources.tracks.formats import read_recording
from odm.workflows.ingest.samples import recording

_COLUMNS = 5


def swiss_centre(folder: Path, copies: int) -> None:
    """Twenty copies also cover France. Their callsigns stay the same."""
    reports = read_recording(recording("switzerland")).reports
    _write(folder, reports, ASSETS / "switzerland.geojson", _offsets(copies, 5.0, 2.2))


def simulated_centre(folder: Path, copies: int, seed: int) -> None:
    """The demo's airways, with other flights for every seed."""
    _write(folder, demo_reports(seed), ASSETS / "demo.geojson", _offsets(copies, 15.0, 11.0))


def live_files(folder: Path, start: str, lead_in_min: int, minutes: int) -> None:
    """From the day in this folder: a file up to `start`, and one for each minute after it."""
    day = pd.read_parquet(folder / "day.parquet")
    edges = pd.Timestamp(start) + pd.to_timedelta([-lead_in_min, *range(minutes + 1)], "min")
    for number, (_, part) in enumerate(day.groupby(pd.cut(day["timestamp"], edges))):
        part.to_parquet(folder / f"minute-{number:03}.parquet", index=False)


def agreement(timelines: list[Path]) -> str:
    """Of the last timeline with the first."""
    first, last = (pd.read_csv(timelines[i], index_col=["sector", "time"]) for i in (0, -1))
    first, last = (each[["level", "aircraft"]].fillna(-1) for each in first.align(last, axis=0))
    level, aircraft = (first == last).mean()
    same = f": the same count in {aircraft:.2%}, the same level in {level:.2%}"
    return f"{len(last):,} sector-minutes" + same * (len(timelines) > 1)


def _offsets(copies: int, east_deg: float, north_deg: float) -> np.ndarray:
    row, column = np.divmod(np.arange(copies), _COLUMNS)
    return np.column_stack([east_deg * (column - 2), north_deg * ((row + 2) % 4 - 2)])


def _write(folder: Path, reports: pd.DataFrame, sectors: Path, offsets: np.ndarray) -> None:
    aircraft, addresses = pd.factorize(reports["icao24"])
    times = pd.to_datetime(reports.pop("time_ms"), unit="ms", utc=True)
    days, features = [], []
    for copy, offset in enumerate(offsets):
        new = np.array([f"{0x300000 + copy * 0x4000 + n:06x}" for n in range(len(addresses))])
        longitude, latitude = (reports[["longitude", "latitude"]].to_numpy() + offset).T
        days.append(
            reports.assign(
                timestamp=times, icao24=new[aircraft], latitude=latitude, longitude=longitude
            )
        )
        for feature in json.loads(sectors.read_text())["features"]:
            outline = shapely.affinity.translate(
                shapely.geometry.shape(feature["geometry"]), *offset
            )
            feature["properties"]["name"] += f"-{copy}"
            features.append(feature | {"geometry": outline.__geo_interface__})
    folder.mkdir(parents=True, exist_ok=True)
    day = pd.concat(days).sort_values("timestamp", kind="stable")
    day.to_parquet(folder / "day.parquet", index=False)
    collection = {"type": "FeatureCollection", "features": features}
    (folder / "sectors.geojson").write_text(json.dumps(collection))
