"""Source and instructions for the front end: the hottest parts, and each whole kernel."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from rocnb.analysis.common import Rows, cached, cells, integers, largest_first, rows_by, sums
from rocnb.analysis.kernels.tables import kernel_totals
from rocnb.analysis.kernels.variants import only_tried
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.listing import listing, wait_causes
from rocnb.analysis.sampling.loops import loops
from rocnb.analysis.sampling.samples import minor_library_kernels
from rocnb.analysis.sampling.tally import sorted_groups, unit
from rocnb.analysis.source import kept_lines, location, source_lines
from rocnb.capture import Capture
from rocnb.capture.frozen import Frozen
from rocnb.views.model.formats import MISSING, clip, plural, printable
from rocnb.views.model.messages import (
    Annotated,
    Instruction,
    Listing,
    Loop,
    OtherForm,
    SourceData,
    SourceLine,
)
from rocnb.views.model.names import kernel_labels
from rocnb.views.model.parts import Pieces
from rocnb.views.sections.sampling.accesses import access_patterns
from rocnb.views.sections.sampling.extras import Annotation, OtherListing
from rocnb.views.sections.sampling.traces import hit_annotations
from rocnb.views.sections.tuning.compiler import live_annotations, triton_listings

if TYPE_CHECKING:
    from rocnb.views.model.syntax import Tokens

ANNOTATIONS: list[Callable[[Capture, pd.DataFrame], Iterable[Annotation]]] = [
    hit_annotations,
    access_patterns,
    live_annotations,
]
OTHER_LISTINGS: list[Callable[[Capture, pd.DataFrame], Iterable[OtherListing]]] = [triton_listings]

_MOST_KERNELS = 24
_MOST_INSTRUCTIONS = 5000
_MOST_OF_ONE_KERNEL = 2000
_MOST_LINES = 300  # for each kernel
_MOST_CAUSES = 16  # for each wait
_CONTEXT = 3  # instructions
_LINES_AROUND = 5
_LONGEST_INSTRUCTION = 1000
_Places = Mapping[Any, int]
NO_LINE_TABLES = (
    "This code has no line tables. Compile it with -gline-tables-only (or -g; for nvcc, -lineinfo) "
    "to see its source."
)


def listings(capture: Capture, detail: float) -> SourceData:
    """The summary. Each kernel keeps its hottest instructions."""
    ranked = _ranked(capture)
    chosen = _ready(capture)[: math.ceil(_MOST_KERNELS * detail)]
    room, made = int(_MOST_INSTRUCTIONS * detail), []
    for index, label in enumerate(chosen):
        # Each of the kernels to come keeps room for its hottest instructions.
        own_room = min(room - 60 * (len(chosen) - index - 1), _MOST_OF_ONE_KERNEL)
        made.append(_listing(capture, label, own_room))
        room -= len(made[-1]["instructions"])
    absent = "has no instructions in this profile."
    if len(chosen) < len(ranked):
        absent = "is not among the kernels listed here. `.filter(kernel=…)` shows it."
    return {"kind": "source", "listings": made, "absent": absent}


def whole_listings(capture: Capture) -> Pieces:
    """All of each kernel that is in the summary or was sampled."""
    return {
        f"kernel/{label}": functools.partial(_listing, capture, label, None)
        for label in _listed(capture)
    }


@cached
def _listed(capture: Capture) -> list[str]:
    counts = integers(listing(capture)["count"])
    return [
        label
        for place, label in enumerate(_ready(capture))
        if place < _MOST_KERNELS or counts[_ranked(capture)[label]].any()
    ]


@cached
def _ranked(capture: Capture) -> dict[str, Rows]:
    """Each kernel's rows: the most sampled first, then the longest running. Losers come last."""
    rows = rows_by(sampled_code(capture).code["kernel_id"].to_numpy())
    by_time = {kernel: place for place, kernel in enumerate(kernel_totals(capture)[0].tolist())}
    counts, labels = integers(listing(capture)["count"]), kernel_labels(capture)
    tried = set(only_tried(capture))

    def place(kernel: int) -> tuple[bool, int, int, str]:
        by_samples = -counts[rows[kernel]].sum()
        return kernel in tried, by_samples, by_time.get(kernel, len(by_time)), labels[kernel]

    return {labels[kernel]: rows[kernel] for kernel in sorted(rows, key=place)}


