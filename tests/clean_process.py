"""A pytest plugin: what a test changes in the whole process is put back after it.

Which files share a worker, and in what order, depends on timing. So a change that stayed would
fail another test only now and then.
"""

import gc
import os
import sys
from unittest import mock

import pytest


@pytest.fixture(autouse=True)
def _clean_process():
    main, thresholds = sys.modules["__main__"], gc.get_threshold()
    with (
        mock.patch.dict(os.environ),  # commands and Dask add to it
        mock.patch("os.nice"),  # a process cannot take its priority back
    ):
        yield
    gc.set_threshold(*thresholds)
    # Streamlit leaves a page's script there, and every process spawned later would run it.
    sys.modules["__main__"] = main
