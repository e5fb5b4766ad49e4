"""How many threads numerical code may use."""

import os


def keep_matrices_on_one_thread() -> None:
    """Call it before NumPy is imported. Jobs inherit the setting, and torch ignores it.

    Our matrices are small, and on a busy server OpenBLAS's threads spend far longer waiting for
    each other than working.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
