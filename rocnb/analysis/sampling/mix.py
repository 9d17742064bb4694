"""What kinds of instruction a kernel runs, and which of the SIMD's pipes are busy."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, integers
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.tally import (
    observations,
    regrouped,
    sample_kernel_ids,
    sorted_groups,
    state_columns,
)
from rocnb.capture import Capture
from rocnb.capture.schema import PIPES

_PIPE_TITLES = {
    "valu": "vector arithmetic",
    "matrix": "matrix cores",
    "lds": "LDS",
    "lds_direct": "direct LDS reads",
    "scalar": "scalar unit",
    "vmem_tex": "buffer memory",
    "flat": "global memory",
    "exp": "exports",
    "misc": "miscellaneous",
    "brmsg": "branches and messages",
}
_FULL_PERCENT = 25
_BUSY_PERCENT = 50


@cached
def instruction_mix(capture: Capture) -> pd.DataFrame:
    """One row for each kernel and category of instruction.

    `instructions` counts the listing, where it is whole. `percent` is of the kernel's issuing
    samples, which follow what it executes; it is missing where there are none.
    """
    code, states, _ = sampled_code(capture)
    known = np.flatnonzero(code["category"].notna())
    group, first = sorted_groups(code, ["kernel_id", "category"], known)
    totals = regrouped(
        dict(states.items()) | {"listed": code["function"].to_numpy() >= 0}, group, len(first)
    )
    ids = code["kernel_id"].to_numpy()[first]
    order = np.lexsort((-integers(totals["listed"]), -integers(totals["issued"]), ids))
    totals, ids = totals.take(order), ids[order]
    listed, issued = totals["listed"].to_numpy(), totals["issued"].to_numpy()
    all_listed, all_issued = (np.bincount(ids + 1, one)[ids + 1] for one in (listed, issued))
    names = kernel_columns(capture, ids)
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "category": code["category"].array[first[order]],
            "instructions": pd.arrays.IntegerArray(listed, all_listed == 0),
            **state_columns(totals),
            "percent": pd.arrays.FloatingArray(100 * issued / all_issued.clip(1), all_issued == 0),
            "variant": names["variant"],
        }
    )


@cached
def pipes(capture: Capture) -> pd.DataFrame:
    """For each kernel and pipe in use, how often it took an instruction and how often it refused.

    A sample's arbiter bits describe its whole SIMD. `state` is "full" (relieve that pipe), "busy"
    (it is making progress) or "underused" (it waits for work).
    """
    samples = observations(capture)
    known = (samples["pipes_issuing"].notna() & samples["pipes_stalled"].notna()).to_numpy()
    kernel, ids = pd.factorize(sample_kernel_ids(capture)[known], sort=True)
    counts, span = samples["count"].to_numpy()[known], 1 << len(PIPES)
    totals = np.bincount(kernel, counts, len(ids))
    percents = {}
    for name in ("issuing", "stalled"):
        bits = samples[f"pipes_{name}"].to_numpy(np.uint16, na_value=0)[known] & span - 1
        pair, keys = pd.factorize(kernel * span + bits)
        own = np.bincount(pair, counts)
        sums = [np.bincount(keys // span, own * (keys >> bit & 1)) for bit in range(len(PIPES))]
        percents[name] = 100 * np.column_stack(sums) / totals[:, None]
    rows, pipe = (percents["issuing"] + percents["stalled"]).nonzero()
    issuing, stalled = percents["issuing"][rows, pipe], percents["stalled"][rows, pipe]
    state = np.select(
        [stalled >= _FULL_PERCENT, issuing >= _BUSY_PERCENT], ["full", "busy"], "underused"
    )
    names = kernel_columns(capture, ids[rows])
    table = pd.DataFrame(
        {
            "kernel": names["kernel"],
            "pipe": pd.array([PIPES[bit] for bit in pipe], dtype=STRING),
            "title": pd.array([_PIPE_TITLES[PIPES[bit]] for bit in pipe], dtype=STRING),
            "issuing_percent": issuing,
            "stalled_percent": stalled,
            "state": pd.array(state.tolist(), dtype=STRING),
            "samples": totals[rows].astype(np.int64),
            "variant": names["variant"],
        }
    )
    return table.iloc[np.lexsort((-issuing, -stalled, rows))].reset_index(drop=True)
