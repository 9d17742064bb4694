"""Launches in order on each GPU, with the idle time before each."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, integers, rows_by
from rocnb.analysis.gaps import known_gaps, recorded_span
from rocnb.analysis.intervals import Times
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.capture import Capture


class Timeline(NamedTuple):
    order: Rows  # the raw dispatches, by device and then by start
    # For each raw dispatch:
    devices: Rows  # a number for its process and GPU
    first: NDArray[np.bool_]  # whether it is its kernel's first on that device


@cached
def timeline(capture: Capture) -> Timeline:
    raw, kernels = capture["dispatches"], dispatch_kernel_ids(capture)
    keys = _key(integers(raw["process"]), integers(raw["gpu"]))
    devices = pd.factorize(keys, sort=True)[0]
    order = np.lexsort((raw["start_ns"].to_numpy(), devices))
    first = np.zeros(len(raw), bool)
    first[order] = ~pd.Index(_key(devices, kernels)[order]).duplicated()
    return Timeline(order, devices, first)


def idle_before(capture: Capture) -> Times:
    """For each raw dispatch, how long its GPU has idled since the one before."""
    raw, order = capture["dispatches"], timeline(capture).order
    of_device = rows_by(_key(integers(raw["process"]), integers(raw["gpu"]))[order])
    starts, found = raw["start_ns"].to_numpy(), np.zeros(len(raw), np.int64)
    for own in known_gaps(capture):
        rows = order[of_device.get(_key(own.process, -1 if own.gpu is None else own.gpu), slice(0))]
        idle = own.gaps.time_before(starts[rows])
        # A file does not say when recording began, so its first launch follows no known gap.
        began = recorded_span(capture, own.process)[0] is not None
        found[rows] = np.diff(idle, prepend=0 if began else idle[:1])
    return found


def _key(major: Any, minor: Any) -> Any:
    return (major << 32) + minor + 1
