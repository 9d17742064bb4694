"""How much the profiler slowed the code."""

import time
from collections.abc import Callable
from typing import Any

from rocnb import _native
from rocnb.capture import Capture
from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.settings import host_settings
from rocnb.devices.device import Device
from rocnb.options import Options

# Does the same thing this many times.
Work = Callable[[int], object]

_ROUNDS, _TIMES = 5, 200
# In a file of no library's, so that they are counted as the user's functions are.
_PYTHON_CALLS = "def empty(): pass\ndef work(times):\n    for _ in range(times): empty()"


def with_overhead(capture: Capture, plain_ns: int, profiled_ns: int) -> Capture:
    """For a program that ran twice."""
    row = {"event": ["whole run"], "added_ns": profiled_ns - plain_ns, "profiled_ns": profiled_ns}
    return capture.replace(overhead={**row, "estimated": False})


def with_estimate(
    capture: Capture, recording: Recording, options: Options, device: Device, python_events: int
) -> Capture:
    """For a cell, which ran once: each kind of event is timed now, with and without a session.

    Launches and runtime calls were timed in the run itself: see analysis/elapsed/cost.py.
    """
    metadata, calls = capture.metadata, capture["calls"]
    # Each comes with the number of its events in one iteration of the work.
    events: dict[str, tuple[int, Work, int]] = {
        "mark or range": (len(capture["markers"]), _repeated(_native.mark, b"mark"), 1),
        "pthread call": (
            int(calls["count"][calls["function"].str.startswith("pthread_")].sum()),
            _native.lock_and_unlock,
            2,
        ),
        "Python call or return": (python_events, _python_calls(), 2),
    }
    rows = [
        (event, count, round(count * _added_ns(work, options, device) / each))
        for event, (count, work, each) in events.items()
        if count
    ]
    rows += [
        ("stack sample", cost["ticks"], cost["cpu_ns"]) for cost in recording.rows("sampler_cost")
    ]
    kinds, counts, added = zip(*rows or [("none", 0, 0)], strict=True)
    profiled_ns = (metadata.end_ns or 0) - (metadata.start_ns or 0)
    return capture.replace(
        overhead={
            "event": kinds,
            "count": counts,
            "added_ns": added,
            "profiled_ns": profiled_ns,
            "estimated": True,
        }
    )


def _added_ns(work: Work, options: Options, device: Device) -> float:
    def fastest() -> float:
        times = []
        for _ in range(_ROUNDS):
            began = time.perf_counter_ns()
            work(_TIMES)
            times.append(time.perf_counter_ns() - began)
        return min(times) / _TIMES

    plain = fastest()
    settings = {**device.settings(), **host_settings(options, device), "sample_hz": ["0"]}
    if not _native.start(
        {
            **settings,
            "domains": list(options.domains),
            "memory_budget": [str(1 << 26)],
            "cell": ["1"],
            "wait": ["1"],
        }
    ):
        return 0
    try:
        if options.functions:
            _native.start_counting_python_calls()
        return max(fastest() - plain, 0)
    finally:
        _native.stop_counting_python_calls()
        _native.stop()


def _repeated(function: Callable[..., object], *arguments: Any) -> Work:
    return lambda times: [function(*arguments) for _ in range(times)]


def _python_calls() -> Any:
    names: dict[str, Any] = {}
    exec(compile(_PYTHON_CALLS, "calibration.py", "exec"), names)
    return names["work"]
