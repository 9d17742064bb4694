"""Source and instructions for the front end: the hottest parts, and each whole kernel."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.kernels.variants import only_tried
from rocnb.analysis.sampling.listing import listing, wait_causes
from rocnb.analysis.sampling.loops import loops
from rocnb.analysis.sampling.samples import minor_library_kernels
from rocnb.analysis.sampling.tally import unit
from rocnb.analysis.source import kept_lines, location, source_lines
from rocnb.capture import Capture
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
from rocnb.views.model.names import kernel_names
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
    return [
        label
        for place, label in enumerate(_ready(capture))
        if place < _MOST_KERNELS or _ranked(capture)[label]["count"].any()
    ]


@cached
def _ranked(capture: Capture) -> dict[str, pd.DataFrame]:
    """Each kernel's code: the most sampled first, then the longest running. Losers come last."""
    names = kernel_names(capture)
    groups = listing(capture).groupby(["kernel", "variant"], dropna=False, observed=True)
    by_time = {label: place for place, label in enumerate(names.labels(kernels(capture)))}
    tried = set(names.labels(pd.DataFrame(kernel_columns(capture, only_tried(capture)))))
    codes = {names.label(*key): code for key, code in groups}

    def place(label: str) -> tuple[bool, int, int]:
        return label in tried, -codes[label]["count"].sum(), by_time.get(label, len(by_time))

    return {label: codes[label] for label in sorted(codes, key=place)}


@cached
def _minor(capture: Capture) -> set[str]:
    ids = np.array(minor_library_kernels(capture), np.intp)
    return set(kernel_names(capture).labels(pd.DataFrame(kernel_columns(capture, ids))))


def _ready(capture: Capture) -> list[str]:
    ranked = _ranked(capture)
    return [label for label in ranked if not capture.deferred or ranked[label]["whole"].any()]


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
    code = _ranked(capture)[label]
    samples, kept = int(code["count"].sum()), _hottest(code, room)
    others = [other for make in OTHER_LISTINGS for other in make(capture, code)]
    forms = [(other.title, other.rows()) for other in others] if room is None else []
    lines, lines_left_out = _lines(capture, code, None if room is None else _MOST_LINES)
    shown = code.iloc[kept]
    line_at: _Places = {(line["file"], line["line"]): index for index, line in enumerate(lines)}
    place_of = {at: index for index, at in enumerate(shown["row"].tolist())}
    # Patterns and live registers are slow to work out, so a minor kernel's wait until it is opened.
    is_plain = room is not None and label in _minor(capture)
    notes = []
    if len(kept) < len(code):
        hidden = plural(samples - int(shown["count"].sum()), unit(capture))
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
        instructions=_instructions(capture, shown, kept, line_at, place_of),
        loops=list(_loops(capture, code, shown["row"].to_numpy())),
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
    capture: Capture, shown: pd.DataFrame, kept: Any, line_at: _Places, place_of: _Places
) -> list[Instruction]:
    causes = wait_causes(capture)
    keys = ("row", "offset", "instruction", "file", "line", "count", "reason")
    columns = [shown[key].astype(object).where(shown[key].notna(), None).tolist() for key in keys]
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
    categories = code["category"].fillna("other").tolist()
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
    heat = (code["count"] + code["caused"].fillna(0)).astype(float).reset_index(drop=True)
    near = heat.rolling(2 * _CONTEXT + 1, center=True, min_periods=1).max()
    return np.sort(
        np.argsort(-np.maximum(heat.to_numpy(), near.to_numpy() / 20), kind="stable")[:room]
    )


def _lines(capture: Capture, code: pd.DataFrame, room: int | None) -> tuple[list[SourceLine], int]:
    """The lines that have instructions, the text around them, and how many had no room."""
    colours = _colours(capture)
    sums = code.groupby(["file", "line"], observed=True)[["count", "caused"]].sum()
    sums = sums.loc[sums.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    own = {(file, int(line)): (int(a), int(b)) for (file, line), a, b in sums.itertuples()}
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
