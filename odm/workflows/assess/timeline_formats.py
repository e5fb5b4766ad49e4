"""The timeline's tables as CSV, JSON or Parquet, written as they come."""

from collections.abc import Callable, Iterable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from odm.spreadsheet import to_csv

Tables = Iterable[pd.DataFrame]

_NOT_WHOLE_NUMBERS = {"sector": "str", "time": "datetime64[us, UTC]", "confidence": "float64"}


def typed_table(table: pd.DataFrame) -> pd.DataFrame:
    """With real times, and with missing values where the CSV has empty cells."""
    types = {name: _NOT_WHOLE_NUMBERS.get(name, "Int64") for name in table.columns}
    time = pd.to_datetime(table["time"], format="ISO8601", utc=True)
    typed = table.assign(time=time, index=pd.to_numeric(table["index"])).astype(types)
    return typed.round({"confidence": 3})


def _write_csv(tables: Tables, columns: list[str], output: BinaryIO) -> None:
    output.write(f"{','.join(columns)}\n".encode())
    for table in tables:
        output.write(to_csv(table).partition("\n")[2].encode())
    output.flush()


def _write_json(tables: Tables, _: list[str], output: BinaryIO) -> None:
    """One array, with a row on each line."""
    output.write(b"[")
    for number, table in enumerate(filter(len, tables)):
        rows = typed_table(table).assign(time=table["time"].replace("", None))
        lines = rows.to_json(orient="records", lines=True).rstrip("\n").replace("\n", ",\n")
        output.write(f"{',' * bool(number)}\n{lines}".encode())
    output.write(b"\n]\n")
    output.flush()


def _write_parquet(tables: Tables, columns: list[str], output: BinaryIO) -> None:
    schema = pa.Schema.from_pandas(typed_table(pd.DataFrame(columns=columns)), False)
    with pq.ParquetWriter(output, schema) as writer:
        for table in filter(len, tables):
            writer.write_table(pa.Table.from_pandas(typed_table(table), schema, False))
    output.flush()


WRITERS: dict[str, Callable[[Tables, list[str], BinaryIO], None]] = {
    "csv": _write_csv,
    "json": _write_json,
    "parquet": _write_parquet,
}
