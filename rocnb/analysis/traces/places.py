"""Where a thread trace's records fall in `sampled_code`, which lists each kernel's code once."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, rows_in
from rocnb.analysis.sampling.code import sampled_code, tallied_rows
from rocnb.analysis.sampling.tally import regrouped, tally
from rocnb.capture import Capture


def code_rows(capture: Capture, table: pd.DataFrame) -> Rows:
    """For each row of a table with `instruction_id`, its row of `code`, or -1."""
    of_listed = np.full(len(capture["listing"]) + 1, -1)
    of_listed[tally(capture).row] = tallied_rows(capture)
    return of_listed[rows_in(capture["listing"], table, "instruction_id")]


@cached
def code_cycles(capture: Capture) -> pd.DataFrame:
    """`hits` and the three kinds of cycles for each row of `code`. Samples give no columns."""
    return regrouped(tally(capture).cycles, tallied_rows(capture), len(sampled_code(capture).code))


@cached
def listed_causes(capture: Capture) -> list[list[int]]:
    """Each wait and cause that AMD's decoder lists, as rows of `code`, and how often it does."""
    raw = capture["awaited"]
    if raw.empty:
        return []
    pairs = raw[["count"]].assign(
        wait=code_rows(capture, raw),
        cause=code_rows(capture, raw.assign(instruction_id=raw["cause_id"])),
    )
    pairs = pairs[(pairs >= 0).all(axis=1)].groupby(["wait", "cause"], as_index=False).sum()
    return list(pairs.to_numpy().tolist())
