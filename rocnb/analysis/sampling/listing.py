"""What the source view shows: each kernel's instructions with their samples."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.charges import blamed, caused, charges, waiting
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.tally import commonest, state_columns
from rocnb.capture import Capture


@cached
def listing(capture: Capture) -> pd.DataFrame:
    """Every known instruction of every kernel, each kernel's in order of offset.

    The same code on several GPUs or in several processes is one listing. `row` is the row's own
    number, `reason` its commonest stall, `waiting` what it is charged for as a wait, and `caused`
    what it is charged as a cause. `whole` is false where only sampled instructions are known.
    """
    code, states, reasons = sampled_code(capture)
    names = kernel_columns(capture, code["kernel_id"].to_numpy())
    return pd.DataFrame(
        {
            **names,
            "row": np.arange(len(code)),
            **{
                name: code[name]
                for name in code.columns.drop(["kernel_id", "function", "arch", "operation"])
            },
            **state_columns(states),
            "reason": commonest(reasons),
            "waiting": pd.arrays.IntegerArray(waiting(capture), ~blamed(capture)),
            "caused": pd.arrays.IntegerArray(caused(capture), ~blamed(capture)),
            "whole": code["function"] >= 0,
        }
    )


@cached
def wait_causes(capture: Capture) -> dict[int, list[tuple[int, int]]]:
    """For the `row` of each sampled wait, the row and share of each known cause."""
    found: dict[int, list[tuple[int, int]]] = {}
    largest_first = charges(capture).sort_values("count", ascending=False, kind="stable")
    for wait, cause, count in largest_first.to_numpy().tolist():
        if cause != wait:
            found.setdefault(wait, []).append((cause, count))
    return found
