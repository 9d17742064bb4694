"""A pytest plugin for the suite as a whole: its quick tier, and what may not pass unnoticed."""

import os
import re
from pathlib import Path

import pytest
from support.backends import CAPTURES, ROOT

import rocnb

# Left out of the quick tier, along with each test that is marked `slow`.
_SLOW_TESTS = """
    browser cluster stress analysis/compare/test_verdicts.py collect/contract/test_truth.py
    collect/host/test_pythons.py collect/host/test_sampling.py collect/runners/test_attach.py
    collect/runners/test_launch.py devices/rocm/test_arming.py devices/rocm/test_releases.py
    formats/test_bad_input.py notebook/test_sidebar_messages.py views/test_size.py
"""
SLOW = [ROOT / "notebooks", *(ROOT / "tests" / name for name in _SLOW_TESTS.split())]

_WANTS_CAPTURES = re.compile(r"capture|empty parameter set", re.IGNORECASE)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")
    parser.addoption("--installed", action="store_true", help="refuse to test the source folder")


def pytest_configure(config):
    if config.getoption("installed") and Path(rocnb.__file__).parent == ROOT / "rocnb":
        raise pytest.UsageError(
            "rocnb was imported from the source folder. Run pytest, not python -m pytest, and "
            "keep the clone off PYTHONPATH."
        )
    if os.environ.get("ROCNB_CAPTURES") and not CAPTURES.is_dir():
        raise pytest.UsageError(f"ROCNB_CAPTURES names {CAPTURES}, which is no folder.")
    if config.getoption("quick"):
        os.environ.setdefault("ROCNB_TEST_DEVICES", "sim")


def pytest_ignore_collect(collection_path, config):
    # Not even imported, so that the quick tier needs none of their tools.
    slow = any(collection_path.is_relative_to(folder) for folder in SLOW)
    return True if slow and config.getoption("quick") else None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        slow = {item for item in items if item.get_closest_marker("slow")}
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_source(tmp_path_factory):
    """A Python that a test starts at the top of the clone would import the source folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_it_missed_captures((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_it_missed_captures((yield))


def _failed_if_it_missed_captures(report):
    if report.skipped and isinstance(report.longrepr, tuple) and CAPTURES.is_dir():
        reason = report.longrepr[2]
        if _WANTS_CAPTURES.search(reason):
            report.outcome = "failed"
            report.longrepr = f"{reason}, though the real captures are in {CAPTURES}."
    return report
