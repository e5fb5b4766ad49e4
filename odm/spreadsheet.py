"""CSV that a spreadsheet shows as text instead of running it."""

import csv

import pandas as pd

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "'")


def to_csv(frame: pd.DataFrame) -> str:
    """Text cells that could be taken for formulas get a leading apostrophe. Numbers do not."""
    guarded = frame.rename(columns=_guard)
    for name in guarded.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        guarded[name] = guarded[name].astype(object).map(_guard)
    text = guarded.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # left bare by the writer, it would begin a new row
        return guarded.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text


def unguard(cells: pd.Series) -> pd.Series:
    """Undo what `to_csv` did to a column of text."""
    return cells.mask(cells.str.startswith(tuple(f"'{c}" for c in _FORMULA_START)), cells.str[1:])


def _guard(cell: object) -> object:
    if isinstance(cell, str) and cell.startswith(_FORMULA_START):
        return f"'{cell}"
    return cell
