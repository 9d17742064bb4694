"""Idle time by cause."""

import inspect
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import backends
from support.captures.scripted import Script
from support.gpu import MILLISECOND, SOURCE

import rocnb
from rocnb.analysis.gaps import why_no_idle
from rocnb.analysis.host.idle import gaps, gpu_usage, idle, idle_lines
from rocnb.capture import Capture, Metadata

KINETO = backends.CAPTURES / "kineto"
MS = 1_000_000


def here():
    return inspect.currentframe().f_back.f_lineno


def lines_of(profile, cause):
    return profile.idle_lines.query("cause == @cause")["python_line"].tolist()


def test_a_sleep_between_launches(gpu):
    launch = gpu.module["A"][1, 256]
    with rocnb.profile() as profile:
        for _ in range(40):
            launch(gpu.memory)
            line, _ = here(), time.sleep(0.005)
        launch(gpu.memory)
    assert profile.idle["cause"][0] == "late_launch"
    assert lines_of(profile, "late_launch")[0] == line
    assert profile.gaps["python_line"].mode()[0] == line
    finding = profile.findings.iloc[0]
    assert (finding["kind"], finding["file"], finding["line"]) == ("host_work", __file__, line)
    usage, metadata = gpu_usage(profile.capture).iloc[0], profile.capture.metadata
    assert usage["idle_ns"] == profile.idle["time_ns"].sum() == profile.gaps["duration_ns"].sum()
    assert usage["busy_ns"] + usage["idle_ns"] == metadata.end_ns - metadata.start_ns


def test_a_synchronise_in_a_loop(gpu):
    launch = gpu.module["A"][30 * MILLISECOND, 256]
    with rocnb.profile() as profile:
        for _ in range(10):
            launch(gpu.memory)
            line, _ = here(), rocnb.hip.synchronize()
            time.sleep(0.008)
    assert profile.idle["cause"][0] == "synchronisation"
    assert lines_of(profile, "synchronisation") == [line]


def test_a_blocking_copy(gpu):
    launch, data = gpu.module["A"][30 * MILLISECOND, 256], rocnb.hip.empty(1 << 20, "uint8")
    with rocnb.profile() as profile:
        for _ in range(10):
            launch(gpu.memory)
            line, _ = here(), data.numpy()
            time.sleep(0.008)
    assert profile.idle["cause"][0] == "blocking_copy"
    assert lines_of(profile, "blocking_copy") == [line]
    assert (
        profile.python_lines.set_index("python_line").loc[line, "copy_ns"]
        == profile.copies["duration_ns"].sum()
    )


def test_compilation(gpu):
    with rocnb.profile() as profile:
        line, module = here(), rocnb.hip.compile(f"{SOURCE} // {time.time()}")
        module["A"][1, 256](gpu.memory)
    assert profile.idle["cause"][0] == "compilation"
    assert lines_of(profile, "compilation")[0] == line


def test_what_was_not_recorded_is_not_idle(gpu):
    with rocnb.profile(regions="wanted") as profile:
        time.sleep(0.05)
        with rocnb.region("wanted"):
            gpu.launch("A")
            gpu.launch("B")
            gpu.synchronize()
        time.sleep(0.05)
    [region] = profile.markers.itertuples()
    assert profile.gaps["start_ns"].min() >= region.start_ns - MS
    assert len(profile.capture["pauses"]) == 2
    assert profile.capture["pauses"].eval("end_ns - start_ns").min() >= 50 * MS
    narrowed = profile.filter(kernel="A")
    assert narrowed.idle.empty
    assert "Idle time is unknown" in repr(narrowed)


def made(kernels, calls=(), copies=(), end=None, pauses=(), **metadata):
    """Kernels are (launch, start, end) and calls (name, start, end, operator), in milliseconds."""

    def table(rows, *names):
        frame = pd.DataFrame(list(rows), columns=list(names))
        times = {
            name: (frame[name].astype("Float64") * MS).round()
            for name in names
            if name.endswith("_ns")
        }
        return frame.assign(**times, process=1)

    launches = table(kernels, "launch_ns", "start_ns", "end_ns")
    return Capture.build(
        Metadata("cell", end_ns=end and end * MS, **metadata),
        processes={"process": [1]},
        dispatches=launches.assign(dispatch_id=launches.index, gpu=0, thread=7),
        api_calls=table(calls, "name", "start_ns", "end_ns", "operator").assign(thread=7),
        copies=table(copies, "kind", "start_ns", "end_ns").assign(gpu=0),
        pauses=table(pauses, "start_ns", "end_ns"),
    )


