"""What is left where the code shows no fault: plain waiting, and the limits of the GPU."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.kernel.accesses import named
from rocnb.analysis.findings.kernel.subject import NOTABLE, Fault, Subject, largest
from rocnb.analysis.flow.origins import address_source, loads_arguments
from rocnb.analysis.lanes.patterns import CONTIGUOUS, DEPENDENT, STRIDED
from rocnb.analysis.sampling.charges import charges

WIDEST_LOAD, _NARROW_LOAD = 16, 4
BOUND = 0.6  # of a peak
_AT_MOST = 1.15  # of a peak; a larger figure is of data that the caches hold
_FULL = 0.75  # of the waves that a SIMD can hold
_HELD_BY_MATRIX, _HELD_BY_ARITHMETIC = 0.4, 0.6  # of a kernel's samples
_LINES_REPORTED = 3
_LOADS_TRACED = 64
_UNSURE = 0.5  # of the waiting, which is saved where no limit is known to stand in the way


def memory_latency(kernel: Subject) -> Iterator[Fault]:
    code = kernel.code
    waited = code[
        (code["memory"] > 0) & code["category"].isin(["global memory", "scalar memory", "wait", ""])
    ]
    costs = (waited["memory"] + waited["pipe"]).nlargest(_LOADS_TRACED)
    costs = costs[[not _is_of_arguments(kernel, row) for row in costs.index]]
    if kernel.share(costs) < NOTABLE:
        return
    lines = [own for own in kernel.by_line(costs) if kernel.share(own) >= NOTABLE]
    for own in lines[:_LINES_REPORTED] or [costs]:
        row = kernel.costliest(own)
        operation, part = code["operation"][row], kernel.share(own) * _hidden_by_a_fix(kernel)
        if lines and _is_narrow(kernel, own):
            saved = part * (1 - operation.width / WIDEST_LOAD)
            yield Fault("narrow_loads", own, saved, {"width": operation.width})
            continue
        if kernel.demand and _is_full(kernel) and _in_flight(kernel, row) >= WIDEST_LOAD:
            continue  # that is as much as a copy at the peak asks for, so more would not help
        is_access = code["category"][row].endswith("memory")
        facts = {"access": named(operation) if is_access else "unknown", "spread": not lines}
        facts |= {"resident": kernel.resident_waves, "pattern": code["pattern"][row]}
        facts["few_waves"] = kernel.offered_waves < kernel.facts.get("occupancy", 0) * _FULL
        yield Fault("memory_latency", own, part, facts | _distance(kernel, row), row)


def _hidden_by_a_fix(kernel: Subject) -> float:
    """Where the SIMDs are full of waves already, more loads in flight gain less."""
    sure = kernel.demand and kernel.demand.known and kernel.demand.peaks and not _is_full(kernel)
    # Compute units with no workgroup are another finding.
    groups = math.prod(kernel.launch.typical.launch.workgroups) if kernel.launch else math.inf
    return (1 if sure else _UNSURE) * min(groups / kernel.gpu.get("compute_units", 1), 1)


def _in_flight(kernel: Subject, row: int) -> int:
    """The bytes that a lane asks for, around this load, with no wait for memory between."""
    loads, charged = kernel.of("global memory"), charges(kernel.capture)
    waits = np.unique(charged["wait"][charged["cause"].isin(loads.index)])
    together = np.searchsorted(waits, loads.index.to_numpy()) == np.searchsorted(waits, row)
    return sum(one.width or 0 for one in loads["operation"][together] if one.reads)


def _is_full(kernel: Subject) -> bool:
    most = kernel.arch.limits.waves_per_simd if kernel.arch.limits else math.inf
    return kernel.resident_waves >= _FULL * most


def _is_of_arguments(kernel: Subject, row: int) -> bool:
    code, found = kernel.code, kernel.graph(row)
    if not found:  # only the wait is known
        limits = kernel.arch.instructions and kernel.arch.instructions.wait_limits
        return bool(limits) and code["category"][row] == "scalar memory"
    is_load = code["category"][row].endswith("memory") and code["operation"][row].reads
    # Without the kernel's own start, a base in the first registers may be any pointer.
    is_data = code["category"][row] == "global memory" and code["accesses"][row] != 0
    is_data = is_data and (code["accesses"][row] > 0 or not kernel.launch)
    return is_load and not is_data and loads_arguments(found[1], row - found[0])


def _is_narrow(kernel: Subject, costs: "pd.Series[Any]") -> bool:
    """Words are narrow only where so many of them fill the queue."""
    row = largest(costs)
    own, found = kernel.code.loc[row].to_dict(), kernel.graph(row)
    operation = own["operation"]
    if own["category"] != "global memory" or named(operation) != "load" or not operation.width:
        return False
    if own["pattern"] in (STRIDED, DEPENDENT, "uniform") or operation.width > _NARROW_LOAD:
        return False
    if (
        own["pattern"] != CONTIGUOUS
        and found
        and address_source(found[1], row - found[0]) is not None
    ):
        return False
    queued = kernel.code["pipe"][costs.index].sum() >= costs.sum() / 3
    return bool(operation.width < _NARROW_LOAD or queued)


def _distance(kernel: Subject, row: int) -> dict[str, Any]:
    """How many instructions lie between a load and the wait for it, and how many are loads."""
    charged = charges(kernel.capture)
    own = charged[(charged["cause"] == row) & (charged["wait"] != row)]
    wait = int(own["wait"][largest(own["count"])]) if len(own) else row
    if wait <= row:
        return {"distance": None, "next_trip": wait < row}
    between = kernel.code.loc[row + 1 : wait - 1]
    loads = sum(one.reads for one in between["operation"][between["category"] == "global memory"])
    return {"distance": len(between), "loads_between": loads, "wait": kernel.location(wait)}


def lds_pressure(kernel: Subject) -> Iterator[Fault]:
    code = kernel.of("LDS")
    costs = code["memory"] + code["pipe"]
    if kernel.share(costs) >= NOTABLE:
        row = kernel.costliest(costs)
        facts = {"degree": code["units"][row] / code["least_units"][row]}
        facts["exchange"] = code["operation"][row].exchange
        yield Fault("lds_pressure", costs, _UNSURE * kernel.share(costs), facts, row)


def limit(kernel: Subject) -> Fault | None:
    """The limit of the GPU that the kernel comes closest to, if it comes close."""
    costs, demand = kernel.code["own"], kernel.demand
    loads = {name: load for name, load in kernel.loads().items() if BOUND <= load <= _AT_MOST}
    if demand and not demand.counted:  # samples alone overstate how often instructions issue
        loads = {name: load for name, load in loads.items() if name not in ("issue", "matrix")}
    if loads and demand:
        name = max(loads, key=loads.__getitem__)
        facts: dict[str, Any] = {
            "limit": name,
            "load": min(loads[name], 1),
            "counted": demand.counted,
        }
        if name == "HBM" and demand.peaks:
            facts |= {"traffic": demand.traffic(), "peak": demand.peaks.bytes_per_s}
            facts["seconds"] = demand.seconds
        kind = "compute_bound" if name in ("issue", "matrix") else "bandwidth_bound"
        return Fault(kind, costs, 1 - facts["load"], facts)
    arithmetic = kernel.of("vector arithmetic", "matrix")
    held = {
        "matrix": kernel.share(kernel.of("matrix")["working"]) / _HELD_BY_MATRIX,
        "issue": kernel.share(arithmetic[["issued", "pipe"]].to_numpy()) / _HELD_BY_ARITHMETIC,
    }
    name = "matrix" if held["matrix"] >= 1 else "issue"
    # Counts would have shown the limit. Without them, the waves at least must be there.
    if held[name] < 1 or (name == "matrix" and demand and demand.counted and demand.peaks):
        return None
    if kernel.offered_waves < 1:
        return None
    costs = (kernel.of("matrix") if name == "matrix" else arithmetic)["working"]
    return Fault("compute_bound", costs, np.nan, {"limit": name, "load": None})


def is_out_of_reach(kernel: Subject, bound: Fault | None) -> bool:
    """Whether less waiting would gain little, since the GPU is busy meanwhile."""
    if any(load > _AT_MOST for load in kernel.loads().values()):
        return True
    if bound is None:
        return False
    return bound.kind == "compute_bound" or _is_full(kernel) or bound.facts["load"] >= _FULL
