"""What a launch costs the host: under rocnb, a tool that only counts records, and rocprofv3."""

import contextlib
import json
import os
import statistics
import sys
import tempfile

import on_rocm
from harness import Row, report

ROUNDS, BATCHES, WARMING, LAUNCHES = 5, 70, 35, 500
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


def measure(mode: str, options: dict) -> None:
    profiling = contextlib.nullcontext()
    if mode != "plain":
        import rocnb

        rocnb.arm(pc_sampling=options.pop("armed_to_sample"))
        profiling = rocnb.profile(**options)
    launch = on_rocm.Launcher()
    launch(100)
    if mode == "between":
        with profiling:
            launch(100)
        profiling = contextlib.nullcontext()
    with profiling as p:
        take_a_core()
        costs = [launch(LAUNCHES) for _ in range(BATCHES)]
    # The first batches take the queue's ring round once, which changes what a launch costs.
    cost = statistics.quantiles(costs[WARMING:])[0]
    assert p is None or p.completeness.recorded == BATCHES * LAUNCHES
    print(json.dumps({"cost": cost}))


def ours(mode: str, armed_to_sample: bool, options: dict) -> float:
    chosen = json.dumps(options | {"armed_to_sample": armed_to_sample})
    return on_rocm.run(__file__, mode, chosen)["cost"]


def counting_tool(services: int) -> float:
    figures = on_rocm.run(
        *(__file__, "plain", {}),
        ROCP_TOOL_LIBRARIES=str(on_rocm.BUILD / "counting_tool.so"),
        ROCPROFILER_REGISTER_LIBRARY=str(on_rocm.ROCM / "lib/librocprofiler-sdk.so.1"),
        ROCPROFILER_PC_SAMPLING_BETA_ENABLED="1",
        SERVICES=str(services),
    )
    assert figures["records"] >= BATCHES * LAUNCHES
    return figures["cost"]


def rocprofv3(flags: tuple[str, ...]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return on_rocm.run(__file__, "plain", {}, under=on_rocm.rocprofv3(folder, *flags))["cost"]


def best(rounds) -> list[float]:
    """Each round measures every side, so that drift falls on all alike. Noise only adds time."""
    return [min(side) for side in zip(*rounds, strict=True)]


def main() -> None:
    rows = []
    for number, (name, (options, flags)) in enumerate(SERVICES.items(), start=1):
        own, least, amd = best(
            (ours("inside", "block" in options, options), counting_tool(number), rocprofv3(flags))
            # Without samples a launch is short, and noise is a larger share of it.
            for _ in range(ROUNDS * (1 if "block" in options else 3))
        )
        rows.append(
            Row(f"A launch, recording {name}", own, least, "counting tool", "µs", "ratio <= 1.1")
        )
        rows.append(Row("The same", own, amd, "rocprofv3", "µs", "ratio <= 1.1"))
    armed, unarmed, between, plain = best(
        (
            *(ours("inside", armed_to_sample, {}) for armed_to_sample in (True, False)),
            ours("between", True, {"block": 21}),
            on_rocm.run(__file__, "plain", {})["cost"],
        )
        for _ in range(ROUNDS)
    )
    rows.append(
        Row(
            "A launch with no samples, in a kernel that can sample",
            armed,
            unarmed,
            "`pc_sampling=False`",
            "µs",
        )
    )
    rows.append(
        Row("A launch between profiles", between, plain, "no rocnb", "µs", "difference <= 3")
    )
    report(*rows)


if __name__ == "__main__":
    measure(sys.argv[1], json.loads(sys.argv[2])) if sys.argv[1:] else main()
