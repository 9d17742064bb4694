"""What kinds of instruction a kernel runs, and which of the SIMD's pipes are busy."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, totals_by
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.tally import observations, sample_kernel_ids, state_columns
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
    parts = states.assign(kernel_id=code["kernel_id"], category=code["category"])
    parts = parts.assign(listed=code["function"] >= 0).dropna(subset="category")
    sums = totals_by(parts, ["kernel_id", "category"], [*map(str, states), "listed"]).sort_values(
        ["kernel_id", "issued", "listed"], ascending=[True, False, False], ignore_index=True
    )
    totals = sums.groupby("kernel_id", observed=True)[["issued", "listed"]].transform("sum")
    names = kernel_columns(capture, sums["kernel_id"].to_numpy(np.intp))
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "category": sums["category"],
            "instructions": sums["listed"].astype("Int64").mask(totals["listed"] == 0),
            **state_columns(sums[states.columns]),
            "percent": (100 * sums["issued"] / totals["issued"]).astype("Float64"),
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
