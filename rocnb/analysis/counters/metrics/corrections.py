"""Where rocprof-compute's figures are wrong or mislead: the right peak, or a caution."""

import re
from dataclasses import replace

import pandas as pd

from rocnb.analysis.counters.machine import Machine
from rocnb.analysis.counters.metrics import formula
from rocnb.analysis.counters.metrics.compute import peak_of
from rocnb.analysis.counters.metrics.definitions import Metric, definitions

_LDS = "2 theoretical lds bandwidth"
_WRONG_PEAKS = re.compile(rf"(2|11) mfma (fl|i)ops .*|2 l2 cache bw|{_LDS}")
_IN_LDS_BANKS = (_LDS, "4 lds bandwidth", "12 theoretical bandwidth")


def caution(machine: Machine, block: int | None, metric: str) -> str | None:
    cautions = machine.arch.counters.cautions if machine.arch.counters else {}
    name = f"{block} {metric}"
    return next((text for pattern, text in cautions.items() if re.fullmatch(pattern, name)), None)


def as_in_workload(metric: Metric, accumulator: str | None) -> Metric:
    """rocprof-compute takes IL1 Lat from whichever accumulator comes first in its merged file."""
    if (metric.block, metric.name) != (3, "IL1 Lat") or not (accumulator or "").isidentifier():
        return metric
    warning = (
        f"As in rocprof-compute, this is 100 times {accumulator} for each request, which is no "
        "latency. Use Instruction Fetch Latency, in block 13."
    )
    theirs = formula.parse(f"round(mean(100 * {accumulator} / SQC_ICACHE_REQ))")
    return replace(metric, formula=theirs, caution=warning)


def corrected(stored: pd.DataFrame, machine: Machine) -> pd.DataFrame:
    """A database's finished metrics, with the hardware's peaks and with cautions."""
    if not machine.arch.counters:
        return stored
    names = stored["block"].astype("string") + " " + stored["metric"].astype("string").str.lower()
    peaks = {
        name: peak_of(metric, machine)[0]
        for metric in definitions(str(machine.arch.name))
        if _WRONG_PEAKS.fullmatch(name := f"{metric.block} {metric.name.lower()}")
    }
    ours = names.map(peaks).astype("Float64")
    # Versions differ in their units, which would show as a far larger factor.
    factor = (ours / stored["peak"]).where(lambda ratio: ratio.between(0.4, 2.5).fillna(False))
    # Too few banks shrink the LDS's bytes along with its peak.
    banks = next(iter(factor[names.isin([_LDS])].dropna().round()), 1)
    value = stored["value"].mask(names.isin(_IN_LDS_BANKS), stored["value"] * banks)
    peak = stored["peak"].mask(factor.notna(), ours)
    changed = ((value != stored["value"]) | (peak != stored["peak"])).fillna(False)
    pairs = list(zip(stored["block"].fillna(-1), stored["metric"], strict=True))
    cautions = {pair: caution(machine, *pair) for pair in set(pairs)}
    return stored.assign(
        value=value,
        peak=peak,
        percent=stored["percent"].mask(changed, 100 * value / peak),
        caution=pd.array([cautions[pair] for pair in pairs], "string"),
    )
