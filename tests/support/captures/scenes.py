"""Captures for the views: an ordinary one, one with hostile text, and one of any size."""

import numpy as np
from support.captures.compiled import GPU, launches

from rocnb.capture import Capture, Metadata

ORIGIN = 2**60 + 7  # does not fit a double
MARKUP = '<img src=x onerror="window.injected=1"></script>'
_ARGUMENTS = ", ".join(f"ck::Sequence<{number}, {number + 1}>" for number in range(190))
LONG_NAMES = [f"void ck::gemm<{_ARGUMENTS}, {last}>(float*)" for last in ("float", "half")]
_CODE = ["global_load_dword v1, v[2:3], off", "s_waitcnt vmcnt(0)", "s_endpgm"]


def run_of(names, durations, symbol_ids, *, text="x", **tables):
    """Every kernel loads on line 1 and waits on line 2. `text` is put wherever users' text goes."""
    dispatches = launches(durations, symbol_ids)
    for key in ("launch_ns", "start_ns", "end_ns"):
        dispatches[key] = dispatches[key] + (ORIGIN - 1000)
    span = {"start_ns": ORIGIN, "end_ns": int(dispatches["end_ns"].max())}
    ids, kernels = np.arange(len(_CODE) * len(names)), np.arange(len(names))
    metadata = Metadata(
        "cell", text, text, "amd", True, sampling_method="stochastic", notes=(text,)
    )
    ordinary = {
        "processes": {"process": [1]},
        "gpus": GPU,
        "symbols": {"process": 1, "symbol_id": kernels, "name": names, "code_object_id": 1},
        "dispatches": dispatches,
        "markers": {"process": [1], "name": text, "kind": "push_pop", "depth": 0, **span},
        "api_calls": {"process": [1], "name": text, **span},
        "copies": {"process": [1], "name": text, **span},
        "listing": {
            "process": 1,
            "instruction_id": ids,
            "symbol_id": ids // len(_CODE),
            "code_object_id": 1,
            "offset": 8 * ids,
            "instruction": [*_CODE[:2], f"{_CODE[2]} ; {text}"] * len(names),
            "file": f"{text}.hip",
            "line": ids % len(_CODE) + 1,
        },
        "samples": {
            "process": 1,
            "symbol_id": ids // len(_CODE),
            "instruction_id": ids,
            "issued": [True, False, False] * len(names),
            "reason": [None, "WAITCNT", text] * len(names),
            "count": [100, 700, 200] * len(names),
        },
        "sources": {"file": [f"{text}.hip"], "text": f"v = *p;  // {text}\nuse(v);\n}}\n"},
    }
    return Capture.build(metadata, **ordinary | tables)


def ordinary(names=("gather", "scale")):
    """All is queued at once and then waited for, so the kernels decide how long it takes."""
    run = run_of(list(names), [3_000_000, 1_000_000] * 2, [0, 1] * 2)
    return run.replace(
        dispatches=run["dispatches"].assign(launch_ns=ORIGIN, thread=1),
        api_calls=run["api_calls"].assign(name="hipDeviceSynchronize", thread=1),
        copies=run["copies"].assign(end_ns=ORIGIN + 1),
    )


def hostile():
    return run_of([MARKUP, *LONG_NAMES], [3_000_000, 2_000_000, 1_000_000], [0, 1, 2], text=MARKUP)


def crowded(dispatches, kernels):
    """Random launches on eight streams, with as many calls, and names that do not compress."""
    random = np.random.default_rng(0)
    names = [f"void {random.bytes(20).hex()}<{random.bytes(2000).hex()}>()" for _ in range(kernels)]
    durations = random.lognormal(9, 1.5, dispatches).astype(np.int64) + 1
    capture = run_of(names, durations, random.integers(kernels, size=dispatches))
    spans = capture["dispatches"][["process", "start_ns", "end_ns"]]
    return capture.replace(
        dispatches=capture["dispatches"].assign(stream=random.integers(8, size=dispatches)),
        api_calls=spans.assign(name="hipLaunchKernel", thread=random.integers(4, size=dispatches)),
        markers=spans[::10].assign(name="step", kind="push_pop", depth=0, thread=0),
        copies=spans[::50].assign(name="copy"),
    )


def launched(count, rare=None):
    """Launches of `common`, each with its call. That at `rare` is another kernel, of 77,777 ns."""
    durations = np.random.default_rng(0).integers(2000, 9000, count)
    symbols = np.zeros(count, int)
    if rare is not None:
        durations[rare], symbols[rare] = 77_777, 1
    capture = run_of(["common", "rare"], durations, symbols)
    launches = capture["dispatches"].assign(correlation_id=np.arange(count))
    start = np.maximum(launches["start_ns"] - 1500, ORIGIN)
    calls = launches[["process", "correlation_id"]].assign(
        name="hipLaunchKernel", start_ns=start, end_ns=start + 900
    )
    return capture.replace(dispatches=launches, api_calls=calls, copies=capture["copies"][:0])


def long_kernel(count=10_000):
    """It loops over its last 400 instructions, where a wait on line 150 waits for line 149."""
    head, load, wait = count - 400, count - 300, count - 292
    code = [f"v_add_f32 v{number % 200}, v1, v2" for number in range(count)]
    code[7] = "v_mfma_f32_32x32x16_f16 a[112:127], v[200:203], v[204:207], a[112:127] cbsz:1 blgp:2"
    code[load], code[wait] = _CODE[:2]
    code[-2:] = [f"s_cbranch_scc1 {2**16 + head - count + 1}", "s_endpgm"]
    ids = np.arange(count)
    lines = np.select([ids == load, ids == wait], [149, 150], ids * 140 // count + 1)
    listing = {"instruction_id": ids, "offset": 4 * ids, "instruction": code, "line": lines}
    samples = {"instruction_id": [wait, load, 3], "count": [900, 20, 80]}
    samples |= {"issued": [False, True, True], "reason": ["WAITCNT", None, None]}
    own = {"process": 1, "symbol_id": 0}
    return run_of(
        ["long"],
        [10**6],
        [0],
        listing=own | listing | {"code_object_id": 1, "file": "x.hip"},
        samples=own | samples,
        sources={"file": ["x.hip"], "text": "".join(f"step({n});\n" for n in range(1, 151))},
    )


def threaded(depth=80):
    """A thread that recurses `depth` deep, and three of a pool that share one function."""
    frames = {"frame_id": range(depth + 1), "parent_id": [None, *range(depth - 1), None]}
    names = [f"level_{number}" for number in range(depth)]
    threads = {"process": 1, "thread": [1, 2, 3, 4]}
    times = {"start_ns": ORIGIN, "end_ns": ORIGIN + 10**6, "time_ns": [10**6] * 4}
    return ordinary().replace(
        threads=threads | {"name": ["MainThread", "pool-0_1", "pool-0_2", "pool-0_10"]},
        host_frames={"process": 1, "function": [*names, "work"], **frames},
        host_samples=threads | times | {"frame_id": [depth - 1, *[depth] * 3], "count": 100},
    )
