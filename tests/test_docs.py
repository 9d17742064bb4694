import json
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


def test_the_readme_quotes_what_rocnb_says_of_that_profile():
    [quoted] = re.findall(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    shown = repr(rocnb.open(ROOT / "benchmarks/recorded/kernel/column_major_rows.rocnb"))
    assert " ".join(quoted.split()) in " ".join(shown.split())


def test_the_version_is_the_same_everywhere():
    versions = {
        re.search(pattern, (ROOT / name).read_text("utf-8"), re.M)[1]
        for name, pattern in {
            "pyproject.toml": r'^version = "(.*)"',
            "CHANGELOG.md": r"^## (\d.*)",
            "labextension/package.json": r'"version": "(.*)"',
            "labextension/prebuilt/package.json": r'"version": "(.*)"',
        }.items()
    }
    assert len(versions) == 1


def test_the_architecture_names_every_top_folder_and_no_file_that_is_gone():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([\w/]+(?:/|\.(?:py|h|cpp|psv)))`", text))
    folders = ("rocnb", "native", "tests", "scripts", "labextension/src", "labextension/prebuilt")
    sources = [
        path.relative_to(ROOT).as_posix()
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".h", ".cpp", ".psv", ".ts", ".js", ".rocnb")
    ]
    assert [name for name in named if not any(f"/{name}" in f"/{path}" for path in sources)] == []
    tops = {match[1] for path in sources if (match := re.match(r"(?:rocnb|native)/(\w+/)", path))}
    assert tops <= named


def test_the_notebook_of_a_port_shows_both_of_its_comparisons():
    cells = json.loads((ROOT / "notebooks/check-a-port.ipynb").read_text("utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    first, second = (source for source in sources if "rocnb.compare(" in source)
    for source in (first, second):
        assert f"{source.splitlines()[-1]} = rocnb.compare(" in source
