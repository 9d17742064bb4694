"""Adds the instructions and source of a capture's sampled kernels, the hottest first."""

import bisect
import functools
import itertools
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from rocnb.arch import isa
from rocnb.capture import Capture
from rocnb.capture.columns import cells, codes, integers, rows_in, sums
from rocnb.capture.compat import categories
from rocnb.capture.names import (
    NOTABLE_LIBRARY_SHARE,
    follows_its_caller,
    is_library_name,
    kernel_name,
)
from rocnb.capture.rows import distinct_rows, rows_by
from rocnb.collect.decode.edits import Ran, ran_in
from rocnb.collect.decode.listing import Listings, SampledFunction
from rocnb.collect.decode.recording import Recording
from rocnb.progress import Progress, working

# What a result waits for, in instructions. This many take about a second to decode and analyse.
FIRST_RESULT_COST = 60_000
INTERRUPTED = "Interrupted before the kernels were disassembled."
_LATER = "The tables, such as .blame, add them when first used, and so do .save() and .export()."
_LOAD = ["process", "code_object_id"]
_Bodies = dict[tuple[int, int, int], isa.Function | None]  # by process, code object and symbol


class _Symbol(NamedTuple):
    process: int
    code_object_id: int
    symbol_id: int
    offset: int | None
    name: str


class _Places(NamedTuple):
    processes: Any
    loads: Any
    symbols: Any
    offsets: Any
    counts: Any


def with_code(
    capture: Capture,
    images: Mapping[str, isa.Bytes],
    progress: Progress,
    defer: bool = False,
    recordings: Sequence[Recording] = (),
) -> Capture:
    """`images` are by `symbols.code_hash`. Code that cannot be decoded gets a note.

    With `defer`, whatever would keep the result waiting, or is interrupted, is left for
    `Capture.whole`.
    """
    try:
        return _with_code(capture, images, progress, defer, ran_in(*recordings))
    except KeyboardInterrupt:
        return capture.with_notes(INTERRUPTED)


def _with_code(
    capture: Capture, images: Mapping[str, isa.Bytes], progress: Progress, defer: bool, ran: Ran
) -> Capture:
    symbols, places = capture.arrays["symbols"], _sampled_places(capture)
    rows_of = rows_by(codes(symbols["code_hash"]))
    numbers = {text: number for number, text in enumerate(categories(symbols["code_hash"]))}
    described = list(map(_Symbol, *(cells(symbols[name]) for name in _Symbol._fields)))
    functions: list[SampledFunction] = []
    states: list[str | None] = [None] * len(symbols)
    for code_hash in filter(places.__contains__, images):
        rows = rows_of[numbers[code_hash]].tolist()
        try:
            image = isa.read_image(images[code_hash])
            bodies = dict(zip(rows, _bodies(image, [described[row] for row in rows]), strict=True))
            by_id = {described[row][:3]: body for row, body in bodies.items()}
            functions += _sampled_functions(code_hash, image, by_id, places[code_hash])
            for row, body in bodies.items():
                states[row] = body and image.entry(body)
        except isa.CodeObjectError as error:
            capture = capture.with_notes(f"Some kernels have no instructions. {error}")
    if not functions:
        return capture

    capture = capture.assign("symbols", entry=states)
    functions.sort(key=lambda function: -function.samples)
    listings = Listings(capture, functions, ran)
    first = _first(functions, listings) if defer else functions
    try:
        capture = listings.added(capture, first, progress)
    except KeyboardInterrupt:
        if not defer:
            raise
        return _deferring(capture, listings, functions, f"{INTERRUPTED} {_LATER}")
    done = set(first)
    if not (rest := [function for function in functions if function not in done]):
        return capture
    share = sum(function.samples for function in rest) / capture.arrays["samples"]["count"].sum()
    note = (
        f"To be quick, this result leaves out the instructions of {len(rest):,} of "
        f"{len(functions):,} kernels, which have {share:.0%} of the samples. {_LATER}"
    )
    return _deferring(capture, listings, rest, note)


