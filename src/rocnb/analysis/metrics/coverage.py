"""How many launches had counters, and what counters did to their times."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.metrics.machine import machines
from rocnb.analysis.metrics.readings import Flags, counter_rows
from rocnb.analysis.metrics.tables import asks_for_counters
from rocnb.analysis.metrics.terms import ARCHITECTURES
from rocnb.capture import Capture


@cached
def under_counters(capture: Capture) -> Flags:
    """For each row of the raw dispatches, whether its duration was taken under counters."""
    raw = capture["dispatches"]
    counted = np.append(raw["process"].isin(capture["stored_metrics"]["process"].unique()), False)
    counted[counter_rows(capture)] = True
    return counted[:-1]


def distortion(capture: Capture) -> list[str]:
    """A warning for any page that shows this capture's times."""
    counted = under_counters(capture)
    if not counted.any():
        return []
    which = "" if counted.all() else f" for {counted.sum():,} of {len(counted):,} launches"
    return [
        f"Durations are distorted{which}: under counters, kernels run one at a time with pauses "
        "between. Take times from a run without counter blocks."
    ]


def unsupported(capture: Capture) -> list[str]:
    """A sentence for each kind of GPU whose launches get no metrics."""
    if not (len(capture["counters"]) or asks_for_counters(capture)):
        return []
    return [
        f"{len(rows):,} of {len(capture['dispatches']):,} launches have no metrics: they ran on "
        f"{machine.arch or machine.name or 'a GPU that the capture does not name'}, and there are "
        f"formulas only for {', '.join(ARCHITECTURES)}. Any raw counters are in `counters`."
        for machine, rows in machines(capture)
        if not machine.supported
    ]


def partial(table: pd.DataFrame) -> list[str]:
    """What to know about rows of `metrics` that rest on only some of a kernel's `calls`."""
    notes = []
    if table["combined"].any():
        notes.append(
            "Counter sets took turns. A value marked * joins counters from different launches of "
            "one shape and length, and assumes that they did the same work."
        )
    if (table["value"].notna() & (table["covered"] < table["calls"])).any():
        notes.append(
            "Some values leave out launches of a shape or length for which their counters were "
            "never read. The column `covered` of `metrics` says how many each stands for."
        )
    return notes
