"""Tables in any container: delimited text, Excel workbooks, Parquet and JSON."""

import csv
import io
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from odm.errors import Refusal
from odm.sources.files import (
    MAX_BYTES,
    MAX_COLUMNS,
    ZIP_MAGIC,
    check_shape,
    check_size,
    decode,
    json_documents,
)
from odm.sources.pieces import Piece
from odm.sources.tables.json_shapes import json_table
from odm.spreadsheet import unguard

PARQUET_MAGIC = b"PAR1"

_MAX_PARQUET_BYTES = 2 * MAX_BYTES  # in memory, where every number takes eight bytes
PARQUET_PIECE_ROWS, _PARQUET_PIECE_BYTES = 400_000, 100_000_000
_TITLE_ROWS = 50  # how far down the header is looked for
_TITLE_CHARACTERS = 100_000
_SHEET_ROWS = 1_048_576
_UNIT_CELL = re.compile(r"[(\[]?(ft|feet|m|fl|kts?|knots|m/s|km/h|ft/min|fpm|utc)[)\]]?", re.I)
_NO_HEADER = "No table was found: there is no row of column names above rows of values."

Knows = Callable[[str], object]  # true for a header that the caller has a use for


@dataclass(frozen=True)
class Table:
    format: str
    cells: pd.DataFrame  # indexed by row number, as the user's editor counts rows
    notes: list[str] = field(default_factory=list)
    listed_at: pd.Series | None = None  # the times of its snapshots, also of those without rows

    def with_columns(self, headers: Iterable[str]) -> pd.DataFrame:
        """A piece of JSON has only the columns that its own records have."""
        return self.cells.assign(**{h: np.nan for h in headers if h not in self.cells})


