"""Each sampled wait beside the memory instructions that it is charged to."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, largest_first
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.charges import charges
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.source import locations
from rocnb.analysis.traces.distances import blame_columns
from rocnb.capture import Capture

_PLACE = "offset", "instruction", "file", "line"


@cached
def blame(capture: Capture) -> pd.DataFrame:
    """One row for each sampled wait and cause, largest first. `count` adds up to the waits'."""
    code = sampled_code(capture).code
    charged = charges(capture).take(largest_first(charges(capture)["count"].to_numpy()))
    waits, causes = charged["wait"].to_numpy(), charged["cause"].to_numpy()
    wait, cause = ({name: code[name].array[rows] for name in _PLACE} for rows in (waits, causes))
    names = kernel_columns(capture, code["kernel_id"].to_numpy()[waits])
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "offset": wait["offset"],
            **{f"cause_{name}": cause[name] for name in _PLACE},
            "count": charged["count"].to_numpy(),
            "estimated": np.bincount(waits)[waits] > 1,
            "cause_known": waits != causes,
            **{name: wait[name] for name in _PLACE[1:]},
            "cause_location": locations(capture, cause),
            "location": locations(capture, wait),
            "variant": names["variant"],
            **blame_columns(capture, charged),
        },
        copy=False,
    )
