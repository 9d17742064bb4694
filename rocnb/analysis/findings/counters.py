"""Findings that counter metrics bear out. They look metrics up by name, as ids vary by version."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocnb.analysis.counters.roofline import KEYS, LEVELS
from rocnb.analysis.counters.tables import every_metric
from rocnb.analysis.elapsed.saving import kernel_saving
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.host import TINY_NS
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import kernel_ids_by_name
from rocnb.analysis.kernels.occupancy import launch_shapes
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.capture import Capture

_NOTABLE_PERCENT = 1  # of all kernel time
_CONFLICTS = 0.25  # for each access
_EXTRA_CYCLES = 0.5  # for each instruction, which takes at least two
_LOST_CYCLES = 0.02  # of a compute unit's
_SCATTERED_LOOKUPS = 24  # in L1, for each instruction; a contiguous one needs up to 16
_NO_CONFLICTS, _CONTIGUOUS_LOOKUPS = 0.05, 4.5
_BUSY_L1_PERCENT = 25
_SHORT_NS = 20_000  # much of such a launch goes to filling the GPU and draining it
_BOUND_PERCENT = 60


@dataclass(frozen=True)
class CountedKernel:
    capture: Capture
    facts: dict[Any, Any]  # its row in the kernel table
    metrics: dict[tuple[int, str], dict[Any, Any]]  # those with a value, by block and name

    def value(self, block: int, metric: str) -> float:
        """NaN where unknown, so that no comparison holds."""
        return float(self.metrics.get((block, metric), {}).get("value", math.nan))

    def finding(self, kind: str, part: float, expected: float = math.nan, **facts: Any) -> Finding:
        """`part` is the most of the kernel's time that a fix could save."""
        total_ns, kernel, variant = (self.facts[name] for name in ("total_ns", "kernel", "variant"))
        gain_ns, estimate_ns = (
            None if math.isnan(own) else kernel_saving(self.capture, kernel, variant, own)
            for own in (part, expected)
        )
        library = is_library_kernel(self.capture, self.facts["kernel_id"])
        facts |= {"total_ns": total_ns, "library": library, "by_counters": True}
        return Finding(kind, gain_ns, facts, kernel, variant, estimate_ns=estimate_ns)


def rule(capture: Capture) -> Iterator[Finding]:
    for kernel in counted_kernels(capture):
        yield from findings_of(kernel)


def counted_kernels(capture: Capture) -> Iterator[CountedKernel]:
    if capture["counters"].empty and capture["stored_metrics"].empty:
        return
    known = every_metric(capture).dropna(subset="value")
    if known.empty:
        return
    table = kernels(without_warm_up(capture))
    columns = ["kernel", "variant", "total_ns", "calls"]
    notable = table.loc[table["percent"] >= _NOTABLE_PERCENT, columns]
    notable = notable.assign(kernel_id=kernel_ids_by_name(capture, notable))
    for _, own in notable.merge(known).groupby(KEYS, dropna=False, sort=False, observed=True):
        rows = own.to_dict("records")
        yield CountedKernel(capture, rows[0], {(row["block"], row["metric"]): row for row in rows})


def findings_of(kernel: CountedKernel) -> Iterator[Finding]:
    # Whoever calls a library's kernel chooses its data, but not how it lays out its LDS.
    library = is_library_kernel(kernel.capture, kernel.facts["kernel_id"])
    for check in (_bank_conflicts, _poor_coalescing, _bound)[library:]:
        yield from check(kernel)


def ruled_out(kernel: CountedKernel) -> Iterator[str]:
    """The kinds of fault that the counters measured, and did not find."""
    if kernel.value(12, "Bank Conflicts/Access") < _NO_CONFLICTS:
        yield "bank_conflicts"
    if _lookups(kernel) <= _CONTIGUOUS_LOOKUPS:
        yield "poor_coalescing"


def _bank_conflicts(kernel: CountedKernel) -> Iterator[Finding]:
    conflicts = kernel.value(12, "Bank Conflicts/Access")
    if math.isnan(conflicts):
        yield from _conflict_cycles(kernel)
    if not conflicts >= _CONFLICTS:
        return
    wasted = conflicts / (conflicts + 1)
    lost = wasted * kernel.value(12, "Utilization") / 100
    if math.isnan(lost) or lost >= _LOST_CYCLES:
        yield kernel.finding(
            "bank_conflicts",
            lost,
            min(lost, _left(kernel)),
            conflicts=conflicts,
            wasted=wasted,
            lost=lost,
        )


