"""CSV that a spreadsheet shows as text instead of running it."""

import re

import numpy as np
import pandas as pd

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "'")
_NEEDS_QUOTES = re.compile('[,"\r\n]')


def to_csv(frame: pd.DataFrame) -> str:
    """Text cells that could be taken for formulas get a leading apostrophe. Numbers do not."""
    empty = '""' if frame.shape[1] == 1 else ""  # or its line would be skipped
    columns = [[_cell(name) or empty, *_cells(column, empty)] for name, column in frame.items()]
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _cells(column: pd.Series, empty: str) -> list[str]:
    """Each distinct value is written once, which makes this several times as fast as pandas."""
    if column.dtype == object:
        return [
            empty if gap else _cell(c) or empty
            for c, gap in zip(column, column.isna(), strict=True)
        ]
    codes, values = column.factorize()
    if values.dtype.kind in "biufM":
        texts = pd.Series(values).astype("str").tolist()
    else:
        texts = [_cell(value) or empty for value in values.tolist()]
    return np.array([*texts, empty], dtype=object)[codes].tolist()


def _cell(value: object) -> str:
    text = "'" * (isinstance(value, str) and value.startswith(_FORMULA_START)) + str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def unguard(cells: pd.Series) -> pd.Series:
    """Undo what `to_csv` did to a column of text."""
    return cells.mask(cells.str.startswith(tuple(f"'{c}" for c in _FORMULA_START)), cells.str[1:])
