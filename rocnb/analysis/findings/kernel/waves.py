"""Faults of whole waves: lanes that sit out, waves that wait for others, and too few waves."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.kernel.subject import MIN_SAMPLES, NOTABLE, Fault, Subject, largest
from rocnb.analysis.kernels.occupancy import room_for_more
from rocnb.analysis.sampling.code import graph_at
from rocnb.analysis.sampling.origins import branch_on

_FEW_LANES = 0.65  # of those that were launched
_UNEVEN = 0.6  # of the busiest wave's runs, in the mean wave
_SLIGHT = 0.02  # of a kernel's samples
_SATURATED = (0.55, 1.15)  # the share of issue slots that a kernel bound by them is seen to need
_EVEN_BARRIERS = 0.3  # of the waiting, which fewer barriers save where the work is even
_LONG_LOOP = 32  # trips
_MOST_PARTINGS = 12


def divergence(kernel: Subject) -> Iterator[Fault]:
    code, launch = kernel.code, kernel.launch
    # Lanes that the workgroup's size leaves empty are another finding.
    whole = launch.behaviour.launched_lanes if launch else code["measured_lanes"].max()
    lanes = code["measured_lanes"].fillna(code["lanes"])
    inferred = lanes[code["own"] > 0].isna().any() and _parts_on_data(kernel)
    lanes = lanes.fillna(code["parted_lanes"]) if inferred else lanes
    used = (lanes / whole)[lanes <= _FEW_LANES * whole]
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
        if (branch := _branch_before(kernel, int(str(row)))) is not None:
            losses[branch] = losses.get(branch, 0) + cost
    facts = {"lanes": np.average(lanes[used.index], weights=costs), "launched": whole}
    facts |= {"work": kernel.location(kernel.costliest(costs)), "branch_known": bool(losses)}
    measured = code["measured_lanes"][largest(costs)] > 0
    facts["basis"] = "masks" if measured else "issue" if inferred else "code"
    row = kernel.costliest(pd.Series(losses)) if losses else None
    yield Fault("divergence", costs, part, facts, row)


def _branch_before(kernel: Subject, row: int) -> int | None:
    launch = kernel.launch
    if not launch or row not in launch.table.index:
        return None
    parting = launch.behaviour.parting(row - launch.first)
    if parting is None:
        return None
    # The comparison may have been merged into an earlier line, or the branch have no line.
    branch = branch_on(graph_at(kernel.capture, launch.first)[1], parting)
    rows = [launch.first + at for at in (branch, parting) if at is not None]
    return next((one for one in rows if pd.notna(kernel.code["line"][one])), rows[0])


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
    own = code.loc[launch.table.index]
    rate = own["issued"].sum() / own["parted_runs"].sum()
    sides = [own.iloc[side] for side in launch.behaviour.parted_by(parting)]
    return all(
        side["issued"].sum() >= max(0.7 * rate * side["parted_runs"].sum(), 30) for side in sides
    )


def uneven_barriers(kernel: Subject) -> Iterator[Fault]:
    """Some waves do the work, while the others wait for them."""
    code, waits = kernel.code, kernel.share(kernel.code["barrier"])
    if waits < _SLIGHT or not kernel.launch:
        return
    at_work = (code["runs"] / kernel.launch.behaviour.waves / code["busiest"]).dropna()
    at_work = at_work[at_work <= _UNEVEN]
    costs = (code["working"] + code["memory"])[at_work.index]
    # While one wave does it, so many others wait.
    explained = kernel.share(costs * (1 / at_work - 1))
    part = min(waits if kernel.demand else max(waits, kernel.share(costs)), 2 * explained)
    if (part := min(part, kernel.headroom())) >= NOTABLE:
        row = kernel.costliest(costs)
        waves = -(
            -np.prod(kernel.launch.typical.launch.workgroup) // kernel.launch.behaviour.wave_size
        )
        facts = {"working": max(round(at_work[row] * waves), 1), "waves": waves}
        facts["barrier"] = kernel.location(_barrier(kernel))
        yield Fault("barriers", code["barrier"], part, facts, row)


def barriers(kernel: Subject) -> Iterator[Fault]:
    costs = kernel.code["barrier"]
    if kernel.share(costs) >= NOTABLE:
        even = bool(kernel.code["runs"][kernel.code["own"] > 0].notna().all())
        part = kernel.share(costs) * (_EVEN_BARRIERS if even else 2 * _EVEN_BARRIERS)
        yield Fault("barriers", costs, part, {"working": None, "even": even}, _barrier(kernel))


def _barrier(kernel: Subject) -> int:
    """The one with most samples. A wave that waits may be seen at the next instruction."""
    code = kernel.code
    barrier = code.index.to_series().where(code["category"] == "barrier").ffill(limit=2)
    rows = barrier.fillna(code.index.to_series()).astype(int)
    return kernel.costliest(code["barrier"].groupby(rows).sum())


def low_occupancy(kernel: Subject) -> Iterator[Fault]:
    """Few waves matter only where the kernel waits, since more would fill that time."""
    code, facts = kernel.code, kernel.facts
    if facts.get("occupancy_percent", 100) > 50 or kernel.share(code["memory"]) < 2 * NOTABLE:
        return
    room: Any = room_for_more(kernel.capture, kernel.kernel_id)
    if room is None or (waves := np.fmin(room.waves, kernel.offered_waves)) <= facts["occupancy"]:
        return
    costs = code["memory"] + code["barrier"]
    part = kernel.share(costs) * (1 - facts["occupancy"] / waves)
    # Fewer registers cost something too: smaller tiles, or spills.
    yield Fault("low_occupancy", costs, part / (2 if room.limit == "VGPRs" else 1), {"room": room})
