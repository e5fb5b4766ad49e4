"""Reading a recording, whatever its format."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.json

from odm.airspace.readers.files import naming, read_content
from odm.airspace.readers.reports import ReadOptions, Recording, make_recording

__all__ = ["FIELDS", "ReadOptions", "Recording", "read_recording", "table_headers"]
FIELDS = (
    "time",
    "icao24",
    "callsign",
    "latitude",
    "longitude",
    "altitude",
    "groundspeed",
    "track",
    "vertical_rate",
    "on_ground",
)


def _table(path: Path) -> pd.DataFrame:
    content = read_content(path)
    if content.startswith(b"PAR1"):
        return pd.read_parquet(io.BytesIO(content))
    if content.startswith(b"["):
        block = pyarrow.json.ReadOptions(block_size=len(content) + 10)
        rows = pyarrow.json.read_json(io.BytesIO(b'{"rows":%b}' % content), block)["rows"]
        return pa.Table.from_struct_array(rows.chunk(0).flatten()).to_pandas()
    return pd.read_csv(io.BytesIO(content), dtype={"icao24": str, "callsign": str})


def table_headers(path: Path) -> list[str]:
    return list(_table(path).columns)


def read_recording(path: Path, options: ReadOptions = ReadOptions()) -> Recording:  # noqa: B008
    with naming(path.name):
        rows = _table(path).rename(columns={"onground": "on_ground"})
        time = rows["timestamp"]
        if not pd.api.types.is_numeric_dtype(time):
            time = pd.to_datetime(time, utc=True).dt.as_unit("ms").astype("int64")
        return make_recording("table", rows.assign(time_ms=time))