@cached
def _minor(capture: Capture) -> set[str]:
    return {kernel_labels(capture)[one] for one in minor_library_kernels(capture)}


def _ready(capture: Capture) -> list[str]:
    ranked, whole = _ranked(capture), listing(capture)["whole"].to_numpy()
    return [label for label in ranked if not capture.deferred or whole[ranked[label]].any()]


class _Colours(dict[str, "list[Tokens]"]):
    """Each file's tokens, worked out when first asked for."""

    def __init__(self, capture: Capture) -> None:
        self._texts = source_lines(capture)

    def __missing__(self, file: str) -> "list[Tokens]":
        from rocnb.views.model.syntax import highlighted  # text for a terminal needs no Pygments

        self[file] = highlighted(file, self._texts[file]) if file in self._texts else []
        return self[file]


_colours = cached(_Colours)


def _listing(capture: Capture, label: str, room: int | None) -> Listing:
    """With `room` for that many instructions, or with None all of it, in its other forms too."""
    code = Frozen(listing(capture).take(_ranked(capture)[label]))
    samples, kept = int(code["count"].sum()), _hottest(code, room)
    others = [other for make in OTHER_LISTINGS for other in make(capture, code)]
    forms = [(other.title, other.rows()) for other in others] if room is None else []
    lines, lines_left_out = _lines(capture, code, None if room is None else _MOST_LINES)
    shown = code["row"].to_numpy()[kept]
    line_at: _Places = {(line["file"], line["line"]): index for index, line in enumerate(lines)}
    place_of = {at: index for index, at in enumerate(shown.tolist())}
    # Patterns and live registers are slow to work out, so a minor kernel's wait until it is opened.
    is_plain = room is not None and label in _minor(capture)
    notes = []
    if len(kept) < len(code):
        hidden = plural(samples - int(integers(code["count"])[kept].sum()), unit(capture))
        notes.append(f"Left out: {len(code) - len(kept):,} cooler instructions, with {hidden}.")
    if not code["whole"].any():
        notes.append("Only sampled instructions are listed, so each wait is charged to itself.")
    if code["file"].isna().all():
        notes.append(NO_LINE_TABLES)
    elif not any(line["tokens"] for line in lines):
        notes.append("This capture has line numbers, but not the text of the source.")
    if lines_left_out:
        notes.append(f"Left out: {plural(lines_left_out, 'cooler line')}.")
    return Listing(
        kernel=label,
        samples=samples,
        unit=unit(capture),
        lines=lines,
        instructions=_instructions(capture, code, kept, line_at, place_of),
        loops=list(_loops(capture, code, shown)),
        annotations=[
            Annotated(
                label=printable(one.label),
                help=one.help,
                column=one.column,
                instructions=_placed(one.instructions, place_of),
                lines=_placed(one.lines, line_at),
            )
            for make in ([] if is_plain else ANNOTATIONS)
            for one in make(capture, code)
        ],
        others=[
            OtherForm(
                title=title,
                rows=[(printable(text), line_at.get((file, n))) for text, file, n in rows],
            )
            for title, rows in forms
        ],
        partial=room is not None
        and bool(len(kept) < len(code) or lines_left_out or others or is_plain),
        notes=notes,
    )


