"""Lanes that sit out, and the branch that leaves them out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.kernel.branches import placed_branch
from rocnb.analysis.findings.kernel.subject import MIN_SAMPLES, NOTABLE, Fault, Subject, largest
from rocnb.analysis.sampling.code import graph_at

_FEW_LANES = 0.65  # of those that were launched
_SATURATED = (0.55, 1.15)  # the share of issue slots that a kernel bound by them is seen to need
_LONG_LOOP = 32  # trips
_MOST_PARTINGS = 12


def divergence(kernel: Subject) -> Iterator[Fault]:
    code, launch = kernel.code, kernel.launch
    # Lanes that the workgroup's size leaves empty are another finding.
    whole = launch.behaviour.launched_lanes if launch else code["measured_lanes"].max()
    lanes = code["measured_lanes"].fillna(code["lanes"])
    bounds, origins = _unfollowed(kernel)
    lanes, bounded = lanes.fillna(bounds), lanes.isna() & bounds.notna()
    inferred = lanes[code["own"] > 0].isna().any() and _parts_on_data(kernel)
    lanes = lanes.fillna(code["parted_lanes"]) if inferred else lanes
    used = (lanes / whole)[lanes <= _FEW_LANES * whole]
    if not code["own"][used.index].any():
        return
    # Compilers wrap an atomic in loops of their own. The fewer lanes run those, the better.
    accesses = kernel.of("global memory", "LDS")
    atomics = accesses.index[[one.atomic for one in accesses["operation"]]]
    used = used[~kernel.on_lines_of(atomics)[used.index]]
    # In a long loop, fewer and fuller waves would also wait less often.
    in_loop = code["busiest"] >= _LONG_LOOP
    costs = code["working"].mask(in_loop, code["own"] - code["barrier"])[used.index]
    # A wave that is ready waits behind all that the others issue, wherever it stands itself.
    if (issued := code["issued"].sum()) >= MIN_SAMPLES:
        elsewhere = code["pipe"].drop(used.index)[code["category"].str.endswith("arithmetic")]
        costs = costs + code["issued"][used.index] / issued * elsewhere.sum()
    if kernel.share(costs) < NOTABLE:
        return
    part = min(kernel.share(costs * (1 - used)), kernel.headroom(left=used))
    if part < NOTABLE:
        return
    losses: dict[int, float] = {}
    for row, cost in (costs * (1 - used)).nlargest(_MOST_PARTINGS).items():
        if (parting := _parting(kernel, origins.get(row, row))) is not None:
            losses[parting] = losses.get(parting, 0) + cost
    facts = {"lanes": np.average(lanes[used.index], weights=costs), "launched": whole}
    facts |= {"work": kernel.location(kernel.costliest(costs)), "branch_known": bool(losses)}
    facts["basis"] = "bound" if bounded[largest(costs)] else "issue" if inferred else "code"
    if code["measured_lanes"][largest(costs)] > 0:
        facts["basis"] = "masks"
    if not losses:
        yield Fault("divergence", costs, part, facts)
        return
    row, place = placed_branch(kernel, losses)
    yield Fault("divergence", costs, part, facts, row, place)


def _unfollowed(kernel: Subject) -> tuple["pd.Series[float]", dict[Any, int]]:
    """For code that the waves could not follow: its most lanes, and a row that leads to it.

    A called function has no more lanes than its fullest call.
    """
    code, launch = kernel.code, kernel.launch
    bounds = pd.Series(np.nan, code.index)
    if not launch:
        return bounds, {}
    graph, origins = graph_at(kernel.capture, launch.first)[1], {}
    if split := launch.behaviour.split():
        rows = [launch.first + at for at in split[0]]
        bounds[rows], origins = split[1], dict.fromkeys(rows, rows[0])
    flows, ends = graph.flows, [launch.first + end for _, end in graph.blocks]
    calls = [
        end - 1
        for end, flow, targets in zip(ends, flows, graph.targets, strict=True)
        if flow == "call" and not targets and code["runs"][end - 1] != 0
    ]
    if calls:
        # Functions are listed apart from their kernel, or after its end.
        last = max((end for end, flow in zip(ends, flows, strict=True) if flow == "end"), default=0)
        called = code.index[(code.index < launch.first) | (code.index >= last)]
        called = called[~(code["runs"][called] > 0)]
        lanes = code["lanes"][calls].fillna(bounds[calls])
        bounds[called] = lanes.max(skipna=False)
        emptiest = largest(-lanes.fillna(np.inf))
        origins |= dict.fromkeys(called, origins.get(emptiest, emptiest))
    return bounds, origins


def _parting(kernel: Subject, row: Any) -> int | None:
    """The row of the comparison, or else of the branch, that takes most lanes from this one."""
    launch = kernel.launch
    if not launch or not 0 <= row - launch.first < len(launch.behaviour.table):
        return None
    if (split := launch.behaviour.split()) and row - launch.first in split[0]:
        return launch.first + split[0][0]
    parting = launch.behaviour.parting(row - launch.first)
    return None if parting is None else launch.first + parting


def _parts_on_data(kernel: Subject) -> bool:
    """Without masks: whether both ways run, and as often as if every wave took both."""
    code, demand, launch = kernel.code, kernel.demand, kernel.launch
    if not (demand and launch and _SATURATED[0] <= demand.parted_issue <= _SATURATED[1]):
        return False
    if kernel.share(code["working"]) < 1 - 2 * NOTABLE:
        return False
    parted = code["issued"][code["parted_lanes"] < launch.behaviour.launched_lanes]
    if parted.empty:
        return False
    hottest = largest(parted)
    if (parting := launch.behaviour.parting(hottest - launch.first)) is None:
        return False
    own = code.loc[launch.table.index].assign(parted_runs=demand.parted_runs)
    rate = own["issued"].sum() / own["parted_runs"].sum()
    sides = [own.iloc[side] for side in launch.behaviour.parted_by(parting)]
    return all(
        side["issued"].sum() >= max(0.7 * rate * side["parted_runs"].sum(), 30) for side in sides
    )
