"""Findings that counter metrics bear out. They look metrics up by name, as ids vary by version."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rocnb.analysis.counters.roofline import KEYS, LEVELS
from rocnb.analysis.counters.tables import every_metric
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.tables import kernels
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.capture import Capture

_NOTABLE_PERCENT = 1  # of all kernel time
_CONFLICTS = 0.25  # for each access
_EXTRA_CYCLES = 0.5  # for each instruction, which takes at least two
_LOST_CYCLES = 0.02  # of a compute unit's
_SCATTERED_LOOKUPS = 24  # in L1, for each instruction; a contiguous one needs up to 16
_BUSY_L1_PERCENT = 25
_BOUND_PERCENT = 60


@dataclass(frozen=True)
class _Kernel:
    facts: dict[Any, Any]  # its row in the kernel table
    metrics: dict[tuple[int, str], dict[Any, Any]]  # those with a value, by block and name

    def value(self, block: int, metric: str) -> float:
        """NaN where unknown, so that no comparison holds."""
        return float(self.metrics.get((block, metric), {}).get("value", math.nan))

    def finding(self, kind: str, part: float, **facts: Any) -> Finding:
        """`part` is the share of the kernel's time that could be saved."""
        total_ns, kernel, variant = (self.facts[name] for name in ("total_ns", "kernel", "variant"))
        gain_ns = None if math.isnan(part) else round(total_ns * min(max(part, 0), 1))
        return Finding(kind, gain_ns, facts | {"total_ns": total_ns}, kernel, variant)


def rule(capture: Capture) -> Iterator[Finding]:
    known = every_metric(capture).dropna(subset="value")
    if known.empty:
        return
    table = kernels(without_warm_up(capture))
    notable = table.loc[table["percent"] >= _NOTABLE_PERCENT, ["kernel", "variant", "total_ns"]]
    for _, own in notable.merge(known).groupby(KEYS, dropna=False, sort=False, observed=True):
        rows = own.to_dict("records")
        kernel = _Kernel(rows[0], {(row["block"], row["metric"]): row for row in rows})
        for check in (_bank_conflicts, _poor_coalescing, _bound):
            yield from check(kernel)


def _bank_conflicts(kernel: _Kernel) -> Iterator[Finding]:
    conflicts = kernel.value(12, "Bank Conflicts/Access")
    if math.isnan(conflicts):
        yield from _conflict_cycles(kernel)
    if not conflicts >= _CONFLICTS:
        return
    wasted = conflicts / (conflicts + 1)
    lost = wasted * kernel.value(12, "Utilization") / 100
    if math.isnan(lost) or lost >= _LOST_CYCLES:
        yield kernel.finding("bank_conflicts", lost, conflicts=conflicts, wasted=wasted, lost=lost)


def _conflict_cycles(kernel: _Kernel) -> Iterator[Finding]:
    """Without the count of accesses, the lost cycles are held against the launch's duration."""
    lost = kernel.value(12, "Conflict Time") / 100
    extra = kernel.value(12, "Conflict Cycles per Instruction")
    if lost >= _LOST_CYCLES and not extra < _EXTRA_CYCLES:
        yield kernel.finding("bank_conflicts", lost, conflicts=None, extra=extra, lost=lost)


def _poor_coalescing(kernel: _Kernel) -> Iterator[Finding]:
    # The metric Coalescing alone would mislead, because it is at its worst for contiguous doubles
    # too. Its formula is 16 * instructions / requests, so it does give the instructions.
    coalescing = kernel.value(16, "Coalescing")
    instructions = kernel.value(16, "Total Req") * coalescing / 100 / 16
    lookups = kernel.value(16, "Cache Accesses") / instructions if instructions else 0
    if not lookups >= _SCATTERED_LOOKUPS or kernel.value(16, "Utilization") < _BUSY_L1_PERCENT:
        return
    yield kernel.finding("poor_coalescing", 1 - 4 / lookups, lookups=lookups, coalescing=coalescing)


def _bound(kernel: _Kernel) -> Iterator[Finding]:
    """Finds the one limit that the kernel comes closest to, if it comes close."""
    limits = [
        (row["percent"], LEVELS.get(name, name[:4]), row)
        for (block, name), row in kernel.metrics.items()
        if block == 4 and row["percent"] is not None
    ]
    # Integer work and mixed types fill a pipeline without nearing any one ceiling.
    for pipeline in ("VALU", "MFMA"):
        if (busy := kernel.value(2, f"{pipeline} Utilization")) > 0:
            limits.append((busy, pipeline, {}))
    percent, limit, rate = max(limits, key=lambda one: one[:2], default=(0, "", {}))
    if percent >= _BOUND_PERCENT:
        kind = "bandwidth_bound" if limit in LEVELS.values() else "compute_bound"
        yield kernel.finding(kind, 1 - percent / 100, percent=percent, limit=limit, rate=rate)