def _first(functions: list[SampledFunction], listings: Listings) -> list[SampledFunction]:
    """The hottest, and as many of those that may get advice as the first result has time for."""
    if sum(map(listings.cost, functions)) <= FIRST_RESULT_COST:
        return functions
    least = NOTABLE_LIBRARY_SHARE * sum(function.samples for function in functions)

    def may_get_advice(function: SampledFunction) -> bool:
        name = kernel_name(function.excerpt.function.name)
        is_library = is_library_name(name) and not function.excerpt.has_lines
        return not is_library or (follows_its_caller(name) and function.samples >= least)

    wanted = [functions[0], *filter(may_get_advice, functions[1:])]
    costs = list(itertools.accumulate(map(listings.cost, wanted)))
    return wanted[: max(bisect.bisect_right(costs, FIRST_RESULT_COST), 1)]


def _deferring(
    capture: Capture, listings: Listings, rest: Sequence[SampledFunction], note: str
) -> Capture:
    return capture.with_notes(note).deferring(functools.partial(_finish, listings, rest, note))


def _finish(
    listings: Listings, rest: Sequence[SampledFunction], note: str, capture: Capture
) -> Capture:
    """A capture that was filtered meanwhile needs only the functions that it has samples in."""
    sampled = capture["samples"][["process", "symbol_id"]].drop_duplicates()
    left = set(map(tuple, sampled.to_numpy(np.int64, na_value=-1).tolist()))
    wanted = [function for function in rest if not left.isdisjoint(function.sampled_in)]
    notes = tuple(other for other in capture.metadata.notes if other != note)
    with working("Disassembling the remaining kernels") as progress:
        return listings.added(capture.with_metadata(notes=notes), wanted, progress, late=True)


def _bodies(image: isa.Image, kernels: list[_Symbol]) -> list[isa.Function | None]:
    """Each kernel's function. One that does not state its offset is found by name."""
    by_name = {}
    if any(kernel.offset is None for kernel in kernels):
        by_name = {kernel_name(function.name): function for function in image.functions}
    return [
        by_name.get(kernel.name) if kernel.offset is None else image.function_at(kernel.offset)
        for kernel in kernels
    ]


def _sampled_places(capture: Capture) -> dict[str, _Places]:
    """For each image, the number of samples at each of its offsets, by load and kernel."""
    samples, listing, symbols = (capture.arrays[name] for name in ("samples", "listing", "symbols"))
    group, first = distinct_rows(samples[key] for key in ("process", "instruction_id", "symbol_id"))
    counts = sums(group, len(first), samples["count"])
    rows = rows_in(listing, samples.take(first), "instruction_id")
    hashed = symbols.take(codes(symbols["code_hash"]) >= 0)
    loads = np.append(rows_in(hashed, listing, "code_object_id"), -1)[rows]
    images = np.append(codes(hashed["code_hash"]), -1)[loads]
    process, load, offset = (
        np.append(integers(listing[key]), -1)[rows] for key in (*_LOAD, "offset")
    )
    places = _Places(process, load, integers(samples["symbol_id"])[first], offset, counts)
    hashes = categories(symbols["code_hash"])
    return {
        hashes[image]: _Places(*(column[own] for column in places))
        for image, own in rows_by(np.where(offset >= 0, images, -1)).items()
        if image >= 0
    }


def _sampled_functions(
    code_hash: str, image: isa.Image, bodies: _Bodies, places: _Places
) -> list[SampledFunction]:
    """Every function with samples, and every kernel with samples in the functions that it calls."""
    kernel_of = {(process, load, body): symbol for (process, load, symbol), body in bodies.items()}
    # A large kernel has thousands of sampled places, so they are summed for each function first.
    starts, ends = (
        np.array([0, *map(attrgetter(edge), image.functions)]) for edge in ("start", "end")
    )
    within = np.searchsorted(starts, places.offsets, "right") - 1
    keys = [*places[:3], np.where(places.offsets < ends[within], within, 0)]
    group, first = distinct_rows(keys)
    totals = np.column_stack(
        [*(key[first] for key in keys), sums(group, len(first), places.counts)]
    )
    functions = [None, *image.functions]
    found: dict[isa.Function, SampledFunction] = {}
    for process, load, symbol, number, count in sorted(totals.tolist()):
        body = bodies.get((process, load, symbol))
        for function, samples in ((body, 0), (functions[number], count)):
            # A device function is listed under the first kernel that was sampled in it.
            if function and (owner := kernel_of.get((process, load, function), symbol)) >= 0:
                if function not in found:
                    found[function] = SampledFunction(code_hash, image.excerpt(function))
                found[function].samples += samples
                found[function].owners.setdefault((process, load), owner)
                found[function].sampled_in.add((process, symbol))
    return list(found.values())
