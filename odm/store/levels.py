"""The cache of assessed scenes: one file for a model, a sector and a day.

It is an Arrow stream with its CRC-32 after it. A live feed rewrites every sector's file each
minute, and Parquet takes ten times as long over so small a table.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import pyarrow as pa

from odm.files import write_atomically

SUFFIX = ".levels"


def read_levels(path: Path) -> tuple[dict[str, Any], pa.Table | None]:
    """What the rows were made from, and the rows. A damaged file counts as a missing one."""
    try:
        content = memoryview(path.read_bytes())
        if content[-4:] != _checksum(content[:-4]):
            return {}, None
        table = pa.ipc.open_stream(content[:-4]).read_all()
        return json.loads(table.schema.metadata[b"basis"]), table.replace_schema_metadata()
    except (OSError, pa.ArrowException, ValueError, LookupError, TypeError):
        return {}, None


def write_levels(path: Path, basis: dict[str, Any], table: pa.Table) -> None:
    """Without waiting for the disk: what a power cut spoils is assessed again."""
    table = table.combine_chunks().replace_schema_metadata({"basis": json.dumps(basis)})
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    content = stream.getvalue()
    write_atomically(path, b"".join([content, _checksum(content)]), durable=False)


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
