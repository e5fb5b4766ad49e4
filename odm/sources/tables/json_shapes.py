"""The shapes that a table takes in JSON."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from odm.errors import Refusal
from odm.sources.files import check_shape


def flat_records(content: bytes) -> pd.DataFrame | None:
    """The usual shape, flat records in an array or one a line, read by Arrow at five times the
    speed of `json`. None for anything else, including faults, which `json` explains better."""
    start = re.match(rb"\s*(\[?)\s*\{", content)
    if not start or content.count(b"[") > len(start[1]) or _nests_objects(content):
        return None
    source = b'{"rows":%b}' % content if start[1] else content
    try:
        whole = pyarrow.json.ReadOptions(block_size=len(source) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(source), whole)
        if start[1]:
            table = pa.Table.from_struct_array(table["rows"].combine_chunks().flatten())
        table.validate(full=True)
    except (pa.ArrowException, TypeError, KeyError, ValueError):
        return None
    if any(pa.types.is_timestamp(kind) for kind in table.schema.types):
        return None  # Arrow has forgotten whether these times named a zone
    check_shape(*table.shape)
    return _numbered(table.to_pandas())


def _nests_objects(content: bytes) -> bool:
    """Arrow crashes on deep nesting, so it is given none."""
    return b":{" in content.translate(None, b" \t\r\n")


def json_table(documents: list[Any]) -> pd.DataFrame:
    """Records, columns, or rows under a header; alone or wrapped in an object."""
    match documents:
        case [{"columns": list(header), "data": list(rows)}] if _all(rows, list):
            return _from_rows(header, rows)
        case [[[str(), *_] as header, *rows]] if _all(rows, list):
            return _from_rows(header, rows)
        case [dict(columns)] if len(columns) > 1 and _are_columns(list(columns.values())):
            check_shape(0, len(columns))
            series = {name: pd.Series(cells, dtype=object) for name, cells in columns.items()}
            return _numbered(pd.DataFrame(series))
        case [dict(wrapper)] if lists := [v for v in wrapper.values() if _holds_records(v)]:
            documents = max(lists, key=len)
    records = [
        r for document in documents for r in (document if type(document) is list else [document])
    ]
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise Refusal(f"The JSON is not a table: record {number} has no named values.")
    records = [_flattened(record) for record in records]
    check_shape(len(records), len({key for record in records for key in record}))
    return _numbered(pd.DataFrame(records, dtype=object))


def _all(items: list[Any], kind: type) -> bool:
    return all(isinstance(item, kind) for item in items)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and _all(value, dict)


def _are_columns(values: list[Any]) -> bool:
    if _all(values, dict):
        return all(value.keys() == values[0].keys() for value in values)
    return _all(values, list) and not any(map(_holds_records, values))


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """One level of nesting becomes names such as `position.lat`."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": cell for inner, cell in value.items()})
        else:
            flat[key] = value
    return flat


def _from_rows(header: list[Any], rows: list[list[Any]]) -> pd.DataFrame:
    check_shape(len(rows), len(header))
    records = [dict(zip(map(str, header), row, strict=False)) for row in rows]
    return _numbered(pd.DataFrame(records, dtype=object))


def _numbered(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.set_axis(range(1, len(cells) + 1))
