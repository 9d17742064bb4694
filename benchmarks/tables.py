"""From the end of the code to its table, and the memory on the way, beside rocprofv3 and pandas."""

import ctypes
import gc
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import on_rocm
from harness import Row, report

ROUNDS = 3
BATCH = 1000
# On nullgpu such a launch takes 10 ms and gives about 6,000 samples.
LONG_GROUPS, LONG_LAUNCHES = 1_000_000, 165


def work(launch: on_rocm.Launcher, table: str, launches: int) -> None:
    if table == "stalls":
        launch(launches, LONG_GROUPS)
    else:
        for _ in range(launches // BATCH):
            launch(BATCH)


def memory(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    line = next(line for line in lines if line.startswith(field))
    return int(line.split()[1]) << 10


def memory_in_use() -> int:
    import pyarrow

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    pyarrow.default_memory_pool().release_unused()
    return memory("VmRSS")


def measure(side: str, table: str, launches: int) -> None:
    if side == "rocprofv3":
        work(on_rocm.Launcher(), table, launches)
        print(json.dumps({"ended": time.monotonic()}))
        return
    import rocnb

    rocnb.arm()
    options = {"domains": "kernel_dispatch", "block": 21} if table == "stalls" else {}
    launch = on_rocm.Launcher()
    # A notebook has its libraries loaded, and so has the peer's reader.
    with rocnb.profile(**options) as p:
        work(launch, table, 2 if table == "stalls" else BATCH)
    getattr(p, table)
    p._repr_mimebundle_(pictures=False)
    before = memory_in_use()
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    with rocnb.profile(**options) as p:
        work(launch, table, launches)
        ended = time.monotonic()
    rows = getattr(p, table)
    seconds, peak = time.monotonic() - ended, memory("VmHWM") - before
    p._repr_mimebundle_(pictures=False)  # as under a cell in JupyterLab
    shown = {"shown_seconds": time.monotonic() - ended, "shown_peak": memory("VmHWM") - before}
    print(json.dumps(shown))
    count = p.completeness.samples if table == "stalls" else int(rows["calls"].sum())
    assert p.completeness.recorded == launches
    del p, rows
    with rocnb.profile():  # so that rocnb.last() lets go too
        pass
    kept = memory_in_use() - before
    print(json.dumps({"seconds": seconds, "count": count, "peak": peak, "kept_by_sdk": kept}))


def ours(table: str, launches: int) -> dict[str, float]:
    rounds = [on_rocm.run(__file__, "rocnb", table, launches) for _ in range(ROUNDS)]
    return {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}


def peer(table: str, launches: int) -> float:
    import pandas as pd

    flags = ("--kernel-trace", *on_rocm.SAMPLING * (table == "stalls"))
    with tempfile.TemporaryDirectory() as folder:
        under = on_rocm.rocprofv3(folder, *flags)
        ended = on_rocm.run(__file__, "rocprofv3", table, launches, under=under)["ended"]
        trace = pd.read_csv(Path(folder, "run_kernel_trace.csv"))
        assert len(trace) == launches
        if table == "stalls":
            samples = pd.read_csv(Path(folder, "run_pc_sampling_stochastic.csv"))
            stalled = samples[samples["Wave_Issued_Instruction"] == 0]
            stalled.merge(trace[["Dispatch_Id", "Kernel_Name"]]).groupby(
                ["Kernel_Name", "Stall_Reason"], observed=True
            ).size()
        else:
            durations = trace["End_Timestamp"] - trace["Start_Timestamp"]
            durations.groupby(trace["Kernel_Name"], observed=True).agg(
                ["size", "sum", "median", "min", "max"]
            )
        return time.monotonic() - ended


def load_ext_seconds() -> float:
    code = """
import time, IPython
shell = IPython.InteractiveShell.instance()
start = time.perf_counter()
shell.run_line_magic("load_ext", "rocnb")
print(time.perf_counter() - start)
"""
    return float(subprocess.check_output([sys.executable, "-c", code], env=on_rocm.environment()))


def main() -> None:
    small, large, sampled = (
        ours("kernels", 100_000),
        ours("kernels", 1_000_000),
        ours("stalls", LONG_LAUNCHES),
    )
    traced_peer, sampled_peer = (
        statistics.median(peer(*case) for _ in range(ROUNDS))
        for case in (("kernels", 100_000), ("stalls", LONG_LAUNCHES))
    )
    csv, samples = "rocprofv3, CSV, pandas", f"{sampled['count'] / 1e6:.2f} million samples"
    own_peak = (sampled["peak"] - sampled["kept_by_sdk"]) / sampled["count"]
    report(
        Row("100,000 launches to the kernel table", small["seconds"], traced_peer, csv, "s"),
        Row("The same, to the displayed result", small["shown_seconds"], traced_peer, csv, "s"),
        Row(
            "A million launches to the kernel table",
            large["seconds"],
            small["seconds"],
            "100,000",
            "s",
        ),
        Row(f"{samples} to the stall table", sampled["seconds"], sampled_peer, csv, "s"),
        Row(
            "Peak memory for a launch with its call, without the SDK's",
            (large["peak"] - large["kept_by_sdk"]) / large["count"],
            None,
            "",
            "B",
        ),
        Row(
            "The same, through to the displayed result",
            (large["shown_peak"] - large["kept_by_sdk"]) / large["count"],
            None,
            "",
            "B",
        ),
        Row("Peak memory for a sample, without the SDK's", own_peak, None, "", "B"),
        Row(
            "What the SDK keeps for a launch with its call",
            large["kept_by_sdk"] / large["count"],
            None,
            "",
            "B",
        ),
        Row(
            "What the SDK keeps for a sample",
            sampled["kept_by_sdk"] / sampled["count"],
            None,
            "",
            "B",
        ),
        Row(
            "`%load_ext rocnb`",
            statistics.median(load_ext_seconds() for _ in range(7)),
            None,
            "",
            "s",
        ),
    )


if __name__ == "__main__":
    measure(sys.argv[1], sys.argv[2], int(sys.argv[3])) if sys.argv[1:] else main()
