"""What only NVIDIA's source has to get right. ROCNB_TEST_DEVICES=nvidia runs these."""

import ctypes
import subprocess
import sys
import threading

import pytest
from support.gpu import MILLISECOND, launched
from support.programs import ROWS, options_for, play

import rocnb
from rocnb import _native
from rocnb.arch.isa import cubins

pytestmark = pytest.mark.device(only=("nvidia",))

PROGRAM = """
import os, sys
from support.cuda.nvidia import NvidiaGpu
from support.programs import play
gpu = NvidiaGpu()
play(sys.argv[1], gpu, gpu.markers("vendor"), sys.argv[2], groups=1_000_000)
"""


def refusal(**options):
    with pytest.raises(rocnb.RocnbError) as refused, rocnb.profile(**options):
        pytest.fail("the cell must not run")
    assert not _native.active()
    return str(refused.value)


def kept(profile):
    return launched(profile), " ".join(sorted(set(profile.markers["name"])))


@pytest.mark.parametrize("hertz", [0, 200])
@pytest.mark.parametrize("style", ["push_pop", "start_stop"])
def test_each_program_keeps_the_right_kernels_with_host_sampling_on_and_off(gpu, style, hertz):
    for program, regions, marker_domain, kernels, ranges in ROWS:
        with rocnb.profile(sample_hz=hertz, **options_for(regions, marker_domain)) as p:
            play(program, gpu, gpu.markers("vendor"), style)
        assert kept(p) == (kernels, ranges), (program, regions, marker_domain)


@pytest.mark.parametrize(("style", "hertz"), [("push_pop", 0), ("start_stop", 200)])
@pytest.mark.parametrize("row", ROWS)
def test_each_launched_program_keeps_the_right_kernels(gpu, row, style, hertz):
    program, regions, marker_domain, kernels, ranges = row
    command = [sys.executable, "-c", PROGRAM, program, style]
    p = rocnb.launch(command, sample_hz=hertz, **options_for(regions, marker_domain))
    assert kept(p) == (kernels, ranges)
    assert (p.completeness.dropped, p.completeness.dropped_records) == (0, 0)


@pytest.mark.parametrize("ending", ["", "gpu.call('reset')", "os._exit(0)"])
def test_samples_of_a_program_s_kernels_that_still_run_when_it_ends(gpu, ending):
    p = rocnb.launch([sys.executable, "-c", PROGRAM + ending, "A B A", "push_pop"], block=21)
    assert (launched(p), p.completeness.notes) == ("ABA", ())
    assert set(p.lines.dropna(subset="line")["kernel"]) == {"A", "B"}


def test_samples_come_only_from_the_recorded_launches_of_a_kernel(gpu):
    def samples(launches_outside):
        with rocnb.profile(block=21, regions="kept") as p:
            for _ in range(3):
                for _ in range(launches_outside):
                    gpu.launch("A", 50 * MILLISECOND)
                with rocnb.region("kept"):
                    gpu.launch("A", 50 * MILLISECOND)
        return p.completeness.samples

    assert samples(10) == pytest.approx(samples(0), rel=0.2)


def test_no_samples_are_lost_in_a_long_run(gpu):
    def rate(launches):
        with rocnb.profile(block=21) as p:
            for _ in range(launches):
                gpu.launch("A", 100 * MILLISECOND)
        assert (p.completeness.notes, p.completeness.dropped_records) == ((), 0)
        return p.completeness.samples / p.kernels["total_ns"].sum()

    assert rate(500) == pytest.approx(rate(10), rel=0.1)


def test_samples_of_a_graph_that_is_captured_in_the_cell(gpu):
    with rocnb.profile(block=21, regions="replay") as p:
        gpu.launch("A")
        with rocnb.region("replay"):
            gpu.graph("AB", 20 * MILLISECOND)()
    assert (launched(p), p.completeness.dropped, p.completeness.notes) == ("AB", 0, ())
    assert set(p.lines.dropna(subset="line")["kernel"]) == {"A", "B"}


