"""Which launches of one run correspond to which of the other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, Rows, in_sorted_groups, rows_by
from rocnb.analysis.compare.launches import launches
from rocnb.analysis.kernels.ids import distinct_kernels, kernel_columns, kernel_ids
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.arch.lookup import vendors
from rocnb.capture import Capture
from rocnb.capture.names import matches
from rocnb.errors import OptionError

Names = str | Sequence[str]
Pairs = Mapping[Names, Names]

_KEYS = ["kernel_id", "operator", "region"]
_MOST_LISTED = 10


class Match(NamedTuple):
    label: Any  # the name of the kernel, the operator or the region
    by: str | None  # "name", "pair", "operator" or "region"; None where only one run has it


@dataclass(frozen=True)
class Side:
    """`parts` sums launches by kernel, operator and region, and gives each sum its `match`."""

    capture: Capture
    parts: pd.DataFrame
    of_launch: Rows  # the match of each row of `launches`

    @cached_property
    def samples(self) -> "pd.Series[int]":
        """The PC samples of each match."""
        totals = kernel_samples(self.capture)
        names = kernel_columns(self.capture, totals.index.to_numpy(int))
        table = self.by_kernel(pd.DataFrame({**names, "count": totals.to_numpy()}))
        return table.groupby("match", observed=True)["count"].sum()

    def by_kernel(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of named kernels with their `match`: the one that has most of their time."""
        main = self.parts.sort_values("total_ns", ascending=False).drop_duplicates("kernel_id")
        keys = ["kernel", "variant"]
        return table.dropna(subset="kernel").merge(main[[*keys, "match"]], on=keys)


@dataclass(frozen=True, eq=False)
class Matching:
    before: Side
    after: Side
    matches: list[Match]

    @property
    def sides(self) -> dict[str, Side]:
        return {"before": self.before, "after": self.after}

    @property
    def across_vendors(self) -> bool:
        return _across_vendors(self.before.capture, self.after.capture)

    def labels(self, numbers: Iterable[int]) -> Any:
        return pd.array([self.matches[number].label for number in numbers], dtype=STRING)


def match(before: Capture, after: Capture, pairs: Pairs | None = None) -> Matching:
    """By the user's pairs, then by name, then by operator, then by region.

    If that leaves one kernel in each run, the two are a pair.
    """
    (old, old_rows), (new, new_rows) = _parts(before), _parts(after)
    parts = pd.concat([old.assign(after=False), new.assign(after=True)], ignore_index=True)
    numbers = np.full(len(parts), -1)
    found: list[Match] = []

    def claim(rows: Any, label: Any, by: str | None) -> None:
        numbers[rows] = len(found)
        found.append(Match(label, by))

    def claim_shared(column: str, by: str, *, vendors_own: bool = False) -> None:
        free = parts[numbers < 0]
        rows, after, kernels = (
            np.asarray(one) for one in (free.index, free["after"], free["kernel"])
        )
        groups = free.groupby(column, sort=False, observed=True).indices.items()
        for label, own in sorted(groups, key=lambda group: group[1][0]):
            later = after[own]
            if later.all() or not later.any():
                continue
            renamed = vendors_own and set(kernels[own[later]]) != set(kernels[own[~later]])
            if not vendors_own or renamed or str(label).startswith("aten::"):
                claim(rows[own], label, by)

    for old_names, new_names in _resolved(pairs, old, new):
        rows = np.append(old["kernel"].isin(old_names), new["kernel"].isin(new_names))
        if (numbers[rows] >= 0).any():
            twice = parts["kernel"][rows & (numbers >= 0)].iloc[0]
            raise OptionError(
                f"The kernel {twice} is in two pairs.",
                "To compare several kernels with one, give their names as a tuple.",
            )
        claim(rows, " + ".join(new_names), "pair")
    if _across_vendors(before, after):
        # Vendors split an operator's work differently, so a shared name there means little.
        # A user's own operator with the same kernels on both keeps a row for each.
        claim_shared("operator", "operator", vendors_own=True)
    # GNU's demangler writes `> >` where LLVM's writes `>>`.
    parts["respelled"] = parts["kernel"].str.replace(" >", ">")
    for column, by in (
        ("kernel", "name"),
        ("respelled", "name"),
        ("operator", "operator"),
        ("region", "region"),
    ):
        claim_shared(column, by)
    left = parts[numbers < 0].drop_duplicates(["after", "kernel"])
    if left["after"].tolist() == [False, True] and left["kernel"].notna().all():
        claim(numbers < 0, left["kernel"].iloc[1], "pair")
    lone = parts[numbers < 0]
    labels, rows = lone["kernel"].tolist(), lone.index.to_numpy()
    for own in rows_by(in_sorted_groups([lone["after"].values, lone["kernel"].values])[0]).values():
        claim(rows[own], labels[own[0]], None)
    old_numbers, new_numbers = numbers[: len(old)], numbers[len(old) :]
    return Matching(
        Side(before, old.assign(match=old_numbers), old_numbers[old_rows]),
        Side(after, new.assign(match=new_numbers), new_numbers[new_rows]),
        found,
    )


