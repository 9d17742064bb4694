"""Give a collected capture the whole ISA of its kernels, and their source."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.arch import isa
from rocnb.capture import Capture, conform
from rocnb.capture.frames import format_frames, user_frame
from rocnb.capture.merge import concatenate
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.cubins import NO_DISASSEMBLER, Cubin, is_cubin
from rocnb.collect.decode.sources import read_sources
from rocnb.collect.decode.triton_names import TritonNames

MAX_CACHED_INSTRUCTIONS = 300_000
_PLACE = ["process", "code_object_id", "offset"]

# By image and function, least recently used first.
_cache: OrderedDict[tuple[str, isa.Function], tuple[list[isa.Instruction], dict[str, bytes]]] = (
    OrderedDict()
)


@dataclass
class _Found:
    listings: list[pd.DataFrame] = field(default_factory=list)
    kernels: dict[Any, isa.Kernel] = field(default_factory=dict)  # by row of `symbols`
    checksums: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def with_code(
    capture: Capture, images: Mapping[str, bytes], progress: Callable[[str], None]
) -> Capture:
    """`images` are by `symbols.code_hash`. What cannot be decoded keeps its rows, with a note."""
    symbols, found, triton = capture["symbols"], _Found(), TritonNames()
    sampled = _sampled_places(capture)
    by_image = symbols[symbols["code_hash"].isin(list(images))].groupby("code_hash", observed=True)
    for number, (code_hash, own) in enumerate(by_image, start=1):
        progress(f"Disassembling code object {number} of {by_image.ngroups}")
        try:
            _add_image(found, str(code_hash), images[str(code_hash)], own, sampled, triton)
        except isa.CodeObjectError as error:
            found.notes.append(f"Some kernels have no instructions: {str(error).rstrip('.')}.")
    listing = _joined(capture["listing"], found.listings)
    files = listing["file"].dropna().unique().tolist()
    edited = [file for file in files if _was_edited(file, found.checksums.get(file))]
    found.notes += [
        f"{file} has changed since it was compiled, so its text is not shown. Rebuild it."
        for file in edited
    ]
    read = conform("sources", read_sources(file for file in files if file not in edited))
    return capture.replace(
        listing=listing,
        symbols=_with_resources(symbols, found.kernels),
        sources=concatenate("sources", [capture["sources"], read]).drop_duplicates("file"),
    ).with_notes(*found.notes)


def _with_resources(symbols: pd.DataFrame, kernels: dict[Any, isa.Kernel]) -> pd.DataFrame:
    """The compiler's register counts stand where the SDK's are too low, as they are on gfx950."""
    total, agprs, spills = (
        pd.Series({row: getattr(one, name) for row, one in kernels.items()}, symbols.index, "Int32")
        for name in ("vgprs", "agprs", "spills")
    )
    too_low = (symbols["vgprs"].fillna(0) + symbols["agprs"].fillna(0) < total).fillna(False)
    return symbols.assign(
        vgprs=symbols["vgprs"].mask(too_low, total - agprs),
        agprs=symbols["agprs"].mask(too_low, agprs),
        spills=spills,
    )


def _sampled_places(capture: Capture) -> pd.DataFrame:
    """Each sampled place, with each kernel that was running there."""
    pairs = capture["samples"][["process", "instruction_id", "symbol_id"]].drop_duplicates()
    places = capture["listing"][["instruction_id", *_PLACE]].dropna()
    return places.merge(pairs.dropna(), on=["process", "instruction_id"])


def _add_image(
    found: _Found,
    code_hash: str,
    image: bytes,
    symbols: pd.DataFrame,
    sampled: pd.DataFrame,
    triton: TritonNames,
) -> None:
    code = Cubin(image) if is_cubin(image) else isa.CodeObject(image)
    kernels = [] if isinstance(code, Cubin) else isa.kernels(code)
    by_entry = {kernel.offset: kernel for kernel in kernels}
    entries = symbols["offset"]
    if entries.isna().any():
        by_name = {kernel_name(kernel.name): kernel.offset for kernel in kernels}
        entries = entries.fillna(symbols["name"].astype(object).map(by_name).astype("Int64"))
    found.kernels |= {row: by_entry[at] for row, at in entries.dropna().items() if at in by_entry}

    # A device function is listed under the first kernel that was sampled in it.
    columns = [*_PLACE, "symbol_id"]
    loads = symbols[_PLACE[:2]].drop_duplicates()
    places = pd.concat([symbols.assign(offset=entries)[columns], sampled.merge(loads)[columns]])
    owners: dict[tuple[int, int, isa.Function], int] = {}
    for process, code_object_id, offset, symbol_id in places.dropna().to_numpy(np.int64).tolist():
        if function := code.function_at(offset):
            owners.setdefault((process, code_object_id, function), symbol_id)

    decoded = _decoded(found, code_hash, code, {function for _, _, function in owners})
    if any(rows and rows[0].text is None for rows in decoded.values()):
        found.notes.append(NO_DISASSEMBLER)
    chains = {row.frames for rows in decoded.values() for row in rows if row.frames}
    texts = {chain: format_frames(now) for chain, now in triton.renamed(image, chains).items()}
    sources = {chain: (text, *user_frame(text)) for chain, text in texts.items()}
    rows = [
        (*load, symbol_id, offset, text, *sources.get(frames, (None, None, None)))
        for (*load, function), symbol_id in owners.items()
        for offset, text, frames in decoded[function]
    ]
    names = [*_PLACE[:2], "symbol_id", "offset", "instruction", "frames", "file", "line"]
    listed = pd.DataFrame(rows, columns=names).assign(instruction_id=-1)
    found.listings.append(conform("listing", listed))


def _decoded(
    found: _Found, code_hash: str, code: isa.CodeObject | Cubin, functions: set[isa.Function]
) -> dict[isa.Function, list[isa.Instruction]]:
    known = {f: _cache.pop((code_hash, f)) for f in functions if (code_hash, f) in _cache}
    problem = None
    if missing := functions - known.keys():
        listed, checksums, problem = (
            code.decode(missing) if isinstance(code, Cubin) else isa.decode(code, missing)
        )
        known |= {function: (rows, checksums) for function, rows in listed.items()}
    if problem:
        found.notes.append(f"Some kernels have no source lines: {problem}. Rebuild them.")
    else:
        _cache.update({(code_hash, function): entry for function, entry in known.items()})
    held = sum(len(rows) for rows, _ in _cache.values())
    while held > MAX_CACHED_INSTRUCTIONS:
        held -= len(_cache.popitem(last=False)[1][0])
    for _, checksums in known.values():
        found.checksums |= checksums
    return {function: rows for function, (rows, _) in known.items()}


def _joined(sampled: pd.DataFrame, listings: list[pd.DataFrame]) -> pd.DataFrame:
    """Sampled places keep their ids, so `samples` needs no change."""
    if not listings:
        return sampled
    whole = concatenate("listing", listings)
    known = sampled.dropna(subset=_PLACE).drop_duplicates(_PLACE)
    ids = whole[_PLACE].merge(known[[*_PLACE, "instruction_id"]], how="left")["instruction_id"]
    fresh = np.arange(len(whole)) + sampled["instruction_id"].to_numpy().max(initial=-1) + 1
    whole["instruction_id"] = np.where(ids.isna(), fresh, ids).astype(np.int32)
    both = concatenate("listing", [whole, sampled]).drop_duplicates(["process", "instruction_id"])
    return both.sort_values(_PLACE, kind="stable")


def _was_edited(file: str, checksum: bytes | None) -> bool:
    if checksum is None or not read_sources([file])["file"]:
        return False
    try:
        return hashlib.md5(Path(file).read_bytes(), usedforsecurity=False).digest() != checksum
    except OSError:
        return False
