"""Findings that PC samples bear out. A kernel's time is taken to divide as its samples do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.findings.finding import Finding, named
from rocnb.analysis.kernels.identity import identities
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy, most_waves
from rocnb.analysis.kernels.steady import steady
from rocnb.analysis.sampling.blame import SHARES_ARE_ESTIMATES
from rocnb.analysis.sampling.charges import blamed, caused, charges
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.sampling.sites import routine_at, sites
from rocnb.analysis.source import location
from rocnb.arch.reasons import HOST_TRAP_CAVEAT, explain
from rocnb.capture import Capture

MIN_SAMPLES = 100  # a share is then right to within 10 points, 19 times in 20
_NOTABLE = 0.1  # of a kernel's samples
_NOTABLE_SCRATCH = 0.01  # the remedy is plain, so a small share is worth a word
_MINOR = 0.005  # of all samples: a kernel with fewer has nothing to give
LOW_OCCUPANCY = 3
_WIDEST_LOAD, _NARROW_LOAD = 16, 4
_LOADS_TRACED = 8
_LINES_REPORTED = 3
SPILL_ADVICE = (
    "Keep fewer values live, index local arrays by constants, or allow more registers "
    "with a smaller __launch_bounds__ or num_warps."
)
OCCUPANCY_ADVICE = {
    "VGPRs": "Keep fewer values live: smaller tiles, less unrolling, or __launch_bounds__.",
    "SGPRs": "Pass fewer arguments, or keep fewer uniform values live.",
    "LDS": "Use less LDS in each workgroup, or share it among more threads.",
    "workgroup size": "Use workgroups of 256 threads.",
}


@dataclass(frozen=True)
class _Kernel:
    capture: Capture
    facts: dict[str, Any]  # the known values of its row in the kernel table
    code: pd.DataFrame  # its sites, with their costs
    samples: int

    @property
    def name(self) -> str:
        return named(self.facts.get("kernel"))

    def notable(self, samples: float) -> bool:
        return samples >= _NOTABLE * self.samples

    def share(self, samples: float) -> str:
        return f"{samples / self.samples:.0%} of the samples of {self.name}"

    def place(self, site: int) -> str:
        file, line, offset = self.code.loc[site, ["file", "line", "offset"]]
        if pd.isna(line) and pd.notna(offset):
            return f"offset {offset:#x}"
        return "an unknown line" if pd.isna(file) else location(self.capture, file, line)

    def finding(
        self, kind: str, costs: "pd.Series[int]", message: str, advice: str, part: float = 1
    ) -> Finding:
        """`costs` are samples by site, and `part` of them could be saved."""
        samples, site = int(costs.sum()), _costliest(costs)
        hottest = self.code.loc[[site]].dropna(axis=1).to_dict("records")[0]
        evidence = [
            f"{samples:,} of {self.samples:,} samples, most for "
            f"{hottest.get('instruction', 'an instruction')} at {self.place(site)}.",
            SHARES_ARE_ESTIMATES if self.code.loc[costs.index, "estimated"].any() else "",
            HOST_TRAP_CAVEAT if self.code["unknown"].any() else "",
        ]
        total_ns = self.facts.get("total_ns")
        return Finding(
            kind=kind,
            message=message,
            advice=advice,
            evidence=" ".join(filter(None, evidence)),
            gain_ns=total_ns and round(total_ns * part * samples / self.samples),
            kernel=self.facts.get("kernel"),
            variant=self.facts.get("variant"),
            file=hottest.get("file"),
            line=hottest.get("line"),
            samples=round(part * samples),
        )


def _costliest(costs: "pd.Series[int]") -> int:
    return int(costs.index[int(costs.argmax())])


def rule(capture: Capture) -> Iterator[Finding]:
    for kernel in _sampled_kernels(steady(capture)):
        for check in (_memory, _narrow_loads, _barriers, _lds, _scratch, _occupancy):
            yield from check(kernel)


def _sampled_kernels(capture: Capture) -> Iterator[_Kernel]:
    totals = kernel_samples(capture)
    totals = totals[totals >= max(MIN_SAMPLES, _MINOR * totals.sum())]
    if totals.empty:
        return
    names = identities(capture)[["kernel", "variant"]]
    table = names.merge(kernels_with_occupancy(capture), how="left").astype({"total_ns": "Int64"})
    costs = _costs(capture)
    for identity, samples in zip(totals.index.tolist(), totals.tolist(), strict=True):
        facts = table.iloc[identity].dropna().to_dict() if identity >= 0 else {}
        yield _Kernel(capture, facts, costs[costs["identity"] == identity], samples)


@cached
def _costs(capture: Capture) -> pd.DataFrame:
    """The sites, with their samples by broad group. `memory` is charged to its cause."""
    code, states, reasons = sites(capture)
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
    # Without a line, an instruction stands alone.
    places = waited.assign(alone=waited.index.where(waited["line"].isna(), -1))
    by_line = places.groupby(["file", "line", "alone"], dropna=False, observed=True)["memory"]
    line_of, sums = by_line.ngroup(), by_line.sum().reset_index(drop=True)
    largest = sums.nlargest(_LINES_REPORTED)
    if not kernel.notable(largest.iloc[0]):
        costs = waited["memory"]
        message = (
            f"{kernel.share(costs.sum())} wait for memory, over many accesses; "
            f"the costliest is at {kernel.place(_costliest(costs))}."
        )
        yield kernel.finding("memory_latency", costs, message, explain("WAITCNT").next_step)
    for line in largest.index[[kernel.notable(samples) for samples in largest]]:
        yield _memory_line(kernel, waited.loc[line_of == line, "memory"])


def _memory_line(kernel: _Kernel, costs: "pd.Series[int]") -> Finding:
    site = _costliest(costs)
    text, category = (kernel.code[name][site] for name in ("instruction", "category"))
    access = "an earlier access that is not known," if category == "wait" else "memory"
    if category.endswith("memory"):
        access = "the load" if kernel.code["operation"][site].reads else "the store"
        access = "the atomic" if "atomic" in text else access
    waits = f"{kernel.share(costs.sum())} wait for {access} at {kernel.place(site)}"
    source = _address_source(kernel, site)
    if source is None:
        return kernel.finding("memory_latency", costs, f"{waits}.", explain("WAITCNT").next_step)
    origin = "its own last result" if source == site else f"the load at {kernel.place(source)}"
    return kernel.finding(
        "dependent_loads",
        costs,
        f"{waits}, whose address comes from {origin}.",
        "The loads cannot overlap. Follow several chains in each thread, load the indices "
        "earlier, or lay the data out so that addresses can be computed.",
    )


def _address_source(kernel: _Kernel, site: int) -> int | None:
    text, category, body = (kernel.code[name][site] for name in ("instruction", "category", "body"))
    if (
        body < 0
        or not blamed(kernel.capture)[site]
        or not category.endswith("memory")
        or "load" not in text
    ):
        return None
    first, routine = routine_at(kernel.capture, site)
    source = routine.address_source(site - first)
    return None if source is None else first + source


def _narrow_loads(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "global memory"]
    widths = pd.Series([one.width for one in code["operation"]], code.index, float)
    narrow = code[code["instruction"].str.contains("_load_") & (widths <= _NARROW_LOAD)]
    costs = narrow["memory"] + narrow["pipe"]
    # A gather cannot be widened.
    traced = costs[costs > 0].nlargest(_LOADS_TRACED).index
    costs = costs.drop([site for site in traced if _address_source(kernel, site) is not None])
    if kernel.notable(costs.sum()):
        site = _costliest(costs)
        width = int(widths[site])
        yield kernel.finding(
            "narrow_loads",
            costs,
            f"{kernel.share(costs.sum())} go to narrow loads, such as the {width}-byte one "
            f"at {kernel.place(site)}.",
            f"Where a thread can take neighbouring elements, load {_WIDEST_LOAD} bytes at once: "
            "float4 in HIP; in Triton, contiguous and aligned offsets.",
            part=1 - width / _WIDEST_LOAD,
        )


def _barriers(kernel: _Kernel) -> Iterator[Finding]:
    costs = kernel.code["barrier"]
    if kernel.notable(costs.sum()):
        place = kernel.place(_costliest(costs))
        message = f"{kernel.share(costs.sum())} wait at barriers, most at {place}."
        yield kernel.finding(
            "barriers", costs[costs > 0], message, explain("BARRIER_WAIT").next_step
        )


def _lds(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "LDS"]
    costs = code["memory"] + code["pipe"]
    if kernel.notable(costs.sum()):
        place = kernel.place(_costliest(costs))
        yield kernel.finding(
            "lds_pressure",
            costs,
            f"{kernel.share(costs.sum())} wait for LDS, most for the access at {place}.",
            "Pad or swizzle rows against bank conflicts (--block 12 counts them), make accesses "
            "wider, and keep reused values in registers.",
        )


def _scratch(kernel: _Kernel) -> Iterator[Finding]:
    code = kernel.code[kernel.code["category"] == "scratch memory"]
    costs = code["memory"] + code["own"]
    if costs.sum() >= _NOTABLE_SCRATCH * kernel.samples:
        spills = kernel.facts.get("spills")
        why = f"{spills:,.0f} spilled registers" if spills else "spilled registers or local arrays"
        yield kernel.finding(
            "spills",
            costs,
            f"{kernel.share(costs.sum())} go to {why} in scratch memory, "
            f"most at {kernel.place(_costliest(costs))}.",
            SPILL_ADVICE,
        )


def _occupancy(kernel: _Kernel) -> Iterator[Finding]:
    """Few waves matter only where the kernel waits, since more would fill that time."""
    waves, costs = kernel.facts.get("occupancy"), kernel.code["memory"]
    if waves and waves <= LOW_OCCUPANCY and kernel.notable(costs.sum()):
        limit, most = kernel.facts["occupancy_limit"], most_waves(kernel.facts)
        yield kernel.finding(
            "low_occupancy",
            costs[costs > 0],
            f"{kernel.share(costs.sum())} wait for memory, with only {waves} of {most} waves "
            f"on each SIMD to hide it. The limit is its {limit}.",
            OCCUPANCY_ADVICE[limit],
            part=1 - waves / most,
        )
