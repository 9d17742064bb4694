"""How many vector registers are live at each instruction."""

import numpy as np
import pandas as pd

from rocnb.analysis.sampling.code import graph_at, sampled_code, whole_functions
from rocnb.capture import Capture


def live_registers(capture: Capture, rows: "pd.Series[int]") -> dict[int, int]:
    """By row of the code, for those of `rows` whose function is listed whole."""
    texts = sampled_code(capture).code["instruction"].array
    found: dict[int, int] = {}
    for function in whole_functions(capture, np.asarray(rows, np.intp)):
        if not texts[function].isna().any():
            # Several kernels may list one function, each in rows of its own.
            live = graph_at(capture, int(function[0]))[1].live_registers()
            found.update(zip(function.tolist(), live, strict=False))
    return found
