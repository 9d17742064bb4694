"""Faults of whole waves: waves that wait for others, and too few waves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rocnb.analysis.findings.kernel.subject import NOTABLE, Fault, Subject
from rocnb.analysis.kernels.occupancy import room_for_more

_UNEVEN = 0.6  # of the busiest wave's runs, in the mean wave
_SLIGHT = 0.02  # of a kernel's samples
_EVEN_BARRIERS = 0.3  # of the waiting, which fewer barriers save where the work is even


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
