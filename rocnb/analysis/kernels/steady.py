"""Launches' durations without what would not recur: preparation, and lone outliers."""

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import cached, durations, integers
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_ids
from rocnb.analysis.kernels.warm_up import autotuning, warm_up
from rocnb.capture import Capture

_NOTABLE = 0.05  # of all kernel time
_FACTOR, _LEAST_LAUNCHES = 10, 8


@cached
def outliers(capture: Capture) -> dict[int, int]:
    """The usual duration for each notable raw dispatch that is far longer than all of its like."""
    raw, kernels = capture["dispatches"], dispatch_kernel_ids(capture)
    lengths = durations(raw) * ~(autotuning(capture) | warm_up(capture))
    found = {}
    for row in np.flatnonzero(lengths > _NOTABLE * lengths.sum()).tolist():
        alike = (kernels == kernels[row]) & (lengths > 0)
        alike[row] = False
        if alike.sum() < _LEAST_LAUNCHES or lengths[row] <= _FACTOR * lengths[alike].min():
            continue
        for name in ("grid_x", "grid_y", "grid_z", "python_line"):
            values = integers(raw[name])
            alike &= values == values[row]
        if alike.sum() >= _LEAST_LAUNCHES and lengths[row] > _FACTOR * lengths[alike].max():
            found[row] = int(np.median(lengths[alike]))
    return found


@cached
def steady_durations(capture: Capture) -> NDArray[np.int64]:
    """For each raw dispatch. Autotuning and warm-up count as 0, and an outlier as its like."""
    lengths = durations(capture["dispatches"]) * ~(autotuning(capture) | warm_up(capture))
    for row, usual_ns in outliers(capture).items():
        lengths[row] = usual_ns
    return lengths


@cached
def top_kernel(capture: Capture) -> tuple[str | None, float] | None:
    """The name of the kernel with the most steady time, and its share. None with no such time."""
    overflow = capture["overflow"]
    ids = np.append(dispatch_kernel_ids(capture), kernel_ids(capture, overflow))
    totals = np.bincount(ids + 1, np.append(steady_durations(capture), overflow["total_ns"]))
    if not totals.any():
        return None
    return [None, *distinct_kernels(capture)["kernel"]][
        totals.argmax()
    ], totals.max() / totals.sum()