def _instructions(
    capture: Capture, code: pd.DataFrame, kept: Any, line_at: _Places, place_of: _Places
) -> list[Instruction]:
    causes = wait_causes(capture)
    keys = ("row", "offset", "instruction", "file", "line", "count", "reason")
    columns = [cells(code[key], kept) for key in keys]
    gaps = (np.diff(kept, prepend=-1) - 1).tolist()
    return [
        {
            "offset": offset,
            "text": printable(clip(text or MISSING, _LONGEST_INSTRUCTION)),
            "line": line_at.get((file, line)),
            "count": count,
            "reason": reason,
            "causes": [
                (place_of[at], share)
                for at, share in causes.get(row, [])[:_MOST_CAUSES]
                if at in place_of
            ],
            "skipped": skipped,
        }
        for row, offset, text, file, line, count, reason, skipped in zip(
            *columns, gaps, strict=True
        )
    ]


def _placed(texts: Mapping[Any, str], places: _Places) -> list[tuple[int, str]]:
    return [(places[key], printable(text)) for key, text in texts.items() if key in places]


def _loops(capture: Capture, code: pd.DataFrame, shown_rows: Any) -> Iterator[Loop]:
    """Each loop's size and mix are of all its instructions, shown or not."""
    rows, counts = code["row"].to_numpy(), code["count"].to_numpy(np.int64)
    categories = [one or "other" for one in cells(code["category"])]
    for loop in loops(capture, code["row"]):
        first, end = np.searchsorted(shown_rows, [loop.first, loop.last + 1]).tolist()
        if first < end:
            own = slice(*np.searchsorted(rows, [loop.first, loop.last + 1]))
            mix = ", ".join(f"{n:,} {kind}" for kind, n in Counter(categories[own]).most_common())
            text = f"{plural(len(counts[own]), 'instruction')}: {mix}"
            count = int(counts[own].sum())
            yield Loop(first=first, last=end - 1, depth=loop.depth, count=count, text=text)


def _hottest(code: pd.DataFrame, room: int | None) -> Any:
    """Positions of the hottest instructions and their neighbours, in order."""
    heat = integers(code["count"]) + integers(code["caused"], 0)
    near = sliding_window_view(np.pad(heat, _CONTEXT), 2 * _CONTEXT + 1).max(axis=1)
    return np.sort(np.argsort(-np.maximum(heat, near / 20), kind="stable")[:room])


def _lines(capture: Capture, code: pd.DataFrame, room: int | None) -> tuple[list[SourceLine], int]:
    """The lines that have instructions, the text around them, and how many had no room."""
    colours = _colours(capture)
    placed = np.flatnonzero(code["file"].notna() & code["line"].notna())
    group, first = sorted_groups(code, ["file", "line"], placed)
    totals = [
        sums(group[placed], len(first), integers(code[key], 0)[placed])
        for key in ("count", "caused")
    ]
    order = largest_first(totals[0] + totals[1])
    named = zip(*(cells(code[key], first[order]) for key in ("file", "line")), strict=True)
    own = dict(zip(named, np.transpose(totals)[order].tolist(), strict=True))
    places = dict.fromkeys(own)
    for distance in range(1, _LINES_AROUND + 1):
        for file, line in list(own)[:room]:
            near = (line - distance, line + distance)
            places |= {(file, n): None for n in near if n in kept_lines(capture).get(file, ())}
    files = list(dict.fromkeys(file for file, _ in own))
    found: list[SourceLine] = []
    for file, line in sorted(list(places)[:room], key=lambda p: (files.index(p[0]), p[1])):
        count, caused = own.get((file, line), (0, 0))
        follows = bool(found) and found[-1]["file"] == file
        found.append(
            {
                "file": file,
                "line": line,
                "label": printable(location(capture, file, pd.NA)),
                "tokens": colours[file][line - 1] if 0 < line <= len(colours[file]) else [],
                "count": count,
                "caused": caused,
                "skipped": line - found[-1]["line"] - 1 if follows else 0,
            }
        )
    return found, len(own) - len(list(own)[:room])
