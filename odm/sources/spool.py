"""Sorting more rows than memory holds."""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

KEY = "spool_key"
EARLIEST, LATEST = -(2**40), 2**40  # beyond every key

_IN_MEMORY_BYTES = 32_000_000
_BATCH_ROWS = 8_192  # the least that is read back
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_UNPACKED = pa.ipc.IpcReadOptions(use_threads=False)


class Spool:
    """Takes rows in any order, each with a whole number as its key, and gives back ranges of keys.

    Its file has no name, so a process that is killed leaves nothing behind.
    """

    def __init__(self, folder: Path | None) -> None:
        self.counts = pd.Series(dtype=float)  # of rows, by key
        where = str(folder) if folder else None
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=where)  # noqa: SIM115
        self._batches: list[tuple[int, int, int, int]] = []  # first and last key, offset, size
        self._size = 0
        self._empty = pa.table({KEY: np.empty(0, np.int64)})

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, rows: pd.DataFrame, keys: NDArray[np.int64]) -> None:
        if not len(rows):
            return
        table = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
        table = table.replace_schema_metadata().append_column(KEY, pa.array(keys))
        above = keys - keys.min()  # NumPy sorts 16 bits in one pass
        order = np.argsort(above.astype(np.min_scalar_type(above.max())), kind="stable")
        table, keys = table.take(order), keys[order]
        self._empty = table.take(order[:0])
        self.counts = self.counts.add(pd.Series(keys).value_counts(), fill_value=0).sort_index()
        self._file.seek(self._size)
        for start in range(0, len(keys), _BATCH_ROWS):
            batch, sink = table.slice(start, _BATCH_ROWS), pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema, options=_PACKED) as writer:
                writer.write_table(batch)
            size = self._file.write(sink.getvalue())
            self._batches.append((keys[start], keys[start + len(batch) - 1], self._size, size))
            self._size += size

    def between(self, first: int, end: int) -> pd.DataFrame:
        """With their `KEY`, and without the key `end`. Rows of one key are in the order given."""
        tables = [self._empty]
        for lowest, highest, offset, size in self._batches:
            if highest >= first and lowest < end:
                self._file.seek(offset)
                batch = pa.ipc.open_stream(self._file.read(size), options=_UNPACKED).read_all()
                start, stop = np.searchsorted(batch[KEY].to_numpy(), [first, end])
                # A copy, as a slice would keep all of its batch in memory.
                whole = stop - start == len(batch)
                tables.append(batch if whole else batch.take(np.arange(start, stop)))
        return pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)


def ranges(counts: pd.Series, rows: int) -> list[tuple[int, int]]:
    """Ranges of keys that follow each other, cover all keys, and each hold about so many rows."""
    total = max(counts.sum(), 1)
    share = ((counts.cumsum() - counts) * np.ceil(total / rows) // total).to_numpy()
    cuts = counts.index[1:][np.diff(share) > 0]
    return list(pairwise([EARLIEST, *map(int, cuts), LATEST]))