def read_table(content: bytes, knows: Knows, encoding: str | None = None) -> Table:
    if content.startswith(PARQUET_MAGIC):
        return next(parquet_tables(io.BytesIO(content), whole=True))
    if content.startswith(ZIP_MAGIC):
        return _workbook(content, knows)
    text, notes = decode(content, encoding)
    if is_json(text):
        return Table("JSON", json_table(json_documents(text)), notes)
    return replace(delimited(text, knows), notes=notes)


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(\{|\[\s*[\[\]{"\d])', text))


def delimited(text: str, knows: Knows) -> Table:
    return next(delimited_tables([Piece(text)], knows))


def delimited_tables(pieces: Iterable[Piece], knows: Knows) -> Iterator[Table]:
    """A table for each piece. The first has the header."""
    names: list[str] = []
    widths = Counter[int]()
    for piece in pieces:
        body = piece.text
        if not names:
            delimiter, header, body, first_row = _below_header(body, knows)
        cells = _split(body, delimiter, len(header), first_row, widths)
        first_row += len(cells)  # a quoted value may have several lines
        cells = _without_filler(cells, header)
        if not names:
            cells, names = _with_units(cells, header)
        yield Table("TSV" if delimiter == "\t" else "CSV", _named(cells, names))


def _below_header(text: str, knows: Knows) -> tuple[str, list[str], str, int]:
    """The delimiter, the header, the text below it, and the number of that text's first row."""
    lines = re.split(r"\r\n|\r|\n", text[:_TITLE_CHARACTERS])[:_TITLE_ROWS]
    splits = {d: [next(csv.reader([line], delimiter=d)) for line in lines] for d in ",;\t|"}
    knows = cache(knows)  # a cell often comes again
    found = {delimiter: _find_header(rows, knows) for delimiter, rows in splits.items()}
    delimiter = max(found, key=lambda candidate: found[candidate][0])
    score, above = found[delimiter]
    if not any(score):
        raise Refusal(_NO_HEADER)
    body = re.split(r"\r\n|\r|\n", text, maxsplit=above + 1)[above + 1 :]
    return delimiter, splits[delimiter][above], body[0] if body else "", above + 2


def _find_header(rows: Sequence[Sequence[str]], knows: Knows) -> tuple[tuple[int, int], int]:
    """The row that looks most like column names, with its score. Titles may stand above it."""

    def score(row: Sequence[str]) -> tuple[int, int]:
        names = [cell.strip() for cell in row if cell.strip()]
        known = sum(bool(knows(name)) for name in names)
        if known >= 2:
            return known, len(names)
        numeric = any(re.fullmatch(r"[-+\d.,:/ TZ]{2,}|\d", name) for name in names)
        return 0, 0 if numeric or len(names) < 2 else len(names)

    scores = [score(row[:MAX_COLUMNS]) for row in rows] or [(0, 0)]
    return max(scores), scores.index(max(scores))


def _split(
    body: str, delimiter: str, width: int, first_row: int, widths: Counter[int]
) -> pd.DataFrame:
    """`widths` counts the file's rows of too few or too many values, and gains these."""
    lines = (body.count("\n") or body.count("\r")) + (not body.endswith(("\n", "\r")))
    check_shape(lines, width)
    uneven: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[first_row + row.number - 1] = next(csv.reader([row.text], delimiter=delimiter))
        return "skip"

    names = [str(column) for column in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode() or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        _check_quotes(body, delimiter, first_row)
        raise Refusal(f"The rows cannot be split into columns ({error}).") from error
    count = len(cells) + len(uneven)
    if count < lines or body[body.rfind("\n") + 1 :].count('"') % 2:
        _check_quotes(body, delimiter, first_row)
    cells.index = np.setdiff1d(np.arange(count) + first_row, list(uneven), assume_unique=True)

    for number, row in uneven.items():
        if any(cell.strip() for cell in row[width:]) and not row[0].startswith("#"):
            raise Refusal(
                f"Row {number} has {len(row)} values for {width} columns. "
                f"Put quotes round any value that contains {delimiter!r}."
            )
    number = first_row + count - 1
    last = uneven.get(number, [])
    widths.update(map(len, uneven.values()))
    unique_width = widths[len(last)] == 1
    cut_short = 0 < len(last) < width and unique_width and not body.endswith(("\n", "\r"))
    if cut_short and (len(last) > 1 or " " not in last[0] or last[0][0].isdigit()):
        raise Refusal(f"Row {number} is cut short. Copy the file again, or delete that row.")
    if not uneven:
        return cells
    padded = [(row + [""] * width)[:width] for row in uneven.values()]
    return pd.concat([cells, pd.DataFrame(padded, list(uneven), names, "str")]).sort_index()


def _check_quotes(body: str, delimiter: str, first_row: int) -> None:
    """A quote that is never closed would swallow the rows after it without a word."""
    rows = csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, strict=True)
    number = first_row
    try:
        for _ in rows:
            number += 1
    except csv.Error as error:
        raise Refusal(f"Row {number} is cut short or has a quote that is not closed.") from error


def _without_filler(cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    """Drop padding, blank rows, comments and the headers of joined files."""
    cells = pd.DataFrame({name: column.str.strip() for name, column in cells.items()})
    header = [name.strip() for name in header]
    filled = (cells != "").sum(axis=1)
    repeats = cells.iloc[:, -2:].eq(header[-2:]).all(axis=1)
    comments = cells.iloc[:, 0].str.startswith("#") & (
        (filled == 1) | cells.iloc[:, 0].str.startswith("# ")
    )
    return cells[(filled > 0) & ~repeats & ~comments]


def _with_units(cells: pd.DataFrame, header: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """A first row of units goes into the names."""
    header = [name.strip() for name in header]
    first = list(cells.iloc[0]) if len(cells) else []
    if any(map(_UNIT_CELL.fullmatch, first)) and not re.search(r"\d", "".join(first)):
        header = [
            f"{n} ({u.strip('()[]')})" if u else n for n, u in zip(header, first, strict=True)
        ]
        cells = cells.iloc[1:]
    return cells, header


def _named(cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
    named: dict[str, pd.Series] = {}
    for name, (_, column) in zip(header, cells.items(), strict=True):
        if name:
            copy = f"{name} ({len(named) + 1})"
            named[copy if name in named else name] = unguard(column)
    return pd.DataFrame(named)


def _workbook(content: bytes, knows: Knows) -> Table:
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # many exporters state them wrongly
                sheets[sheet.title] = [
                    ["" if cell is None else str(cell) for cell in row[:MAX_COLUMNS]]
                    for row in itertools.islice(sheet.values, _SHEET_ROWS)
                ]
    except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise
        raise Refusal("The workbook is damaged. Save it again, as .xlsx or CSV.") from error
    found = {title: _find_header(rows[:_TITLE_ROWS], knows) for title, rows in sheets.items()}
    if not any(any(score) for score, _ in found.values()):
        raise Refusal(_NO_HEADER)
    title = max(found, key=lambda candidate: found[candidate][0])
    above = found[title][1]
    header, *rows = sheets[title][above:]
    cells = pd.DataFrame(rows, range(above + 2, above + 2 + len(rows)))
    cells = cells.reindex(columns=range(len(header))).fillna("").astype("str")
    notes = [f"Only the sheet '{title}' was read."] if sum(map(any, sheets.values())) > 1 else []
    return Table(
        "Excel workbook", _named(*_with_units(_without_filler(cells, header), header)), notes
    )


def parquet_tables(stream: IO[bytes], *, whole: bool = False) -> Iterator[Table]:
    """Unless `whole`, in pieces, of which the last is not much smaller."""

    def table() -> Table:
        flat = pa.Table.from_batches(batches, file.schema_arrow).flatten().combine_chunks()
        cells = flat.to_pandas(ignore_metadata=True, use_threads=False)
        cells.index += done + 1
        return Table("Parquet", cells.loc[:, ~cells.columns.duplicated()])

    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        check_shape(0, file.metadata.num_columns)
        batches: list[pa.RecordBatch] = []
        size = rows = done = 0
        # A few kilobytes of Parquet can stand for gigabytes, so the size is checked as it grows.
        for batch in file.iter_batches(batch_size=4096, use_threads=False):
            batches.append(batch)
            check_shape(rows := rows + len(batch), 0)
            check_size(size := size + batch.nbytes, _MAX_PARQUET_BYTES)
            full = size >= _PARQUET_PIECE_BYTES or rows >= PARQUET_PIECE_ROWS
            if full and not whole and file.metadata.num_rows - done - rows > rows // 4:
                yield table()
                batches, size, rows, done = [], 0, 0, done + rows
        yield table()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Refusal("The Parquet file is cut short or damaged. Copy it again.") from error