def test_a_kernel_at_a_reused_address_is_not_taken_for_the_old_one(gpu, tmp_path):
    source = 'extern "C" __global__ void K(int* p) {{{}\n  p[threadIdx.x] = p[*p & 255] + {}; }}'
    for blank_lines in (0, 5):
        (tmp_path / f"{blank_lines}.cu").write_text(
            source.format("\n" * blank_lines, blank_lines + 1)
        )
        command = ["nvcc", "-arch=native", "-lineinfo", "-cubin", f"{blank_lines}.cu"]
        subprocess.run(command, cwd=tmp_path, check=True)
    driver = ctypes.CDLL("libcuda.so.1")
    module, kernel, memory = (ctypes.c_void_p() for _ in range(3))
    gpu.call("allocate", ctypes.byref(memory), ctypes.c_size_t(1024))
    arguments = ctypes.byref(ctypes.pointer(memory))
    with rocnb.profile(block=21) as p:
        for cubin in sorted(tmp_path.glob("*.cubin")):
            assert driver.cuModuleLoadData(ctypes.byref(module), cubin.read_bytes()) == 0
            assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"K") == 0
            shape = 20 * MILLISECOND, 1, 1, 256, 1, 1
            assert driver.cuLaunchKernel(kernel, *shape, 0, None, arguments, None) == 0
            gpu.synchronize()
            assert driver.cuModuleUnload(module) == 0
    assert p.kernels[["kernel", "calls"]].to_numpy().tolist() == [["K", 1], ["K", 1]]
    old = p.lines.query("variant == 0")
    assert set(old["line"]) <= {1, 2}
    assert old["count"].sum() == pytest.approx(p.completeness.samples / 2, rel=0.2)


def test_more_launches_than_are_held_back_lose_nothing(gpu):
    replay = gpu.graph("AB")
    with rocnb.profile() as p:
        for _ in range(150_000):
            gpu.launch("C")
            replay()
    assert p.kernels["calls"].tolist() == [150_000] * 3
    assert (p.completeness.dropped, p.completeness.notes) == (0, ())


@pytest.mark.device(only=("nvidia",), fresh=True)
def test_profiles_begin_and_end_while_other_threads_launch(gpu):
    done = threading.Event()

    def keep_launching(stream):
        while not done.is_set():
            gpu.launch("B", stream=stream)

    busy = [threading.Thread(target=keep_launching, args=[gpu.stream()]) for _ in range(4)]
    for thread in busy:
        thread.start()
    try:
        for _ in range(50):
            with rocnb.profile() as p:
                gpu.launch("A")
            assert (launched(p).count("A"), p.completeness.dropped) == (1, 0)
            assert rocnb.doctor().ok
        assert all(thread.is_alive() for thread in busy)
    finally:
        done.set()


@pytest.mark.parametrize("block", [None, 21])
def test_a_kernel_that_does_not_end_neither_hangs_the_cell_nor_hides(gpu, block):
    gpu.call("start_spinning")  # loading its code would wait for the GPU
    gpu.call("stop_spinning")
    with rocnb.profile(block=block, wait=1) as stuck:
        gpu.launch("A")
        gpu.call("start_spinning")
    assert (launched(stuck), stuck.completeness.dropped) == ("A", 1)
    assert "have no times: spin (1)" in " ".join(stuck.completeness.notes)
    assert "Earlier work is still running" in refusal(wait=1)
    gpu.call("stop_spinning")
    with rocnb.profile(block=block) as later:
        gpu.launch("B", 20 * MILLISECOND)
    assert (launched(later), later.completeness.notes) == ("B", ())


@pytest.mark.device(only=("nvidia",), fresh=True)
def test_the_gpu_s_first_use_can_be_inside_the_profile(gpu):
    assert rocnb.doctor().ok
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 20 * MILLISECOND)
    assert (launched(p), p.completeness.notes, p.simulated) == ("A", (), False)
    assert p.device.startswith("NVIDIA")
    assert p.instructions["instruction"].str.contains("LDG").any()


@pytest.mark.device(only=("nvidia",), fresh=True)
def test_with_no_disassembler_samples_still_have_their_lines(gpu):
    cubins.disassemblers = lambda _: []
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 20 * MILLISECOND)
    assert p.completeness.notes == (cubins.NO_DISASSEMBLER,)
    assert p.lines["source"].tolist() == ["EACH_KERNEL(DEFINE)"]
    assert p.instructions["instruction"].isna().all()


SERVER = """
import sys
from support.cuda.nvidia import NvidiaGpu
gpu = NvidiaGpu()
for kernel in sys.stdin:
    gpu.launch(kernel.strip())
    gpu.synchronize()
    print(flush=True)
"""


def test_a_child_that_lives_on_records_only_during_profiles(gpu):
    def ask(kernel):
        print(kernel, file=server.stdin, flush=True)
        server.stdout.readline()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with rocnb.profile() as first:
        server = subprocess.Popen([sys.executable, "-c", SERVER], **pipes)
        ask("A")
    ask("B")
    with rocnb.profile() as second:
        ask("C")
    server.communicate()
    assert (launched(first), launched(second), server.returncode) == ("A", "C", 0)
