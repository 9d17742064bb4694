"""Sentences on the launches that metrics leave out or put together."""

import pandas as pd

from rocnb.analysis.counters.machine import machines
from rocnb.analysis.counters.metrics.definitions import architectures
from rocnb.analysis.counters.tables import asks_for_counters
from rocnb.capture import Capture


def unsupported(capture: Capture) -> list[str]:
    """A sentence for each kind of GPU whose launches get no metrics."""
    by_name = capture.metadata.settings.pmc or capture.metadata.formulas
    if not (asks_for_counters(capture) or (len(capture["counters"]) and not by_name)):
        return []
    return [
        f"{len(rows):,} of {len(capture['dispatches']):,} launches have no metrics: they ran on "
        f"{machine.arch.name or machine.name or 'a GPU that the capture does not name'}, and "
        f"there are formulas only for {', '.join(architectures())}. "
        "Any raw counters are in `counters`."
        for machine, rows in machines(capture)
        if not machine.arch.counters
    ]


def partial(table: pd.DataFrame) -> list[str]:
    """What to know about rows of `metrics` that rest on only some of a kernel's `calls`."""
    notes = []
    if table["launches"].isna().any():
        notes.append("These are the database's own averages, over all the launches that it holds.")
    if table["combined"].any():
        notes.append(
            "Counters were multiplexed. A value marked * joins counters from different launches of "
            "one shape and length, and assumes that they did the same work."
        )
    if (table["value"].notna() & (table["covered"] < table["calls"])).any():
        notes.append(
            "Some values leave out launches of a shape or length for which their counters were "
            "never read. The column `covered` of `metrics` says how many each stands for."
        )
    return notes
