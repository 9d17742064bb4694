"""Decodes sampled functions into rows of `listing` and `sources`."""

import dataclasses
import hashlib
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rocnb.arch import isa
from rocnb.arch.isa import rtc
from rocnb.capture import Capture
from rocnb.capture.arrays import Arrays, text_column
from rocnb.capture.columns import integers, used_texts
from rocnb.capture.frames import format_frames
from rocnb.capture.merge import stack
from rocnb.capture.rows import distinct_rows
from rocnb.collect.decode.edits import Ran, changed_at
from rocnb.collect.decode.installed import local_user_frame
from rocnb.collect.decode.rtc_sources import RtcSources
from rocnb.collect.decode.sources import read_sources, with_source
from rocnb.collect.triton.files import TritonNames
from rocnb.devices.cuda import cuda_folders
from rocnb.progress import Progress

MAX_CACHED_INSTRUCTIONS = 2_000_000  # about 20 bytes each
_FINDINGS_COST, _RECOMPILING_COST = 5_000, 10_000
_PLACE = ["process", "code_object_id", "offset"]

# By code hash, function, and the program that it was compiled again from. Oldest use first.
_cache: OrderedDict[Hashable, isa.Listing] = OrderedDict()
_NO_MATCH = isa.Listing(np.empty(0, np.int32), (), ())


@dataclass(eq=False)
class SampledFunction:
    code_hash: str
    excerpt: isa.Excerpt
    samples: int = 0
    # For each process and code object that loaded it, the symbol that it is listed under.
    owners: dict[tuple[int, int], int] = field(default_factory=dict)
    sampled_in: set[tuple[int, int]] = field(default_factory=set)  # processes and symbols


Found = dict[SampledFunction, isa.Listing]


class Listings:
    """Made as a profile ends, since it notes the kernels that the notebook has at that time."""

    def __init__(self, capture: Capture, functions: Sequence[SampledFunction], ran: Ran) -> None:
        self._ended, self._ran = time.time(), ran
        self._triton = TritonNames(any(function.excerpt.has_lines for function in functions))
        self._rtc = RtcSources(used_texts(capture.arrays["dispatches"]["python_file"]))

    def cost(self, function: SampledFunction) -> int:
        excerpt = function.excerpt
        recompiled = not excerpt.has_lines and self._rtc.programs(excerpt.function.name)
        # Findings cost about the same for any kernel that has enough samples for them.
        findings = _FINDINGS_COST * min(function.samples, 100) // 100
        return excerpt.cost + findings + (_RECOMPILING_COST if recompiled else 0)

    def added(
        self,
        capture: Capture,
        functions: Sequence[SampledFunction],
        progress: Progress,
        late: bool = False,
    ) -> Capture:
        """`late` says that files may have been edited since the profile ended."""
        if not functions:
            return capture

        def tick() -> None:
            progress(f"Disassembling kernels ({len(functions):,})")

        def decode(missing: Sequence[SampledFunction]) -> Sequence[isa.Listing]:
            return _decode([function.excerpt for function in missing], tick)

        tick()
        by_image: dict[str, Found] = defaultdict(dict)
        for function, listing in _cached(functions, None, decode).items():
            by_image[function.code_hash][function] = listing
        found: Found = {}
        for own in by_image.values():
            found |= self._with_source(own, tick)
        rows = _rows(found)
        checksums = {file: md5 for one in found.values() for file, md5 in one.checksums.items()}
        files = used_texts(rows["file"])
        since = self._ended if late else None
        edited = [f for f in read_sources(files) if _was_edited(f, checksums.get(f), since)]
        listed = capture.replace(listing=_joined(capture.arrays["listing"], rows))
        return with_source(listed, (f for f in files if f not in edited), self._ran).with_notes(
            *(listing.problem for listing in found.values() if listing.problem),
            *(
                f"{file} has changed since it was compiled, so its text is not shown. Rebuild it."
                for file in edited
            ),
        )

    def _with_source(self, found: Found, tick: Callable[[], None]) -> Found:
        """Points the lines of one image at the cells or files that its source is in now."""
        chains, image = _chains(found), next(iter(found)).excerpt.image
        if chains and image and (renamed := self._triton.renamed(image.image, chains)):
            return _renamed(found, renamed)
        own_files = {chain[-1][0] for chain in chains}
        if own_files and len(read_sources(own_files)) == len(own_files):
            return found
        programs = self._rtc.programs(*(function.excerpt.function.name for function in found))
        for program in programs:

            def recompile(
                missing: Sequence[SampledFunction], program: rtc.Program = program
            ) -> Any:
                excerpts = [function.excerpt for function in missing]
                twins = rtc.with_line_tables(program, excerpts, tick, list(cuda_folders()))
                return _decode(twins, tick) or [_NO_MATCH] * len(missing)

            twins = _cached(list(found), program, recompile)
            if all(listing.frames for listing in twins.values()):
                return _renamed(twins, self._rtc.moved(_chains(twins), program.text))
        return found


