import ctypes
import gc
import os
import signal
import threading
import time
import warnings

import pytest
from support.backends import SIMULATED
from support.gpu import MILLISECOND, launched

import rocnb

AMD = (*SIMULATED, "amd")


def test_a_cell_with_no_synchronise_loses_nothing(gpu):
    with rocnb.profile() as p:
        for _ in range(200):
            gpu.launch("A", MILLISECOND)
    assert p.kernels[["kernel", "calls"]].to_numpy().tolist() == [["A", 200]]
    assert (p.completeness.launched, p.completeness.dropped) == (200, 0)
    assert (p.dispatches["launch_ns"] < p.dispatches["start_ns"]).all()
    assert p.kernels.loc[0, "total_ns"] == p.dispatches["duration_ns"].sum()


def test_work_queued_by_an_earlier_cell_is_not_charged_to_this_one(gpu):
    for _ in range(30):
        gpu.launch("Z", 10 * MILLISECOND)
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 10 * MILLISECOND)
    assert launched(p) == "A"
    assert set(p.instructions["kernel"]) == {"A"}
    assert p.completeness.unattributed_samples == 0


def test_a_graph_of_64_kernels_replayed_8_times_gives_512_dispatches(gpu):
    replay = gpu.graph("ZABCDEFG" * 8)
    with rocnb.profile() as p:
        for _ in range(8):
            replay()
    assert p.kernels["calls"].tolist() == [64] * 8
    assert p.dispatches["dispatch_id"].nunique() == 512


def test_streams_and_threads(gpu):
    streams = [gpu.stream() for _ in range(4)]

    def work(kernel, stream):
        for _ in range(250):
            gpu.launch(kernel, stream=stream)

    threads = [
        threading.Thread(target=work, args=pair) for pair in zip("ABCD", streams, strict=True)
    ]
    with rocnb.profile() as p:
        gpu.launch("Z")
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    groups = (
        p.dispatches.groupby(["kernel", "stream", "thread"], observed=True).size().reset_index()
    )
    assert groups["kernel"].tolist() == list("ABCDZ")
    assert groups[0].tolist() == [250] * 4 + [1]
    assert groups["thread"].tolist()[:4] == [thread.native_id for thread in threads]
    assert groups["stream"].nunique() == 5


def test_copies_and_calls(gpu):
    with rocnb.profile() as p:
        gpu.copy_to_device(8 << 20).numpy()
    assert p.copies.groupby("kind", observed=True)["bytes"].sum().to_dict() == {
        "host_to_device": 8 << 20,
        "device_to_host": 8 << 20,
    }
    calls = p.api_calls.set_index("correlation_id")
    assert calls.loc[p.copies["correlation_id"], "name"].str.contains("Memcpy").all()
    assert (p.copies["gpu"] == 0).all()


def test_a_cell_that_launches_nothing_says_so(gpu):
    with rocnb.profile(block=21) as p:
        pass
    assert p.completeness.notes == ("No kernel was launched in this process.",)
    assert list(p.stalls.columns[:4]) == ["kernel", "reason", "count", "percent"]


def test_nested_profiles_are_refused_and_the_outer_one_goes_on(gpu):
    with rocnb.profile() as p:
        with pytest.raises(rocnb.RocnbError, match="do not nest"), rocnb.profile():
            pytest.fail("must not run")
        gpu.launch("A")
    assert launched(p) == "A"


def test_an_error_keeps_the_partial_profile(gpu):
    with pytest.raises(ZeroDivisionError), rocnb.profile() as p:
        gpu.launch("A") or 1 / 0
    assert launched(p) == "A"
    assert rocnb.last() is p


@pytest.mark.device(only=("sim",), sim="lose_completion=B")
def test_a_lost_completion_neither_hangs_the_cell_nor_hides(gpu):
    with rocnb.profile(wait=3600) as p:
        for kernel in "ABC":
            gpu.launch(kernel)
    assert launched(p) == "AC"
    assert (p.completeness.launched, p.completeness.recorded, p.completeness.dropped) == (3, 2, 1)
    assert "never reported their end and have no times: B (1)" in repr(p).replace("\n", " ")


