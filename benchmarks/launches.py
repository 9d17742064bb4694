"""What a launch costs the host: under rocnb, a tool that only counts records, and rocprofv3.

A launch's cost wanders by half from one second to the next, and by a twentieth from one process
to the next. So the sides of a row take turns of a few milliseconds, in many sets of processes.
"""

import contextlib
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict

import on_rocm
from harness import Row, report

SETS, TURNS, LAUNCHES = 12, 15, 500
# Takes the queue's ring round once, which changes what a launch costs.
WARMING = 35
SERVICES = {
    "kernels": ({"domains": "kernel_dispatch"}, ("--kernel-trace",)),
    "kernels, calls, copies and markers": ({}, on_rocm.ALL_TRACES),
    "all those and PC samples": ({"block": 21}, (*on_rocm.ALL_TRACES, *on_rocm.SAMPLING)),
}


def take_a_core() -> None:
    """The runtime's and the driver's threads spin, and would otherwise share this one's core."""
    own, *others = sorted(os.sched_getaffinity(0))
    for thread in map(int, os.listdir("/proc/self/task")):
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(thread, [own] if thread == os.getpid() else others)


def serve(mode: str, options: dict) -> None:
    """Times one turn for each line of input."""
    profiling = contextlib.nullcontext()
    if mode != "plain":
        import rocnb

        rocnb.arm()
        profiling = rocnb.profile(**options)
    launch = on_rocm.Launcher()
    launch(100)
    if mode == "between":
        with profiling:
            launch(100)
        profiling = contextlib.nullcontext()
    with profiling as p:
        take_a_core()
        for _ in range(WARMING):
            launch(LAUNCHES)
        print(os.getpid(), flush=True)
        for _ in sys.stdin:
            launch(LAUNCHES)  # wakes the threads that slept through the others' turns
            print(launch(LAUNCHES), flush=True)
    assert p is None or p.completeness.recorded == (WARMING + 2 * TURNS) * LAUNCHES


class Side:
    """A process that is stopped between its turns, so that its threads take no core."""

    def __init__(self, mode: str, options: dict, under: tuple[str, ...] = (), **variables: str):
        self._command = [*under, sys.executable, __file__, mode, json.dumps(options)]
        self._variables = variables

    def __enter__(self) -> "Side":
        self._folder = tempfile.TemporaryDirectory()
        self._process = subprocess.Popen(
            self._command,
            env=on_rocm.environment() | self._variables,
            cwd=self._folder.name,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._pid = int(self._process.stdout.readline())
        os.kill(self._pid, signal.SIGSTOP)
        return self

    def turn(self) -> float:
        os.kill(self._pid, signal.SIGCONT)
        print(file=self._process.stdin, flush=True)
        cost = float(self._process.stdout.readline())
        os.kill(self._pid, signal.SIGSTOP)
        return cost

    def __exit__(self, *_: object) -> None:
        os.kill(self._pid, signal.SIGCONT)
        with self._folder:
            last_words = self._process.communicate()[0]
        assert self._process.returncode == 0
        self.check(last_words)

    def check(self, last_words: str) -> None:
        """Looks at what the process printed as it ended."""


class CountingSide(Side):
    def check(self, last_words: str) -> None:
        assert json.loads(last_words)["records"] >= (WARMING + 2 * TURNS) * LAUNCHES


def counting_tool(services: int) -> Side:
    return CountingSide(
        *("plain", {}),
        ROCP_TOOL_LIBRARIES=str(on_rocm.BUILD / "counting_tool.so"),
        ROCPROFILER_REGISTER_LIBRARY=str(on_rocm.ROCM / "lib/librocprofiler-sdk.so.1"),
        ROCPROFILER_PC_SAMPLING_BETA_ENABLED="1",
        SERVICES=str(services),
    )


def costs(*sides: Side, sets: int = SETS) -> list[float]:
    """For each side, the mean of its processes' median turns, in microseconds for a launch."""
    medians = []
    for _ in range(sets):
        turns = defaultdict(list)
        with contextlib.ExitStack() as stack:
            for side in random.sample(sides, len(sides)):
                stack.enter_context(side)
            for _ in range(TURNS):
                for side in random.sample(sides, len(sides)):
                    turns[side].append(side.turn())
        medians.append([statistics.median(turns[side]) for side in sides])
    return [statistics.fmean(side) for side in zip(*medians, strict=True)]


def main() -> None:
    rows = []
    for number, (name, (options, flags)) in enumerate(SERVICES.items(), start=1):
        samples = "block" in options
        own, least, amd, *twin = costs(
            Side("inside", options),
            counting_tool(number),
            Side("plain", {}, on_rocm.rocprofv3(".", *flags, "--log-level", "fatal")),
            *[counting_tool(number)] * (number == 1),
            sets=SETS // 4 if samples else SETS,  # those launches take five times as long
        )
        rows += [
            Row(f"A launch, recording {name}", own, least, "counting tool", "µs"),
            Row("The same", own, amd, "rocprofv3", "µs"),
            *(Row("The method's own error: a second counting tool", t, least, "the first", "µs")
              for t in twin),
        ]  # fmt: skip
    report(*rows, *between_profiles())


def between_profiles() -> list[Row]:
    on_rocm.environment()
    from support.peer_tool import peer_tool

    sdk = str(on_rocm.ROCM / "lib/librocprofiler-sdk.so.1")
    peer = {"ROCP_TOOL_LIBRARIES": str(peer_tool()), "ROCPROFILER_REGISTER_LIBRARY": sdk}
    between, plain, beside, alone = costs(
        Side("between", {"block": 21}),
        Side("plain", {}),
        Side("between", {"block": 21}, ROCP_TOOL_LIBRARIES=peer["ROCP_TOOL_LIBRARIES"]),
        Side("plain", {}, **peer),
        sets=SETS // 4,
    )
    what = "The same, beside a tool that acts as Kineto does"
    return [
        Row("A launch between profiles", between, plain, "no rocnb", "µs"),
        Row(what, beside, alone, "that tool alone", "µs"),
    ]


if __name__ == "__main__":
    serve(sys.argv[1], json.loads(sys.argv[2])) if sys.argv[1:] else main()
