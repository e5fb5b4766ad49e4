"""How a process uses the machine's cores."""

import gc
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def keep_matrices_on_one_thread() -> None:
    """Call it before NumPy is imported. Jobs inherit the setting, and torch ignores it.

    Our matrices are small, and on a busy server OpenBLAS's threads spend far longer waiting for
    each other than working.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_garbage_seldom() -> None:
    """In a short run, searching the libraries' objects for garbage takes a fifth of the time."""
    gc.set_threshold(100_000)


def worked_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Another thread makes the next item while this one is used. None of them may be None.

    NumPy, Arrow and GEOS let go of the interpreter as they work, so this uses another core.
    """
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def give_way() -> None:
    """For long work, and the processes that it starts. Votes and the live feed come first."""
    if hasattr(os, "nice"):
        os.nice(5)
