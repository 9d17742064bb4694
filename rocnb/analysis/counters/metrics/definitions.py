"""The metrics of each architecture, read from the table that its `Counters` name.

A row's formula holds on its `architectures`. On those in `blank_on`, rocprof-compute lists the
metric and gives it no value.
"""

import ast
import csv
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.counters.metrics import formula
from rocnb.arch.lookup import arch_named, known_archs
from rocnb.arch.model import Counters
from rocnb.errors import DeviceError, OptionError

CHANNELS = "18"
OWN = "user"  # the ids of the user's own metrics start with this
TITLES = {
    "0": "Top Stats",
    "0.1": "Top Kernels",
    "0.2": "Dispatch List",
    "1": "System Info",
    "1.1": "System Info",
    "2": "System Speed-of-Light",
    "2.1": "Speed-of-Light",
    "3": "Memory Chart",
    "3.1": "Memory Chart",
    "3.2": "Traffic",
    "3.3": "Load on Each Level",
    "4": "Roofline",
    "4.1": "Roofline Performance Rates",
    "4.2": "Roofline Plot Points",
    "5": "Command Processor (CPC/CPF)",
    "5.1": "Command Processor Fetcher",
    "5.2": "Packet Processor",
    "6": "Workgroup Manager (SPI)",
    "6.1": "Workgroup Manager Utilizations",
    "6.2": "Workgroup Manager - Resource Allocation",
    "7": "Wavefront",
    "7.1": "Wavefront Launch Stats",
    "7.2": "Wavefront Runtime Stats",
    "10": "Instruction Mix",
    "10.1": "Overall Instruction Mix",
    "10.2": "VALU Arithmetic Instr Mix",
    "10.3": "VMEM Instr Mix",
    "10.4": "MFMA Arithmetic Instr Mix",
    "11": "Compute Pipeline",
    "11.1": "Speed-of-Light",
    "11.2": "Pipeline Stats",
    "11.3": "Arithmetic Operations",
    "12": "Local Data Share (LDS)",
    "12.1": "Speed-of-Light",
    "12.2": "LDS Stats",
    "13": "Instruction Cache",
    "13.1": "Speed-of-Light",
    "13.2": "Instruction Cache Accesses",
    "13.3": "Instruction Cache - L2 Interface",
    "14": "Scalar L1 Data Cache",
    "14.1": "Speed-of-Light",
    "14.2": "Scalar L1D Cache Accesses",
    "14.3": "Scalar L1D Cache - L2 Interface",
    "15": "Address Processing Unit and Data Return Path (TA/TD)",
    "15.1": "Address Processing Unit",
    "15.2": "Data-Return Path",
    "16": "Vector L1 Data Cache",
    "16.1": "Speed-of-Light",
    "16.2": "L1D Cache Stalls (%)",
    "16.3": "L1D Cache Accesses",
    "16.4": "L1D - L2 Transactions",
    "16.5": "L1D Addr Translation",
    "16.6": "L1D Addr Translation Stalls",
    "17": "L2 Cache",
    "17.1": "Speed-of-Light",
    "17.2": "L2 - Fabric Transactions",
    "17.3": "L2 Cache Accesses",
    "17.4": "L2 - Fabric Interface Stalls",
    "17.5": "L2 - Fabric Detailed Transaction Breakdown",
    "17.6": "L2 Cache Stalls",
    "18": "L2 Cache (per Channel)",
    "18.1": "Aggregate Stats (All channels)",
    "18.2": "L2 Cache Hit Rate (pct)",
    "18.3": "L2 Requests (per normUnit)",
    "18.4": "L2 Requests (per normUnit)",
    "18.5": "L2-Fabric Requests (per normUnit)",
    "18.6": "L2-Fabric Read Latency (Cycles)",
    "18.7": "L2-Fabric Write and Atomic Latency (Cycles)",
    "18.8": "L2-Fabric Atomic Latency (Cycles)",
    "18.9": "L2-Fabric Read Stall (Cycles per normUnit)",
    "18.10": "L2-Fabric Write and Atomic Stall (Cycles per normUnit)",
    "18.12": "L2-Fabric (128B read requests per normUnit)",
    "21": "PC Sampling",
    OWN: "Your metrics",
}
WITHOUT_METRICS = ("0", "0.1", "0.2", "1", "1.1", "21")


