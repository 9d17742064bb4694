"""Blame on captures that AMD's tools took on real GPUs."""

from pathlib import Path

import pytest
from support import backends

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import lines
from rocnb.formats import read
from rocnb.views.wording.findings import findings

CAPTURES = backends.CAPTURES / "pc-sampling"
pytestmark = pytest.mark.skipif(not CAPTURES.is_dir(), reason="the public captures are absent")


def test_vcopy_s_hot_wait_is_charged_to_its_load():
    capture = read([CAPTURES / "mi350x-vcopy-stochastic-excerpt/698961_ps_file_results.json"])
    [hot] = blame(capture).query("offset == 8296").itertuples()
    assert hot.cause_instruction.startswith("global_load_dwordx2 ")
    assert (Path(hot.cause_file).name, hot.cause_line, hot.count) == ("vcopy.cpp", 38, 22)


def test_gemm_s_blame_adds_up_and_finds_the_spill():
    capture = read([CAPTURES / "gemm-stochastic-viewer"])
    assert blame(capture)["count"].sum() == lines(capture)["caused"].sum() == 657
    [hot] = blame(capture).query("offset == 49268").itertuples()
    assert hot.cause_instruction.startswith("scratch_load_dword ")
    assert (Path(hot.cause_file).name, hot.cause_line, hot.count) == ("kernel.cpp", 590, 141)
    assert {"barriers", "spills"} <= set(findings(capture)["kind"])
