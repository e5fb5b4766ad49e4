"""A pytest plugin: in CI a test that does not run is a failure, whatever its reason."""

import os

import pytest


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI", "").lower() in ("true", "1"):
        reason = vars(report).pop("wasxfail", None)  # pytest would not count a report that has it
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {reason or report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport
