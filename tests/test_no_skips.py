import pytest

from tests.plugins import pytest_with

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
    result = pytest_with(
        "tests.no_skips", tmp_path, "-ra", "--continue-on-collection-errors", CI=ci
    )
    assert result.returncode == status and "absent" in result.stdout
    assert f" {summary} in " in result.stdout.splitlines()[-1]
