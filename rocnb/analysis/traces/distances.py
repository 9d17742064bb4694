"""How many cycles lie between each memory instruction and the wait that covers it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.traces.cycles import is_traced
from rocnb.analysis.traces.steps import steps
from rocnb.capture import Capture


@cached
def covered(capture: Capture) -> tuple[Rows, Rows]:
    """Each step that a wait covered, and the step of that wait.

    AMD's lists carry no times, and a pipelined loop has one load in flight several times over.
    So the wait counters are replayed here.
    """
    wave = steps(capture).wave
    pairs = [(np.zeros(0, np.intp),) * 2, *_by_counter(capture)]
    access, wait = (np.concatenate(ends) for ends in zip(*pairs, strict=True))
    same = wave[access] == wave[wait]
    return access[same], wait[same]


def _by_counter(capture: Capture) -> Iterator[tuple[Rows, Rows]]:
    code, row = sampled_code(capture).code, steps(capture).row
    operations = code["operation"].tolist()
    limits = {
        at: code["arch"].iat[at].instructions.wait_limits(code["instruction"].iat[at])
        for at, one in enumerate(operations)
        if one and one.category == "wait"
    }
    for counter in sorted({counter for own in limits.values() for counter in own}):
        limit = np.array([limits.get(at, {}).get(counter, -1) for at in range(len(code) + 1)])
        for in_order in (True, False):
            counts = [o and counter in o.counters and o.in_order == in_order for o in operations]
            accesses = np.flatnonzero(np.array([*counts, False], dtype=bool)[row])
            # What may finish in any order is sure to be done only when nothing is outstanding.
            waits = np.flatnonzero((limit >= 0 if in_order else limit == 0)[row])
            done = np.maximum.accumulate(np.searchsorted(accesses, waits) - limit[row[waits]])
            first = np.searchsorted(done, np.arange(len(accesses)), side="right")
            yield accesses[first < len(waits)], waits[first[first < len(waits)]]


def distance(capture: Capture, access: Rows, wait: Rows) -> Any:
    """From the cycle in which each access issued to that in which its wait began."""
    ran = steps(capture)
    return ran.cycle[wait] - ran.cycle[access] - ran.stall[access]


def blame_columns(capture: Capture, charged: pd.DataFrame) -> dict[str, Any]:
    """`stall_cycles` and the mean `distance_cycles` of each `wait` and `cause`."""
    unknown = np.full(len(charged), not is_traced(capture))
    stalls = pd.arrays.IntegerArray(charged["count"].to_numpy(np.int64), unknown)
    distances = np.full(len(charged), np.nan)
    if len(capture["wave_steps"]):
        (access, wait), row = covered(capture), steps(capture).row
        each = pd.Series(distance(capture, access, wait))
        means = each.groupby([row[wait], row[access]], observed=True).mean()
        distances = means.reindex(pd.MultiIndex.from_frame(charged[["wait", "cause"]])).to_numpy()
    return {"stall_cycles": stalls, "distance_cycles": pd.array(distances, "Float64")}
