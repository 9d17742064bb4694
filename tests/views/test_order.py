"""The answer comes first, and the rest is a click or an option away."""

import re

import numpy as np
import pandas as pd
import pytest
from support.captures import scenes
from support.viewers.payloads import section, unpacked

from rocnb import Profile
from rocnb.options import Options
from rocnb.views import contents
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.page import Page
from rocnb.views.render.text import one_screen
from rocnb.views.result import ResultView
from rocnb.views.sections.evidence import evidence_sections


def opened(view):
    return [one["name"] for one in unpacked(view.packed)["sections"] if not one["collapsed"]]


def test_the_findings_lead_and_jump_to_their_evidence():
    view = ResultView(scenes.ordinary())
    assert opened(view) == ["findings", "kernels", "stalls", "source"]
    first = section(view, "findings")["tables"][0]["rows"][0]
    assert (first["jump"], first["kernel"], first["place"]["file"]) == ("source", "gather", "x.hip")


@pytest.mark.parametrize(
    ("finding", "best"),
    [
        ({"kind": "straggler", "kernel": "gemm"}, "ranks"),
        ({"kind": "synchronisation", "line": 3}, "python_lines"),
        ({"kind": "tiny_kernels", "kernel": "add", "line": 3}, "kernels"),
        ({"kind": "small_grid", "kernel": "gemm"}, "kernels"),
        ({"kind": "bank_conflicts", "kernel": "gemm", "line": 3, "samples": 9}, "source"),
        ({"kind": "bank_conflicts", "kernel": "gemm"}, "block_12"),
    ],
)
def test_each_kind_of_finding_has_its_evidence(finding, best):
    frame = pd.DataFrame([dict.fromkeys(("kernel", "line", "samples")) | finding])
    assert evidence_sections(frame)[0][0] == best


def test_text_fits_a_screen_and_names_the_rest():
    table = Table(pd.DataFrame({"n": range(30)}), [Column("n", "N", str)], rows=30)
    sections = [
        Section(
            f"s{n}", f"Part {n}", tables=[table] * 2, collapsed=n > 2, warnings=["Lost"] * (n == 9)
        )
        for n in range(10)
    ]
    text = one_screen(Page(["Verdict"], sections), sections)
    assert 40 < len(text.splitlines()) <= 64
    assert re.findall(r"Part (\d)", text) == ["0", "1", "2", "9"]
    assert "Warning: Lost" in text
    assert text.endswith(": s3, s4, s5, s6, s7, s8, s9.")


def test_show_opens_and_prints_what_it_names():
    profile = Profile(scenes.threaded(), Options())
    assert "Regions" not in repr(profile)
    assert "regions" in repr(profile).splitlines()[-1]
    assert "Regions" in repr(named := profile.filter(show="regions,timeline"))
    assert {"regions", "timeline"} <= set(opened(named.view))
    assert repr(profile.filter(show="all")) == profile.view.text()
    assert "has no region to show. It has findings, " in repr(profile.filter(show="region"))


def test_the_python_lines_in_view_cost_most_with_idle_time():
    run = scenes.run_of(["k"], [50_000] * 14 + [1000], [0] * 15)
    late = np.where(np.arange(15) == 14, 10**8, 0)
    times = {key: run["dispatches"][key] + late for key in ("launch_ns", "start_ns", "end_ns")}
    launches = run["dispatches"].assign(python_file="train.py", python_line=range(1, 16), **times)
    view = ResultView(run.replace(dispatches=launches), ViewSettings())
    [table] = section(view, "python_lines")["tables"]
    assert table["rows"][0]["place"] == {"file": "train.py", "line": 15}


def test_the_evidence_opens_on_its_kernel_and_a_shared_warning_stands_once(monkeypatch):
    kernel = Column("kernel", "Kernel")
    found = pd.DataFrame({"kernel": ["scale"], "jumps": [("absent", "cache")]})
    rows = Table(pd.DataFrame({"kernel": ["gather", "scale"]}), [kernel], follows_kernel=True)
    sections = [
        Section("findings", "", tables=[Table(found, [kernel], jumps="jumps")]),
        Section("cache", "", tables=[rows], warnings=["Odd", "Own"], collapsed=True),
        Section("pipes", "", tables=[rows], warnings=["Odd"], collapsed=True),
    ]
    monkeypatch.setattr(contents, "SECTIONS", [lambda capture, settings: sections])
    view = ResultView(scenes.ordinary())
    assert opened(view) == ["findings", "cache"]
    assert section(view, "cache")["tables"][0]["rows"][0]["kernel"] == "scale"
    assert (view.warnings, section(view, "cache")["warnings"]) == (["Odd"], ["Own"])
