"""One metric's value for each kernel that ran on one kind of GPU."""

import ast
from typing import Any

import numpy as np

from rocnb.analysis.counters.machine import CONSTANTS, Machine
from rocnb.analysis.counters.metrics import formula
from rocnb.analysis.counters.metrics.definitions import Metric, is_counter
from rocnb.analysis.counters.readings import LAUNCH_FACTS, Numbers, Operands, Readings

ROOFLINE = 4
_REPEAT = "Repeat the work or use --rerun."
_NOTHING = ("The kernel did none of this.", "The formula divides by zero.")
_NAMED = 3


def compute(metric: Metric, machine: Machine, readings: Readings) -> dict[str, Any]:
    """Columns of the metrics table. Each is one value, or an array with one for each kernel."""
    peak, peak_kind = peak_of(metric, machine)
    described = {"peak": peak, "peak_kind": peak_kind}
    if metric.formula is None:
        reason = f"rocprof-compute has no formula for it on {machine.arch.name}."
        return described | {"reason": reason}
    chosen = formula.choose(metric.formula, readings)
    used = formula.names(chosen)
    varying = [name for name in used if name not in CONSTANTS]
    if absent := [name for name in varying if name not in readings]:
        return described | {"reason": f"Not collected: {_some(absent)}."}
    if unknown := [name for name in used if name in CONSTANTS and name not in machine.constants]:
        return described | {"reason": f"The capture does not record the GPU's {_some(unknown)}."}
    operands = readings.operands(varying or ["ns"])  # every launch has a duration
    columns = _statistics(chosen, operands, machine, len(readings.calls))
    reasons = np.full(len(readings.calls), None, dtype=object)
    undefined = np.isnan(columns["value"])
    if undefined.any():
        reasons[undefined] = _reasons(metric, varying, operands, readings)[undefined]
    return described | columns | {"reason": reasons, "distorted": "ns" in used}


def peak_of(metric: Metric, machine: Machine) -> tuple[float, str | None]:
    known = machine.constants | machine.ceilings
    chosen = formula.choose(metric.peak, known) if metric.peak else None
    if chosen is None or not known.keys() >= set(used := formula.names(chosen)):
        return np.nan, None
    peak = float(formula.evaluate(chosen, known))
    if metric.block != ROOFLINE:
        return peak, "theoretical"
    return peak, "measured" if machine.ceilings.keys() & used else "data sheet"


def _statistics(
    chosen: ast.expr, operands: Operands, machine: Machine, count: int
) -> dict[str, Any]:
    def total(values: Any, entries: Any = slice(None)) -> Numbers:
        return np.bincount(operands.kernel[entries], values[entries], count).astype(float)

    def each(values: Any) -> Numbers:
        return np.broadcast_to(values, len(operands.kernel))

    def mean(values: Numbers) -> Numbers:
        values = each(values)
        defined = ~np.isnan(values)
        weight = total(operands.weight, defined)
        return total(values * operands.weight, defined) / np.where(weight > 0, weight, np.nan)

    result = formula.evaluate(chosen, machine.constants | operands.values, mean)
    combined = total(operands.combined) > 0
    lowest, highest = np.full((2, count), np.nan)
    if not formula.takes_mean(chosen):
        result = each(result)
        np.fmin.at(lowest, operands.kernel, result)
        np.fmax.at(highest, operands.kernel, result)
        # Clipping keeps rounding from moving a value that all launches share.
        result = np.clip(mean(result), lowest, highest)
        lowest[combined] = highest[combined] = np.nan
    known = ~np.isnan(result)
    return {
        "value": result,
        "min": lowest,
        "max": highest,
        "launches": np.where(known, total(operands.launches), 0),
        "covered": np.where(known, np.rint(total(operands.weight)), 0),
        "combined": combined & known,
    }


def _reasons(metric: Metric, varying: list[str], operands: Operands, readings: Readings) -> Any:
    """For each kernel, what to say if it has no value."""
    apart = f"Its counters were read on launches of different shape or length. {_REPEAT}"
    reasons = np.full(len(readings.calls), apart, dtype=object)
    varying = varying or ["ns"]
    lacking = np.array([~readings.kernels_with(name) for name in varying])
    patterns, pattern = np.unique(lacking, axis=1, return_inverse=True)
    for number, flags in enumerate(patterns.T):
        names = [name for name, lacks in zip(varying, flags, strict=True) if lacks]
        if facts := [LAUNCH_FACTS[name] for name in names if not is_counter(name)]:
            reasons[pattern == number] = f"The capture does not record its {_some(facts)}."
        elif names:
            reasons[pattern == number] = f"Too few launches to read {_some(names)}. {_REPEAT}"
    # With all its counters read, a formula fails only on a division by zero or a stand-in.
    stood_in = [name for name in metric.counters if name not in readings]
    reasons[operands.kernel] = (
        f"Not collected: {_some(stood_in)}." if stood_in else _NOTHING[metric.block is None]
    )
    return reasons


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
