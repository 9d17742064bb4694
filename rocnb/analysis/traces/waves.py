"""Each traced wave: where it ran, and what its cycles went to."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, rows_in, sums
from rocnb.analysis.kernels.ids import kernel_columns, kernel_ids
from rocnb.analysis.traces.cycles import listed_reasons
from rocnb.analysis.traces.steps import steps
from rocnb.capture import Capture

STATES = ("executing", "waiting for memory", "at a barrier", "stalled", "ending")
ENDING = STATES.index("ending")
_OF_REASON = {"WAITCNT": 1, "BARRIER_WAIT": 2, "END_OF_PROGRAM": ENDING}
_PLACE = (
    "dispatch_id",
    "shader_engine",
    "compute_unit",
    "simd",
    "slot",
    "start_cycle",
    "end_cycle",
)


@cached
def stall_states(capture: Capture) -> "np.typing.NDArray[np.int8]":
    """For each step, which of `STATES` its stall is."""
    states = np.array([_OF_REASON.get(reason, 3) for reason in listed_reasons(capture)], np.int8)
    return states[rows_in(capture["listing"], capture["wave_steps"], "instruction_id")]


@cached
def waves(capture: Capture) -> pd.DataFrame:
    """One row for each wave of a thread trace. Its cycles are on its shader engine's clock.

    `wait_cycles` and `barrier_cycles` are the parts of `stall_cycles` at waits and at barriers.
    """
    raw, ran, states = capture["waves"], steps(capture), stall_states(capture)
    names = kernel_columns(capture, kernel_ids(capture, raw))
    totals = {
        "latency_cycles": ran.latency,
        "stall_cycles": ran.stall,
        "idle_cycles": ran.idle,
        "wait_cycles": ran.stall * (states == _OF_REASON["WAITCNT"]),
        "barrier_cycles": ran.stall * (states == _OF_REASON["BARRIER_WAIT"]),
    }
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "wave_id": raw["wave_id"].to_numpy(),
            **{name: raw[name].array for name in _PLACE},
            "cycles": (raw["end_cycle"] - raw["start_cycle"]).to_numpy(),
            "hits": np.bincount(ran.wave, minlength=len(raw)),
            **{name: sums(ran.wave, len(raw), values) for name, values in totals.items()},
            "process": raw["process"].to_numpy(),
            "variant": names["variant"],
        }
    )
