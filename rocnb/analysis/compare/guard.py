"""Limits on a comparison. What cannot be checked does not pass."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from typing_extensions import Self

from rocnb.analysis.common import durations, named
from rocnb.analysis.compare import runs
from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.compare.interval import Change
from rocnb.analysis.compare.kernels import UNEVEN
from rocnb.analysis.compare.matching import Matching
from rocnb.analysis.compare.work import Work
from rocnb.analysis.elapsed.saving import edge_saving, launch_saving
from rocnb.analysis.gaps import has_gpu_work
from rocnb.analysis.kernels.warm_up import preparation
from rocnb.capture import Capture
from rocnb.errors import OptionError

Allowance = str | int | None

_DEFAULTS = {"elapsed": "20%", "slower": "5%", "launches": 0, "spills": 0, "host_copies": 0}
# Of all kernel time. Among hundreds of tiny kernels, one always looks slower by chance.
_MATERIAL = 0.005
# One run's elapsed time wanders by this much, by its origin, so a smaller rise is not clear.
_WANDER_NS = {"cell": 50_000_000, "launch": 500_000_000}
_LEAST_RISE_NS = 1_000_000
_REPEAT = "Launch the work more often in both runs."


class Limit(NamedTuple):
    amount: float
    relative: bool

    def exceeded(self, before: float, after: float) -> bool:
        return after - before > (before * self.amount / 100 if self.relative else self.amount)

    def __str__(self) -> str:
        return f"the limit is +{self.amount:g}{'%' if self.relative else ''}"


@dataclass(frozen=True)
class Limits:
    """How much each quantity may grow."""

    given: dict[str, Limit]
    by_default: bool  # if so, a quantity that neither run recorded is not checked

    @classmethod
    def parse(cls, **allowances: Allowance) -> Self:
        chosen = {name: value for name, value in allowances.items() if value is not None}
        return cls({name: _limit(name, v) for name, v in (chosen or _DEFAULTS).items()}, not chosen)


def _limit(name: str, value: Any) -> Limit:
    if match := re.fullmatch(r"\+?([0-9]+(?:\.[0-9]*)?|\.[0-9]+) ?%", str(value).strip()):
        return Limit(float(match[1]), relative=True)
    if name in ("slower", "elapsed"):  # a bare 0.05 could mean 5% or 0.05%
        raise OptionError(f"{value!r} is no limit for {name}.", "Give a percentage, such as '5%'.")
    if not re.fullmatch(r"\+?[0-9]+", str(value).strip()):
        raise OptionError(
            f"{value!r} is no limit for {name}.",
            "Give how many more are allowed, such as 0 or '10%'.",
        )
    return Limit(int(value), relative=False)


def failures(changes: Changes, limits: Limits) -> list[str]:
    """A sentence for each reason not to pass."""
    matching, kernels, work = changes.matching, changes.kernels, changes.work
    on_host = all(_is_of_host(run) for run in (changes.before, changes.after))
    is_whole = not (changes.before.metadata.partial or changes.after.metadata.partial)
    if on_host and not is_whole:
        return list(map(" ".join, runs.losses_and_remedies(changes.before, changes.after)))
    if on_host and (limits.by_default or limits.given.keys() == {"elapsed"}):
        return list(_elapsed(changes, limits.given["elapsed"], limits.by_default))
    if refusals := list(_refusals(matching, kernels)):
        return refusals
    totals = changes.totals.set_index("quantity")
    found: list[str] = []
    if limits.given.keys() - {"registers", "spills"} and _rests_on_unequal_totals(kernels, work):
        found.append(f"{work.difference} Run the same number of steps in both, each in a region.")
    for name, limit in limits.given.items():
        if name == "elapsed":
            found += _elapsed(changes, limit, limits.by_default)
        elif name == "slower":
            found += _slower(kernels, changes.total.change, limit)
        elif name == "registers":
            found += _registers(kernels, limit)
        elif name == "spills":
            found += _spills(kernels, limit, limits.by_default)
        else:
            quantity = "copies_to_host" if name == "host_copies" else name
            found += _count(quantity, totals.loc[quantity], limit, limits.by_default)
    return found


def _is_of_host(capture: Capture) -> bool:
    """A run that had a GPU and launched nothing may have lost its launches."""
    return not has_gpu_work(capture) and capture.metadata.device == "host"


def _elapsed(changes: Changes, limit: Limit, by_default: bool) -> Iterator[str]:
    table, origin = changes.elapsed.set_index("part"), changes.after.metadata.origin
    before, after, rise = table.iloc[0].tolist()
    if pd.isna(rise):
        if not by_default:
            yield "A run has no whole timeline, so its elapsed time is unknown. Drop this limit."
        return
    before -= _preparation_ns(changes.before)
    after -= _preparation_ns(changes.after)
    if origin == "attach" and by_default:  # the user chose its length
        return
    spans = [(before, after, _WANDER_NS.get(origin, _WANDER_NS["launch"]))]
    if not changes.after.metadata.is_live:
        # A trace may hold a program's set-up, which wanders, and would hide a rise in the rest.
        old, new = before - edge_saving(changes.before), after - edge_saving(changes.after)
        spans.insert(0, (old, new, _LEAST_RISE_NS))
    for old, new, wander_ns in spans:
        if (not by_default or new - old > wander_ns) and limit.exceeded(old, new):
            part = table["change_ns"].drop("elapsed").idxmax()
            percent = 100 * (new - old) / max(old, 1)
            yield f"Elapsed time rose by {percent:.0f}%, most of all in the part `{part}`; {limit}."
            return


def _preparation_ns(capture: Capture) -> int:
    return launch_saving(capture, durations(capture["dispatches"]) * preparation(capture))


def _rests_on_unequal_totals(kernels: pd.DataFrame, work: Work) -> bool:
    """A shorter run would hide what each of its steps has gained in time, launches or copies."""
    added = (kernels["verdict"] == "added").any()
    return bool(work.steps or kernels["note"].eq(UNEVEN).any() or (added and work.same is False))


def _refusals(matching: Matching, kernels: pd.DataFrame) -> Iterator[str]:
    before, after = matching.before.capture, matching.after.capture
    if difference := runs.device_difference(before, after):
        yield f"{difference} Record the baseline on this device."
    yield from (f"{loss} {remedy}" for loss, remedy in runs.losses_and_remedies(before, after))
    if empty := [name for name in matching.sides if not kernels[f"calls_{name}"].sum()]:
        yield f"The run {empty[0]} has no launches. Check that it ran on a GPU, and its filters."
    elif kernels["matched_by"].isna().all():
        yield "No kernel of one run matches a kernel of the other. Pair the renamed ones."


def _slower(kernels: pd.DataFrame, total: Change, limit: Limit) -> Iterator[str]:
    material = kernels["lost_ns"] >= _MATERIAL * kernels["total_ns_before"].sum()
    columns = ["change_percent", "low_percent", "high_percent"]
    chosen = kernels[material.fillna(False) & kernels["matched_by"].notna()]
    changes = chosen[columns].to_numpy(float, na_value=math.nan)
    subjects = [
        (named(name), Change(*row)) for name, row in zip(chosen["kernel"], changes, strict=True)
    ]
    for subject, found in [*subjects, ("All kernel time", total)]:
        if math.isnan(found.percent):
            yield "A run has no kernel times. Record it with a kernel trace."
        elif found.percent <= limit.amount:
            continue
        elif found.low > 0:
            interval = f"{found.low:+.1f}% to {found.high:+.1f}%"
            yield f"{subject} is {found.percent:.1f}% slower ({interval}); {limit}."
        else:
            yield f"{subject} may be {found.percent:.1f}% slower; {limit}. {_REPEAT}"


def _count(quantity: str, row: Any, limit: Limit, optional: bool) -> Iterator[str]:
    words = quantity.replace("_", " ").replace("host", "the host")
    unknown = [side for side in ("before", "after") if pd.isna(row[side])]
    if unknown and not (optional and len(unknown) == 2):
        yield f"The run {unknown[0]} has no record of its {words}. Trace them, or drop this limit."
    elif not unknown and limit.exceeded(row["before"], row["after"]):
        yield f"{words.capitalize()} rose from {row['before']:,} to {row['after']:,}; {limit}."


def _registers(kernels: pd.DataFrame, limit: Limit) -> Iterator[str]:
    matched = kernels[kernels["matched_by"].notna()]
    old, new = (
        matched[f"vgprs_{side}"] + matched[f"agprs_{side}"].fillna(0)
        for side in ("before", "after")
    )
    if (unknown := old.isna() | new.isna()).any():
        name = named(matched["kernel"][unknown].iloc[0])
        yield f"A run has no record of the registers of {name}. Drop this limit."
    yield from _grown(matched["kernel"], old, new, "vector registers", limit)


def _spills(kernels: pd.DataFrame, limit: Limit, optional: bool) -> Iterator[str]:
    """A new kernel's spills are all new. Files do not count spills, so scratch memory stands in."""
    present = kernels[kernels["verdict"] != "removed"]
    unknown = pd.Series(True, present.index)
    for column, words in (("spills", "spilled registers"), ("scratch_bytes", "bytes of scratch")):
        old = present[f"{column}_before"].mask(present["verdict"] == "added", 0)
        new = present[f"{column}_after"]
        yield from _grown(present["kernel"], old.where(unknown), new, words, limit)
        unknown &= old.isna() | new.isna()
    if unknown.any() and not optional:
        name = named(present["kernel"][unknown].iloc[0])
        yield f"A run has no record of the spills of {name}. Drop this limit."


def _grown(names: Any, old: Any, new: Any, words: str, limit: Limit) -> Iterator[str]:
    table = pd.DataFrame({"name": names, "old": old, "new": new}).dropna(subset=["old", "new"])
    for row in table.to_dict("records"):
        if limit.exceeded(row["old"], row["new"]):
            name, old, new = row.values()
            yield f"{named(name)} went from {old:,} to {new:,} {words}; {limit}."
