import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from odm.store.cache import MEMORY_BYTES, cached, key_of


def test_equal_inputs_share_a_result_and_any_change_gives_a_new_one(tmp_path):
    (path := tmp_path / "file").write_text("one")
    read = cached(lambda path, values: [path.read_text(), values.sum()])
    first = read(path, np.arange(3))
    assert read(path, np.arange(3)) is first
    assert read(path, np.arange(4)) == ["one", 6]
    path.write_text("two")
    os.utime(path, ns=(1, 1))
    assert read(path, np.arange(3)) == ["two", 3]


def test_an_input_without_a_value_is_refused():
    with pytest.raises(TypeError, match="cannot key"):
        key_of(threading.Lock())


def test_old_results_make_room():
    @cached
    def large(_):
        return np.zeros(MEMORY_BYTES // 3, np.uint8)

    first, _, last = large(1), large(2), large(3)
    assert large(3) is last and large(1) is not first


def test_threads_that_ask_at_once_share_one_computation():
    @cached
    def slow():
        time.sleep(0.05)
        return []

    with ThreadPoolExecutor(4) as pool:
        assert len({id(result) for result in pool.map(lambda _: slow(), range(4))}) == 1
