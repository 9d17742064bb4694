"""The counters of several passes, joined."""

from collections.abc import Sequence

import pandas as pd

from rocnb.capture import Capture
from rocnb.capture.merge import concatenate

_SHAPE = [f"{size}_{axis}" for size in ("grid", "workgroup") for axis in "xyz"]
_SAME_LAUNCH = ["place", "name", *_SHAPE, "ordinal"]


def with_counters_of(first: Capture, others: Sequence[Capture]) -> Capture:
    """Give each launch the counters of its twin: the nth launch of that kernel and shape."""
    if not others:
        return first
    launches, parts, notes = _launches(first), [first["counters"]], []
    for number, other in enumerate(others, start=2):
        theirs = _launches(other)
        pairs = theirs.merge(launches, on=_SAME_LAUNCH, suffixes=("", "_first"))
        moved = other["counters"].merge(pairs, on=["process", "dispatch_id"])
        parts.append(
            moved.assign(process=moved["process_first"], dispatch_id=moved["dispatch_id_first"])
        )
        if differing := len(theirs) + len(launches) - 2 * len(pairs):
            notes.append(
                f"Run {number} did not repeat the first: {differing:,} launches have no match, "
                "and lack some counters. Make each run do the same work."
            )
        notes += other.metadata.notes
    keys = ["process", "dispatch_id", "counter"]
    counters = concatenate(parts).groupby(keys, as_index=False, observed=True)[["value"]].mean()
    dropped = sum(capture.metadata.dropped_records for capture in (first, *others))
    partial = next(filter(None, (capture.metadata.partial for capture in (first, *others))), None)
    joined = first.replace(counters=counters).with_notes(*notes)
    return joined.with_metadata(dropped_records=dropped, partial=partial)


def _launches(capture: Capture) -> pd.DataFrame:
    """Process ids change from run to run, so a process is known by rank or by start order."""
    dispatches = capture["dispatches"]
    active = capture["processes"][capture["processes"]["process"].isin(dispatches["process"])]
    places = active.sort_values("rank", kind="stable")[["process"]].assign(place=range(len(active)))
    named = (
        dispatches[["process", "dispatch_id", "symbol_id", *_SHAPE]]
        .merge(capture["symbols"][["process", "symbol_id", "name"]], how="left")
        .merge(places)
        .astype({"name": object})
        .sort_values("dispatch_id")
    )
    return named.assign(
        ordinal=named.groupby(_SAME_LAUNCH[:-1], dropna=False, observed=True).cumcount()
    )


def multiplexing_notes(capture: Capture, sets: int) -> list[str]:
    """Says which launches were counted, where counters and PC sampling shared one run."""
    counted = len(capture["counters"][["process", "dispatch_id"]].drop_duplicates())
    if not counted:
        return []
    first = "launch was" if sets == 1 else f"{sets} launches were"
    return [
        f"Counters and PC sampling took turns: each kernel's first {first} counted "
        f"({counted:,} of {len(capture['dispatches']):,} in all), and only later ones sampled. "
        "Add --rerun to count and sample every launch."
    ]
