"""Faults of single accesses: what they waste, what they collide with, and what they wait for."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.kernel.subject import NOTABLE, Fault, Subject, largest
from rocnb.analysis.flow.origins import address_source
from rocnb.analysis.lanes.patterns import CONTIGUOUS, DEPENDENT, STRIDED, UNIFORM
from rocnb.analysis.source import source_texts
from rocnb.arch.model import Operation

_WASTEFUL = 1.8  # times the fetches that its bytes need
_CONFLICTING, _SEVERE = 1.5, 4  # times the cycles that it would take with no conflict
_STRAY = 0.2  # of the words; a few meet where a wave spans several rows of a padded tile
_SMALL = 0.01  # of a kernel's samples: enough for a fault that is certain and easy to mend
_WORTH = 0.05  # of a kernel's time
_FEW_FETCHES = 4
_SCATTER_COST = 4  # a scattered fetch costs at most this many contiguous ones
_UPDATE_SECONDS = 20e-9  # the longest that an atomic update holds its address
_FEW_ADDRESSES, _MANY_UPDATES = 4096, 256  # and for each of them
_OF_ALL_WAVES = 0.9
_LOADS_TRACED = 64
_WORD = 4  # bytes
_MASKED = re.compile(r"\]\)*\s*(&|%|>>)\s*\w")


def _costs(code: pd.DataFrame) -> "pd.Series[int]":
    return code["memory"] + code["pipe"]


def _pooled(samples: float, work: "pd.Series[float]", costs: "pd.Series[int]") -> Any:
    """Divides samples as the work does, unless that of the costly accesses is unknown."""
    is_known = work.sum() > 0 and costs[work.isna()].sum() <= NOTABLE * costs.sum()
    return (samples * work / work.sum()).fillna(0) if is_known else 0.0 * costs


def _having(code: pd.DataFrame, field: str) -> "pd.Series[bool]":
    return pd.Series(
        [bool(one and getattr(one, field)) for one in code["operation"]], code.index, bool
    )


def named(operation: Operation) -> str:
    return "atomic" if operation.atomic else "load" if operation.reads else "store"


def _described(kernel: Subject, row: int) -> dict[str, Any]:
    own: Any = kernel.code.loc[row]
    return {
        "access": named(own["operation"]),
        "stride": own["stride"],
        "width": own["operation"].width,
    }


def poor_coalescing(kernel: Subject) -> Iterator[Fault]:
    code = kernel.of("global memory")
    if STRIDED not in code["pattern"].tolist():
        return
    wasteful = (code["pattern"] == STRIDED) & (code["units"] >= _WASTEFUL * code["least_units"])
    # A few addresses that many lanes share are a broadcast.
    wasteful &= code["units"] - code["least_units"] >= np.minimum(code["sharing"], _FEW_FETCHES)
    # The cache serves the rest of a struct. Only timing can show that its parts cost a store more.
    wasteful &= (code["completed"] != 1) | (~_having(code, "reads") & bool(kernel.demand))
    # Lanes that update one address contend, however far apart the addresses are.
    wasteful &= ~(_having(code, "atomic") & (code["sharing"] >= 2))
    wasteful[[row for row in code.index[wasteful] if _is_narrowed(kernel, row)]] = False
    if not (kernel.launch and wasteful.any()):
        return
    demand, waste = kernel.demand, 1 - code["least_units"] / code["units"]
    accesses = demand.accesses[code.index] if demand else code["accesses"]
    fetches = accesses * code["units"].fillna(kernel.launch.behaviour.wave_size)
    # The wait may fall on any access, since the wasteful one fills the queues for all.
    weights = _pooled(kernel.held_by_memory * kernel.samples, fetches, _costs(code)) * waste
    costs = pd.concat([weights, _costs(code) * waste], axis=1).max(axis=1)[wasteful]
    for own in kernel.by_line(costs):
        rows, part = own.index, kernel.share(own)
        if demand:
            wasted = (fetches * waste * code["fetched"] / code["units"])[rows].sum(skipna=False)
            most = _SCATTER_COST * demand.share_of_memory(wasted) + demand.shares["L1"][rows].sum()
            part = min(part, kernel.headroom(rows, 1 - waste[rows]), most)
        if (part := part * kernel.launch.typical.share) >= _WORTH:
            row = largest(own)
            facts = {name: code[name][row] for name in ("used", "fetched", "units", "least_units")}
            yield Fault("poor_coalescing", own, part, facts | _described(kernel, row))


def _is_narrowed(kernel: Subject, row: int) -> bool:
    """Of `in[i] & 255` a compiler loads one byte, though the source reads every word."""
    code = kernel.code
    if abs(code["stride"][row]) > _WORD or not code["operation"][row].reads:
        return False
    (text,) = source_texts(kernel.capture, [code["file"][row]], [code["line"][row]])
    return pd.notna(text) and bool(_MASKED.search(text))


def bank_conflicts(kernel: Subject) -> Iterator[Fault]:
    if (code := kernel.of("LDS")).empty:
        return
    degree = code["units"] / code["least_units"]
    conflicting = (degree >= _CONFLICTING) & ((code["colliding"] >= _STRAY) | (degree > 2.5))
    if not (kernel.launch and conflicting.any()):
        return
    waste = 1 - 1 / degree
    # Of two accesses that one wait covers, the slower one holds it.
    cycles = code["accesses"] * code["units"].fillna(1)
    pooled = _pooled(_costs(code).sum(), cycles, _costs(code))
    costs = pd.concat([pooled, _costs(code)], axis=1).max(axis=1)[conflicting]
    for own in kernel.by_line(costs):
        rows, row = own.index, largest(own)
        part, least = kernel.share(own * waste[rows]), _SMALL if degree[row] >= _SEVERE else _WORTH
        if kernel.demand and kernel.demand.known:
            lost = (kernel.demand.shares["LDS"][rows] * waste[rows]).sum()
            part = max(min(part, 2 * lost), min(lost, kernel.held_by_memory))
            part, least = min(part, kernel.headroom(left=1 / degree[rows])), _WORTH
        if (part := part * kernel.launch.typical.share) >= least:
            facts = {"degree": degree[row], **_described(kernel, row)}
            yield Fault("bank_conflicts", own, part, facts)


def spills(kernel: Subject) -> Iterator[Fault]:
    code = kernel.of("scratch memory")
    costs = code["memory"] + code["own"]
    if kernel.share(costs) < _SMALL or not kernel.arch.instructions:
        return
    indexed = code["instruction"].map(kernel.arch.instructions.indexes_scratch).astype(bool)
    # An array is filled at fixed places too, and those do not make it a spill.
    count = kernel.facts.get("spills")
    array = count == 0 or costs[indexed].sum() > NOTABLE * costs.sum()
    part = min(kernel.share(costs), 1, kernel.headroom(left=0.0 * costs))
    row = kernel.costliest(costs[indexed] if array and indexed.any() else costs)
    yield Fault("spills", costs, part, {"array": array, "spills": count}, row)


def atomic_contention(kernel: Subject) -> Iterator[Fault]:
    code = kernel.of("global memory", "LDS")
    if not any(one.atomic for one in code["operation"]):
        return
    atomics = code[_having(code, "atomic")]
    # One that returns nothing may have no samples, though everything queues behind it.
    for own in kernel.by_line(_costs(atomics) + atomics["own"] + 1):
        yield from _contended(kernel, atomics.loc[own.index], own)


def _contended(kernel: Subject, atomics: pd.DataFrame, own: "pd.Series[int]") -> Iterator[Fault]:
    launch, code = kernel.launch, kernel.code
    row = largest(own + own.max() * atomics["pattern"].notna())
    one, accesses = atomics.loc[row], atomics["accesses"].sum(skipna=False)
    if launch and accesses < _OF_ALL_WAVES * launch.behaviour.waves:
        return  # each workgroup has summed its own
    updates = accesses * one["sharing" if one["pattern"] == UNIFORM else "lanes"]
    extents = launch.behaviour.extents if launch else {}
    start, end = extents.get(row - launch.first if launch else 0, (0, math.inf))
    addresses = (end - start) / (one["operation"].width or 4)
    crowded = addresses <= _FEW_ADDRESSES and updates >= _MANY_UPDATES * addresses
    if not (crowded or one["sharing"] >= 2 or one["pattern"] == DEPENDENT):
        return
    # A float's update may be a loop of loads and exchanges, all on the atomic's line.
    line = code[
        kernel.on_lines_of(np.array([row])) & ~_is_plain_load(code) | code.index.isin(own.index)
    ]
    costs = line["memory"] + line["working"]
    part = max(kernel.share(costs), _queued_behind(kernel, own.index) if crowded else 0)
    if crowded and kernel.demand:
        part = min(part, updates * _UPDATE_SECONDS / kernel.demand.seconds)
    if (part := min(part, kernel.headroom(left=0.0 * costs))) >= NOTABLE:
        facts = {"sharing": one["sharing"], "in_lds": one["category"] == "LDS", "updates": updates}
        facts["addresses"] = addresses if crowded else None
        yield Fault("atomic_contention", costs, part, facts, row)


def _queued_behind(kernel: Subject, rows: Any) -> float:
    """If all waves start together, nothing before an atomic's loop has one ahead of it."""
    found = kernel.graph(rows.min())
    if not found or not kernel.offered_waves <= kernel.facts.get("occupancy", math.nan):
        return kernel.held_by_memory
    (first, graph), start = found, rows.min() - found[0]
    around = (loop for loop in graph.loops if graph.block_of[start] in loop.blocks)
    start = next((graph.blocks[min(loop.blocks)][0] for loop in around), start)
    before = kernel.code.loc[first : first + start - 1]
    return kernel.held_by_memory - kernel.share(before["memory"] + before["barrier"])


