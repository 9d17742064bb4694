"""Every instruction that every traced wave ran, as arrays."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, cached, rows_in
from rocnb.analysis.traces.places import code_rows
from rocnb.capture import Capture

Cycles = NDArray[np.int64]


class Steps(NamedTuple):
    """Wave by wave, and in the order in which each ran them."""

    wave: Rows  # in the raw table `waves`
    row: Rows  # in `code`, or -1
    cycle: Cycles  # of the first attempt to issue
    stall: Cycles
    latency: Cycles  # with the stall
    idle: Cycles  # before it, since the end of those before or the wave's start


@cached
def steps(capture: Capture) -> Steps:
    raw, waves = capture["wave_steps"], capture["waves"]
    wave = rows_in(waves, raw, "wave_id")
    cycle, stall, latency = (
        raw[name].to_numpy(np.int64) for name in ("cycle", "stall_cycles", "latency_cycles")
    )
    # An instruction may still run when the next one starts.
    ends = pd.Series(cycle + latency).groupby(wave, sort=False, observed=True).cummax().to_numpy()
    free = np.roll(ends, 1)
    first = np.flatnonzero(np.diff(wave, prepend=-1))
    free[first] = waves["start_cycle"].to_numpy()[wave[first]]
    return Steps(wave, code_rows(capture, raw), cycle, stall, latency, (cycle - free).clip(min=0))
