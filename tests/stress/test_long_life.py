import ctypes
import gc
import os
import random
import signal
import sys
import threading
import time
import weakref

import psutil
import pytest
from support import backends
from support.backends import SIMULATED
from support.effort import EFFORT
from support.gpu import MILLISECOND, launched
from support.kernel import start_kernel
from support.native import app, launch

import rocnb
from rocnb import _native

pytestmark = [pytest.mark.device(only=(*SIMULATED, "amd")), pytest.mark.timeout(300 * EFFORT)]


class MallocInfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def heap_bytes():
    info = ctypes.CDLL(None).mallinfo2
    info.restype = MallocInfo
    fields = info().fields
    return fields[4] + fields[7]


def resources():
    gc.collect()
    time.sleep(0.2)  # for threads that have been told to end
    process = psutil.Process()
    sys._clear_type_cache()
    # pandas keeps up to 500 dead references for each column of a shared empty table.
    dead = sum(type(each) is weakref.ref and each() is None for each in gc.get_objects())
    blocks = sys.getallocatedblocks() - dead
    return process.num_threads(), process.num_fds(), heap_bytes(), blocks


def test_the_long_form_reaches_the_device_s_process(backend, monkeypatch):
    monkeypatch.setattr(backends, "EFFORT", 20)
    code = "from support.effort import EFFORT; print(EFFORT)"
    assert backend.run(sys.executable, "-c", code).stdout == "20\n"


@pytest.mark.device(only=(*SIMULATED, "amd"), fresh=True)
def test_cells_leave_no_thread_descriptor_or_memory(gpu):
    kinds = [{}, {"block": 21}, {"block": 7}, {"sample": True, "threads": True}, {"regions": "r"}]

    def run(cells):
        for number in range(cells):
            with rocnb.profile(**kinds[number % len(kinds)]) as p, rocnb.region("r"):
                gpu.launch("A", 8)
            assert p.kernels["calls"].tolist() == [1]

    run(25)
    cells = 50 * EFFORT
    grown = []
    # A leak shows in every round. A bounded cache grows in a round whose stack samples happen to
    # fall in a new file.
    for _ in range(4):
        before = resources()
        run(cells)
        threads, descriptors, *memory = (b - a for a, b in zip(before, resources(), strict=True))
        assert (threads, descriptors) == (0, 0)
        grown.append(memory)
        # The SDK keeps a little for each call. One profile is over 100 kB.
        if memory[0] < 200_000 + 1000 * cells and memory[1] < 1500 + cells:
            return
    pytest.fail(f"Each round kept these bytes and Python objects: {grown}")


