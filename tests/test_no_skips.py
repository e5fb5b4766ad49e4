import os
import subprocess
import sys

import pytest

from tests.dashboard import ROOT

WAYS = {
    "marked": "@pytest.mark.skipif(True, reason='absent')\ndef test(): pass",
    "in_fixture": "@pytest.fixture\ndef tool(): pytest.skip('absent')\ndef test(tool): pass",
    "in_body": "def test(): pytest.skip('absent')",
    "at_import": "pytest.importorskip('absent')",
    "expected_failure": "def test(): pytest.xfail('absent')",
}


@pytest.mark.parametrize(
    ("ci", "status", "summary"),
    [("", 0, "4 skipped, 1 xfailed"), ("true", 1, "2 failed, 3 errors")],
)
def test_a_skip_fails_the_run_in_ci_only(tmp_path, pytestconfig, ci, status, summary):
    assert pytestconfig.pluginmanager.has_plugin("tests.no_skips")
    for name, body in WAYS.items():
        (tmp_path / f"test_{name}.py").write_text(f"import pytest\n{body}")
    options = ["-p", "tests.no_skips", "-ra", "--continue-on-collection-errors"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=tmp_path,
        env=os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == status and "absent" in result.stdout
    assert f" {summary} in " in result.stdout.splitlines()[-1]
