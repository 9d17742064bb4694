"""Findings that counter metrics bear out. They look metrics up by name, as ids vary by version."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rocnb.analysis.counters.roofline import KEYS, LEVELS
from rocnb.analysis.counters.tables import every_metric
from rocnb.analysis.findings.finding import Finding, duration, named
from rocnb.analysis.kernels.steady import steady
from rocnb.analysis.kernels.tables import kernels
from rocnb.capture import Capture

_NOTABLE_PERCENT = 1  # of all kernel time
_CONFLICTS = 0.25  # for each access
_LOST_CYCLES = 0.02  # of a compute unit's
_CONTIGUOUS_LOOKUPS, _SCATTERED_LOOKUPS = 16, 24  # for each instruction
_BUSY_L1_PERCENT = 25
_BOUND_PERCENT = 60
_BANDWIDTH_ADVICE = {
    "HBM": "Move fewer bytes: fuse it with its neighbours, use narrower types, or tile for reuse.",
    "L2": "Reuse data in LDS or registers, with larger tiles.",
    "L1": "Keep reused values in registers or LDS, and load 16 bytes at a time.",
    "LDS": "Keep more of each tile in registers, so that each value is read from LDS less often.",
}
_COMPUTE_ADVICE = {
    "VALU": "Do less arithmetic, use narrower or packed types, or move products to matrix cores.",
    "MFMA": "Only fewer operations or a narrower type, such as BF16 or FP8, will gain much.",
}
_UNITS = {"VALU": "vector ALUs", "MFMA": "matrix cores"}


@dataclass(frozen=True)
class _Kernel:
    facts: dict[Any, Any]  # its row in the kernel table
    metrics: dict[tuple[int, str], dict[Any, Any]]  # those with a value, by block and name

    @property
    def name(self) -> str:
        return named(self.facts["kernel"])

    def value(self, block: int, metric: str) -> float:
        """NaN where unknown, so that no comparison holds."""
        return float(self.metrics.get((block, metric), {}).get("value", math.nan))

    def finding(self, kind: str, message: str, advice: str, evidence: str, part: float) -> Finding:
        """`part` of its time could be saved."""
        total = self.facts["total_ns"]
        return Finding(
            kind=kind,
            message=message,
            advice=advice,
            evidence=f"{evidence} It takes {duration(total)} under counters.",
            gain_ns=None if math.isnan(part) else round(total * min(max(part, 0), 1)),
            kernel=self.facts["kernel"],
            variant=self.facts["variant"],
        )


def rule(capture: Capture) -> Iterator[Finding]:
    known = every_metric(capture).dropna(subset="value")
    if known.empty:
        return
    table = kernels(steady(capture))
    notable = table.loc[table["percent"] >= _NOTABLE_PERCENT, ["kernel", "variant", "total_ns"]]
    for _, own in notable.merge(known).groupby(KEYS, dropna=False, sort=False, observed=True):
        rows = own.to_dict("records")
        kernel = _Kernel(rows[0], {(row["block"], row["metric"]): row for row in rows})
        for check in (_bank_conflicts, _poor_coalescing, _bound):
            yield from check(kernel)


def _bank_conflicts(kernel: _Kernel) -> Iterator[Finding]:
    conflicts = kernel.value(12, "Bank Conflicts/Access")
    if not conflicts >= _CONFLICTS:
        return
    wasted = conflicts / (conflicts + 1)
    lost = wasted * kernel.value(12, "Utilization") / 100
    if lost < _LOST_CYCLES:
        return
    cost = "" if math.isnan(lost) else f", or {lost:.0%} of all the cycles of a compute unit"
    yield kernel.finding(
        "bank_conflicts",
        f"LDS bank conflicts make the accesses of {kernel.name} take {conflicts + 1:.3g} times "
        "as long.",
        "Pad each row of the shared array, as in tile[32][33], or swizzle its index, so that "
        "neighbouring lanes use different banks.",
        f"{conflicts:.3g} conflicts for each access: {wasted:.0%} of the LDS's cycles{cost}.",
        lost,
    )


def _poor_coalescing(kernel: _Kernel) -> Iterator[Finding]:
    # Coalescing alone would mislead: it is at its worst for contiguous doubles too. It is
    # 16 times the instructions over the requests, though, which gives the instructions.
    instructions = kernel.value(16, "Total Req") * kernel.value(16, "Coalescing") / 100 / 16
    lookups = kernel.value(16, "Cache Accesses") / instructions if instructions else 0
    if not lookups >= _SCATTERED_LOOKUPS or kernel.value(16, "Utilization") < _BUSY_L1_PERCENT:
        return
    yield kernel.finding(
        "poor_coalescing",
        f"The memory accesses of {kernel.name} are scattered: an instruction needs {lookups:.0f} "
        "L1 lookups.",
        "Let neighbouring lanes touch neighbouring, aligned addresses: swap the indices, use a "
        "structure of arrays, or transpose through LDS.",
        f"A contiguous one needs 4 to {_CONTIGUOUS_LOOKUPS}, by its width. "
        f"Coalescing is {kernel.value(16, 'Coalescing'):.0f}%.",
        1 - 4 / lookups,
    )


def _bound(kernel: _Kernel) -> Iterator[Finding]:
    """By the one limit that the kernel comes closest to."""
    limits = []
    for (block, name), row in kernel.metrics.items():
        if block == 4 and row["percent"] is not None:
            unit = "GB/s" if name in LEVELS else "GIOP/s" if "IOPs" in name else "GFLOP/s"
            evidence = (
                f"{name} is {row['value']:,.0f} {unit}, against a {row['peak_kind']} "
                f"ceiling of {row['peak']:,.0f}."
            )
            limits.append((row["percent"], LEVELS.get(name, name[:4]), evidence))
    # Integer work and mixed types fill a pipeline without nearing any one ceiling.
    for pipeline in _UNITS:
        if (busy := kernel.value(2, f"{pipeline} Utilization")) > 0:
            limits.append((busy, pipeline, f"{pipeline} Utilization is {busy:.0f}%."))
    percent, limit, evidence = max(limits, default=(0, "", ""))
    if percent < _BOUND_PERCENT:
        return
    if limit == "HBM":
        evidence += " That is all traffic beyond L2, with what any Infinity Cache answers."
    if limit in _BANDWIDTH_ADVICE:
        message = f"{kernel.name} is bound by {limit} bandwidth, at {percent:.0f}% of the ceiling."
        kind, advice = "bandwidth_bound", _BANDWIDTH_ADVICE[limit]
    else:
        message = (
            f"{kernel.name} is bound by compute: the {_UNITS[limit]} are at {percent:.0f}% "
            "of what they can do."
        )
        kind, advice = "compute_bound", _COMPUTE_ADVICE[limit]
    yield kernel.finding(kind, message, advice, evidence, 1 - percent / 100)
