"""Captures of really compiled kernels, with samples placed by the test."""

import functools
import hashlib
import linecache
import re

import pandas as pd

from rocnb.arch import isa
from rocnb.capture import Capture, Metadata
from rocnb.collect.decode.code import with_code
from rocnb.hip.compiler import compile_source

GPU = {"process": [1], "gpu": 0, "arch": "gfx942", "compute_units": 304, "wave_size": 64}


@functools.cache
def compile_cell(source, arch="gfx942", flags=()):
    """Compile `source` as if it were a notebook cell."""
    name = f"<cell-{hashlib.sha256(source.encode()).hexdigest()[:8]}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    return compile_source(source, filename=name, arch=arch, flags=flags)


def launched(image, names=None, *, arch="gfx942", workgroups=4096, threads=256, sampled_at=()):
    """One launch of a millisecond for each named kernel, as the collector hands it over."""
    kernels = [kernel for kernel in isa.kernels(image) if names is None or kernel.name in names]
    ids = list(range(len(kernels)))
    places = list(range(len(sampled_at)))
    return Capture.build(
        Metadata("cell", vendor="amd"),
        processes={"process": [1]},
        gpus={**GPU, "arch": arch},
        symbols={
            "process": 1,
            "symbol_id": ids,
            "code_object_id": 1,
            "code_hash": code_hash(image),
            "vgprs": [kernel.vgprs - kernel.agprs for kernel in kernels],
            **{
                field: [getattr(kernel, field) for kernel in kernels]
                for field in ("name", "offset", "agprs", "sgprs", "lds_bytes", "scratch_bytes")
            },
        },
        dispatches=launches([1_000_000] * len(ids), ids, workgroups=workgroups, threads=threads),
        listing={"process": 1, "instruction_id": places, "code_object_id": 1, "offset": sampled_at},
        samples={"process": 1, "instruction_id": places, "symbol_id": 0, "count": 1},
    )


def launches(durations, symbol_ids=0, *, gaps=1000, workgroups=4096, threads=256):
    """Columns for `dispatches`, one launch after another."""
    lengths = pd.Series(durations, dtype="int64")
    ends = (lengths + gaps).cumsum()
    return {
        "process": 1,
        "gpu": 0,
        "dispatch_id": range(1, len(lengths) + 1),
        "symbol_id": symbol_ids,
        "launch_ns": ends - lengths,
        "start_ns": ends - lengths,
        "end_ns": ends,
        "grid_x": workgroups * threads,
        "workgroup_x": threads,
        **dict.fromkeys(("grid_y", "grid_z", "workgroup_y", "workgroup_z"), 1),
    }


def code_hash(image):
    return hashlib.sha256(image).hexdigest()


def decoded(image, names=None, **launch):
    return with_code(launched(image, names, **launch), {code_hash(image): image}, lambda _: None)


def with_samples(capture, *rules):
    """Each rule is a pattern of instructions, the count for each, and a reason or None to issue."""
    listing = capture["listing"]
    parts = [
        listing.loc[
            [bool(re.match(pattern, text)) for text in listing["instruction"]],
            ["process", "instruction_id", "symbol_id"],
        ].assign(count=count, reason=reason, issued=reason is None)
        for pattern, count, reason in rules
    ]
    samples = pd.concat(parts)
    samples["dispatch_id"] = samples["symbol_id"] + 1
    return capture.replace(samples=samples).with_metadata(sampling_method="stochastic")


def handwritten(texts, counts, *, reason="WAITCNT"):
    """A kernel of four-byte instructions. `counts` are stalled samples by position."""
    places = range(len(texts))
    return Capture.build(
        Metadata("cell", vendor="amd", sampling_method="stochastic"),
        processes={"process": [1]},
        symbols={"process": [1], "symbol_id": 0, "name": "k"},
        listing={
            "process": 1,
            "instruction_id": places,
            "symbol_id": 0,
            "code_object_id": 1,
            "offset": [4 * place for place in places],
            "instruction": texts,
            "file": "k.hip",
            "line": [place + 1 for place in places],
        },
        samples={
            "process": 1,
            "symbol_id": 0,
            "instruction_id": list(counts),
            "count": list(counts.values()),
            "issued": False,
            "reason": reason,
        },
    )


def marked(source, word):
    """The numbers of the lines whose comment has this word."""
    lines = enumerate(source.split("\n"), start=1)
    return {number for number, line in lines if re.search(rf"(//|#) .*\b{word}\b", line)}