def test_past_the_memory_budget_totals_stay_exact(gpu):
    launches = 12_000 * EFFORT
    with rocnb.profile(memory_budget=1) as p:
        for number in range(launches):
            gpu.launch("AB"[number % 2], 1 + 999 * (number % 2))
    counted = p.completeness
    assert 1000 < counted.recorded < 10_000
    assert (counted.launched, counted.totalled) == (launches, launches - counted.recorded)
    assert p.kernels[["kernel", "calls"]].to_numpy().tolist() == [[k, launches // 2] for k in "BA"]
    assert (p.kernels["total_ns"] >= p.kernels["min_ns"] * p.kernels["calls"]).all()
    notes = " ".join(counted.notes)
    assert "memory budget of 1 MB was spent" in notes
    assert "rocprofiler-sdk keeps memory" in notes


@pytest.mark.device(log=True, fresh=True)
def test_totals_past_the_budget_are_the_log_s(gpu):
    rocnb.arm()
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(memory_budget=1) as p:
        for number in range(10_000):
            gpu.launch("A", 1 + number % 100)
    times = [
        line["end_ns"] - line["start_ns"] for line in gpu.truth() if line["type"] == "dispatch"
    ]
    assert p.completeness.totalled > 0
    assert p.kernels.loc[0, ["total_ns", "min_ns", "max_ns"]].tolist() == [
        sum(times),
        min(times),
        max(times),
    ]


def test_an_interrupt_at_any_line_ends_the_profile_and_keeps_its_launches(gpu):
    """A trace function raises it, so that even the narrowest moments are hit."""
    own_code = ("api.py", "in_process.py", "interrupts.py", "waiting.py", "test_long_life.py")

    def attempt(moment):
        lines, launches, p = 0, [], None

        def trace(frame, event, argument):
            nonlocal lines
            if not frame.f_code.co_filename.endswith(own_code):
                return None
            lines += 1
            if lines == moment:
                signal.raise_signal(signal.SIGINT)
            return trace

        def cell():
            nonlocal p
            with rocnb.profile() as p:
                launches.append(gpu.launch("A"))

        sys.settrace(trace)
        try:
            cell()
        except KeyboardInterrupt:
            pass
        else:
            assert not 0 < moment <= lines, "the interrupt was swallowed"
        finally:
            sys.settrace(None)
        assert not _native.active(), moment
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert not launches or launched(p) == "A" or p.completeness.dropped == 1, moment
        return lines

    attempt(0)
    moments = range(1, attempt(0))
    for moment in moments if EFFORT > 1 else random.Random(1).sample(moments, 60):
        attempt(moment)


def test_the_stop_button_at_random_moments(backend):
    chance = random.Random(2)
    setup = "import rocnb, support.gpu; gpu = support.gpu.Gpu()"
    cell = f"%%rocprof -q --block 21\nfor _ in range(20): gpu.launch('A', {MILLISECOND})"
    with start_kernel(backend.environment, backend.folder) as kernel:
        for code in ("%load_ext rocnb", setup, cell):
            kernel.run(code)
        began = time.monotonic()
        kernel.run(cell)
        seconds = time.monotonic() - began
        for number in range(15 * EFFORT):
            button = threading.Timer(chance.uniform(0, seconds), kernel.manager.interrupt_kernel)
            # Not waiting for its reply: an interrupt inside ipykernel itself can lose that.
            kernel.client.execute(cell, stop_on_error=False)
            button.start()
            button.join()
            time.sleep(0.1)
            kernel.run("%reload_ext rocnb" if number % 5 == 0 else "pass", check=False)
            assert not kernel.evaluate("rocnb._native.active()")
        kernel.run(cell)
        assert kernel.evaluate("rocnb.last().completeness.recorded") == 20


def test_a_killed_worker_costs_only_its_last_moments(gpu):
    command = ["sh", "-c", '"$@" A settle kill & "$@" B settle C; wait', "sh", *app(gpu, "")]
    p = launch(command)
    assert sorted(launched(p)) == list("ABC")
    assert sum("ended abruptly" in note for note in p.completeness.notes) == 1


def test_forks_under_load_with_every_probe_on(gpu):
    done, markers = threading.Event(), gpu.markers("vendor")
    launches = []

    def keep_busy():
        while not done.is_set():
            markers.push("busy")
            launches.append(gpu.launch("A"))
            markers.pop()

    busy = [threading.Thread(target=keep_busy, daemon=True) for _ in range(3)]
    with rocnb.profile(block=21, sample_hz=1000, threads=True) as p:
        for thread in busy:
            thread.start()
        for _ in range(15 * EFFORT):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                with rocnb.region("child"):
                    markers.mark("child")
                os._exit(7)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
        done.set()
        for thread in busy:
            thread.join()
    assert p.completeness.recorded == len(launches)


@pytest.mark.device(only=(*SIMULATED, "amd"), sim="slow_contexts=2000")
def test_forks_while_profiles_begin_and_end(gpu):
    done, statuses = threading.Event(), []

    def keep_forking():
        while not done.is_set():
            if (child := os.fork()) == 0:
                os._exit(7)
            try:
                statuses.append(psutil.Process(child).wait(20))
            except psutil.TimeoutExpired:
                os.kill(child, signal.SIGKILL)
                statuses.append("hung")
                return

    gpu.warm_up()
    forking = threading.Thread(target=keep_forking)
    forking.start()
    try:
        for _ in range(10 * EFFORT):
            with rocnb.profile(block=21) as p:
                gpu.launch("A")
            assert launched(p) == "A"
    finally:
        done.set()
        forking.join()
    assert set(statuses) == {7}
