"""Loops, the distance from load to wait, and the findings that rest on them."""

import pytest
from support.captures.traced import MFMA, START, write_trace

import rocnb

LOAD, ADD = "global_load_dwordx4 v[30:33], v[40:41], off", "v_add_f32_e32 v50, v51, v52"
BACK, END = "s_cbranch_scc1 65530", "s_endpgm"


def kinds(p):
    return p.findings.set_index("kind")


def test_iterations_of_nested_loops_that_are_entered_in_their_middle(tmp_path):
    code = ["s_branch 3", ADD, "s_barrier", MFMA, BACK, BACK, END]
    # The outer loop starts at the barrier, and its first instruction in the code comes last.
    outer = [(2, 96), *[(3, 28), 4] * 3, 5]
    p = rocnb.open(write_trace(tmp_path, code, [0, *outer, 1, *outer, 6], waves=2))
    own = p.iterations.query("wave_id == 1").assign(loop=lambda t: (t["loop"] - START) // 8)
    columns = ["loop", "depth", "iteration", "cycles", "matrix_cycles", "barrier_cycles"]
    assert own[columns].to_numpy().tolist() == [
        [2, 0, 0, 216, 96, 100],
        [2, 0, 1, 212, 96, 100],
        *([3, 1, n % 3, 36, 32, 0] for n in range(6)),
    ]
    assert "Cycles each" in p.view.text()
    p.charts.loops().to_dict(validate=True)


@pytest.mark.parametrize(("outstanding", "cycles"), [(0, 104), (1, 104 + 112), (2, 104 + 224)])
def test_the_distance_follows_a_load_through_the_iterations_that_it_stays_in_flight(
    tmp_path, outstanding, cycles
):
    code = [LOAD, MFMA, f"s_waitcnt vmcnt({outstanding})", BACK, END]
    ran = [0, (1, 96), 2, 3] * 6 + [4]
    p = rocnb.open(write_trace(tmp_path, code, ran, waves=2, awaited=[(2, [0])]))
    assert p.blame["distance_cycles"].tolist() == [cycles]


@pytest.mark.parametrize(
    ("issuing", "waiting", "advice"),
    [
        (0, 200, "200 cycles earlier. Move it up"),
        (0, 900, "add a stage"),
        (0, 0, ""),
        (300, 200, ""),
    ],
    ids=["late", "longer than an iteration", "in time", "short of bandwidth"],
)
def test_a_late_prefetch(tmp_path, issuing, waiting, advice):
    code = [MFMA, LOAD, ADD, "s_waitcnt vmcnt(0)", BACK, END]
    ran = [(0, 600), (1, issuing), 2, (3, waiting), 4] * 8 + [5]
    found = kinds(rocnb.open(write_trace(tmp_path, code, ran, awaited=[(3, [1])])))
    assert ("late_prefetch" in found.index) == bool(advice)
    if advice:
        assert found.loc["late_prefetch", "line"] == 2
        assert advice in found.loc["late_prefetch", "advice"]
        assert "issues 8 cycles before its wait" in found.loc["late_prefetch", "evidence"]
        assert "memory_latency" not in found.index


@pytest.mark.parametrize(
    ("use", "line"),
    [("v_mul_f32_e32 v60, v3, v61", 4), (ADD, None), ("v_mul_f32 v60, v16, v61", None)],
)
def test_a_matrix_result_that_is_used_too_soon(tmp_path, use, line):
    code = [MFMA, MFMA, "s_nop 10", use, END]
    p = rocnb.open(write_trace(tmp_path, code, [0, (1, 28), (2, 44), 3, 4], waves=4))
    found = p.findings.query("kind == 'matrix_dependency'")
    assert found["line"].tolist() == ([line] if line else [])
    assert all("k.hip:2, and waits 44 cycles" in text for text in found["evidence"])
