"""One JupyterLab and one Chromium serve all of these tests.

Each fails on a console error of ours, and on a request for anything but the page's own server.
"""

import os

import pytest
from playwright.sync_api import expect
from support.backends import Backend, Setup
from support.viewers.lab import CHROMIUM, Lab, Watch, new_page, start_chromium, start_server

from rocnb.formats.export import export


@pytest.fixture(scope="package")
def chromium():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with start_chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def _running_lab(chromium, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    with start_server(home, Backend("sim", Setup(), home).environment) as server:
        page = new_page(chromium)
        # JupyterLab logs errors of its own when a reload or a kernel's end cuts a request short.
        watch = Watch(page, server.url, ours="extensions/rocnb/|blob:")
        yield Lab(page, server), watch
        page.close()


@pytest.fixture
def lab(_running_lab):
    lab, watch = _running_lab
    yield lab
    faults = watch.take()
    lab.close_all()
    watch.take()  # closing cuts requests short
    assert faults == []


@pytest.fixture
def page(chromium):
    page = new_page(chromium)
    yield page
    page.close()


@pytest.fixture
def show(page, tmp_path):
    """Opens a capture's HTML report, which runs the same front end as a notebook."""
    path = tmp_path / "report.html"
    watch = Watch(page, path.as_uri())

    def open_report(capture):
        export(capture, path)
        page.goto(path.as_uri())
        expect(page.locator(".rocnb-live .rocnb-verdict")).to_be_visible()
        return page

    yield open_report
    assert watch.take() == []
