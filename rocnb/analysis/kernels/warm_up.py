"""Which launches are autotuning or warm-up, and a capture without them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached, distinct_rows, durations, matching, rows_in, subset
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.regions import launched_in
from rocnb.analysis.kernels.timeline import timeline
from rocnb.capture import Capture

Mask = NDArray[np.bool_]

_SLOW_FIRST_FACTOR = 3
_NOTABLE_SHARE = 0.05  # of all kernel time
_WARM_UP_REGION = r"(?i)^warm[-_ ]?up"
# Triton's benchmark loop clears the cache with this kernel before each timed launch.
_CACHE_CLEAR = "FillFunctor<int>"
_TRIALS = 5


def without_warm_up(capture: Capture) -> Capture:
    """The capture without the launches of autotuning and warm-up, or their samples."""
    return _reduced(capture) or capture


def preparation(capture: Capture) -> Mask:
    """Autotuning and warm-up regions. Unlike a slow first launch, these are extra work."""
    return autotuning(capture) | (warm_up(capture) & _in_warm_up_region(capture))


@cached
def _reduced(capture: Capture) -> Capture | None:
    """None if nothing is left out. A capture that held itself in a cache would never be freed."""
    apart = autotuning(capture) | warm_up(capture)
    if not apart.any():
        return None
    raw, samples = capture["dispatches"], capture["samples"]
    of_sample = np.append(apart, False)[rows_in(raw, samples, "dispatch_id")]
    return subset(capture, raw[~apart], samples[~of_sample])


@cached
def autotuning(capture: Capture) -> Mask:
    """The launches of an autotuner's trials: as recorded, or else as they look."""
    if capture["trials"].empty:
        return _look_like_trials(capture)
    raw = capture["dispatches"]
    mask = np.zeros(len(raw), dtype=bool)
    times = raw["launch_ns"].to_numpy(np.int64, na_value=-1)
    trials, keys = capture["trials"], ["process", "thread"]
    starts, ends = trials["start_ns"].to_numpy(), trials["end_ns"].to_numpy()
    launches_of = raw.groupby(keys).indices
    for thread, own in trials.groupby(keys).indices.items():
        if (rows := launches_of.get(thread)) is not None:
            begun = np.searchsorted(np.sort(starts[own]), times[rows], "right")
            mask[rows] = begun > np.searchsorted(np.sort(ends[own]), times[rows])
    return _unless_all(mask)


def _look_like_trials(capture: Capture) -> Mask:
    """Several variants of one kernel, each timed in streak by Triton's benchmark loop."""
    known, mask = distinct_kernels(capture), np.zeros(len(capture["dispatches"]), dtype=bool)
    if not known["variant"].any():
        return mask
    clears = np.flatnonzero(known["kernel"].str.contains(_CACHE_CLEAR, regex=False))
    if not len(clears):
        return mask
    order, devices, _ = timeline(capture)
    columns = {"device": devices[order], "kernel_id": dispatch_kernel_ids(capture)[order]}
    launches = pd.DataFrame(columns, order)
    launches = launches.assign(
        timed=launches["kernel_id"].shift().isin(clears),
        name=np.append(pd.factorize(known["kernel"])[0], -1)[launches["kernel_id"]],
        place=np.arange(len(launches)),
    )
    several = np.flatnonzero(known["kernel"].duplicated(keep=False))
    for _, own in launches[launches["kernel_id"].isin(several)].groupby(
        ["device", "name"], observed=True
    ):
        # Only a variant's first streak of launches is a trial. The winner runs again later.
        streak = own["kernel_id"].ne(own["kernel_id"].shift()).cumsum()
        trials = own[
            own["timed"]
            & (streak == streak.groupby(own["kernel_id"], observed=True).transform("min"))
        ]
        if (trials["kernel_id"].value_counts() >= _TRIALS).sum() > 1:
            start = own["place"].iloc[0] - own["timed"].iloc[0]
            mask[launches.index[start : trials["place"].max() + 1]] = True
    return _unless_all(mask)


@cached
def warm_up(capture: Capture) -> Mask:
    """Launches in a region of that name, and first launches far slower than similar ones."""
    tuning = autotuning(capture)
    return _unless_all(_in_warm_up_region(capture) | _slow_firsts(capture) | tuning) & ~tuning


def _slow_firsts(capture: Capture) -> Mask:
    raw, (_, devices, first) = capture["dispatches"], timeline(capture)
    lengths, slow = durations(raw), np.zeros(len(raw), bool)
    if lengths[first].sum() < _NOTABLE_SHARE * lengths.sum() or first.all():
        return slow
    grids = (raw[name] for name in ("grid_x", "grid_y", "grid_z"))
    alike = distinct_rows([devices, dispatch_kernel_ids(capture), *grids])[0]
    order = np.flatnonzero(~first)[np.lexsort((lengths[~first], alike[~first]))]
    begins, ends = (np.searchsorted(alike[order], alike[first], side) for side in ("left", "right"))
    # Compare with the slow end of the other launches, since one kernel may serve many sizes.
    usual = np.interp(begins + 0.9 * (ends - begins - 1), np.arange(len(order)), lengths[order])
    slow[first] = (ends - begins >= 2) & (lengths[first] > _SLOW_FIRST_FACTOR * usual)
    return slow & bool(lengths[slow].sum() >= _NOTABLE_SHARE * lengths.sum())


@cached
def _in_warm_up_region(capture: Capture) -> Mask:
    chosen = matching(capture["markers"]["name"], _WARM_UP_REGION)
    if not chosen.any():
        return np.zeros(len(capture["dispatches"]), dtype=bool)
    return launched_in(capture, chosen)


def _unless_all(mask: Mask) -> Mask:
    """Flags nothing if it would flag every launch: the user then meant to measure those."""
    return np.zeros_like(mask) if mask.all() else mask
