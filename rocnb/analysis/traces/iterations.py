"""The loops that traced waves went round, and the cycles of each iteration."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, sums, take
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.source import locations
from rocnb.analysis.traces.steps import steps
from rocnb.capture import Capture

# The column of each category of instruction. Any other is in the last but one.
KINDS = {
    "matrix": "matrix_cycles",
    "vector arithmetic": "vector_cycles",
    "scalar arithmetic": "scalar_cycles",
    "LDS": "lds_cycles",
    **dict.fromkeys(("global memory", "scratch memory", "scalar memory"), "memory_cycles"),
    "wait": "wait_cycles",
    "barrier": "barrier_cycles",
}
KIND_COLUMNS = [*dict.fromkeys(KINDS.values()), "other_cycles", "idle_cycles"]


class Loop(NamedTuple):
    """Rows of `code`. An outermost loop has depth 0."""

    head: int
    body: Rows
    depth: int


@cached
def loops(capture: Capture) -> list[Loop]:
    """From the jumps that waves took, each loop before those in it.

    The compiler may enter a loop in its middle, or put part of it elsewhere, so addresses would
    not tell where an iteration starts. Here that is where the waves entered it.
    """
    ran, size = steps(capture), len(sampled_code(capture).code)
    known = ran.row >= 0
    row, wave = ran.row[known], ran.wave[known]
    follows = wave[1:] == wave[:-1]
    after: defaultdict[int, list[int]] = defaultdict(list)
    before: defaultdict[int, list[int]] = defaultdict(list)
    for edge in pd.unique((row[:-1] * size + row[1:])[follows]).tolist():
        after[edge // size].append(edge % size)
        before[edge % size].append(edge // size)
    entered, left, tails = _search(pd.unique(row[np.diff(wave, prepend=-1) != 0]).tolist(), after)
    found, depth = [], np.zeros(size, int)
    for head in sorted(tails, key=entered.__getitem__):
        # What leads back to the head, among what the search reached from it.
        body, unseen = {head}, tails[head]
        while unseen:
            if (at := unseen.pop()) not in body and entered[head] < entered[at] < left[head]:
                body.add(at)
                unseen += before[at]
        found.append(Loop(head, np.array(sorted(body)), int(depth[head])))
        depth[found[-1].body] += 1
    return found


def _search(
    starts: list[int], after: dict[int, list[int]]
) -> tuple[dict[int, int], dict[int, int], dict[int, list[int]]]:
    """Depth first: when it entered and left each row, and the rows that jump back to each."""
    entered: dict[int, int] = {}
    left: dict[int, int] = {}
    tails: defaultdict[int, list[int]] = defaultdict(list)
    path = [(-1, iter(starts))]
    while path:
        at, rest = path[-1]
        if (following := next(rest, None)) is None:
            left[path.pop()[0]] = len(entered)
        elif following not in entered:
            entered[following] = len(entered)
            path.append((following, iter(after[following])))
        elif following not in left:
            tails[following].append(at)
    return entered, left, tails


@cached
def iterations(capture: Capture) -> pd.DataFrame:
    """One row for each time that a traced wave went round a loop, with its cycles by kind.

    `loop` is the offset of the loop's first instruction. A loop's cycles include those of the
    loops in it, and `iteration` counts from 0 each time that the wave enters it.
    """
    code, ran, waves = sampled_code(capture).code, steps(capture), capture["waves"]
    other = len(KIND_COLUMNS) - 2
    kinds = [KIND_COLUMNS.index(KINDS[one]) if one in KINDS else other for one in code["category"]]
    kind = np.array([*kinds, other])[ran.row]
    # Each instruction's steps, so that a loop takes time in proportion to its own.
    order = np.argsort(ran.row.astype(np.int16 if len(code) < 2**15 else np.int32), kind="stable")
    ends = np.cumsum(np.bincount(ran.row + 1, minlength=len(code) + 1))
    parts = [np.zeros((0, 5 + len(KIND_COLUMNS)), np.int64)]
    for loop in loops(capture):
        own = np.sort(
            np.concatenate([order[ends[at] : ends[at + 1]] for at in loop.body]), kind="stable"
        )
        entering = (np.diff(own, prepend=-2) != 1) | (np.diff(ran.wave[own], prepend=-1) != 0)
        starts = entering | (ran.row[own] == loop.head)
        number, first = np.cumsum(starts) - 1, own[starts]
        width, count = len(KIND_COLUMNS), len(first)
        cycles = sums(number * width + kind[own], count * width, ran.latency[own]).reshape(
            -1, width
        )
        cycles[:, -1] = sums(number, count, ran.idle[own])
        since = np.arange(count) - np.maximum.accumulate(np.arange(count) * entering[starts])
        facts = np.full((count, 2), (loop.head, loop.depth))
        parts.append(np.column_stack([facts, ran.wave[first], since, ran.cycle[first], cycles]))
    head, depth, wave, iteration, start, *by_kind = np.concatenate(parts).T
    names = kernel_columns(capture, code["kernel_id"].to_numpy(np.intp)[head])
    heads, place = np.unique(head, return_inverse=True)
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "loop": take(code["offset"], head),
            "depth": depth,
            "wave_id": waves["wave_id"].to_numpy()[wave],
            "iteration": iteration,
            "start_cycle": start,
            "cycles": np.sum(by_kind, axis=0),
            **dict(zip(KIND_COLUMNS, by_kind, strict=True)),
            "location": pd.Series(locations(capture, code.iloc[heads])).array.take(place),
            "process": waves["process"].to_numpy()[wave],
            "variant": names["variant"],
        }
    )
