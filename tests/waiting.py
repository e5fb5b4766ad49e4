"""Waiting for a condition, and never for ever."""

import time

PATIENCE_S = 120


def wait_until(condition, patience_s=PATIENCE_S):
    """Returns the first true value that `condition` gives."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return result
