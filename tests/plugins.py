"""Trying one of our pytest plugins on other tests, in a process of their own."""

import os
import subprocess
import sys

from tests.dashboard import ROOT


def pytest_with(plugin, folder, *options, **environment):
    alone = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", plugin, *options],
        cwd=folder,
        env=os.environ | alone | environment,
        capture_output=True,
        text=True,
        timeout=60,
    )
