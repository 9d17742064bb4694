"""How many vector registers are live at each instruction."""

import pandas as pd

from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.capture import Capture


def live_registers(capture: Capture, rows: "pd.Series[int]") -> "pd.Series[int]":
    """By row of the code, for those of `rows` whose function is listed whole."""
    own = sampled_code(capture)[0].iloc[rows.to_numpy()]
    found: dict[int, int] = {}
    for _, function in own[own["function"] >= 0].groupby("function"):
        if function["arch"].iloc[0].instructions and function["instruction"].notna().all():
            # Several kernels may list one function, each in rows of its own.
            live = graph_at(capture, int(function.index[0]))[1].live_registers()
            found.update(zip(function.index, live, strict=False))
    return pd.Series(found, dtype="int64")
