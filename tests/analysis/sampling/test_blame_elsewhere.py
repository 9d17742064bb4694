"""Blame with RDNA's split wait counters, and with NVIDIA's registers."""

import pytest
from support.captures.compiled import handwritten

from rocnb.analysis.sampling.blame import blame
from rocnb.analysis.sampling.code import graph_at

LOAD, STORE = "global_load_b32 v1, v0, s[0:1]", "global_store_b32 v0, v2, s[0:1]"
LDS, SCALAR = "ds_load_b32 v3, v0", "s_load_b32 s4, s[0:1], 0x0"
ATOMIC = "global_atomic_add_u32 v0, v2, s[0:1]"
RETURNING = "global_atomic_add_u32 v4, v0, v2, s[0:1] th:TH_ATOMIC_RETURN"
ASYNC = "global_load_async_to_lds_b32 v5, v0, s[0:1]"


def on(target, texts, reason="WAITCNT"):
    capture = handwritten(texts, {len(texts) - 1: 60}, reason=reason)
    return capture.replace(gpus={"process": [1], "gpu": 0, "arch": target})


def causes(*arguments):
    table = blame(on(*arguments))
    return set(table.loc[table["cause_known"], "cause_instruction"])


@pytest.mark.parametrize(
    ("target", "wait", "expected"),
    [
        ("gfx1100", "s_waitcnt vmcnt(0)", {LOAD, RETURNING}),
        ("gfx1100", "s_waitcnt_vscnt null, 0x0", {STORE, ATOMIC}),
        ("gfx1100", "s_waitcnt lgkmcnt(0)", {LDS, SCALAR}),
        ("gfx1201", "s_wait_loadcnt 0x1", {LOAD}),
        ("gfx1201", "s_wait_storecnt 0x0", {STORE, ATOMIC}),
        ("gfx1201", "s_wait_dscnt 0x0", {LDS}),
        ("gfx1201", "s_wait_kmcnt 0x0", {SCALAR}),
        ("gfx1201", "s_wait_loadcnt_dscnt 0x100", {LOAD, LDS}),
        ("gfx1201", "s_wait_storecnt_dscnt 0x101", {STORE}),
        ("gfx1201", "s_wait_alu depctr_va_vcc(0)", set()),
        ("gfx1250", "s_wait_asynccnt 0x0", {ASYNC}),
        ("gfx1250", "s_wait_loadcnt 0x0", {LOAD, RETURNING}),
    ],
)
def test_each_counter_has_its_own_operations(target, wait, expected):
    code = [LOAD, STORE, LDS, SCALAR, ATOMIC, RETURNING, *[ASYNC] * (target == "gfx1250")]
    assert causes(target, [*code, wait]) == expected


FIRST, SECOND = "LDG.E R4, desc[UR4][R2.64]", "LDG.E.128 R8, desc[UR4][R6.64]"
SHARED, STORED = "LDS R5, [R0]", "STG.E desc[UR4][R2.64], R12"


@pytest.mark.parametrize(
    ("use", "reason", "expected"),
    [
        (["FADD R1, R4, R5"], "long_scoreboard", {FIRST}),
        (["FADD R1, R4, R5"], "short_scoreboard", {SHARED}),
        (["FADD R1, R11, 1"], "long_scoreboard", {SECOND}),
        (["FADD R1, R4, 1", "FADD R1, R4, R9"], "long_scoreboard", {SECOND}),
        (["MOV R12, RZ"], "long_scoreboard", {STORED}),
        (["EXIT"], "drain", {STORED}),
    ],
)
def test_a_stall_is_charged_to_what_holds_its_registers(use, reason, expected):
    assert causes("sm_90", [FIRST, SECOND, SHARED, STORED, *use], reason) == expected


def test_a_load_is_followed_round_a_loop():
    code = ["NOP", "FADD R1, R1, R4", FIRST, "@P0 BRA `(.-0x8)", "EXIT"]
    capture = handwritten(code, {1: 9}, reason="long_scoreboard").with_metadata(vendor="nvidia")
    assert blame(capture)["cause_instruction"].tolist() == [FIRST]


def test_live_registers_end_at_their_last_use():
    code = ["v_mov_b32 v1, 0", "v_mov_b32 v2, 1", "v_add_u32 v3, v1, v2", "ds_write_b32 v0, v3"]
    assert graph_at(on("gfx942", code), 0)[1].live_registers() == [1, 2, 3, 2]
