"""Blame on really compiled kernels, whose source says what the answer is."""

import functools
import re
from pathlib import Path

import pytest
from support.captures.compiled import compile_cell, decoded, marked, with_samples

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.samples import lines

SOURCE = Path(__file__).with_name("causes.hip").read_text()
KERNELS = {
    match[1]: range(SOURCE.count("\n", 0, match.start()), SOURCE.count("\n", 0, match.end()) + 2)
    for match in re.finditer(r"^KERNEL (\w+)\(.*?^}", SOURCE, re.MULTILINE | re.DOTALL)
}


@functools.cache
def sampled(arch):
    capture = decoded(compile_cell(SOURCE, arch), arch=arch)
    return with_samples(capture, ("s_waitcnt", 60, "WAITCNT"))


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx950"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_wait_is_charged_to_the_marked_lines(kernel, arch):
    own = set(KERNELS[kernel])
    [wait] = marked(SOURCE, "WAIT") & own
    expected = marked(SOURCE, "CAUSE") & own or marked(SOURCE, f"CAUSE of {kernel}")
    rows = blame(sampled(arch)).query("kernel == @kernel and line == @wait")
    assert set(rows["cause_line"]) == expected
    assert rows["cause_known"].all()
    if counts := SOURCE.split("\n")[wait - 1].partition("WAIT ")[2]:
        assert set(rows["instruction"]) == {f"s_waitcnt {counts}"}


def test_lines_show_the_wait_where_it_stood_and_the_cost_where_it_arose():
    table = lines(sampled("gfx942")).query("kernel == 'two_loads' and source.str.contains('//')")
    found = {row.source.split()[1]: (row.count, row.caused) for row in table.itertuples()}
    assert found == {"x": (0, 30), "y": (0, 30), "sum": (60, 0)}


def test_only_shared_waits_are_called_estimates():
    table = blame(sampled("gfx942")).query("instruction == 's_waitcnt vmcnt(0)'")
    assert table.query("kernel == 'two_loads'")["estimated"].tolist() == [True, True]
    assert table.query("kernel == 'one_load'")["estimated"].tolist() == [False]


def test_a_load_is_followed_round_a_loop_too_long_for_a_branch():
    flags = ("-mllvm", "-amdgpu-s-branch-bits=4")
    padding = 'asm volatile("s_nop 0\\n s_nop 0\\n s_nop 0\\n s_nop 0\\n s_nop 0\\n s_nop 0");'
    source = SOURCE.replace("IN_ORDER;\n    ahead", f"IN_ORDER; {padding}\n    ahead")
    capture = decoded(compile_cell(source, flags=flags), ["carried_round_a_loop"])
    table = blame(with_samples(capture, ("s_waitcnt vmcnt", 60, "WAITCNT")))
    assert capture["listing"]["instruction"].str.startswith("s_setpc").any()
    assert set(table["cause_line"]) == marked(SOURCE, "CAUSE") & set(
        KERNELS["carried_round_a_loop"]
    )