@dataclass(frozen=True, eq=False)
class Metric:
    id: str
    name: str
    formula: ast.expr | None
    unit: str
    peak: ast.expr | None
    meaning: str
    caution: str | None = None  # one that holds for this capture alone

    @property
    def block(self) -> int | None:
        number = self.id.partition(".")[0]
        return None if number == OWN else int(number)

    @property
    def by_channel(self) -> bool:
        """The id of each of its values ends in the number of an L2 channel."""
        return within(self.id, [CHANNELS]) and not within(self.id, [f"{CHANNELS}.1"])

    @property
    def table(self) -> str:
        return TITLES[self.id.rpartition(".")[0]]

    @functools.cached_property
    def counters(self) -> tuple[str, ...]:
        """Those to collect for it."""
        used = formula.names(formula.choose(self.formula)) if self.formula else ()
        return tuple(filter(is_counter, used))


def is_counter(name: str) -> bool:
    return name[0].isupper()


def within(metric_id: str, blocks: Iterable[str]) -> bool:
    return any(f"{metric_id}.".startswith(f"{block}.") for block in blocks)


def id_order(metric_id: str) -> tuple[tuple[int, str], ...]:
    return tuple((len(part), part) for part in metric_id.split("."))


def architectures() -> list[str]:
    """The names of those that have metrics."""
    return [name for name, arch in known_archs().items() if arch.counters]


def counters_of(arch: str) -> Counters:
    if found := arch_named(arch).counters:
        return found
    raise DeviceError(
        f"There are no counter metrics for {arch}, only for {', '.join(architectures())}.",
        "Leave out the counter blocks to get kernel times.",
    )


@functools.cache
def definitions(arch: str) -> tuple[Metric, ...]:
    counters = counters_of(arch)

    def parsed(text: str) -> ast.expr | None:
        return formula.parse(text, counters.expand) if text else None

    own, table = counters.metric_set, counters.table.read_text(encoding="utf-8")
    return tuple(
        Metric(
            row["id"],
            row["metric"],
            parsed(row["formula"]) if holds else None,
            row["unit"],
            parsed(row["peak"]),
            row["meaning"],
        )
        for row in csv.DictReader(table.splitlines(), delimiter="|")
        if (holds := row["architectures"] == "all" or own in row["architectures"].split())
        or own in row["blank_on"].split()
    )


def check_ids(blocks: Sequence[str], known_ids: Iterable[str], where: str = "") -> None:
    """Each of `blocks` must be a block, a table or a metric among `known_ids`."""
    paths = [each.split(".") for each in (*known_ids, *WITHOUT_METRICS)]
    known = {".".join(path[:depth]) for path in paths for depth in (1, 2, 3)}
    for block in blocks:
        if block in known:
            continue
        parent = block.rpartition(".")[0]
        while parent and parent not in known:
            parent = parent.rpartition(".")[0]
        others = sorted((each for each in known if each.rpartition(".")[0] == parent), key=id_order)
        raise OptionError(
            f"There is no block, table or metric {block}{where}.",
            f"Choose from {', '.join(others) or parent}; --list-metrics gives their names.",
        )


def selected(blocks: Sequence[str], arch: str) -> list[Metric]:
    every = definitions(arch)
    check_ids(blocks, (metric.id for metric in every), f" on {arch}")
    return [metric for metric in every if within(metric.id, blocks)]


def list_metrics(blocks: Sequence[str] = (), arch: str | None = None) -> pd.DataFrame:
    """With no `arch`, a metric has a row for each formula and peak that it has on some."""
    every = [(each, m) for each in ([arch] if arch else architectures()) for m in definitions(each)]
    check_ids(blocks, (metric.id for _, metric in every), f" on {arch}" if arch else "")
    columns = ["block", "metric_id", "table", "metric", "unit", "formula", "peak", "meaning"]
    listed: dict[tuple[object, ...], list[str]] = {}
    for each, metric in sorted(every, key=lambda pair: id_order(pair[1].id)):
        if within(metric.id, blocks) or not blocks:
            texts = [ast.unparse(part) if part else None for part in (metric.formula, metric.peak)]
            named = (metric.block, metric.id, metric.table, metric.name, metric.unit)
            listed.setdefault((*named, *texts, metric.meaning), []).append(each)
    table = pd.DataFrame(list(listed), columns=columns)
    table["architectures"] = [" ".join(archs) for archs in listed.values()]
    return table.astype(dict.fromkeys(table, STRING) | {"block": "int64"})