def milliseconds(capture):
    return {row.cause: round(row.time_ns / MS, 1) for row in idle(capture).itertuples()}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("hipDeviceSynchronize", 1, 11, None), {"synchronisation": 10}),
        # Had it not waited for 2 ms, the host would have been only that much earlier.
        (("hipDeviceSynchronize", 8, 11, None), {"synchronisation": 3, "late_launch": 7}),
        (("hipDeviceSynchronize", 12, 13, None), {"synchronisation": 1, "late_launch": 9}),
        (("hipMemcpyWithStream", 1, 11, "aten::_local_scalar_dense"), {"synchronisation": 10}),
        (("hipMemcpyWithStream", 1, 11, "aten::copy_"), {"blocking_copy": 10}),
        (("cudaStreamSynchronize", 1, 11, "aten::copy_"), {"blocking_copy": 10}),
        (("hipMemcpyAsync", 12, 13, None), {"late_launch": 10}),
        (("hipMalloc", 11, 19, None), {"allocation": 8, "late_launch": 2}),
        (("hipModuleLoadData", 1, 14, None), {"compilation": 4, "late_launch": 6}),
    ],
)
def test_the_rules(call, expected):
    capture = made([(0, 0, 10), (20, 20, 30)], [call])
    assert milliseconds(capture) == expected
    assert gaps(capture)["cause"].tolist() == [max(expected, key=expected.get)]


def test_a_wait_is_charged_for_each_launch_that_it_made_late():
    """Without it the host would have been 9 ms ahead, which covers three of these gaps."""
    kernels = [(0, 0, 10), *((at, at, at + 1) for at in range(13, 33, 4))]
    capture = made(kernels, [("hipDeviceSynchronize", 1, 10, None)])
    assert milliseconds(capture) == {"synchronisation": 9, "late_launch": 6}
    causes = gaps(capture).sort_values("start_ns")["cause"].tolist()
    assert causes == ["synchronisation"] * 3 + ["late_launch"] * 2


def test_a_line_that_the_gpu_hides_gets_no_idle_time():
    script = Script()
    for _ in range(10):
        script.launch(6, line=1)
        script.work(6, line=2)
        script.work(3, line=3)
    assert idle_lines(script.capture()).query("percent > 1")["python_line"].tolist() == [3]


def test_a_thread_that_launches_nothing_holds_nothing_up():
    capture = made([(0, 0, 10), (20, 20, 30)], [("hipEventSynchronize", 1, 19, None)])
    assert milliseconds(capture.replace(api_calls=capture["api_calls"].assign(thread=8))) == {
        "late_launch": 10
    }


def test_queued_work_and_unknown_launches_are_not_the_hosts_fault():
    assert milliseconds(made([(0, 0, 10), (1, 20, 30)])) == {"unknown": 10}
    assert milliseconds(made([(0, 0, 10), (14, 20, 30)])) == {"late_launch": 4, "unknown": 6}
    assert milliseconds(made([(None, 0, 10), (None, 20, 30)])) == {"unknown": 10}


def test_fills_and_overlapping_kernels_are_busy_time_once():
    capture = made([(0, 0, 10), (0, 2, 5), (20, 20, 30)], copies=[("fill", 9, 15)], end=34)
    assert gpu_usage(capture)[["busy_ns", "idle_ns"]].to_numpy().tolist() == [[25 * MS, 9 * MS]]


SPANS = st.lists(st.tuples(st.integers(1, 60), st.integers(0, 12)), max_size=6)


@settings(max_examples=25)
@given(kernels=SPANS.filter(len), calls=SPANS, pauses=SPANS, glances=SPANS, late=st.integers(0, 5))
def test_the_parts_add_up_to_the_milliseconds_that_are_free(kernels, calls, pauses, glances, late):
    names = ["hipDeviceSynchronize", "hipMalloc", "hipMemcpy"]
    capture = made(
        [(start - late, start, start + length) for start, length in kernels],
        [(names[start % 3], start, start + length, None) for start, length in calls],
        pauses=[(start, start + length) for start, length in pauses],
        start_ns=MS,
        end=80,
    )
    ends, lines = np.array(glances, np.int64).reshape(-1, 2).T
    seen = {
        "start_ns": ends * MS - 777,
        "end_ns": ends * MS,
        "python_line": lines,
        "python_file": "a.py",
    }
    capture = capture.replace(
        host_lines={**seen, "process": 1, "thread": 7, "compiling": lines == 0}
    )
    taken = {
        moment for start, length in kernels + pauses for moment in range(start, start + length)
    }
    free = (79 - len(taken)) * MS
    assert idle(capture)["time_ns"].sum() == idle_lines(capture)["time_ns"].sum() == free
    assert gaps(capture)["duration_ns"].sum() == free
    assert (idle_lines(capture)["time_ns"] > 0).all()


def test_totals_without_times_give_no_idle_time():
    totals = {"process": [1], "calls": 1, "total_ns": 1, "min_ns": 1, "max_ns": 1}
    capture = made([(0, 0, 10), (20, 20, 30)]).replace(overflow=totals)
    assert idle(capture).empty
    assert "memory budget" in why_no_idle(capture)


@pytest.mark.parametrize(
    "peer", sorted(KINETO.glob("*/peer/gpu_timeline.csv")), ids=lambda path: path.parts[-3]
)
def test_real_traces_agree_with_tracelens(peer):
    [trace] = peer.parents[1].glob("*.json.gz")
    profile, theirs = rocnb.open(trace), pd.read_csv(peer, index_col="type")["time ms"] * MS
    assert gpu_usage(profile.capture)["busy_ns"].sum() == pytest.approx(
        theirs["busy_time"], rel=0.01
    )
    assert profile.idle["time_ns"].sum() == pytest.approx(theirs["idle_time"], rel=0.01)
