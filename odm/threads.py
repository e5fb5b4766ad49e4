"""How a process uses the machine's cores."""

import _thread
import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # more would mostly wait for the interpreter


def keep_matrices_on_one_thread() -> None:
    """Call it before NumPy is imported. Jobs inherit the setting, and torch ignores it.

    Our matrices are small, and on a busy server OpenBLAS's threads spend far longer waiting for
    each other than working.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class _OneThread:
    """The limit is the whole process's, so of several threads the last to leave lifts it."""

    def __init__(self) -> None:
        self._turn, self._limit, self._inside = threading.Lock(), ExitStack(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        from threadpoolctl import threadpool_limits

        with self._turn:
            if not self._inside:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._inside += 1
        try:
            yield
        finally:
            with self._turn:
                self._inside -= 1
                if not self._inside:
                    self._limit.close()


matrices_on_one_thread = _OneThread()  # for a while, where the process may have more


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


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on several cores. Unlike an executor's, it holds only a few items at a time."""
    count = min(os.cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(count) as threads:
        begun: deque[Future[Result]] = deque()
        for item in items:
            begun.append(threads.submit(work, item))
            if len(begun) > 2 * count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def give_way() -> None:
    """For long work, and the processes that it starts. Votes and the live feed come first."""
    if hasattr(os, "nice"):
        os.nice(5)


def stop_on_signals(stop: threading.Event) -> None:
    """Another thread sets it, since the one that is interrupted may be holding the event's lock."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: _thread.start_new_thread(stop.set, ()))