@pytest.mark.device(
    only=SIMULATED, fresh=True, sim="hang=B", nullgpu=(("NULLGPU_KERNELS", "B time=20s"),)
)
def test_a_kernel_that_does_not_end_neither_hangs_the_cell_nor_hides(gpu):
    rocnb.arm()
    other_stream = gpu.stream()
    with rocnb.profile(block=21, wait=1) as stuck:
        gpu.launch("A")
        gpu.launch("B")
    assert (launched(stuck), stuck.completeness.dropped) == ("A", 1)
    assert set(stuck.instructions["kernel"]) >= {"B"}, "its samples show where it is stuck"
    with rocnb.profile(wait=1) as later:
        gpu.launch("C", stream=other_stream)
    assert later.completeness.launched == 1
    assert any("from before this profile was still running" in n for n in later.completeness.notes)


@pytest.mark.device(
    only=SIMULATED, fresh=True, sim="hang=B", nullgpu=(("NULLGPU_KERNELS", "B time=10s"),)
)
def test_an_interrupt_while_waiting_keeps_what_has_finished(gpu):
    def interrupted_cell():
        with rocnb.profile():
            gpu.launch("A")
            gpu.launch("B")
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        interrupted_cell()
    assert (launched(rocnb.last()), rocnb.last().completeness.dropped) == ("A", 1)


@pytest.mark.device(only=SIMULATED, sim="full_queues", nullgpu=(("NULLGPU_KERNELS", "G time=8s"),))
def test_a_launch_that_waits_for_room_in_its_queue_is_judged_when_it_was_submitted(gpu):
    # A real queue holds 16,384 packets. The SDK hears of later ones only as it drains.
    gpu.warm_up()
    with rocnb.profile(regions="kept") as p:
        gpu.launch("G")
        for _ in range(16500 if gpu.name == "nullgpu" else 1):
            gpu.launch("A")
        with rocnb.region("kept"):
            gpu.launch("B")
        gpu.launch("C")
    assert p.dispatches[["kernel", "region", "thread"]].to_numpy().tolist() == [
        ["B", "kept", threading.get_native_id()]
    ]


@pytest.mark.device(only=AMD)
def test_a_recompiled_kernel_at_a_reused_address_keeps_its_own_lines(gpu):
    source = (
        'extern "C" __global__ void K(int* p) {{{}\n  p[threadIdx.x] = p[p[threadIdx.x] & 255]; }}'
    )
    with rocnb.profile(block=21) as p:
        for blank_lines in (0, 5):
            module = rocnb.hip.compile(source.format("\n" * blank_lines))
            module.K[10 * MILLISECOND, 256](gpu.memory)
            del module
            gc.collect()  # the next load unloads it
    assert p.kernels[["kernel", "calls"]].to_numpy().tolist() == [["K", 1], ["K", 1]]
    loads = p.lines[p.lines["source"].str.contains("255")]
    assert sorted(loads[["variant", "line"]].to_numpy().tolist()) == [[0, 2], [1, 7]]


def test_forking_during_a_profile_hangs_nothing(gpu):

    warnings.simplefilter("ignore", DeprecationWarning)
    markers, done, launches = gpu.markers("vendor"), threading.Event(), []

    def keep_busy():
        while not done.is_set():
            markers.push("busy")
            launches.append(gpu.launch("A"))
            markers.pop()

    busy = threading.Thread(target=keep_busy)
    with rocnb.profile(block=21) as p:
        busy.start()
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                markers.mark("child")
                rocnb.mark("child")
                ctypes.CDLL(None).exit(7)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
            time.sleep(0.002)
        done.set()
        busy.join()
    assert p.completeness.recorded == len(launches)
    assert set(p.markers["name"]) == {"busy"}


@pytest.mark.device(only=AMD, fresh=True)
@pytest.mark.parametrize("triton_first", [True, False])
def test_import_triton_works_before_and_after_arming(gpu, triton_first):
    if triton_first:
        pytest.importorskip("triton")
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    triton = pytest.importorskip("triton")
    assert triton._C.libtriton.ir.context() is not None
    assert p.instructions["instruction"].notna().any()