def _conflict_cycles(kernel: CountedKernel) -> Iterator[Finding]:
    """Without the count of accesses, the lost cycles are held against the launch's duration."""
    lost = kernel.value(12, "Conflict Time") / 100
    extra = kernel.value(12, "Conflict Cycles per Instruction")
    if lost >= _LOST_CYCLES and not extra < _EXTRA_CYCLES:
        yield kernel.finding(
            "bank_conflicts", lost, min(lost, _left(kernel)), conflicts=None, extra=extra, lost=lost
        )


def _lookups(kernel: CountedKernel) -> float:
    # The metric Coalescing alone would mislead, because it is at its worst for contiguous doubles
    # too. Its formula is 16 * instructions / requests, so it does give the instructions.
    instructions = kernel.value(16, "Total Req") * kernel.value(16, "Coalescing") / 100 / 16
    return kernel.value(16, "Cache Accesses") / instructions if instructions else 0


def _poor_coalescing(kernel: CountedKernel) -> Iterator[Finding]:
    lookups, busy = _lookups(kernel), kernel.value(16, "Utilization")
    if not lookups >= _SCATTERED_LOOKUPS or busy < _BUSY_L1_PERCENT:
        return
    wasted = 1 - 4 / lookups
    expected = min(wasted * (1 if math.isnan(busy) else min(busy / 100, 1)), _left(kernel, "HBM"))
    facts = {"lookups": lookups, "coalescing": kernel.value(16, "Coalescing")}
    yield kernel.finding("poor_coalescing", wasted, expected, **facts)


def _limits(kernel: CountedKernel) -> list[tuple[float, str, dict[Any, Any]]]:
    """How near the kernel is to each ceiling, in percent, the nearest first."""
    limits = [
        (row["percent"], LEVELS.get(name, name[:4]), row)
        for (block, name), row in kernel.metrics.items()
        if block == 4 and row["percent"] is not None
    ]
    # Integer work and mixed types fill a pipeline without nearing any one ceiling.
    for pipeline in ("VALU", "MFMA"):
        if (busy := kernel.value(2, f"{pipeline} Utilization")) > 0:
            limits.append((busy, pipeline, {}))
    return sorted(limits, key=lambda one: one[:2], reverse=True)


def _left(kernel: CountedKernel, *inflated: str) -> float:
    """The part of its time that it can lose before it meets a ceiling that the fault leaves."""
    fixed = {"HBM", "VALU", "MFMA"}.difference(inflated)
    return 1 - next((percent for percent, name, _ in _limits(kernel) if name in fixed), 0) / 100


def _bound(kernel: CountedKernel) -> Iterator[Finding]:
    """Finds the one limit that the kernel comes closest to, if it comes close."""
    for percent, limit, rate in _limits(kernel)[:1]:
        if percent >= _BOUND_PERCENT:
            kind = "bandwidth_bound" if limit in LEVELS.values() else "compute_bound"
            yield kernel.finding(kind, 1 - percent / 100, percent=percent, limit=limit, rate=rate)


def nearest_limit(kernel: CountedKernel) -> Iterator[Finding]:
    """What limits a kernel that has no fault and nears no ceiling: its size, or else latency."""
    limits = _limits(kernel)
    if not limits:
        return
    shapes = launch_shapes(kernel.capture)
    own = shapes[shapes["kernel_id"] == kernel.facts["kernel_id"]].head(1)
    threads, groups, size, units = (
        own[name].astype(float).max()
        for name in ("threads", "workgroups", "wave_size", "compute_units")
    )
    waves = groups * np.ceil(threads / size)
    simds = units * kernel.capture["gpus"]["simds_per_cu"].astype(float).max()
    mean_ns = kernel.facts["total_ns"] / kernel.facts["calls"]
    facts = {"waves": waves, "waves_per_simd": waves / simds, "mean_ns": mean_ns}
    facts |= {"percent": limits[0][0], "limit": limits[0][1]}
    is_small = mean_ns < _SHORT_NS or waves < simds
    measured = {name for _, name, _ in limits}
    # A grid that leaves compute units empty has a finding from its launches already.
    if groups <= 0.75 * units and mean_ns >= TINY_NS:
        return
    if is_small or {"HBM", "VALU"} <= measured:
        yield kernel.finding("small_grid" if is_small else "memory_latency", math.nan, **facts)
