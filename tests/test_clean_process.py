from tests.plugins import pytest_with

TESTS = """
import gc, multiprocessing, os
from streamlit.testing.v1 import AppTest
from odm import threads

def state():
    return gc.get_threshold(), os.getpriority(os.PRIO_PROCESS, 0), os.environ.get("LEFT")

BEFORE = state()

def test_first():
    assert AppTest.from_string("raise ValueError", default_timeout=120).run().exception
    threads.collect_garbage_seldom()
    threads.give_way()
    os.environ["LEFT"] = "behind"

def test_spawning():
    process = multiprocessing.get_context("spawn").Process()
    process.start()
    process.join()
    assert process.exitcode == 0

def test_state():
    assert state() == BEFORE
"""


def test_a_page_or_a_command_leaves_nothing_to_the_next_test(tmp_path, pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("tests.clean_process")
    (tmp_path / "test_in_order.py").write_text(TESTS)
    result = pytest_with("tests.clean_process", tmp_path)
    assert result.returncode == 0 and " 3 passed" in result.stdout, result.stdout
