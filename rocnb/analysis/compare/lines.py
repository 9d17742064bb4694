"""How each source line's samples changed. Lines are paired by a diff of the text."""

import difflib
import functools
import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.compare.breakdowns import in_order
from rocnb.analysis.compare.matching import Matching, Side
from rocnb.analysis.sampling.samples import lines
from rocnb.analysis.source import location, source_lines

FileLine = tuple[str, int]
Text = tuple[str, ...]

_ALIKE = 0.5  # the least similarity of a line, or a file, to what it became
_MOST_TRIED = 10_000  # pairs of lines in one changed block
_COLUMNS: dict[str, Any] = {
    "match": "int64",
    **dict.fromkeys(("status", "source"), STRING),
    **{
        f"{name}_{side}": dtype
        for name, dtype in (
            ("line", "Int32"),
            ("count", "int64"),
            ("percent", "float64"),
            ("caused", "Int64"),
            ("source", STRING),
            ("file", STRING),
            ("location", STRING),
        )
        for side in ("before", "after")
    },
}


class _Sampled:
    """One run's sampled lines and its text."""

    def __init__(self, side: Side) -> None:
        self.capture, self.totals = side.capture, side.samples
        self.texts = source_lines(side.capture)
        table = side.by_kernel(lines(side.capture)).dropna(subset=["file", "line"])
        sums = table.groupby(["match", "file", "line"], observed=True)[["count", "caused"]].sum(
            min_count=1
        )
        self.no_blame = sums["caused"].isna().all()
        self.of_match: dict[int, dict[FileLine, tuple[Any, Any]]] = {}
        for (match, file, line), count, caused in sums.itertuples():
            self.of_match.setdefault(match, {})[file, line] = count, caused

    def text(self, file: str) -> Text:
        return tuple(line.strip() for line in self.texts.get(file, ()))

    def columns(self, match: int, place: FileLine | None) -> dict[str, Any]:
        unsampled = 0, None if self.no_blame else 0
        count, caused = self.of_match[match].get(place or ("", 0), unsampled)
        found = {"count": count, "percent": 100 * count / self.totals[match], "caused": caused}
        if place:
            file, line = place
            source = self.texts.get(file, [])[line - 1 : line]
            found |= {"file": file, "line": line, "location": location(self.capture, file, line)}
            found["source"] = source[0] if source else None
        return found


def line_changes(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """One row for each line that either run sampled, of the kernels that have lines in both.

    `status` is unchanged, edited, added or removed. It is `by_number` where a run kept no text.
    """
    old, new = _Sampled(matching.before), _Sampled(matching.after)
    rows = []
    for match in sorted(old.of_match.keys() & new.of_match.keys()):
        for status, old_place, new_place in _paired(old, new, match):
            row: dict[str, Any] = {"match": match, "status": status}
            for side, run, place in (("before", old, old_place), ("after", new, new_place)):
                row |= {f"{name}_{side}": v for name, v in run.columns(match, place).items()}
            rows.append(row | {"source": row.get("source_after", row.get("source_before"))})
    table = pd.DataFrame(
        {name: pd.Series([r.get(name) for r in rows], dtype=t) for name, t in _COLUMNS.items()}
    )
    weight = table[["count_before", "count_after", "caused_before", "caused_after"]].max(axis=1)
    return in_order(table, kernels, weight)


def _paired(
    old: _Sampled, new: _Sampled, match: int
) -> Iterator[tuple[str, FileLine | None, FileLine | None]]:
    old_left, new_left = set(old.of_match[match]), set(new.of_match[match])
    for old_file, new_file in _paired_files(old, new, match):
        old_text, new_text = old.text(old_file), new.text(new_file)
        if old_text and new_text:
            pairs = _paired_lines(old_text, new_text)
        else:
            pairs = [("by_number", line, line) for _, line in sorted(old_left | new_left)]
        for status, old_line, new_line in pairs:
            old_place, new_place = (old_file, old_line), (new_file, new_line)
            if old_place in old_left or new_place in new_left:
                old_left.discard(old_place)
                new_left.discard(new_place)
                yield status, old_place, new_place
    yield from (("removed", place, None) for place in sorted(old_left))
    yield from (("added", None, place) for place in sorted(new_left))


def _paired_files(old: _Sampled, new: _Sampled, match: int) -> Iterator[tuple[str, str]]:
    """By name, else by likeness: an edited cell, or another checkout, has another path."""
    old_files, new_files = ({file for file, _ in run.of_match[match]} for run in (old, new))
    only_one = len(old_files) == len(new_files) == 1

    def likeness(old_file: str, new_file: str) -> float:
        if posixpath.basename(old_file) == posixpath.basename(new_file):
            return 2 + (old_file == new_file)
        old_lines, new_lines = set(old.text(old_file)), set(new.text(new_file))
        if not old_lines or not new_lines:
            return 0
        return 1 if only_one else len(old_lines & new_lines) / min(len(old_lines), len(new_lines))

    scored = sorted(((likeness(a, b), a, b) for a in old_files for b in new_files), reverse=True)
    for score, old_file, new_file in scored:
        if score >= _ALIKE and old_file in old_files and new_file in new_files:
            old_files.remove(old_file)
            new_files.remove(new_file)
            yield old_file, new_file


@functools.lru_cache(maxsize=4)  # a file's kernels follow one another
def _paired_lines(old: Text, new: Text) -> list[tuple[str, int, int]]:
    """The numbers, from 1, of the lines that stayed or were edited."""
    pairs: list[tuple[int, int]] = []
    for kind, *bounds in difflib.SequenceMatcher(None, old, new).get_opcodes():
        old_rows, new_rows = range(*bounds[:2]), range(*bounds[2:])
        if kind == "equal":
            pairs += zip(old_rows, new_rows, strict=True)
        elif len(old_rows) * len(new_rows) <= _MOST_TRIED:
            pairs += _edits(old, new, old_rows, new_rows)
    return [("unchanged" if old[a] == new[b] else "edited", a + 1, b + 1) for a, b in pairs]


def _edits(
    old: Text, new: Text, old_rows: Sequence[int], new_rows: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """In a changed block, the most similar lines first."""
    old_left, new_left = set(old_rows), set(new_rows)
    scored = sorted(
        (-difflib.SequenceMatcher(None, old[a], new[b]).ratio(), a, b)
        for a in old_rows
        for b in new_rows
    )
    for score, a, b in scored:
        if -score >= _ALIKE and a in old_left and b in new_left:
            old_left.remove(a)
            new_left.remove(b)
            yield a, b
