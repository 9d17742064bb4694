"""Compilation, autotuning and warm-up: time that a second run would not take."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached, rows_in
from rocnb.analysis.findings.finding import Finding, duration, named
from rocnb.analysis.host.idle import recorded_span, why_no_idle
from rocnb.analysis.host.spans import Spans
from rocnb.analysis.identity import dispatch_identities, identities
from rocnb.analysis.regions import innermost_ranges
from rocnb.capture import Capture

Mask = NDArray[np.bool_]

_SLOW_FIRST_FACTOR = 3
_NOTABLE_SHARE = 0.05  # of all kernel time
_COMPILATION_NS = 50_000_000
_WARM_UP_REGION = r"(?i)^warm[-_ ]?up"
# Triton's benchmark loop clears the cache with this kernel before each timed launch.
_CACHE_CLEAR = "FillFunctor<int>"
_TRIALS = 5


def steady(capture: Capture) -> Capture:
    """The capture without the launches of autotuning and warm-up, or their samples."""
    return _reduced(capture) or capture


@cached
def _reduced(capture: Capture) -> Capture | None:
    apart = _autotuning(capture) | _warm_up(capture)
    if not apart.any():
        return None
    raw, samples = capture["dispatches"], capture["samples"]
    of_sample = np.append(apart, False)[rows_in(raw, samples, "dispatch_id")]
    return capture.replace(dispatches=raw[~apart], samples=samples[~of_sample])


def rule(capture: Capture) -> Iterator[Finding]:
    launches = timeline(capture)
    for kind, what, mask in (
        ("autotuning", "Autotuning", _autotuning(capture)),
        ("warm_up", "Warm-up", _warm_up(capture)),
    ):
        if mask.any():
            total = int(launches.loc[mask[launches.index], "duration"].sum())
            yield Finding(
                kind=kind,
                message=f"{what} took {duration(total)} of kernel time.",
                advice="Run the cell again, or leave this part out with --regions.",
                evidence=f"{mask.sum():,} of {len(mask):,} launches, left out of other findings.",
                gain_ns=total,
                one_off=True,
            )
    pauses = compilation_pauses(capture)
    if len(pauses):
        longest = dispatch_identities(capture)[pauses.index[int(pauses.argmax())]]
        kernel = identities(capture)["kernel"].iloc[int(longest)]
        total = int(pauses.groupby(launches["device"]).sum().max())
        yield Finding(
            kind="compilation",
            message=f"The GPU sat idle for {duration(total)} before kernels' first launches, "
            "as it does while they are compiled or loaded.",
            advice="Run the cell again to see it without that.",
            evidence=f"The longest pause, {duration(pauses.max())}, came before {named(kernel)}.",
            gain_ns=total,
            one_off=True,
        )


@cached
def timeline(capture: Capture) -> pd.DataFrame:
    """The raw dispatches in order on each `device`, with the idle `gap` before each."""
    raw = capture["dispatches"]
    table = pd.DataFrame(
        {
            "device": raw.groupby(["process", "gpu"], dropna=False).ngroup(),
            "identity": dispatch_identities(capture),
            "start": raw["start_ns"],
            "end": raw["end_ns"],
            "duration": raw["end_ns"] - raw["start_ns"],
        }
    )
    table = table.iloc[np.lexsort((table["start"], table["device"]))]
    start, device = table["start"].to_numpy(), table["device"].to_numpy()
    busy_until = np.roll(table.groupby("device")["end"].cummax().to_numpy(), 1)
    processes, opened = raw["process"].to_numpy()[table.index], start.copy()
    for process in np.unique(processes):
        if (began := recorded_span(capture, process)[0]) is not None:
            opened[processes == process] = began
    since = np.where(np.diff(device, prepend=-1) != 0, opened, busy_until)
    gap = start - since
    # What ran while nothing was recorded is not known.
    for process, pauses in capture["pauses"].sort_values("start_ns").groupby("process"):
        own = processes == process
        paused = Spans(pauses["start_ns"].to_numpy(), pauses["end_ns"].to_numpy())
        gap[own] -= paused.time_before(start[own]) - paused.time_before(since[own])
    return table.assign(
        gap=gap.clip(min=0) * (not why_no_idle(capture)),
        first=~table.duplicated(["device", "identity"]),
    )


def compilation_pauses(capture: Capture) -> "pd.Series[int]":
    """Long gaps before a kernel's first launch, by raw dispatch."""
    launches = timeline(capture)
    first = launches[launches["first"] & (launches["identity"] >= 0)]
    return first.loc[first["gap"] >= _COMPILATION_NS, "gap"]


@cached
def _autotuning(capture: Capture) -> Mask:
    """Several variants of one kernel, each timed in turn by Triton's benchmark loop."""
    known, launches = identities(capture), timeline(capture)
    mask = np.zeros(len(launches), dtype=bool)
    clears = np.flatnonzero(known["kernel"].str.contains(_CACHE_CLEAR, regex=False))
    if not len(clears) or not known["variant"].any():
        return mask
    launches = launches.assign(
        timed=launches["identity"].shift().isin(clears),
        name=np.append(pd.factorize(known["kernel"])[0], -1)[launches["identity"]],
        place=np.arange(len(launches)),
    )
    several = np.flatnonzero(known["kernel"].duplicated(keep=False))
    for _, own in launches[launches["identity"].isin(several)].groupby(["device", "name"]):
        # Only a variant's first unbroken turn is a trial: the winner comes back for the real work.
        turn = own["identity"].ne(own["identity"].shift()).cumsum()
        trials = own[own["timed"] & (turn == turn.groupby(own["identity"]).transform("min"))]
        if (trials["identity"].value_counts() >= _TRIALS).sum() > 1:
            start = own["place"].iloc[0] - own["timed"].iloc[0]
            mask[launches.index[start : trials["place"].max() + 1]] = True
    return _unless_all(mask)


@cached
def _warm_up(capture: Capture) -> Mask:
    """Launches in a region of that name, and first launches far slower than their like."""
    raw, launches = capture["dispatches"], timeline(capture)
    names = capture["markers"]["name"].str.contains(_WARM_UP_REGION, na=False).to_numpy(bool)
    mask = np.append(names, False)[innermost_ranges(capture)] if names.any() else False
    alike = launches.join(raw[["grid_x", "grid_y", "grid_z"]]).groupby(
        ["device", "identity", "grid_x", "grid_y", "grid_z"], dropna=False
    )["duration"]
    rest = launches["duration"].mask(launches["first"]).groupby(alike.ngroup())
    # Against the slow end of the rest, since one kernel may serve problems of many sizes.
    slow = (
        launches["first"]
        & (rest.transform("count") >= 2)
        & (launches["duration"] > _SLOW_FIRST_FACTOR * rest.transform("quantile", 0.9))
    )
    if launches.loc[slow, "duration"].sum() < _NOTABLE_SHARE * launches["duration"].sum():
        slow[:] = False
    tuning = _autotuning(capture)
    return _unless_all(mask | slow.sort_index().to_numpy(bool) | tuning) & ~tuning


def _unless_all(mask: Mask) -> Mask:
    """Where nothing else ran, this is what the user meant to measure."""
    return np.zeros_like(mask) if mask.all() else mask
