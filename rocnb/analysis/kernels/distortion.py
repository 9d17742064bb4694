"""Which durations were taken under counters."""

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, rows_in
from rocnb.capture import Capture


@cached
def counter_rows(capture: Capture) -> Rows:
    """For each row of the raw counters, its row in the raw dispatches, or -1."""
    return rows_in(capture["dispatches"], capture["counters"], "dispatch_id")


@cached
def under_counters(capture: Capture) -> NDArray[np.bool_]:
    """For each row of the raw dispatches. Stored metrics stand for counters that were read."""
    processes = capture["stored_metrics"]["process"].unique()
    counted = np.append(capture["dispatches"]["process"].isin(processes), False)
    if len(capture["counters"]):
        counted[counter_rows(capture)] = True
    return counted[:-1]


def distortion(capture: Capture) -> list[str]:
    """A warning for any page that shows this capture's times."""
    counted = under_counters(capture)
    if not counted.any():
        return []
    which = "" if counted.all() else f" for {counted.sum():,} of {len(counted):,} launches"
    return [
        f"Durations are distorted{which}: under counters, kernels run one at a time with pauses "
        "between. Take times from a run without counter blocks."
    ]
