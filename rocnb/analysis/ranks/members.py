"""Which processes are the job's ranks, and which ranks are absent."""

import itertools
from collections.abc import Iterable

import pandas as pd

from rocnb.analysis.common import STRING, cached, text
from rocnb.capture import Capture

_MOST_SPANS = 8


@cached
def members(capture: Capture) -> pd.DataFrame:
    """The processes that launched kernels, by rank, with `rank`, `host` and a `label`."""
    processes = capture["processes"]
    working = {*capture["dispatches"]["process"].unique(), *capture["overflow"]["process"].unique()}
    table = processes[processes["process"].isin(working)].sort_values(["rank", "process"])
    unique = table["rank"].notna() & ~table["rank"].duplicated(keep=False)
    labels = [
        f"rank {rank}" if named else f"process {process}"
        for rank, process, named in zip(table["rank"], table["process"], unique, strict=True)
    ]
    return pd.DataFrame(
        {
            "rank": table["rank"].array,
            "host": text(table["host"]),
            "label": pd.array(labels, dtype=STRING),
        },
        pd.Index(table["process"], name="process"),
    )


def present_ranks(capture: Capture) -> set[int]:
    return set(capture["processes"]["rank"].dropna().tolist())


def world_size(capture: Capture) -> int:
    """How many ranks the job had, as far as anything in the capture tells."""
    sizes = [
        capture["processes"]["world_size"].max(),
        capture["collectives"]["group_size"].max(),
        capture["rank_collectives"]["group_size"].max(),
        max(present_ranks(capture), default=-1) + 1,
    ]
    return max(int(size) for size in sizes if not pd.isna(size))


def missing_ranks(capture: Capture) -> list[range]:
    """As spans, since a file may claim any size for its job."""
    present = sorted(present_ranks(capture))
    edges = itertools.pairwise([-1, *present, world_size(capture)] if present else [])
    return [range(low + 1, high) for low, high in edges if high > low + 1]


def numbers(noun: str, values: Iterable[int]) -> str:
    """Such as "rank 3" or "ranks 0, 4–7"."""
    runs = itertools.groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0])
    groups = ([value for _, value in run] for _, run in runs)
    return spans(noun, [range(group[0], group[-1] + 1) for group in groups])


def spans(noun: str, ranges: list[range]) -> str:
    words = [f"{r[0]}–{r[-1]}" if len(r) > 1 else str(r[0]) for r in ranges[:_MOST_SPANS]]
    rest = sum(map(len, ranges[_MOST_SPANS:]))
    plural = "s" if sum(map(len, ranges)) > 1 else ""
    return f"{noun}{plural} {', '.join(words)}" + (f" and {rest:,} more" if rest else "")
