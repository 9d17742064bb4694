"""Access patterns of compiled kernels on each architecture, and against real GPUs' figures."""

import re
import struct
from pathlib import Path

import pandas as pd
import pytest
from support.backends import CAPTURES, SIMULATED
from support.captures.compiled import compile_cell, decoded, with_samples

import rocnb
import rocnb.hip
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.lanes.behaviour import Behaviour
from rocnb.analysis.lanes.columns import instructions
from rocnb.analysis.lanes.launches import analysed
from rocnb.analysis.lanes.run import Run
from rocnb.arch.lookup import arch_named
from rocnb.arch.semantics.waves import Launch

SOURCE = Path(__file__).with_name("addresses.hip").read_text()
MARK = re.compile(r"// (contiguous|uniform|data-dependent|strided) ?(\d*)( with arguments)?$")
POINTER = 1 << 40
ARGUMENTS = {
    "indices": struct.pack("<3Qi4xq", POINTER, 2 * POINTER, 3 * POINTER, 1000, 5000),
    "paths": struct.pack("<2Qi4xq", POINTER, 2 * POINTER, 1000, 5000),
}
needs_captures = pytest.mark.skipif(not CAPTURES.exists(), reason="needs the real captures")


def launched(kernel, arch="gfx942", arguments=None, **shape):
    capture = decoded(compile_cell(SOURCE, arch), [kernel], arch=arch)
    capture = capture.replace(dispatches=capture["dispatches"].assign(**shape))
    if arguments:
        given = {"process": [1], "dispatch_id": 1, "hex": arguments.hex()}
        capture = capture.replace(kernel_arguments=given)
    return with_samples(capture, (".", 1, None))


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx1250"])
@pytest.mark.parametrize("with_arguments", [True, False])
def test_each_access_has_its_pattern_or_is_unknown(arch, with_arguments):
    tables = [
        instructions(launched(kernel, arch, arguments if with_arguments else None))
        for kernel, arguments in ARGUMENTS.items()
    ]
    known = pd.concat(tables).dropna(subset="access_pattern")
    found = {
        row.line: (row.access_pattern, row.stride_bytes if row.access_pattern == "strided" else "")
        for row in known.itertuples()
    }
    marks = {at: MARK.search(text) for at, text in enumerate(SOURCE.split("\n"), 1)}
    marks = {at: mark for at, mark in marks.items() if mark}
    assert {at: found.get(at) for at in marks} == {
        at: None if mark[3] and not with_arguments else (mark[1], mark[2] and int(mark[2]))
        for at, mark in marks.items()
    }


def test_a_stride_uses_part_of_what_it_fetches():
    table = instructions(launched("paths")).dropna(subset="stride_bytes")
    used = dict(zip(table["stride_bytes"], table["used_percent"], strict=True))
    assert used == {4: 100, 8: 50, 16: 25}


def test_a_loop_s_trips_are_counted_without_running_them_all():
    own = analysed(launched("paths", arguments=ARGUMENTS["paths"]), 0)
    assert own.table.loc[own.table["stride"] == 16, "runs"].tolist() == [4096 * 4 * 1000]
    own = analysed(launched("paths"), 0)
    assert own.table.loc[own.table["stride"] == 16, "runs"].isna().tolist() == [True]


def test_with_no_launch_nothing_is_guessed():
    capture = launched("indices").replace(dispatches={})
    assert instructions(capture)["access_pattern"].isna().all()


@needs_captures
@pytest.mark.parametrize(
    ("kernel", "folder", "degree"),
    [("conflict", "mi300x-bank-conflict", 32), ("no_conflict", "mi300x-no-bank-conflict", 1)],
)
def test_conflicts_equal_the_counters_of_a_real_mi300x(kernel, folder, degree):
    counters = rocnb.open(CAPTURES / "rocprof-compute" / folder).capture["counters"]
    real = counters.groupby("counter", observed=True)["value"].mean()
    capture = launched(kernel, grid_x=1024, grid_y=1024, workgroup_x=32, workgroup_y=32)
    assert instructions(capture)["bank_conflict"].dropna().sort_values().tolist() == [1, degree]
    own = analysed(capture, 0).table.query("fetched == used and least_units == 2")
    assert own["accesses"].sum() == real["SQ_INSTS_LDS"]
    assert (own["accesses"] * own["units"]).sum() == real["SQ_LDS_IDX_ACTIVE"]
    lost = own["accesses"] * (own["units"] - own["least_units"])
    assert lost.sum() == real["SQ_LDS_BANK_CONFLICT"]


@needs_captures
def test_active_lanes_equal_real_masks():
    real = rocnb.open(CAPTURES / "pc-sampling/transpose-host-trap-csv").instructions
    capture = launched("small_transpose", grid_x=1024, grid_y=1024, workgroup_x=4, workgroup_y=4)
    assert set(real["active_lanes"]) == set(instructions(capture)["active_lanes"]) == {16}


@pytest.mark.device(only=SIMULATED)
def test_a_live_profile_keeps_the_arguments_that_decide_a_stride(gpu):
    kernel = rocnb.hip.compile(SOURCE)["small_transpose"]
    data = rocnb.hip.empty(16)
    with rocnb.profile(block=21, pc_sampling_interval=1 << 16) as profile:
        for _ in range(20):
            kernel[(64, 64), (64, 4)](data, data, 777)
        rocnb.hip.synchronize()
    assert len(profile.capture["kernel_arguments"]) == 5, "launches 1, 2, 4, 8 and 16"
    assert set(analysed(profile.capture, 0).table["stride"].dropna()) == {4, 4 * 777}


def in_sass(texts):
    arch = arch_named("sm_90")
    graph = ControlFlowGraph(range(0, 16 * len(texts), 16), texts, arch.instructions)
    launch = Launch((64, 1, 1), (32, 1, 1), 32, struct.pack("<Q", POINTER))
    return Behaviour(Run(graph, arch.semantics, launch), arch.memory).table


def test_the_slow_way_of_a_division_spoils_only_its_own_result():
    table = in_sass(
        [
            "S2R R0, SR_TID.X",
            "LDC.64 R2, c[0x0][0x210]",
            "IMAD.WIDE R4, R0, 0x4, R2",
            "LDG.E R6, [R4.64]",
            "FCHK P0, R6, R6",
            "@P0 CALL.REL.NOINC `(.+0x50 $slow)",
            "STG.E [R4.64], R6",
            "IMAD.WIDE R4, R6, 0x4, R2",
            "STG.E [R4.64], R6",
            "EXIT",
            "MUFU.RCP R6, R6",
            "RET.REL.NODEC R8",
        ]
    )
    assert table["pattern"].dropna().tolist() == ["contiguous", "contiguous", "data-dependent"]
    assert table["runs"].fillna(-1).tolist() == [64] * 10 + [-1] * 2
