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


def ordinary():
    return run_of(["gather", "scale"], [3_000_000, 1_000_000] * 2, [0, 1] * 2)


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
