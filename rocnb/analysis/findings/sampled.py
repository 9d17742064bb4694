"""Findings from PC samples. A kernel's time is taken to divide as its samples do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.sampling.charges import blamed, caused, charges
from rocnb.analysis.sampling.origins import address_source
from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.sampling.tally import unit
from rocnb.analysis.source import location
from rocnb.arch.reasons import explain
from rocnb.capture import Capture

MIN_SAMPLES = 100  # a share then has a 95% interval of at most ±10 points
_NOTABLE = 0.1  # of a kernel's samples
_NOTABLE_SCRATCH = 0.01  # spills are easy to remedy, so a small share is reported
_MINOR = 0.005  # of all samples; a kernel with fewer is not worth a finding
LOW_OCCUPANCY = 3
WIDEST_LOAD, _NARROW_LOAD = 16, 4
_LOADS_TRACED = 8
_LINES_REPORTED = 3


@dataclass(frozen=True)
class _Kernel:
    capture: Capture
    facts: dict[str, Any]  # the known values of its row in the kernel table
    code: pd.DataFrame  # its instructions, with their costs
    samples: int

    def notable(self, samples: float) -> bool:
        return samples >= _NOTABLE * self.samples

    def location(self, row: int) -> str | None:
        """An instruction's line, or else its offset."""
        file, line, offset = self.code.loc[row, ["file", "line", "offset"]]
        if pd.isna(line) and pd.notna(offset):
            return f"offset {offset:#x}"
        return None if pd.isna(file) else location(self.capture, file, line)

    def finding(self, kind: str, costs: "pd.Series[int]", part: float = 1, **facts: Any) -> Finding:
        """`costs` are samples by instruction, and `part` is the share that could be saved."""
        cost, row = int(costs.sum()), _costliest(costs)
        hottest = self.code.loc[[row]].dropna(axis=1).to_dict("records")[0]
        facts |= {
            "cost": cost,
            "unit": unit(self.capture),
            "kernel_samples": self.samples,
            "instruction": hottest.get("instruction"),
            "location": self.location(row),
            "estimated": self.code.loc[costs.index, "estimated"].any(),
            "host_trap": self.code["unknown"].any(),
        }
        total_ns, kernel, variant = map(self.facts.get, ("total_ns", "kernel", "variant"))
        gain_ns = total_ns and round(total_ns * part * cost / self.samples)
        file, line = hottest.get("file"), hottest.get("line")
        samples = round(part * cost)
        return Finding(kind, gain_ns, self.facts | facts, kernel, variant, file, line, samples)


def _costliest(costs: "pd.Series[int]") -> int:
    return int(costs.index[int(costs.argmax())])


def rule(capture: Capture) -> Iterator[Finding]:
    for kernel in _sampled_kernels(without_warm_up(capture)):
        for check in (_memory, _narrow_loads, _barriers, _lds, _scratch, _occupancy):
            yield from check(kernel)


def _sampled_kernels(capture: Capture) -> Iterator[_Kernel]:
    totals = kernel_samples(capture)
    totals = totals[totals >= max(MIN_SAMPLES, _MINOR * totals.sum())]
    if totals.empty:
        return
    names = distinct_kernels(capture)[["kernel", "variant"]]
    table = names.merge(kernels_with_occupancy(capture), how="left").astype({"total_ns": "Int64"})
    costs = _costs(capture)
    if capture.deferred:  # a kernel that has no instructions yet cannot be judged
        totals = totals[totals.index.isin(costs.loc[costs["function"] >= 0, "kernel_id"])]
    for kernel_id, samples in zip(totals.index.tolist(), totals.tolist(), strict=True):
        facts = table.iloc[kernel_id].dropna().to_dict() if kernel_id >= 0 else {}
        yield _Kernel(capture, facts, costs[costs["kernel_id"] == kernel_id], samples)


