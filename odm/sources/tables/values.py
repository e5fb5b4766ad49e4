"""Turning a column into text or numbers, however the file stored it."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from odm.sources.files import quoted
from odm.sources.survey import Evidence, Survey, first_cell

GROUND_WORDS = ("ground", "gnd")  # in place of an altitude

_MISSING = ["", "-", "--", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "unknown"]
_PLAIN_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_TRUE = ["true", "t", "yes", "y", "1", "-1", "ground", "wahr", "vrai", "verdadero", "vero"]


def header_key(header: str) -> str:
    """A header without its case, punctuation and any remark in brackets."""
    return re.sub(r"[(\[].*?[)\]]|[\W_]", "", header[:200].casefold())


def as_text(cells: pd.Series) -> pd.Series:
    """Text without padding, empty where a value is missing."""
    cells = _of_one_type(cells, pa.types.is_string, "str")
    if cells.dtype == object:
        cells = cells.map(_cell_text, na_action="ignore")
    elif pd.api.types.is_float_dtype(cells):
        cells = cells.astype("str").str.removesuffix(".0")
    return cells.astype("str").fillna("").str.strip()


def _of_one_type(cells: pd.Series, fits: Callable[[pa.DataType], bool], dtype: str) -> pd.Series:
    """Python's objects as a typed column if all fit, which saves looking at them one by one."""
    if cells.dtype == object:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            typed = pa.array(cells.to_numpy(), from_pandas=True)
            if fits(typed.type) or pa.types.is_null(typed.type):
                values = typed if dtype == "str" else typed.cast(dtype, safe=False).to_numpy(False)
                return pd.Series(values, cells.index, dtype, cells.name, copy=False)
    return cells


def _cell_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell)


def is_blank(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna()
    return as_text(cells).str.lower().isin(_MISSING)


def as_flags(cells: pd.Series) -> pd.Series:
    return cells if cells.dtype == bool else as_text(cells).str.lower().isin(_TRUE)


def as_numbers(cells: pd.Series, decimal_mark: str | None = None) -> pd.Series:
    """Floats, NaN where there is no number.

    Without `decimal_mark`, a comma is a decimal mark like a point. With it, the other of the two
    separates thousands wherever three digits follow it.
    """
    cells = _of_one_type(cells, lambda kind: kind in (pa.int64(), pa.float64()), "float64")
    if not pd.api.types.is_numeric_dtype(cells):
        text = as_text(cells)
        if decimal_mark != ",":
            try:
                return _finite(_cast(text.mask(text == "")))
            except pa.ArrowInvalid:
                pass
        text = text.str.replace("−", "-").str.replace("[ '’\u00a0\u202f]", "", regex=True)
        if decimal_mark:
            separator = "." if decimal_mark == "," else ","
            groups = rf"[-+]?[1-9]\d{{0,2}}([{separator}]\d\d\d)+([{decimal_mark}]\d*)?"
            text = text.mask(text.str.fullmatch(groups), text.str.replace(separator, ""))
        text = text.str.replace(",", ".")
        cells = _cast(text.where(text.str.fullmatch(_PLAIN_NUMBER)))
    return _finite(cells.astype(float))


def _cast(text: pd.Series) -> pd.Series:
    numbers = pa.array(text, pa.large_string()).cast(pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False), text.index, name=text.name)


def _finite(numbers: pd.Series) -> pd.Series:
    infinite = np.isinf(numbers.to_numpy())
    return numbers.mask(infinite) if infinite.any() else numbers


def check_readable(cells: pd.Series, values: pd.Series, expected: str, survey: Survey) -> None:
    """The few cells of a file that gave no value get a note, and more than a few a refusal."""
    failed = cells[values.isna()]
    failed = failed[~is_blank(failed)]
    counts = {"rows": len(cells), "faulty": len(failed), "sound": values.count()}
    first = "Row {row}: {cell} in {column} is not " + expected
    survey.tolerate(
        f"{cells.name} is {expected}",
        Evidence(counts, first_cell(failed) | {"column": quoted(cells.name)}),
        note=first + ". Values left out of this column: {faulty:,}.",
        refusal=first + ". Correct the column ({faulty:,} such rows of {rows:,}) or map another.",
    )