def _decode(excerpts: Sequence[isa.Excerpt], tick: Callable[[], None]) -> list[isa.Listing]:
    listings = isa.decode(excerpts, tick, list(cuda_folders()))
    return [listings[excerpt] for excerpt in excerpts]


def _cached(
    functions: Sequence[SampledFunction],
    program: rtc.Program | None,
    make: Callable[[Sequence[SampledFunction]], Sequence[isa.Listing]],
) -> Found:
    keys = {one: (one.code_hash, one.excerpt.function, program) for one in functions}
    found = {one: _cache.get(key) for one, key in keys.items()}
    missing = [one for one, listing in found.items() if listing is None]
    made = dict(zip(missing, make(missing) if missing else (), strict=True))
    whole = {one: listing or made[one] for one, listing in found.items()}
    for one, listing in whole.items():
        if not listing.problem:  # the user may mend that before the next cell
            _cache[keys[one]] = listing
            _cache.move_to_end(keys[one])
    held = sum(len(listing.offsets) + 1 for listing in _cache.values())
    while held > MAX_CACHED_INSTRUCTIONS:
        held -= len(_cache.popitem(last=False)[1].offsets) + 1
    return whole


def _chains(found: Found) -> set[isa.Frames]:
    return {chain for listing in found.values() for chain in listing.frames if chain}


def _renamed(found: Found, renamed: Mapping[isa.Frames, isa.Frames]) -> Found:
    return {
        function: dataclasses.replace(listing, frames=[renamed.get(c, c) for c in listing.frames])
        for function, listing in found.items()
    }


def _rows(found: Found) -> Arrays:
    """A copy of each function for each code object that loaded it, in order of place."""
    copies = sorted(
        (
            (*load, function.excerpt.function.start, symbol_id, listing)
            for function, listing in found.items()
            for load, symbol_id in function.owners.items()
        ),
        key=lambda copy: copy[:3],
    )
    *keys, listings = zip(*copies, strict=True)
    lengths = [len(listing.offsets) for listing in listings]
    process, load, start, symbol_id = (np.repeat(np.array(key, np.int32), lengths) for key in keys)
    texts: dict[str | None, int] = {None: -1}
    chains: dict[isa.Frames, int] = {(): -1}
    text_ids = np.concatenate([_numbered(one.texts, texts) for one in listings])
    chain_ids = np.concatenate(
        [_numbered(one.frames or [()] * len(one.offsets), chains) for one in listings]
    )
    frames = [format_frames(chain) for chain in chains if chain]
    file, line = zip(*map(local_user_frame, frames), strict=True) if frames else ((), ())
    by_chain = Arrays.of(
        "listing", {"process": 0, "instruction_id": 0, "frames": frames, "file": file, "line": line}
    )
    columns = {
        "process": process,
        "code_object_id": load,
        "symbol_id": symbol_id,
        "instruction_id": -1,
        "offset": start + np.concatenate([listing.offsets for listing in listings]),
        "instruction": text_column(text_ids, [text for text in texts if text is not None]),
        **{
            name: by_chain[name].take(chain_ids, allow_fill=True)
            for name in ("frames", "file", "line")
        },
    }
    return Arrays.of("listing", columns)


def _numbered(values: Sequence[Any], numbers: dict[Any, int]) -> Any:
    """Each value's number in `numbers`, whose first entry is for what is missing."""
    for value in dict.fromkeys(values):
        numbers.setdefault(value, len(numbers) - 1)
    return np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))


def _joined(old: Arrays, new: Arrays) -> Arrays:
    """New rows replace the bare rows of sampled places and take their ids, so `samples` stands."""
    ids = np.arange(len(new), dtype=np.int32) + old["instruction_id"].max(initial=-1) + 1
    bare = np.flatnonzero(old["symbol_id"].isna())
    places = (np.append(integers(new[key]), integers(old[key])[bare]) for key in _PLACE)
    group, first = distinct_rows(places)
    same = first[group[len(new) :]]
    replaced, kept = bare[same < len(new)], np.ones(len(old), bool)
    ids[same[same < len(new)]], kept[replaced] = old["instruction_id"][replaced], False
    both = Arrays.of("listing", stack([new.assign(instruction_id=ids), old.take(kept)]))
    last = np.iinfo(np.int64).max
    return both.take(np.lexsort([integers(both[key], last) for key in reversed(_PLACE)]))


def _was_edited(file: str, checksum: bytes | None, since: float | None) -> bool:
    """Goes by the compiler's checksum, or else by the time of the file's last change."""
    try:
        if checksum is not None:
            return hashlib.md5(Path(file).read_bytes(), usedforsecurity=False).digest() != checksum
        return since is not None and changed_at(file) > since
    except OSError:  # a cell, which is on no disk
        return False
