"""Every public table of a profile, by name."""

from collections.abc import Callable

import pandas as pd

from rocnb.analysis import (
    activity,
    blame,
    findings,
    kernels,
    metrics,
    mix,
    occupancy,
    ranks,
    regions,
    samples,
)
from rocnb.capture import Capture

TABLES: dict[str, Callable[[Capture], pd.DataFrame]] = {
    "dispatches": kernels.dispatches,
    "kernels": occupancy.kernels_with_occupancy,
    "markers": regions.markers,
    "regions": regions.regions,
    "copies": activity.copies,
    "api_calls": activity.api_calls,
    "instructions": samples.instructions,
    "stalls": samples.stalls,
    "lines": samples.lines,
    "blame": blame.blame,
    "instruction_mix": mix.instruction_mix,
    "pipes": mix.pipes,
    "findings": findings.findings,
    "counters": metrics.counters,
    "metrics": metrics.metrics,
    "processes": activity.processes,
    "ranks": ranks.ranks,
    "steps": ranks.steps,
    "collectives": ranks.collectives,
}
