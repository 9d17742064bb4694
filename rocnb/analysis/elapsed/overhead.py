"""The profiler's own cost, as the table that `--overhead` shows."""

import pandas as pd

from rocnb.analysis.common import STRING, cached
from rocnb.analysis.elapsed.cost import IN_THE_RUN, own_cost
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.summary import run_ns
from rocnb.capture import Capture


@cached
def overhead(capture: Capture) -> pd.DataFrame:
    """What the profiler added, in host time. `percent` is of the time of the code without it."""
    raw = capture["overhead"].astype({"event": STRING})
    plain_ns = int((raw["profiled_ns"] - raw["added_ns"]).max()) if len(raw) else 0
    if len(raw) and raw["estimated"].all():
        whole = job(capture)
        rows = [
            (event, part.events, round(part.stretches.sum()))
            for graph in (whole.graphs if whole else ())
            for event, part in own_cost(capture, graph).items()
        ]
        own = pd.DataFrame(rows, columns=["event", "count", "added_ns"])
        own = own.groupby("event", as_index=False, sort=False).sum()
        own = own.assign(profiled_ns=raw["profiled_ns"].iloc[0], estimated=True).astype(raw.dtypes)
        if len(own):
            raw = pd.concat(
                [own, raw[~raw["event"].isin([*IN_THE_RUN, "none"])]], ignore_index=True
            )
        plain_ns = run_ns(capture)
    percent = 100 * raw["added_ns"] / (plain_ns if plain_ns > 0 else float("nan"))
    table = raw.assign(percent=percent.astype("Float64"))
    return table[["event", "count", "added_ns", "percent", "profiled_ns", "estimated"]]
