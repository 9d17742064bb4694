"""Reduce 64 ranks of 100,000 dispatches on a local Dask cluster, beside opening them whole.

The ranks are made up: 100 steps of 990 kernels and 10 all-reduces, with one slow rank.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Row, report

RANKS, DISPATCHES, STEPS, KERNELS = 64, 100_000, 100, 200
COLLECTIVE_EVERY = 100
SLOW_RANK = 41


def write_ranks(folder: Path, ranks: int = RANKS) -> None:
    import numpy as np

    from rocnb.capture import Capture, Metadata
    from rocnb.formats.archive import save

    def kernel_times(rank: int) -> np.ndarray:
        noise = np.random.default_rng(rank).normal(1, 0.03, DISPATCHES)
        times = usual[symbols] * noise * (1.15 if rank == SLOW_RANK else 1)
        return times.astype(np.int64) * (symbols > 0)

    place = np.arange(DISPATCHES)
    symbols = np.where((place + 1) % COLLECTIVE_EVERY, 1 + place % 1000 % (KERNELS - 1), 0)
    usual = np.random.default_rng(RANKS).lognormal(10, 1, KERNELS)
    names = ["ncclDevKernel_Generic", *(f"kernel_{n}<{'float, ' * 20}>" for n in range(1, KERNELS))]
    arrivals = np.array(
        [kernel_times(rank).reshape(-1, COLLECTIVE_EVERY).sum(axis=1) for rank in range(ranks)]
    )
    for rank in range(ranks):
        durations = kernel_times(rank)
        durations[symbols == 0] = arrivals.max(axis=0) - arrivals[rank] + 200_000
        ends = (durations + 2000).cumsum()
        starts = ends - durations
        sizes = {f"{size}_{axis}": 1 for size in ("grid", "workgroup") for axis in "yz"}
        tables = {
            "processes": {"rank": [rank], "world_size": ranks, "host": f"node{rank // 8}"},
            "symbols": {"symbol_id": range(KERNELS), "name": names, "vgprs": 64},
            "dispatches": {
                "dispatch_id": place,
                "correlation_id": place,
                "symbol_id": symbols,
                "launch_ns": starts,
                "start_ns": starts,
                "end_ns": ends,
                "gpu": 0,
                "thread": 1,
                "grid_x": 2**20,
                "workgroup_x": 256,
                **sizes,
            },
            "markers": {
                "name": "step",
                "kind": "push_pop",
                "thread": 1,
                "start_ns": starts.reshape(STEPS, -1)[:, 0],
                "end_ns": ends.reshape(STEPS, -1)[:, -1],
            },
        }
        owned = {name: {**columns, "process": 1000 + rank} for name, columns in tables.items()}
        metadata = Metadata("launch", device="Made-up GPU", vendor="amd", simulated=True)
        save(Capture.build(metadata, **owned), folder / f"run-{rank}.rocnb")


def notebook(folder: str, address: str | None = None) -> None:
    """What the user's process does: open the job, and display it."""
    import rocnb

    client = None
    if address:
        import distributed

        client = distributed.Client(address)
    began = time.perf_counter()
    profile = rocnb.open(folder, client=client)
    text = profile._repr_mimebundle_()["text/plain"]
    seconds = time.perf_counter() - began
    assert f"Rank {SLOW_RANK} on node5 is the straggler: its kernels were slower" in text
    assert profile.kernels["calls"].sum() == RANKS * DISPATCHES
    peak = peak_gb()  # before the tables are copied
    tables = sum(int(t.memory_usage(deep=True).sum()) for t in profile.capture.tables.values())
    print(json.dumps({"seconds": seconds, "peak_gb": peak, "tables_mb": tables / 1e6}))


def peak_gb() -> float:
    """Not getrusage, whose figure a new process inherits from its parent."""
    [line] = [
        line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
    ]
    return int(line.split()[1]) * 1024 / 1e9


def measured(*arguments: str) -> dict[str, float]:
    done = subprocess.run(
        [sys.executable, __file__, *arguments], stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def main() -> None:
    import distributed

    workers = min(len(os.sched_getaffinity(0)), 4)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with tempfile.TemporaryDirectory() as folder:
        write_ranks(Path(folder))
        with distributed.LocalCluster(
            n_workers=workers, threads_per_worker=1, **loopback
        ) as cluster:
            ours = measured(folder, cluster.scheduler_address)
        whole = measured(folder)
    job, peer = f"{RANKS} ranks of {DISPATCHES:,} dispatches", "opened whole"
    report(
        Row(f"Notebook's peak memory, {job}", ours["peak_gb"], whole["peak_gb"], peer, "GB"),
        Row("Their tables in the notebook", ours["tables_mb"], whole["tables_mb"], peer, "MB"),
        Row(
            f"Open and display them, with {workers} workers",
            ours["seconds"],
            whole["seconds"],
            peer,
            "s",
        ),
    )


if __name__ == "__main__":
    notebook(*sys.argv[1:]) if sys.argv[1:] else main()
