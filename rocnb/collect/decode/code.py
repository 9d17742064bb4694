"""Adds the instructions and source of a capture's sampled kernels, the hottest first."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rocnb.arch import isa
from rocnb.capture import Capture
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.edits import Ran, ran_in
from rocnb.collect.decode.listing import Listings, SampledFunction
from rocnb.collect.decode.recording import Recording
from rocnb.progress import Progress, working

# What a result waits for, in instructions. This many take about a second to decode and analyse.
FIRST_RESULT_COST = 60_000
INTERRUPTED = "Interrupted before the kernels were disassembled."
_LATER = "The tables, such as .blame, add them when first used, and so do .save() and .export()."
_LOAD = ["process", "code_object_id"]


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
    symbols, places = capture["symbols"], _sampled_places(capture)
    rows_of = symbols.groupby("code_hash", observed=True).indices
    places_of = places.groupby("code_hash", observed=True).indices
    functions: list[SampledFunction] = []
    states: dict[Any, str | None] = {}
    for code_hash in images:
        if code_hash not in rows_of or code_hash not in places_of:
            continue
        own = symbols.iloc[rows_of[code_hash]]
        try:
            image = isa.read_image(images[code_hash])
            sampled = places.iloc[places_of[code_hash]]
            entries = _entries(own, image)
            functions += _sampled_functions(code_hash, image, own, entries, sampled)
            bodies = {row: image.function_at(offset) for row, offset in entries.items()}
            states |= {row: image.entry(body) for row, body in bodies.items() if body}
        except isa.CodeObjectError as error:
            capture = capture.with_notes(f"Some kernels have no instructions. {error}")
    if not functions:
        return capture

    capture = capture.replace(symbols=symbols.assign(entry=pd.Series(states, dtype=object)))
    functions.sort(key=lambda function: -function.samples)
    listings = Listings(capture, functions, ran)
    costs = list(itertools.accumulate(map(listings.cost, functions)))
    first = max(int(np.searchsorted(costs, FIRST_RESULT_COST, "right")), 1) if defer else len(costs)
    try:
        capture = listings.added(capture, functions[:first], progress)
    except KeyboardInterrupt:
        if not defer:
            raise
        return _deferring(capture, listings, functions, f"{INTERRUPTED} {_LATER}")
    if not (rest := functions[first:]):
        return capture
    share = sum(function.samples for function in rest) / capture["samples"]["count"].sum()
    note = (
        f"To be quick, this result leaves out the instructions of the {len(rest):,} least sampled "
        f"of {len(functions):,} kernels, which have {share:.0%} of the samples. {_LATER}"
    )
    return _deferring(capture, listings, rest, note)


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


def _entries(symbols: pd.DataFrame, image: isa.Image) -> dict[Any, int]:
    """Each kernel's first offset, by its row. One that does not state it is found by name."""
    offsets = symbols["offset"]
    if offsets.isna().any():
        by_name = {kernel_name(function.name): function.start for function in image.functions}
        offsets = offsets.fillna(symbols["name"].astype(object).map(by_name).astype("Int64"))
    return offsets.dropna().to_dict()


def _sampled_places(capture: Capture) -> pd.DataFrame:
    """The number of samples at each offset of each loaded image, for each kernel."""
    keys = ["process", "instruction_id", "symbol_id"]
    counts = capture["samples"].groupby(keys, dropna=False, observed=True)["count"].sum()
    places = capture["listing"][[*_LOAD, "instruction_id", "offset"]].dropna()
    hashes = capture["symbols"][[*_LOAD, "code_hash"]].dropna().drop_duplicates(_LOAD)
    return counts.reset_index().merge(places, on=keys[:2]).merge(hashes, on=_LOAD)


def _sampled_functions(
    code_hash: str,
    image: isa.Image,
    symbols: pd.DataFrame,
    entries: dict[Any, int],
    places: pd.DataFrame,
) -> list[SampledFunction]:
    """Every function with samples, and every kernel with samples in the functions that it calls."""
    ids = symbols[[*_LOAD, "symbol_id"]].to_numpy(np.int64, na_value=-1).tolist()
    bodies = {
        tuple(kernel): image.function_at(entries[row])
        for row, kernel in zip(symbols.index, ids, strict=True)
        if row in entries
    }
    kernel_of = {(process, load, body): symbol for (process, load, symbol), body in bodies.items()}
    # A large kernel has thousands of sampled places, so they are summed for each function first.
    starts, ends = np.array([(0, 0), *((one.start, one.end) for one in image.functions)]).T
    offsets = places["offset"].to_numpy(np.int64)
    within = np.searchsorted(starts, offsets, "right") - 1
    keys = [places[name].to_numpy(np.int64, na_value=-1) for name in (*_LOAD, "symbol_id")]
    sums = places["count"].groupby([*keys, np.where(offsets < ends[within], within, 0)]).sum()
    functions = [None, *image.functions]
    found: dict[isa.Function, SampledFunction] = {}
    for (process, load, symbol, number), count in zip(sums.index, sums.tolist(), strict=True):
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
