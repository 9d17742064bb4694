"""A made-up run that fills every table, and can be made large in any one dimension."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
from blame import LOOP

from rocnb.analysis.counters.passes import counter_passes
from rocnb.capture import Capture, Metadata, merge

GPU = {"name": "AMD Instinct MI300X", "arch": "gfx942", "compute_units": 304, "simds_per_cu": 4}
GPU |= {"waves_per_simd": 8, "wave_size": 64, "lds_bytes": 65536, "clock_mhz": 2100, "xcds": 8}
STEP_NS = 50_000


@dataclass(frozen=True)
class Size:
    """Of each process. There are at least enough launches to use all of the rest."""

    launches: int = 200
    kernels: int = 10
    processes: int = 1
    threads: int = 1
    streams: int = 1
    regions: int = 4
    modules: int = 8
    lines: int = 8
    frames: int = 0  # of sampled host stacks, and as many counted calls
    samples: int = 0
    sampled: int = 4  # kernels
    counted: bool = False


def run(size: Size, seed: int = 0) -> Capture:
    return merge([_process(size, rank, seed) for rank in range(size.processes)])


def _text(form: str, numbers: np.ndarray) -> pd.Categorical:
    names = pd.Index([form.format(number) for number in range(numbers.max(initial=0) + 1)])
    return pd.Categorical.from_codes(numbers, names)


def _kernel(number: int) -> str:
    if number == 0:
        return "ncclDevKernel_AllReduce_Sum_f32(ncclDevComm*)"
    if number % 2:
        return f"triton_poi_fused_add_mul_{number}"
    tiles = ", ".join(f"app::Tile<{8 << int(digit)}, app::half>" for digit in f"{number:06}")
    return f"void app::stencil<{tiles}>(app::Grid const&, int)"


def _process(size: Size, rank: int, seed: int) -> Capture:
    rng = np.random.default_rng([seed, rank])
    others = (size.kernels, size.threads, size.streams, size.regions, size.modules, size.lines)
    count = max(size.launches, 4 * max(others))
    number = np.arange(count)
    called = 10**9 + number * STEP_NS
    kernel, module = number % size.kernels, number % size.modules
    origin = {
        "thread": 100 + number * size.threads // count,
        "correlation_id": number + 1,
        "python_file": "train.py",
        "python_line": number % size.lines + 1,
        "operator": "aten::mm",
    }
    in_model = {"module": _text("block{}.linear", module), "phase": "forward"}
    copied, opens = number[::20], np.linspace(0, count, max(size.regions, size.threads) + 1)
    first, last = opens[:-1].astype(int), opens[1:].astype(int) - 1
    blocks = [f"block{one}" for one in range(size.modules)]
    tables = {
        "threads": {"thread": 100 + np.arange(size.threads), "name": "worker"},
        "gpus": {"gpu": [0], "shader_engines": 32, **GPU},
        "symbols": {"symbol_id": range(size.kernels), "name": [*map(_kernel, range(size.kernels))]}
        | {"vgprs": 40, "agprs": 0, "sgprs": 32, "code_object_id": range(size.kernels)},
        "dispatches": {**origin, **in_model, "dispatch_id": number + 1, "symbol_id": kernel}
        | {"gpu": 0, "stream": number % size.streams, "launch_ns": called, "operator_call": number}
        | {"start_ns": called + 9000, "end_ns": called + rng.integers(20_000, 30_000, count)}
        | {"grid_x": 256 << number % 3, "workgroup_x": 256, "lds_bytes": 0, "scratch_bytes": 0}
        | dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1),
        "api_calls": {**origin, "start_ns": called, "end_ns": called + 5000}
        | {"name": np.where(number % 50, "hipLaunchKernel", "hipMemcpy")},
        "copies": {"name": "copy", "kind": "host_to_device", "gpu": 0, "bytes": 64 + copied}
        | {"start_ns": called[copied] + 35_000, "end_ns": called[copied] + 40_000},
        "markers": {"name": _text("request {}", np.arange(len(first)) % size.regions)}
        | {"kind": np.where(np.arange(len(first)) % 10 == 9, "start_stop", "push_pop")}
        | {"thread": origin["thread"][first], "depth": 0, "flops": 1e9}
        | {"start_ns": called[first] - 10, "end_ns": called[last] + 6000},
        "operator_calls": {**in_model, "operator_call": number, "operator": "aten::mm"}
        | {"shapes": _text("[[{}, 64], [64, 64]]", module), "launches": 1}
        | {"arguments": json.dumps(["float16"] * 2)},
        "modules": {"module": ["Net", *blocks, *(f"{one}.linear" for one in blocks)]}
        | {"parent": [None, *["Net"] * len(blocks), *blocks]}
        | {"type": ["Net", *["Block"] * len(blocks), *["Linear"] * len(blocks)]},
        "memory_events": {"gpu": 0, "time_ns": called, "allocator": "pytorch"}
        | {"address": number // 2, "bytes": np.where(number % 2, -4096, 4096), "failed": False}
        | {"allocated_bytes": 4096 * (1 - number % 2), "reserved_bytes": 1 << 20}
        | {name: origin[name] for name in ("operator", "python_file", "python_line")},
        "host_lines": {"start_ns": called[copied], "end_ns": called[copied] + 45_000}
        | {"thread": origin["thread"][copied], "compiling": False, "python_file": "train.py"}
        | {"python_line": origin["python_line"][copied]},
        **(_stacks(size, rng, called[-1]) if size.frames else {}),
        **(_samples(size, rng, kernel) if size.samples else {}),
        **(_counters(rng, count) if size.counted else {}),
    }
    return Capture.build(
        Metadata(
            "cell",
            device=GPU["name"],
            vendor="amd",
            simulated=True,
            sampling_method="stochastic" if size.samples else None,
            blocks=("2",) if size.counted else (),
        ),
        processes={"process": [rank + 1], "pid": rank + 1, "rank": rank, "host": f"n{rank // 8}"},
        sources={"file": ["train.py"], "text": "x = layer(x)\n" * size.lines},
        **{name: {**table, "process": rank + 1} for name, table in tables.items()},
    )


def _stacks(size: Size, rng: np.random.Generator, end_ns: int) -> dict[str, dict]:
    ids = np.arange(size.frames)
    parents = pd.arrays.IntegerArray((ids - 1) // 3, ids == 0)
    tree = {"parent_id": parents, "function": _text("f{}", ids // 2), "file": "train.py"}
    tree |= {"line": ids % size.lines + 1}
    edges = np.linspace(10**9, end_ns, 4 * size.frames + 1).astype(np.int64)
    threads = 100 + np.arange(4 * size.frames) % size.threads
    return {
        "host_frames": {**tree, "frame_id": ids},
        "host_samples": {"thread": threads, "frame_id": rng.choice(ids, len(threads)), "count": 1}
        | {"start_ns": edges[:-1], "end_ns": edges[1:], "time_ns": np.diff(edges)},
        "calls": {**tree, "thread": 100, "call_id": ids, "count": 2}
        | {"total_ns": 10**12 // (ids + 1) ** 2},
    }


def _samples(size: Size, rng: np.random.Generator, kernel: np.ndarray) -> dict[str, dict]:
    code = [*(text.format(n=n) for n in range(4) for text in LOOP), "s_endpgm"]
    ids = np.arange(size.sampled * len(code))
    own, place = np.divmod(ids, len(code))
    launch = rng.choice(np.flatnonzero(kernel < size.sampled), size.samples)
    at = rng.integers(len(code), size=size.samples)
    waits = np.char.startswith(code, "s_waitcnt")[at]
    return {
        "listing": {"instruction_id": ids, "symbol_id": own, "code_object_id": own}
        | {"offset": 4 * place, "instruction": code * size.sampled}
        | {"file": "k.hip", "line": ids // 8 + 1},
        "samples": {"dispatch_id": launch + 1, "symbol_id": kernel[launch], "count": 1}
        | {"instruction_id": kernel[launch] * len(code) + at, "issued": ~waits}
        | {"reason": pd.Categorical.from_codes(waits - 1, pd.Index(["WAITCNT"]))}
        | {"instruction_type": "VALU", "pipes_issuing": 1, "pipes_stalled": 2, "wave_count": 8},
    }


def _counters(rng: np.random.Generator, count: int) -> dict[str, dict]:
    names = pd.Index(sorted({name for one in counter_passes(["2"], "gfx942") for name in one}))
    launch, counter = np.divmod(np.arange(count * len(names)), len(names))
    return {
        "counters": {"dispatch_id": launch + 1, "value": rng.integers(1000, 9000, len(launch))}
        | {"counter": pd.Categorical.from_codes(counter, names)}
    }
