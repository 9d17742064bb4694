"""Profiles of seeded, made-up launches, for tests of comparisons and ranks."""

import numpy as np
import pandas as pd

from rocnb.capture import Capture, Metadata
from rocnb.options import Options
from rocnb.result import Profile

_OF_SYMBOL = ("code_hash", "vgprs", "agprs", "sgprs", "spills")
ALL_REDUCE = "ncclDevKernel_Generic(ncclDevComm*)"


def noisy(rng, count, mean=100_000, *, jitter=0.03, wander=0.02, offset=0.01):
    """Jitter, a slowly wandering clock, a drift over the run, and an offset of the whole run."""
    memory = 0.98
    steps = rng.normal(0, wander * np.sqrt(1 - memory**2), count)
    steps[0] = rng.normal(0, wander)
    clock = np.convolve(steps, memory ** np.arange(count))[:count]
    drift = rng.normal(0, 0.01) * np.linspace(-1, 1, count)
    spikes = (rng.random(count) < 0.02) * rng.exponential(0.15, count)
    return mean * np.exp(
        rng.normal(0, jitter, count) + clock + drift + spikes + rng.normal(0, offset)
    )


def launches(name, durations, **columns):
    return pd.DataFrame({"name": name, "duration": np.round(durations).astype(int), **columns})


def capture(*parts, vendor="amd", process=1, processes=None, metadata=None, **tables):
    """One launch after another, unless a part gives `start_ns`."""
    rows = pd.concat(parts, ignore_index=True)
    duration = rows.pop("duration")
    if "start_ns" not in rows:
        rows["start_ns"] = (duration + 1000).cumsum() - duration
    described = ["name", *(column for column in _OF_SYMBOL if column in rows)]
    rows["symbol_id"] = rows.groupby(described, dropna=False, sort=False, observed=True).ngroup()
    defaults = {"grid_x": 2**20, "workgroup_x": 256, "lds_bytes": 0, "gpu": 0, "thread": 1}
    defaults |= dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1)
    for column, value in defaults.items():
        rows[column] = rows[column].fillna(value) if column in rows else value
    amd = vendor == "amd"
    device = "Made-up AMD GPU" if amd else "Made-up NVIDIA GPU"
    tables |= {
        "processes": {"process": [process], **(processes or {})},
        "gpus": {"gpu": [0], "arch": "gfx942" if amd else "sm_90", "wave_size": 64 if amd else 32},
        "symbols": rows[["symbol_id", *described]].drop_duplicates("symbol_id"),
        "dispatches": rows.drop(columns=described).assign(
            dispatch_id=rows.index + 1,
            launch_ns=rows["start_ns"],
            end_ns=rows["start_ns"] + duration,
        ),
    }
    owned = {
        name: table if name in ("sources", "processes") else {**table, "process": process}
        for name, table in tables.items()
    }
    about = {"origin": "cell", "device": device, "vendor": vendor} | (metadata or {})
    return Capture.build(Metadata(**about), **owned)


def profile(*parts, **more):
    return shown(capture(*parts, **more))


def shown(made):
    return Profile(made, Options())


def job(ranks=4, steps=20, *, seed=0, slow=(), busy=(), late=(), groups=None, absent=()):
    """Each step is a pause on the host, four kernels and an all-reduce that ends for all at once.

    `slow` ranks have slower kernels, `busy` ones larger grids, and `late` ones longer pauses.
    `groups` names each rank's process group. Each host of two ranks has a clock of its own.
    """
    rng = np.random.default_rng(seed)
    planted = [np.isin(np.arange(ranks), chosen) for chosen in (slow, busy, late)]
    factor = 1 + 0.3 * (planted[0] | planted[1])
    kernels = rng.normal(1e6, 2e4, (steps, ranks, 4)) * factor[:, None]
    pauses = rng.normal(3e5, 2e4, (steps, ranks)) + 1.5e6 * planted[2]
    arrivals = (pauses + kernels.sum(axis=2)).round()
    names = np.array(groups or ["0"] * ranks)
    parts = []
    for rank in (rank for rank in range(ranks) if rank not in absent):
        ends = arrivals[:, names == names[rank]].max(axis=1) + 200_000
        opened = (10**14 * (rank // 2) + ends.cumsum() - ends).astype("int64")
        durations = np.column_stack([kernels[:, rank], ends - arrivals[:, rank]])
        offsets = pauses[:, [rank]] + durations.cumsum(axis=1) - durations
        rows = launches(
            ["gemm", "relu", "gemm", "norm", ALL_REDUCE] * steps,
            durations.ravel(),
            start_ns=(opened[:, None] + offsets.astype("int64")).ravel(),
            grid_x=1_300_000 if planted[1][rank] else 1_000_000,
        )
        markers = {"name": "step", "kind": "push_pop", "thread": 1, "start_ns": opened}
        described = {"dispatch_id": 5 * np.arange(1, steps + 1), "name": "allreduce"}
        size = int((names == names[rank]).sum())
        parts.append(
            capture(
                rows,
                process=100 + rank % 2,
                processes={"rank": rank, "world_size": ranks, "host": f"node{rank // 2}"},
                markers={**markers, "end_ns": opened + ends.astype("int64") - 1},
                collectives={**described, "group": names[rank], "group_size": size}
                if groups
                else {},
            )
        )
    return parts
