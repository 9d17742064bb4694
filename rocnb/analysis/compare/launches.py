"""One run's launches in order, with warm-up and outliers flagged."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, take
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.analysis.kernels.regions import launch_regions
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.kernels.warm_up import autotuning, preparation, warm_up
from rocnb.capture import Capture

Mask = NDArray[np.bool_]

_LONGEST_WARM_UP = 20  # a longer slow start is a phase of the work, such as a prefill
_WARM_UP_FACTOR = 1.2
_OUTLIER_FACTOR = 5
_MOST_OUTLIERS = 5  # more than this are normal for the kernel
_OUTLIER_SHARE = 0.02
_GRID = ["grid_x", "grid_y", "grid_z"]


@cached
def launches(capture: Capture) -> pd.DataFrame:
    """By rank, GPU and start. `warm_up` includes all `preparation`.

    Launches of one `shape` have the same kernel and grid. Those `alike` share their caller too.
    """
    raw, processes = capture["dispatches"], capture["processes"]
    process_rows = pd.Index(processes["process"]).get_indexer(raw["process"])
    table = raw[["process", "gpu", "start_ns", "operator", "python_line", *_GRID]].assign(
        rank=take(processes["rank"], process_rows),
        kernel_id=dispatch_kernel_ids(capture),
        region=launch_regions(capture),
        duration=launch_durations(capture),
        warm_up=autotuning(capture) | warm_up(capture),
        preparation=preparation(capture),
    )
    table = table.sort_values(["rank", "process", "gpu", "start_ns"], ignore_index=True)
    durations = table["duration"].to_numpy(float)
    warming, outlier = table["warm_up"].to_numpy(copy=True), np.zeros(len(table), dtype=bool)
    # One kernel may serve problems of many sizes, so a launch is compared only with similar ones.
    shape = ["process", "gpu", "kernel_id", *_GRID]
    for name, keys in (("shape", shape), ("alike", [*shape, "operator", "python_line"])):
        table[name] = table.groupby(keys, dropna=False, observed=True).ngroup()
    for rows in _uneven(table["alike"].to_numpy(), durations):
        rows = rows[~warming[rows]]
        slow = _slow_start(durations[rows])
        warming[rows[:slow]] = True
        outlier[rows[slow:]] = _outliers(durations[rows[slow:]])
    return table.assign(warm_up=warming, outlier=outlier)


def _uneven(groups: Rows, durations: NDArray[np.float64]) -> list[Rows]:
    """The rows of each group whose launches differ enough that some may be flagged."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    least, most = (one.reduceat(durations[order], starts) for one in (np.minimum, np.maximum))
    chosen = (sizes >= 3) & (most > _WARM_UP_FACTOR * least)
    return [order[at : at + size] for at, size in zip(starts[chosen], sizes[chosen], strict=True)]


def _slow_start(durations: NDArray[np.float64]) -> int:
    half = len(durations) // 2
    if len(durations) < 3 or durations[0] <= _WARM_UP_FACTOR * durations[half:].min():
        return 0
    slow = durations > _WARM_UP_FACTOR * np.quantile(durations[half:], 0.9, method="lower")
    length = int(slow.argmin())
    return length if length <= min(len(durations) // 3, _LONGEST_WARM_UP) else 0


def _outliers(durations: NDArray[np.float64]) -> Mask:
    if len(durations) < 3:
        return np.zeros(len(durations), dtype=bool)
    most = min(int(np.ceil(_OUTLIER_SHARE * len(durations))), _MOST_OUTLIERS)
    usual_limit = np.partition(durations, -most - 1)[-most - 1]
    return np.asarray(durations > _OUTLIER_FACTOR * usual_limit)
