import re
import runpy

import pytest
from support.backends import ROOT

import rocnb
from rocnb.options import describe
from rocnb.views.catalog import TABLES

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_reference_is_in_step_with_the_code():
    script = runpy.run_path(str(ROOT / "scripts/reference.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["reference"](), "run python scripts/reference.py"
    assert "|  |" not in page, "something public has no docstring"


def test_every_table_is_an_attribute_of_a_profile():
    assert [name for name in TABLES if not hasattr(rocnb.Profile, name)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_in_the_manual_exist(page):
    text = page.read_text(encoding="utf-8")
    for link, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    known = set(re.findall(r"--[\w-]+", " ".join(row[0] for row in describe())))
    for line in re.findall(r"%rocprof ([^`\n#]*)", text):
        assert set(re.findall(r"--[a-z][\w-]*", line.partition("-- ")[0])) <= known, line