def _is_plain_load(code: pd.DataFrame) -> "pd.Series[bool]":
    return (code["category"] == "global memory") & (code["pattern"] == CONTIGUOUS)


def dependent_loads(kernel: Subject) -> Iterator[Fault]:
    code = kernel.of("global memory", "scalar memory")
    costs = _costs(code)[_having(code, "reads") & ~_having(code, "atomic")]
    if kernel.share(costs) < NOTABLE:
        return
    sources = {}
    for row in costs[costs > 0].nlargest(_LOADS_TRACED).index:
        if (source := _chained_source(kernel, row)) is not None:
            sources[row] = source
    chained = costs[list(sources)]
    # The load of an index is part of the chain, though only the next load has to wait for it.
    whole = costs[costs.index.isin([*sources, *sources.values()])]
    part = min(kernel.share(whole), kernel.headroom())
    if kernel.share(chained) >= NOTABLE and part >= NOTABLE:
        row = kernel.costliest(chained)
        origin = kernel.location(sources[row])
        # The compiler may have unrolled the loop, so that each copy feeds the next.
        is_copy = origin == kernel.location(row) and sources[row] in sources and _loop(kernel, row)
        facts = {"origin": origin, "from_itself": sources[row] == row or bool(is_copy)}
        facts["gather"] = code["pattern"][row] == DEPENDENT
        yield Fault("dependent_loads", whole, part, facts, row)


def _chained_source(kernel: Subject, row: int) -> int | None:
    """A base that was loaded before the loop delays no trip of it."""
    if kernel.code["computed"][row] == 1 or not (found := kernel.graph(row)):
        return None
    first, graph = found
    source = address_source(graph, row - first)
    if source is None:
        return None
    loop = _loop(kernel, row)
    in_step = not loop or graph.block_of[source] in loop.blocks
    return first + source if in_step or kernel.code["pattern"][row] == DEPENDENT else None


def _loop(kernel: Subject, row: int) -> Any:
    first, graph = kernel.graph(row) or (0, None)
    return graph and graph.loop_around(row - first)
