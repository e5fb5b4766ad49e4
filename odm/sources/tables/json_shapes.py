"""The shapes that a table takes in JSON."""

from itertools import chain
from typing import Any

import pandas as pd

from odm.errors import Refusal
from odm.sources.files import check_shape


def json_table(documents: list[Any]) -> pd.DataFrame:
    """Records, columns, or rows under a header; alone or wrapped in an object."""
    match documents:
        case [{"columns": list(header), "data": list(rows)}] if is_list_of(list, rows):
            return _from_rows(header, rows)
        case [[[str(), *_] as header, *rows]] if is_list_of(list, rows):
            return _from_rows(header, rows)
        case [dict(columns)] if len(columns) > 1 and _are_columns(list(columns.values())):
            check_shape(0, len(columns))
            series = {name: pd.Series(cells, dtype=object) for name, cells in columns.items()}
            return _numbered(pd.DataFrame(series))
        case [dict(wrapper)] if lists := [v for v in wrapper.values() if v and is_list_of(dict, v)]:
            documents = max(lists, key=len)
    return record_table(unlisted(documents))


def unlisted(documents: list[Any]) -> list[Any]:
    """Each list's items in its place."""
    return list(chain.from_iterable(d if type(d) is list else [d] for d in documents))


def record_table(records: list[Any], first: int = 1) -> pd.DataFrame:
    if set(map(type, records)) - {dict}:
        number = next(n for n, record in enumerate(records, first) if type(record) is not dict)
        raise Refusal(f"The JSON is not a table: record {number} has no named values.")
    cells = _from_records(records)
    if any(dict in set(map(type, column)) for _, column in cells.items() if column.dtype == object):
        return _from_records([flattened(record) for record in records])
    return cells


def is_list_of(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _are_columns(values: list[Any]) -> bool:
    if is_list_of(dict, values):
        return all(value.keys() == values[0].keys() for value in values)
    return is_list_of(list, values) and not any(v and is_list_of(dict, v) for v in values)


def flattened(record: dict[str, Any]) -> dict[str, Any]:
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
    return _from_records([dict(zip(map(str, header), row, strict=False)) for row in rows])


def _from_records(records: list[dict[str, Any]]) -> pd.DataFrame:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    check_shape(len(records), len(names))
    try:
        return _numbered(pd.DataFrame(records, columns=names))
    except OverflowError:  # pandas 3.0, on an integer that no float holds
        return _numbered(pd.DataFrame(records, columns=names, dtype=object))


def _numbered(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.set_axis(range(1, len(cells) + 1))