def _costs(capture: Capture) -> pd.DataFrame:
    """Each instruction, with its samples by group of stall. `memory` is charged to its cause."""
    code, states, reasons = sampled_code(capture)
    costs = {
        group: reasons[[name for name in reasons if explain(str(name)).group == group]].sum(axis=1)
        for group in ("memory", "pipe", "barrier")
    }
    category = code["category"].fillna("")
    charged = charges(capture)
    return code.assign(
        category=category,
        memory=np.where(blamed(capture), caused(capture), costs["memory"]),
        pipe=costs["pipe"],
        barrier=costs["barrier"] + states["unknown"] * (category == "barrier").to_numpy(bool),
        own=states.sum(axis=1),
        unknown=states["unknown"],
        estimated=code.index.isin(charged.loc[charged["wait"].duplicated(keep=False), "cause"]),
    )


def _memory(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code
    waited = code[(code["memory"] > 0) & ~code["category"].isin(["LDS", "scratch memory"])]
    if not kernel.notable(waited["memory"].sum()):
        return
    # An instruction with no source line makes a group of its own.
    places = waited.assign(alone=waited.index.where(waited["line"].isna(), -1))
    by_line = places.groupby(["file", "line", "alone"], dropna=False, observed=True)["memory"]
    line_of, sums = by_line.ngroup(), by_line.sum().reset_index(drop=True)
    largest = sums.nlargest(_LINES_REPORTED)
    if not kernel.notable(largest.iloc[0]):
        yield kernel.finding("memory_latency", waited["memory"], access=None)
    for line in largest.index[[kernel.notable(samples) for samples in largest]]:
        yield _memory_line(kernel, waited.loc[line_of == line, "memory"])


def _memory_line(kernel: _Kernel, costs: "pd.Series[int]") -> Finding:
    row = _costliest(costs)
    text, category = (kernel.code[name][row] for name in ("instruction", "category"))
    access = "unknown" if category == "wait" else "other"
    if category.endswith("memory"):
        access = "load" if kernel.code["operation"][row].reads else "store"
        access = "atomic" if "atomic" in text else access
    source = _address_source(kernel, row)
    if source is None:
        return kernel.finding("memory_latency", costs, access=access)
    origin = {"from_itself": source == row, "origin": kernel.location(source)}
    return kernel.finding("dependent_loads", costs, 1, access=access, **origin)


def _address_source(kernel: _Kernel, row: int) -> int | None:
    """The load from which the address of the load at `row` comes, if there is one."""
    own = kernel.code.loc[row].to_dict()
    is_load = own["category"].endswith("memory") and "load" in own["instruction"]
    if own["function"] < 0 or not own["arch"].has_blame or not is_load:
        return None
    first, graph = graph_at(kernel.capture, row)
    source = address_source(graph, row - first)
    return None if source is None else first + source


def _narrow_loads(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "global memory"]
    widths = pd.Series([one.width for one in code["operation"]], code.index, float)
    narrow = code[code["instruction"].str.contains("_load_") & (widths <= _NARROW_LOAD)]
    costs = narrow["memory"] + narrow["pipe"]
    if not kernel.notable(costs.sum()):  # before the slow tracing below
        return
    # A gather cannot be widened.
    traced = costs[costs > 0].nlargest(_LOADS_TRACED).index
    costs = costs.drop([row for row in traced if _address_source(kernel, row) is not None])
    if kernel.notable(costs.sum()):
        width = int(widths[_costliest(costs)])
        yield kernel.finding("narrow_loads", costs, 1 - width / WIDEST_LOAD, width=width)


def _barriers(kernel: _Kernel) -> Iterator[Finding]:
    costs = kernel.code["barrier"]
    if kernel.notable(costs.sum()):
        yield kernel.finding("barriers", costs[costs > 0])


def _lds(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "LDS"]
    costs = code["memory"] + code["pipe"]
    if kernel.notable(costs.sum()):
        yield kernel.finding("lds_pressure", costs)


def _scratch(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "scratch memory"]
    costs = code["memory"] + code["own"]
    if costs.sum() >= _NOTABLE_SCRATCH * kernel.samples:
        yield kernel.finding("spills", costs, spills=kernel.facts.get("spills"))


def _occupancy(kernel: _Kernel) -> Iterator[Finding]:
    """Few waves matter only where the kernel waits, since more would fill that time."""
    waves, costs = kernel.facts.get("occupancy"), kernel.code["memory"]
    if waves and waves <= LOW_OCCUPANCY and kernel.notable(costs.sum()):
        part = 1 - kernel.facts["occupancy_percent"] / 100
        yield kernel.finding("low_occupancy", costs[costs > 0], part)
