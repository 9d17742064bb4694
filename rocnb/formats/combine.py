"""Read each part that a search found, and make one capture of them."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from rocnb.capture import Capture, merge
from rocnb.capture.sources import without_unnamed_source
from rocnb.formats.common import files
from rocnb.formats.common.repair.cycles import join_cycles
from rocnb.formats.common.repair.repeats import Held, without_repeats
from rocnb.formats.common.replays import fold_passes, with_samples
from rocnb.formats.format import Part
from rocnb.formats.registry import READERS
from rocnb.formats.search import Found, some
from rocnb.formats.thread_trace.join import join_traces
from rocnb.garbage import no_garbage_collection

PASS_FOLDER = re.compile(r"(pmc|pass)_\d+")


class _Read(NamedTuple):
    part: Part
    captures: list[Capture]


def combine(found: Found, progress: Callable[[str], None]) -> Capture:
    reads, unread = _read_all(found.parts, progress)
    reads, copies = _without_copies(reads)
    reads = _join_cycles(_join_workloads(_join_traces(reads)))
    for part, captures in reads:
        if part.format != "rocnb":  # other tools copy whole source files
            captures[:] = map(without_unnamed_source, captures)
    return merge(_fold_replays(reads)).with_notes(*found.notes, *unread, *copies)


def _read_all(parts: list[Part], progress: Callable[[str], None]) -> tuple[list[_Read], list[str]]:
    """Also gives notes on files in a folder that turned out to be of a kind that is not read."""
    reads: list[_Read] = []
    refusals: list[files.NotRead] = []
    for number, part in enumerate(parts, start=1):
        count = f" ({number} of {len(parts)})" if len(parts) > 1 else ""
        progress(f"Reading {part.path.name}{count}")
        try:
            with files.reading(part.path), no_garbage_collection():
                reads.append(_Read(part, list(READERS[part.format].read(part))))
        except files.NotRead as refusal:
            refusals.append(refusal)
            if part.chosen or len(refusals) == len(parts):
                raise
    for format, reader in READERS.items():
        if reader.finish and (own := [read for read in reads if read.part.format == format]):
            finished = iter(reader.finish([each for read in own for each in read.captures]))
            for read in own:
                read.captures[:] = [next(finished) for _ in read.captures]
    return reads, [refusal.note for refusal in refusals]


def _without_copies(reads: list[_Read]) -> tuple[list[_Read], list[str]]:
    """A folder may hold one run twice: copied, converted to another format, or merged."""
    if len(reads) == 1:
        return reads, []
    # Only AMD's tools write the viewer's files, so those repeat no profile of another tool.
    sampled = any(
        capture.arrays["samples"]
        for part, captures in reads
        for capture in captures
        if part.format.startswith(("rocprof", "rocpd")) and part.format != "rocprofv3-viewer"
    )
    # Of equals, the first is kept, and a copy's name is the longer.
    in_turn = sorted(reads, key=lambda read: len(str(read.part.path)))
    held = [
        Held(capture, _scope(part), merged=part.format == "kineto" and len(captures) > 1)
        for part, captures in in_turn
        for capture in captures
    ]
    kept, copies = iter(without_repeats(held)), []
    for part, captures in in_turn:
        own = [capture for capture in islice(kept, len(captures)) if capture is not None]
        if sampled and part.format == "rocprofv3-viewer" and not part.chosen:
            own = []
        if len(own) < len(captures):
            copies.append((part.path.parent if part.path.name == "code.json" else part.path).name)
        captures[:] = own
    note = "Launches that another file holds too were counted once: those of {}."
    return [read for read in reads if read.captures], [note.format(some(copies))] if copies else []


def _scope(part: Part) -> object:
    """Passes repeat a program on purpose, as does the run for a workload's samples."""
    return part.format if part.format == "rocprof-compute" else _pass_folder(part)


def _join_cycles(reads: list[_Read]) -> list[_Read]:
    traces = [read for read in reads if read.part.format == "kineto"]
    if len(traces) < 2:
        return reads
    joined = join_cycles([capture for read in traces for capture in read.captures])
    return [_Read(traces[0].part, joined), *(r for r in reads if r.part.format != "kineto")]


def _pass_folder(part: Part) -> Path | None:
    if part.format not in ("rocprofv3-json", "rocprofv3-csv", "rocpd"):
        return None
    above = part.path.absolute().parents[:2]
    return next((folder for folder in above if PASS_FOLDER.fullmatch(folder.name)), None)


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
        if folder := _pass_folder(part):
            replayed[folder.parent][folder.name] += captures
        else:
            single += captures
    for passes in replayed.values():
        for process in zip_longest(*passes.values()):
            own = [capture for capture in process if capture is not None]
            single.append(fold_passes(own) if len(own) > 1 else own[0])
    return single
