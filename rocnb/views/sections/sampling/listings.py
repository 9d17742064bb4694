"""Source and instructions for the front end, cut down to the parts where the samples are."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.sampling.listing import listing, wait_causes
from rocnb.analysis.sampling.tally import unit
from rocnb.analysis.source import location, source_lines
from rocnb.capture import Capture
from rocnb.views.model.formats import MISSING, clip, plural, printable
from rocnb.views.model.messages import Instruction, Listing, SourceData, SourceLine
from rocnb.views.model.names import kernel_names
from rocnb.views.model.syntax import Tokens, highlighted
from rocnb.views.sections.sampling.extras import Annotation, OtherListing

ANNOTATIONS: list[Callable[[Capture, pd.DataFrame], Iterable[Annotation]]] = []
OTHER_LISTINGS: list[Callable[[Capture, pd.DataFrame], Iterable[OtherListing]]] = []

_MOST_KERNELS = 24
_MOST_INSTRUCTIONS = 5000
_MOST_OF_ONE_KERNEL = 2000
_MOST_LINES = 300  # for each kernel
_MOST_CAUSES = 16  # for each wait
_CONTEXT = 3
NO_LINE_TABLES = (
    "This code has no line tables. Compile it with -gline-tables-only (or -g; for nvcc, -lineinfo) "
    "to see its source."
)


def listings(capture: Capture, detail: float) -> SourceData:
    """The most sampled kernels first, then the longest running."""
    names = kernel_names(capture)
    groups = {
        names.label(*key): code
        for key, code in listing(capture).groupby(
            ["kernel", "variant"], dropna=False, observed=True
        )
    }
    by_time = {label: place for place, label in enumerate(names.labels(kernels(capture)))}
    ranked = sorted(
        groups, key=lambda label: (-groups[label]["count"].sum(), by_time.get(label, len(by_time)))
    )
    ready = [label for label in ranked if not capture.deferred or groups[label]["whole"].any()]
    chosen = ready[: math.ceil(_MOST_KERNELS * detail)]
    room, colours = int(_MOST_INSTRUCTIONS * detail), _Colours(capture)
    made = []
    for index, label in enumerate(chosen):
        # Each of the kernels to come keeps room for its hottest instructions.
        own_room = min(room - 60 * (len(chosen) - index - 1), _MOST_OF_ONE_KERNEL)
        made.append(_listing(capture, label, groups[label], own_room, colours))
        room -= len(made[-1]["instructions"])
    absent = "has no instructions in this profile."
    if len(chosen) < len(ranked):
        absent = f"is not among the {len(chosen)} listed here. `.filter(kernel=…)` shows it."
    return {"kind": "source", "listings": made, "absent": absent}


class _Colours(dict[str, list[Tokens]]):
    """Each file's tokens, worked out when first asked for."""

    def __init__(self, capture: Capture) -> None:
        self._texts = source_lines(capture)

    def __missing__(self, file: str) -> list[Tokens]:
        self[file] = highlighted(file, self._texts[file]) if file in self._texts else []
        return self[file]


def _listing(
    capture: Capture, label: str, code: pd.DataFrame, room: int, colours: _Colours
) -> Listing:
    samples = int(code["count"].sum())
    kept = _hottest(code, room)
    lines = _lines(capture, code, colours)
    shown = code.iloc[kept].astype(object).where(code.iloc[kept].notna(), None)
    line_at = {(line["file"], line["line"]): index for index, line in enumerate(lines)}
    place_of = {at: index for index, at in enumerate(shown["row"])}
    causes = wait_causes(capture)
    instructions: list[Instruction] = [
        {
            "offset": row["offset"],
            "text": printable(clip(row["instruction"] or MISSING, 160)),
            "line": line_at.get((row["file"], row["line"])),
            "count": row["count"],
            "reason": row["reason"],
            "causes": [
                (place_of[at], share)
                for at, share in causes.get(row["row"], [])[:_MOST_CAUSES]
                if at in place_of
            ],
            "skipped": skipped,
        }
        for row, skipped in zip(
            shown.to_dict("records"), (np.diff(kept, prepend=-1) - 1).tolist(), strict=True
        )
    ]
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
    if (placed := len(code[["file", "line"]].dropna().drop_duplicates())) > _MOST_LINES:
        notes.append(f"Left out: {plural(placed - _MOST_LINES, 'cooler line')}.")
    return Listing(
        kernel=label,
        samples=samples,
        unit=unit(capture),
        lines=lines,
        instructions=instructions,
        notes=notes,
    )


def _hottest(code: pd.DataFrame, room: int) -> Any:
    """Positions of the hottest instructions and their neighbours, in order."""
    heat = (code["count"] + code["caused"].fillna(0)).astype(float).reset_index(drop=True)
    near = heat.rolling(2 * _CONTEXT + 1, center=True, min_periods=1).max()
    return np.sort(
        np.argsort(-np.maximum(heat.to_numpy(), near.to_numpy() / 20), kind="stable")[:room]
    )


def _lines(capture: Capture, code: pd.DataFrame, colours: _Colours) -> list[SourceLine]:
    """The lines that have instructions, and the text around them as far as there is room."""
    sums = code.groupby(["file", "line"], observed=True)[["count", "caused"]].sum()
    sums = sums.loc[sums.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    own = {(file, int(line)): (int(a), int(b)) for (file, line), a, b in sums.itertuples()}
    places = dict.fromkeys(own)
    for distance in range(1, _CONTEXT + 1):
        for file, line in list(own)[:_MOST_LINES]:
            near = (line - distance, line + distance)
            places |= {(file, n): None for n in near if 0 < n <= len(colours[file])}
    files = list(dict.fromkeys(file for file, _ in own))
    found: list[SourceLine] = []
    for file, line in sorted(list(places)[:_MOST_LINES], key=lambda p: (files.index(p[0]), p[1])):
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
    return found
