"""What the host side costs: sampling, counted locks and calls, line attribution and idle time."""

import contextlib
import cProfile
import ctypes
import functools
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyinstrument
from harness import Row, report

import rocnb
from rocnb import _native
from rocnb.analysis.host.idle import idle
from rocnb.capture import Capture, Metadata
from rocnb.devices.arming import current_device

Context = Callable[[], contextlib.AbstractContextManager[Any]]

LOOPS = """
#include <pthread.h>
extern "C" void lock(int times) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  while (times--) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);
}
extern "C" void call(int (*function)(int*), int times) {
  for (int device; times--;) function(&device);
}
"""
LIBRARY_FRAMES = 30
# As deep as a launch from a model's layers is.
LAYERS = """
def layer(depth, work):
    return layer(depth - 1, work) if depth else work()
"""


def fastest(work: Callable[[], object], contexts: list[Context], rounds: int = 9) -> list[int]:
    """The least CPU time of all threads under each context. They take turns."""
    times: list[list[int]] = [[] for _ in contexts]
    for _ in range(rounds):
        for context, own in zip(contexts, times, strict=True):
            with context():
                began = time.process_time_ns()
                work()
                own.append(time.process_time_ns() - began)
    return [min(own) for own in times]


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def arithmetic() -> None:
    total = 0
    for number in range(10_000_000):
        total += number & 7


def sampling() -> Iterator[Row]:
    contexts: list[Context] = [
        contextlib.nullcontext,
        lambda: rocnb.profile(sample_hz=100),
        lambda: pyinstrument.Profiler(interval=0.01),
    ]
    with rocnb.profile(sample_hz=100, overhead=True) as profile:
        fibonacci(36)
    yield Row(
        "The sampler's own CPU time at 100 Hz", profile.overhead["percent"].sum(), None, "", "%"
    )
    for name, work in (("many calls", lambda: fibonacci(32)), ("one loop", arithmetic)):
        plain, ours, theirs = fastest(work, contexts, rounds=15)
        what = f"Sampling at 100 Hz, {name}: CPU time, with the sampler's"
        yield Row(f"{what}, added", 100 * (ours / plain - 1), None, "", "%")
        yield Row(what, ours / 1e6, theirs / 1e6, "pyinstrument", "ms")


def python_calls() -> Iterator[Row]:
    contexts: list[Context] = [lambda: rocnb.profile(functions=True, sample_hz=0), cProfile.Profile]
    ours, theirs = fastest(lambda: fibonacci(25), contexts)
    calls = 2 * fibonacci(26) - 1
    yield Row("A Python call under `--functions`", ours / calls, theirs / calls, "cProfile", "ns")


def locks(loops: ctypes.CDLL, times: int = 2_000_000) -> Iterator[Row]:
    contexts: list[Context] = [
        contextlib.nullcontext,
        lambda: rocnb.profile(threads=True, sample_hz=0),
    ]
    plain, ours = fastest(lambda: loops.lock(times), contexts)
    yield Row("A timed lock and unlock", ours / times, plain / times, "not timed", "ns")


@contextlib.contextmanager
def session(origins: bool) -> Iterator[None]:
    settings = {"domains": ["hip_runtime_api"], "memory_budget": [str(1 << 30)]}
    _native.start({**current_device().settings(), **settings, "origins": [str(int(origins))]})
    try:
        yield
    finally:
        _native.stop()


def origins(loops: ctypes.CDLL, times: int = 200_000) -> Iterator[Row]:
    rocnb.arm(device="sim")
    rocnb.hip.synchronize()
    with rocnb.profile():
        function = current_device().hip.library.hipGetDevice
    names: dict[str, Any] = {}
    exec(
        compile(LAYERS, "/env/lib/python3/site-packages/torch/nn/modules/module.py", "exec"), names
    )
    calls = functools.partial(loops.call, function, times)
    contexts: list[Context] = [lambda: session(False), lambda: session(True)]
    without, ours = fastest(lambda: names["layer"](LIBRARY_FRAMES - 1, calls), contexts)
    what = f"A traced runtime call with its line, under {LIBRARY_FRAMES} library frames"
    yield Row(what, ours / times, without / times, "with no line", "ns")

    import torch

    tensor = torch.ones(1)
    without, ours = fastest(lambda: [tensor.add_(tensor) for _ in range(times)], contexts)
    yield Row("A PyTorch operator, followed", ours / times, without / times, "not followed", "ns")


def idle_time(launches: int = 1_000_000) -> Iterator[Row]:
    number = np.arange(launches)
    origin = {
        "process": 1,
        "thread": 1,
        "correlation_id": number,
        "python_file": "a.py",
        "python_line": number % 50,
    }
    start = number * 20_000
    capture = Capture.build(
        Metadata("cell"),
        dispatches={
            **origin,
            "dispatch_id": number,
            "gpu": 0,
            "start_ns": start + 5_000,
            "end_ns": start + 9_000,
        },
        api_calls={**origin, "name": "hipLaunchKernel", "start_ns": start, "end_ns": start + 3_000},
    )
    [spent] = fastest(lambda: idle(capture.replace()), [contextlib.nullcontext], 3)
    yield Row("Idle time by cause, for a million launches", spent / 1e9, None, "", "s")


def main() -> None:
    rocnb.arm(device="host")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "loops.so")
        command = ["c++", "-O2", "-shared", "-fPIC", "-x", "c++", "-", "-o", str(library)]
        subprocess.run(command, input=LOOPS, text=True, check=True)
        loops = ctypes.CDLL(str(library))
    report(*sampling(), *python_calls(), *locks(loops), *origins(loops), *idle_time())


if __name__ == "__main__":
    main()
