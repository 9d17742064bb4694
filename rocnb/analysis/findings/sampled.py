"""Findings from PC samples: each kernel's faults, with one finding for each cause."""

import math
from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.elapsed.saving import kernel_bound, kernel_saving
from rocnb.analysis.findings.finding import LIMITS, Finding
from rocnb.analysis.findings.kernel import accesses, divergence, traced, waiting, waves
from rocnb.analysis.findings.kernel.subject import MIN_SAMPLES, NOTABLE, Fault, Subject, subjects
from rocnb.analysis.kernels.authors import is_triton
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.sampling.tally import unit
from rocnb.capture import Capture
from rocnb.capture.names import follows_its_caller

__all__ = ["LOW_OCCUPANCY", "MIN_SAMPLES", "rule"]

LOW_OCCUPANCY = 3  # waves, below which it is worth a word even with no samples
# The code shows these.
_CAUSES = (
    accesses.spills,
    accesses.atomic_contention,
    accesses.poor_coalescing,
    accesses.bank_conflicts,
    divergence.divergence,
    waves.uneven_barriers,
    accesses.dependent_loads,
    traced.late_prefetches,
    traced.matrix_dependencies,
)
# These are ways of waiting, which a cause may explain. Each gets what those before it leave.
_SYMPTOMS = (waves.low_occupancy, waiting.memory_latency, waiting.lds_pressure, waves.barriers)
# Whoever calls a library's kernel chooses its data.
_FOR_CALLERS = (accesses.atomic_contention, accesses.poor_coalescing)
_NO_LINE = ("low_occupancy", *LIMITS)
_WORTH = 0.05  # of a kernel's time


def rule(capture: Capture) -> Iterator[Finding]:
    for kernel in subjects(without_warm_up(capture)):
        if len(kernel.code):
            yield from (_finding(kernel, fault) for fault in _faults(kernel))


def _faults(kernel: Subject) -> list[Fault]:
    faults: list[Fault] = []
    for_callers = _FOR_CALLERS if follows_its_caller(kernel.facts.get("kernel", "")) else ()
    for check in for_callers if kernel.is_library else _CAUSES:
        for fault in check(kernel):
            # The same samples are not a second cause.
            claimed = fault.costs.index.isin([row for one in faults for row in one.costs.index])
            if (
                fault.kind not in ("dependent_loads", "late_prefetch")
                or fault.costs[claimed].sum() < fault.costs.sum() / 2
            ):
                faults.append(fault)
    explained = sum(fault.part for fault in faults)
    bound = waiting.limit(kernel) if explained < 1.5 * NOTABLE else None
    if not kernel.is_library and not waiting.is_out_of_reach(kernel, bound):
        faults += _symptoms(kernel, faults)
    if bound and sum(fault.part for fault in faults) < 1.5 * NOTABLE:
        faults.append(bound)
    return faults


def _symptoms(kernel: Subject, causes: list[Fault]) -> Iterator[Fault]:
    left = kernel.headroom() - sum(fault.part for fault in causes)
    kinds = {fault.kind for fault in causes}
    # Without a launch's time, nothing says how much of the waiting a cause leaves.
    most = max((fault.part for fault in causes), default=math.inf)
    if not kernel.demand and not kinds <= {"spills", *traced.KINDS}:
        left = min(left, 0.9 * most)
    claimed = {row for fault in causes for row in fault.costs.index[fault.costs > 0]}
    for check in _SYMPTOMS:
        for fault in check(kernel):
            if fault.kind in kinds or kernel.costliest(fault.costs) in claimed:
                continue
            fault.part = min(fault.part, left)
            if fault.part >= (NOTABLE if causes and kernel.demand else _WORTH):
                left -= fault.part
                claimed |= set(fault.costs.index) if fault.kind == "low_occupancy" else set()
                yield fault


def _finding(kernel: Subject, fault: Fault) -> Finding:
    capture, code = kernel.capture, kernel.code
    row = kernel.costliest(fault.costs) if fault.row is None else fault.row
    known = (code["instruction"][row], *(fault.place or kernel.place(row)))
    instruction, file, line = (None if pd.isna(one) else one for one in known)
    cost = min(round(fault.costs.sum()), kernel.samples)
    placed = code[["file", "line"]].dropna()
    facts = {
        "cost": cost,
        "unit": unit(capture),
        "kernel_samples": kernel.samples,
        "offset": code["offset"][row],
        "instruction": instruction,
        "location": kernel.location(row, fault.place),
        "estimated": code.loc[fault.costs.index[fault.costs > 0], "estimated"].any(),
        "host_trap": code["unknown"].any(),
        "terms": kernel.arch.terms,
        "library": kernel.is_library,
        # With no line to sum them by, it stands for all such instructions.
        "one_of_many": line is None and (fault.costs > 0).sum() > 1,
        "has_lines": len(placed) > 0,
        "triton": len(placed) > 0 and is_triton(capture, *placed.iloc[0]),
        "confirmed": None,
    }
    name, variant = kernel.facts.get("kernel"), kernel.facts.get("variant")
    is_limit = fault.kind in LIMITS
    gain_ns = None if math.isnan(fault.part) else kernel_saving(capture, name, variant, fault.part)
    estimate_ns = None if is_limit else gain_ns
    if estimate_ns is not None:
        gain_ns = max(kernel_bound(capture, name, variant), estimate_ns)
    if fault.kind in _NO_LINE or kernel.is_library:
        file = line = None
    line = line and int(line)
    samples = cost if is_limit else round(fault.part * kernel.samples)
    facts = kernel.facts | facts | fault.facts
    return Finding(
        fault.kind, gain_ns, facts, name, variant, file, line, samples, False, estimate_ns
    )