def _across_vendors(before: Capture, after: Capture) -> bool:
    return len(vendors(before) | vendors(after)) > 1 and vendors(before) != vendors(after)


def _parts(capture: Capture) -> tuple[pd.DataFrame, Rows]:
    """Also gives the part of each launch. Totalled and merely sampled kernels are parts too."""
    own, overflow = launches(capture), capture["overflow"]
    groups = own.assign(steady_ns=own["duration"] * ~own["warm_up"]).groupby(
        _KEYS, dropna=False, observed=True
    )
    recorded = groups.agg(
        calls=("duration", "size"), total_ns=("duration", "sum"), steady_ns=("steady_ns", "sum")
    ).reset_index()
    totalled = (
        overflow[["calls", "total_ns"]].groupby(kernel_ids(capture, overflow), observed=True).sum()
    )
    totalled["steady_ns"] = totalled["total_ns"]
    sampled = kernel_samples(capture).index.difference([-1, *recorded["kernel_id"]])
    others = totalled.reindex(totalled.index.union(sampled), fill_value=0)
    parts = pd.concat([recorded, others.rename_axis("kernel_id").reset_index()], ignore_index=True)
    parts = parts.astype({"kernel_id": np.intp, "operator": STRING, "region": STRING})
    names = distinct_kernels(capture)[["kernel", "variant"]]
    return parts.join(names, on="kernel_id"), np.asarray(groups.ngroup(), np.intp)


def _resolved(
    pairs: Pairs | None, old: pd.DataFrame, new: pd.DataFrame
) -> list[tuple[list[str], list[str]]]:
    if not isinstance(pairs, Mapping | None):
        raise OptionError('pairs maps old names to new ones, as in pairs={"naive": "tiled"}.')
    return [
        (_named(old_names, old, "before"), _named(new_names, new, "after"))
        for old_names, new_names in (pairs or {}).items()
    ]


def _named(wanted: Names, parts: pd.DataFrame, side: str) -> list[str]:
    patterns = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
    if not patterns or not all(isinstance(pattern, str) and pattern for pattern in patterns):
        raise OptionError(
            f"{wanted!r} in pairs is no kernel's name.", "Give text, or a tuple of it."
        )
    known = parts.sort_values("total_ns", ascending=False)["kernel"].dropna().unique().tolist()
    return list(dict.fromkeys(_one_named(str(pattern), known, side) for pattern in patterns))


def _one_named(pattern: str, known: list[str], side: str) -> str:
    """The whole name, else the name without its arguments, else any part of just one name."""
    found = (
        [name for name in known if name == pattern]
        or [name for name in known if name.removeprefix("void ").partition("(")[0] == pattern]
        or [name for name in known if matches(name, pattern)]
    )
    if len(found) == 1:
        return found[0]
    choices = found or known
    listed = "".join(f"\n  {name[:200]}" for name in choices[:_MOST_LISTED])
    more = f"\n  and {len(choices) - _MOST_LISTED} more" if choices[_MOST_LISTED:] else ""
    problem = f"{len(found)} kernels" if found else "no kernel"
    remedy = f"Give one of:{listed}{more}" if choices else "That run has none."
    raise OptionError(f"{pattern!r} in pairs names {problem} of the run {side}.", remedy)
