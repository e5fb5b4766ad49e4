import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from odm.threads import matrices_on_one_thread, side_by_side, worked_ahead
from tests.waiting import PATIENCE_S


def test_items_worked_ahead_come_in_order_and_so_does_a_failure():
    items = worked_ahead(6 // n for n in (6, 3, 2, 0))
    assert [next(items) for _ in range(3)] == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        next(items)
    assert list(worked_ahead(iter([0, 1]))) == [0, 1]


def test_work_side_by_side_comes_in_order_and_takes_few_items_ahead():
    numbers = iter(range(100, -1, -1))
    results = side_by_side(lambda n: 100 // n, numbers)
    assert next(results) == 1 and next(numbers) > 90
    assert list(side_by_side(str, range(50))) == list(map(str, range(50)))
    with pytest.raises(ZeroDivisionError):
        list(results)


def test_calls_that_overlap_leave_the_matrices_their_threads():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    np.linalg.inv(np.eye(2))  # so that the library is loaded
    first, second = matrices_on_one_thread(), matrices_on_one_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        during = threads()
        second.__exit__(None, None, None)
        assert (during, threads()) == ({1}, {2})


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_process_that_is_just_beginning_to_wait(name):
    code = f"""
import signal, threading
from odm.threads import stop_on_signals
stop_on_signals(stop := threading.Event())
with stop._cond:  # as `wait` holds it
    signal.raise_signal(signal.{name})
print(stop.wait())
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=PATIENCE_S) == b"True\n"
