"""Captures of really compiled kernels, with samples placed by the test."""

import collections
import functools
import hashlib
import itertools
import linecache
import re
import struct

import pandas as pd

from rocnb.arch import isa
from rocnb.capture import Capture, Metadata, conform
from rocnb.capture.merge import concatenate
from rocnb.collect.decode.code import with_code
from rocnb.hip.compiler import compile_source

GPU = {"process": [1], "gpu": 0, "arch": "gfx942", "compute_units": 304, "wave_size": 64}


@functools.cache
def compile_cell(source, arch="gfx942", flags=()):
    """Compile `source` as if it were a notebook cell."""
    name = f"<cell-{hashlib.sha256(source.encode()).hexdigest()[:8]}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    return compile_source(source, filename=name, arch=arch, flags=flags)


def as_tensile_builds(image):
    """Every function's symbol has size 0, and the spare local symbols are one repeated label."""
    changed, code = bytearray(image), isa.CodeObject(image)
    for table in map(code.elf.get_section_by_name, (".symtab", ".dynsym")):
        places = range(table["sh_offset"], table["sh_offset"] + table["sh_size"], 24)
        symbols = dict(zip(places, table.iter_symbols(), strict=True))
        functions = {at: s for at, s in symbols.items() if s["st_info"]["type"] == "STT_FUNC"}
        spare = [at for at, symbol in symbols.items() if symbol["st_shndx"] == "SHN_ABS"]
        for at in functions:
            struct.pack_into("<Q", changed, at + 16, 0)
        for at, inside in zip(spare, functions.values(), strict=False):
            label = (symbols[spare[0]]["st_name"], 0, 0, inside["st_shndx"], inside["st_value"] + 8)
            struct.pack_into("<IBBHQ", changed, at, *label)
    return bytes(changed)


Instruction = collections.namedtuple("Instruction", "offset text frames")


def listed(image, cuda_folders=()):
    """Each function's instructions, by its name."""
    code = isa.read_image(image)
    found = isa.decode(
        [code.excerpt(function) for function in code.functions], cuda_folders=cuda_folders
    )
    return {
        excerpt.function.name: [
            Instruction(excerpt.function.start + offset, text, frames or ())
            for offset, text, frames in itertools.zip_longest(
                one.offsets.tolist(), one.texts, one.frames
            )
        ]
        for excerpt, one in found.items()
    }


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
            "spills": [kernel.spills for kernel in kernels],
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
    """Every launched kernel is listed, since it has a sample while it is disassembled."""
    capture = launched(image, names, **launch)
    return with_every_kernel(capture, image).replace(samples=capture["samples"])


def with_every_kernel(capture, image):
    extra = capture["symbols"][["process", "symbol_id"]].assign(count=1)
    extra["instruction_id"] = len(capture["listing"]) + extra.index
    places = extra[["process", "instruction_id"]].assign(
        code_object_id=1, offset=capture["symbols"]["offset"]
    )
    more = {"samples": extra, "listing": places}
    tables = {name: concatenate([capture[name], conform(name, more[name])]) for name in more}
    return with_code(capture.replace(**tables), {code_hash(image): image}, lambda _: None)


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
