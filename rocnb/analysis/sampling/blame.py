"""Each sampled wait beside the memory instructions that it is charged to."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.sampling.charges import charges
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.source import locations
from rocnb.analysis.traces.distances import blame_columns
from rocnb.capture import Capture


@cached
def blame(capture: Capture) -> pd.DataFrame:
    """One row for each sampled wait and cause, largest first. `count` adds up to the waits'."""
    code = sampled_code(capture).code
    charged = charges(capture).sort_values("count", ascending=False, kind="stable")
    wait, cause = (
        code.iloc[charged[end].to_numpy()].reset_index(drop=True) for end in ("wait", "cause")
    )
    names = kernel_columns(capture, wait["kernel_id"].to_numpy())
    return pd.DataFrame(
        {
            "kernel": names["kernel"],
            "offset": wait["offset"],
            **{f"cause_{name}": cause[name] for name in ("offset", "instruction", "file", "line")},
            "count": charged["count"].to_numpy(),
            "estimated": charged["wait"].duplicated(keep=False).to_numpy(),
            "cause_known": (charged["wait"] != charged["cause"]).to_numpy(),
            **{name: wait[name] for name in ("instruction", "file", "line")},
            "cause_location": locations(capture, cause),
            "location": locations(capture, wait),
            "variant": names["variant"],
            **blame_columns(capture, charged),
        }
    )
