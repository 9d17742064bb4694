"""Loops in AMD's instructions, written so that each is one case."""

import numpy as np

from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.lanes.behaviour import Behaviour
from rocnb.analysis.lanes.run import Run
from rocnb.arch.lookup import arch_named
from rocnb.arch.semantics.waves import Launch


def runs_after(*test):
    """The trips of a second loop, which has one for each time that the first one's test fails."""
    texts = ["s_mov_b32 s0, 0", "s_mov_b32 s1, 1"]
    texts += [*test, "s_cbranch_scc1 1", "s_add_i32 s1, s1, 1", "s_add_i32 s0, s0, 1"]
    texts += ["s_cmp_lt_i32 s0, 1000", f"s_cbranch_scc1 {65536 - 5 - len(test)}"]
    texts += ["s_add_i32 s1, s1, -1", "s_cmp_gt_i32 s1, 0", "s_cbranch_scc1 65533", "s_endpgm"]
    return runs_of(texts)[-2]


def runs_of(texts):
    arch = arch_named("gfx942")
    graph = ControlFlowGraph(range(0, 4 * len(texts), 4), texts, arch.instructions)
    run = Run(graph, arch.semantics, Launch((1, 1, 1), (64, 1, 1), 64))
    return Behaviour(run, arch.memory).table["runs"].to_numpy()


def test_what_a_regular_loop_adds_up_is_known_after_it():
    assert runs_after("s_cmp_lt_i32 s0, 300") == 701


def test_what_an_irregular_loop_adds_up_is_unknown_after_it():
    assert np.isnan(runs_after("s_and_b32 s2, s0, 256", "s_cmp_eq_u32 s2, 0"))


def test_a_branch_on_a_carry_is_not_extrapolated():
    assert np.isnan(runs_after("s_add_u32 s2, s0, 0xfffffe00"))


def test_the_exit_that_an_uncounted_loop_takes_is_not_guessed():
    texts = ["s_mov_b32 s0, 0", "s_mul_i32 s1, s0, s0", "s_cmp_gt_i32 s1, 9999"]
    texts += ["s_cbranch_scc1 4", "s_add_i32 s0, s0, 1", "s_cmp_lt_i32 s0, 1000"]
    texts += ["s_cbranch_scc1 65530", "s_nop 0", "s_endpgm"]
    np.testing.assert_equal(runs_of(texts)[-2:], [np.nan, 1])
