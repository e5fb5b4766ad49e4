"""The cache of assessed scenes: one Parquet file for a model, a sector and a day."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from odm.files import write_atomically


def read_levels(path: Path) -> tuple[dict[str, Any], pa.Table | None]:
    """What the rows were made from, and the rows. A damaged file counts as a missing one."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read(use_threads=False)
        return json.loads(table.schema.metadata[b"basis"]), table
    except (OSError, pa.ArrowException, ValueError, LookupError, TypeError):
        return {}, None


def write_levels(path: Path, basis: dict[str, Any], table: pa.Table) -> None:
    content = pa.BufferOutputStream()
    table = table.replace_schema_metadata({"basis": json.dumps(basis)})
    pq.write_table(
        table, content, use_dictionary=False, write_statistics=False, write_page_checksum=True
    )
    write_atomically(path, content.getvalue().to_pybytes())
