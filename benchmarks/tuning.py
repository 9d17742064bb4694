"""Sweeps on a physical GPU, beside Triton's autotuner, do_bench and the GPU's own events.

    python benchmarks/tuning.py [choice] [verdicts] [names] [--trials N]

Needs PyTorch and Triton. Both sides find their kernels already compiled.
"""

import argparse
import functools
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import torch
import triton
import triton.language as tl
from harness import Row, report

import rocnb

SIZE = 4096
CONFIGS = [
    triton.Config({"BM": m, "BN": n, "BK": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in [
        *((128, 256, 64, 8, 3), (128, 256, 64, 8, 4), (256, 128, 64, 8, 3), (256, 128, 64, 8, 4)),
        *((128, 128, 64, 4, 3), (128, 128, 64, 4, 4), (128, 128, 64, 8, 3), (128, 128, 32, 4, 4)),
        *((64, 256, 32, 4, 4), (128, 64, 32, 4, 4), (64, 128, 32, 4, 4), (64, 32, 32, 2, 5)),
    ]
]


def matmul_work(grid, metadata, arguments):
    return {"flops16": 2 * arguments["n"] ** 3, "bytes": 6 * arguments["n"] ** 2}


@triton.jit(launch_metadata=matmul_work)
def matmul(a, b, c, n, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    in_band = 8 * (n // BN)
    band, place = tl.program_id(0) // in_band, tl.program_id(0) % in_band
    rows = (band * 8 + place % 8) * BM + tl.arange(0, BM)
    columns = place // 8 * BN + tl.arange(0, BN)
    left = a + rows[:, None] * n + tl.arange(0, BK)[None, :]
    right = b + tl.arange(0, BK)[:, None] * n + columns[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(0, n, BK):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left += BK
        right += BK * n
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@triton.jit(do_not_specialize=["steps"])
def chain(x, steps, COPY: tl.constexpr):
    own = x + tl.program_id(0) * 256 + tl.arange(0, 256)
    value = tl.load(own)
    for _ in range(steps):
        value = tl.sin(value)
    tl.store(own, value)


def note(*words):
    print(*words, sep="\n", file=sys.stderr, flush=True)


def timed(function):
    torch.cuda.synchronize()
    began = time.perf_counter()
    result = function()
    torch.cuda.synchronize()
    return result, time.perf_counter() - began


def choice():
    """Returns the last sweep too. do_bench flushes the cache, and so do these sweeps."""
    a, b, c = torch.randn(3, SIZE, SIZE, device="cuda", dtype=torch.float16)

    def grid(meta):
        return ((SIZE // meta["BM"]) * (SIZE // meta["BN"]),)

    def launch(**config):
        matmul[grid](a, b, c, SIZE, **config)
        return c

    settings = [config.all_kwargs() for config in CONFIGS]
    launch(**settings[0])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda own: matmul.warmup(a, b, c, SIZE, grid=(1,), **own), settings))
    triton.testing.do_bench(lambda: launch(**settings[0]))
    _, first = timed(lambda: rocnb.sweep(launch, CONFIGS, flush_cache=True))
    note(f"The process's first sweep, with its imports, took {first:.2f} s.")

    sweeps, ours, theirs = [], [], []
    for _ in range(3):
        result, seconds = timed(lambda: rocnb.sweep(launch, CONFIGS, flush_cache=True))
        sweeps.append(result)
        ours.append(seconds)
        tuner = triton.autotune(CONFIGS, key=["n"])(matmul)
        theirs.append(timed(functools.partial(tuner[grid], a, b, c, SIZE))[1])
    note(result, ours, theirs)

    def bench(own, ms):
        return triton.testing.do_bench(lambda: launch(**own), rep=ms, return_mode="median")

    # A second each, in turns, for all that a first look does not rule out.
    looks = [bench(own, 30) for own in settings]
    close = [own for own, ms in zip(settings, looks, strict=True) if ms < 1.1 * min(looks)]
    turns = [[bench(own, 250) for own in close] for _ in range(4)]
    long_run = [statistics.mean(times) for times in zip(*turns, strict=True)]
    note(*zip(close, long_run, strict=True))
    picked = [long_run[close.index(one.best())] if one.best() in close else 9e9 for one in sweeps]
    rates = [one.table["flops_per_s"][0] / 1e12 for one in sweeps]
    events = [2 * SIZE**3 / ms / 1e9 for ms in picked]
    note("TFLOP/s", rates, events)
    swept, timers = beside_events(functools.partial(launch, **result.best()))
    apart = max(abs(own / other - 1) for own, other in zip(rates, events, strict=True))
    report(
        Row(
            "Worst pick of 3 sweeps",
            1e3 * max(picked),
            1e3 * min(long_run),
            "do_bench's best",
            "µs",
        ),
        Row(
            f"Sweeping {len(CONFIGS)} configurations",
            *map(statistics.median, (ours, theirs)),
            "autotuner",
            "s",
        ),
        Row("The winner's rate", swept, timers, "events, same calls", "TFLOP/s"),
        Row("Their difference", 100 * abs(swept / timers - 1), None, "", "%"),
        Row("The same", *map(statistics.mean, (rates, events)), "do_bench, later", "TFLOP/s"),
        Row("The most that those differ", 100 * apart, None, "", "%"),
    )
    return result


def beside_events(launch):
    """A sweep's TFLOP/s, and that of events around the very same launches."""
    pairs = []

    def between_events():
        pairs.append([torch.cuda.Event(enable_timing=True) for _ in range(2)])
        torch.cuda._sleep(400_000)  # so that no wait for the host lies between the two
        pairs[-1][0].record()
        launch()
        pairs[-1][1].record()

    swept = rocnb.sweep(between_events).table["flops_per_s"][0] / 1e12
    return swept, 2 * SIZE**3 / statistics.median(a.elapsed_time(b) for a, b in pairs) / 1e9


def verdicts(trials):
    x = torch.rand(132 * 8 * 256, device="cuda")
    a, b = torch.randn(2, 8192, 6528, device="cuda", dtype=torch.bfloat16)
    c = torch.empty(8192, 8192, device="cuda", dtype=torch.bfloat16)

    def steady(work, copy):
        return lambda: chain[(132 * 8,)](x, 500 * work // 100, COPY=copy)

    def gemm(work, copy):
        return lambda: torch.mm(a[:, : 64 * work], b[:, : 64 * work].T, out=c)

    for name, make in (("steady kernel", steady), ("sustained GEMM", gemm)):
        wrong, found, changes, levels = 0, 0, [], []
        began = time.perf_counter()
        for _ in range(trials):
            same, slower = (
                rocnb.sweep(
                    lambda run: run(), run={"old": make(100, 0), "new": make(work, 1)}
                ).table
                for work in (100, 102)
            )
            wrong += "slower" in set(same["verdict"])
            found += slower.set_index("run").loc["new", "verdict"] == "slower"
            changes.append([round(float(own["change_percent"][1]), 2) for own in (same, slower)])
            levels.append(100 * (same["kernel_high_ns"][0] / same["kernel_ns"][0] - 1))
        each = (time.perf_counter() - began) / (2 * trials)
        note(name, f"{each:.2f} s a sweep; own interval ±{statistics.median(levels):.2f}%", changes)
        note(slower.to_string())
        report(
            Row(f"Unchanged {name} called different, of {trials}", wrong, None, "", ""),
            Row(f"2% more work in it found, of {trials}", found, None, "", ""),
        )


def names():
    """A cell that autotunes: are its configurations named, and its winner first?"""
    a, b, c = torch.randn(3, SIZE, SIZE, device="cuda", dtype=torch.float16)
    configs = CONFIGS[::2]
    tuner = triton.autotune(configs, key=["n"])(matmul)
    with rocnb.profile(block=21) as p:
        for _ in range(20):
            with rocnb.region("gemm", flops=2 * SIZE**3, bytes=6 * SIZE**2):
                tuner[lambda meta: ((SIZE // meta["BM"]) * (SIZE // meta["BN"]),)](a, b, c, SIZE)
    own = p.kernels.query("kernel == 'matmul'")
    wanted = [f"{name}={value}," for name, value in tuner.best_config.all_kwargs().items()]
    first = p.kernels.iloc[0]
    leads = first["chosen"] and all(word in first["configuration"] for word in wanted)
    note(p)
    report(
        Row("Configurations named", own["configuration"].nunique(), len(configs), "tried", ""),
        Row("The autotuner's winner is first", int(leads), None, "", ""),
    )
    return p


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["choice", "verdicts", "names"])
    parser.add_argument("--trials", type=int, default=40)
    given = parser.parse_args()
    parts = {"choice": choice, "verdicts": lambda: verdicts(given.trials), "names": names}
    for part in given.parts:
        parts[part]()
