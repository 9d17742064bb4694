"""Read each part that a search found, and make one capture of them."""

import contextlib
import gc
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from rocnb.capture import Capture, merge
from rocnb.formats.common import files
from rocnb.formats.common.replays import fold_passes, with_samples
from rocnb.formats.format import Part
from rocnb.formats.registry import READERS
from rocnb.formats.search import Found
from rocnb.formats.thread_trace.join import join_traces

PASS_FOLDER = re.compile(r"(pmc|pass)_\d+")


class _Read(NamedTuple):
    part: Part
    captures: list[Capture]


def combine(found: Found, progress: Callable[[str], None]) -> Capture:
    unfinished: dict[str, tuple[Part, list[Any]]] = {}
    reads: list[_Read] = []
    for number, part in enumerate(found.parts, start=1):
        count = f" ({number} of {len(found.parts)})" if len(found.parts) > 1 else ""
        progress(f"Reading {part.path.name}{count}")
        reader = READERS[part.format]
        with files.reading(part.path), _no_garbage_collection():
            own = list(reader.read(part))
        if reader.finish:
            unfinished.setdefault(part.format, (part, []))[1].extend(own)
        else:
            reads.append(_Read(part, own))
    for format, (first, own) in unfinished.items():
        if finish := READERS[format].finish:
            reads.append(_Read(first, finish(own)))
    reads, notes = _without_copies(reads)
    reads = _join_workloads(_join_traces(reads))
    return merge(_fold_replays(reads)).with_notes(*found.notes, *notes)


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Each full collection would walk a file's millions of records, and free none."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _without_copies(reads: list[_Read]) -> tuple[list[_Read], list[str]]:
    """A folder may hold one run twice: as it was recorded, and converted to another format."""
    if len({read.part.format for read in reads}) == 1:
        return reads, []
    # Only AMD's tools write the viewer's files, so those repeat no profile of another tool.
    sampled = any(
        len(capture["samples"])
        for part, captures in reads
        for capture in captures
        if part.format.startswith(("rocprof", "rocpd")) and part.format != "rocprofv3-viewer"
    )
    seen: dict[tuple[int, ...], Part] = {}
    copies = []
    for part, captures in sorted(reads, key=lambda read: read.part.format == "rocpd"):
        times = [capture["dispatches"]["start_ns"] for capture in captures]
        launches = (sum(map(len, times)), sum(int((own % (1 << 32)).sum()) for own in times))
        first = seen.setdefault(launches, part)
        formats = {first.format, part.format}
        repeats = launches[0] > 0 and len(formats) == 2 and "rocprof-compute" not in formats
        if not part.chosen and (repeats or (sampled and part.format == "rocprofv3-viewer")):
            copies.append(part)
    notes = [f"{part.path.name} repeats another file, so it was not counted." for part in copies]
    return [read for read in reads if read.part not in copies], notes


def _join_traces(reads: list[_Read]) -> list[_Read]:
    """A pass of a replay is left alone, since folding it would renumber its launches."""
    traces = [read for read in reads if read.part.format == "thread-trace"]
    if not traces:
        return reads
    rest = [read for read in reads if read.part.format != "thread-trace"]
    runs = [r for r in rest if not any(map(PASS_FOLDER.fullmatch, r.part.path.parts[-3:]))]
    joined = iter(
        join_traces(
            *([(r.part.path, c) for r in own for c in r.captures] for own in (traces, runs))
        )
    )
    for run in runs:
        run.captures[:] = [next(joined) for _ in run.captures]
    return [*rest, _Read(traces[0].part, list(joined))]


def _join_workloads(reads: list[_Read]) -> list[_Read]:
    """A workload's samples come from one more run, which rocprofv3 writes into its folder."""
    workloads = {r.part.path.parent: r for r in reads if r.part.format == "rocprof-compute"}
    joined = []
    for part, captures in reads:
        owner = workloads.get(part.path.parent)
        if owner and part.format.startswith("rocprofv3") and "ps_file" in part.path.name:
            owner.captures[0] = with_samples(owner.captures[0], captures)
        else:
            joined.append(_Read(part, captures))
    return joined


def _fold_replays(reads: list[_Read]) -> list[Capture]:
    """The folders pmc_1, pmc_2, ... replay one program, whose processes start in the same order."""
    replayed: defaultdict[Path, defaultdict[str, list[Capture]]]
    replayed = defaultdict(lambda: defaultdict(list))
    single: list[Capture] = []
    for part, captures in reads:
        above = part.path.absolute().parents[:2]
        folder = next((each for each in above if PASS_FOLDER.fullmatch(each.name)), None)
        if folder and part.format in ("rocprofv3-json", "rocprofv3-csv", "rocpd"):
            replayed[folder.parent][folder.name] += captures
        else:
            single += captures
    for passes in replayed.values():
        for process in zip_longest(*passes.values()):
            own = [capture for capture in process if capture is not None]
            single.append(fold_passes(own) if len(own) > 1 else own[0])
    return single
