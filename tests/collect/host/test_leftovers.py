"""Nothing stays behind after a profile, and a fork during one is safe."""

import ctypes
import os
import subprocess
import threading
import time
from pathlib import Path

import pytest

import rocnb
from rocnb import _native
from rocnb.devices.rocm.stack import NATIVE_FOLDER

pytestmark = pytest.mark.usefixtures("host")
EVERYTHING = {name: ["1"] for name in ("origins", "stacks", "threads")} | {
    "sample_hz": ["10000"],
    "memory_budget": ["1000000"],
}


class Heap(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("a", "b", "c", "d", "mapped", "e", "f", "used", "g", "h")
    ]


def holdings():
    heap = ctypes.CDLL(None).mallinfo2
    heap.restype = Heap
    status = Path("/proc/self/status").read_text().splitlines()
    return {
        "threads": len(os.listdir("/proc/self/task")),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "handlers": [line for line in status if line.startswith("SigCgt")],
    }, heap().used + heap().mapped


@pytest.mark.device(only=("sim",))
@pytest.mark.slow
def test_hundreds_of_sessions_leave_nothing(gpu):
    def sessions(count):
        for _ in range(count):
            assert _native.start(EVERYTHING)
            _native.start_counting_python_calls()
            thread = threading.Thread(target=lambda: _native.lock_and_unlock(10))
            thread.start()
            thread.join()
            _native.stop_counting_python_calls()
            _native.stop()
        time.sleep(0.1)
        return holdings()

    before, bytes_before = sessions(50)
    after, bytes_after = sessions(300)
    assert after == before
    assert bytes_after - bytes_before < 300 * 100


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_in_a_profile_can_make_its_own(build):
    run = ctypes.CDLL(build("locks", "-shared", "-fPIC")).run
    options = {"threads": True, "functions": True, "sample_hz": 5000}
    with rocnb.profile(**options) as outer:
        run()
        if (child := os.fork()) == 0:
            try:
                with rocnb.profile(**options) as inner:
                    run()
                os._exit(int((inner.calls["count"] == 1000).sum() != 8))
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
    assert (outer.calls["count"] == 1000).sum() == 8


def test_sessions_start_and_stop_under_threads_that_lock_load_and_fork(build, tmp_path):
    """Build the same program with the collector's sources to run it under a sanitizer."""
    source = Path(__file__).with_name("programs") / "stress.cpp"
    collector = NATIVE_FOLDER / "librocnb_collector.so"
    headers = Path(__file__).parents[3] / "native"
    command = [
        "c++",
        "-std=c++17",
        "-pthread",
        f"-I{headers}",
        source,
        collector,
        f"-Wl,-rpath,{NATIVE_FOLDER}",
    ]
    subprocess.run([*command, "-o", tmp_path / "stress"], check=True)
    subprocess.run(
        [tmp_path / "stress", build("locks", "-shared", "-fPIC")], check=True, timeout=200
    )
