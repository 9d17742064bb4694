"""A sampled kernel as the rules see it, and the `Fault` that each rule gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached, cached_for_code, distinct_rows
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy
from rocnb.analysis.kernels.tables import kernel_totals
from rocnb.analysis.lanes.behaviour import COLUMNS
from rocnb.analysis.lanes.columns import measured_lanes
from rocnb.analysis.lanes.demand import Demand
from rocnb.analysis.lanes.launches import Analysed, analysed
from rocnb.analysis.sampling.charges import caused, charges, waiting
from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.analysis.sampling.samples import kernel_samples, minor_library_kernels
from rocnb.analysis.source import location
from rocnb.arch.model import Arch
from rocnb.arch.reasons import explain
from rocnb.capture import Capture
from rocnb.capture.columns import records_of
from rocnb.capture.frames import is_library
from rocnb.capture.frozen import Frozen

MIN_SAMPLES = 100  # a share then has a 95% interval of at most ±10 points
NOTABLE = 0.1  # of a kernel's samples, or of its time
_MINOR = 0.005  # of all samples; a kernel with fewer is not worth a finding
_REACHABLE = 0.85  # of a peak, by a good kernel
_IMPOSSIBLE = 1.15  # of a peak; the demand is then wrong, as when caches hold the data
_MOST_LINES = 4
_LAUNCH_NS = 2000  # that any kernel takes to fill the GPU and to drain

Place = tuple[str, int]  # a file and a line


def largest(costs: "pd.Series[Any]") -> int:
    """The row of the largest."""
    return int(costs.index[int(costs.argmax())])


@dataclass
class Fault:
    kind: str
    costs: "pd.Series[Any]"  # the samples behind it, by row of `code`
    part: float  # of the kernel's time, which the fix is expected to save
    facts: dict[str, Any] = field(default_factory=dict)
    row: int | None = None  # of the instruction to name, if that is not the costliest
    place: Place | None = None  # to name, if that is not the instruction's own


@dataclass(frozen=True)
class Subject:
    """`code` has the kernel's instructions, with their behaviour and their samples.

    Those are `own`, where they landed; `memory`, charged to the access that they wait for; `pipe`,
    `barrier` and `issued`; and `working`, which are all that wait for neither memory nor a barrier.
    """

    capture: Capture
    kernel_id: int
    facts: dict[str, Any]  # the known values of its row in the kernel table
    code: pd.DataFrame
    samples: int
    launch: Analysed | None

    @cached_property
    def arch(self) -> Arch:
        return next(iter(self.code["arch"]), Arch())

    @cached_property
    def is_library(self) -> bool:
        return is_library_kernel(self.capture, self.kernel_id)

    def share(self, costs: Any) -> float:
        return float(np.nansum(np.asarray(costs, float)) / self.samples)

    def of(self, *categories: str) -> pd.DataFrame:
        if categories not in self._selections:
            own = [one in categories for one in self.code["category"].tolist()]
            self._selections[categories] = Frozen(self.code.take(np.flatnonzero(own)))
        return self._selections[categories]

    @cached_property
    def _selections(self) -> dict[tuple[str, ...], pd.DataFrame]:
        return {}

    @cached_property
    def held_by_memory(self) -> float:
        """A queue that one access fills holds up the others too, and those who wait for them."""
        accesses = self.of("global memory", "scratch memory", "LDS")
        return sum(map(self.share, (self.code["memory"], self.code["barrier"], accesses["pipe"])))

    def graph(self, row: int) -> tuple[int, ControlFlowGraph] | None:
        """The first row of an instruction's function, and its graph, if it is listed whole."""
        known = self.code["function"][row] >= 0 and self.arch.has_blame
        return graph_at(self.capture, row) if known else None

    def place(self, row: int) -> tuple[Any, Any]:
        """An instruction's file and line. One from a header gets the user's last line before it."""
        files, lines = self.code["file"], self.code["line"]
        of_library = partial(is_library, installed=self.capture.metadata.installed)
        if pd.notna(files[row]) and of_library(files[row]) and not self.is_library:
            before = files[lines.notna()].loc[:row].dropna()
            own = before.index[~before.isin([*filter(of_library, before.unique())])]
            row = own[-1] if len(own) else row
        return files[row], lines[row]

    def location(self, row: int, place: Place | None = None) -> str | None:
        """An instruction's line, or else its offset."""
        (file, line), offset = place or self.place(row), self.code["offset"][row]
        if pd.isna(line) and pd.notna(offset):
            return f"offset {offset:#x}"
        return None if pd.isna(file) else location(self.capture, file, line)

    def by_line(self, costs: "pd.Series[Any]") -> list["pd.Series[Any]"]:
        """The costs of each source line, the largest first. Without lines, they stay together."""
        groups = self._lines[costs.index - self.code.index[0]]
        totals = np.bincount(groups, costs.to_numpy(float))
        order = [group for group in np.argsort(-totals, kind="stable") if totals[group] > 0]
        return [costs[groups == group] for group in order[:_MOST_LINES]]

    def costliest(self, costs: "pd.Series[Any]") -> int:
        """The costliest instruction of the costliest line. Compilers leave some without a line."""
        placed = costs[self._lines[costs.index - self.code.index[0]] > 0]
        return largest(next(iter(self.by_line(placed)), costs))

    def on_lines_of(self, rows: Any) -> "pd.Series[bool]":
        """For each row, whether it shares a source line with one of these."""
        first = self.code.index[0]
        lines, own = self._lines[self.code.index - first], self._lines[rows - first]
        return pd.Series(np.isin(lines, own[own > 0]), self.code.index)

    @cached_property
    def _lines(self) -> Rows:
        """A number for the line of each row from the first on, and 0 where there is none."""
        rows, numbers = self.code.index, distinct_rows([self.code["file"], self.code["line"]])[0]
        lines = np.zeros(rows[-1] - rows[0] + 1, np.intp)
        lines[rows - rows[0]] = np.where(self.code["line"].isna(), 0, numbers + 1)
        return lines

    @cached_property
    def gpu(self) -> dict[Any, Any]:
        row = self.launch.typical.gpu if self.launch else -1
        return _gpus(self.capture)[row] if row >= 0 else {}

    @cached_property
    def offered_waves(self) -> float:
        """How many waves the launch has for each SIMD."""
        simds = self.gpu.get("compute_units", math.nan) * self.gpu.get("simds_per_cu", math.nan)
        return self.launch.behaviour.waves / simds if self.launch else math.nan

    @cached_property
    def resident_waves(self) -> float:
        return float(np.fmin(self.facts.get("occupancy", math.nan), self.offered_waves))

    @cached_property
    def demand(self) -> Demand | None:
        """None without a launch's real time. A simulated one follows from no work."""
        launch, needed = self.launch, ("compute_units", "simds_per_cu", "clock_mhz")
        if not launch or self.capture.metadata.simulated or not launch.typical.duration_ns:
            return None
        if not all(self.gpu.get(name) for name in needed):
            return None
        own = self.code.loc[launch.table.index]
        return Demand(self.capture, launch, own, self.resident_waves)

    def loads(
        self, coalesced: Any = (), left: "pd.Series[float] | None" = None
    ) -> dict[str, float]:
        """Each part's demand, once some accesses are `coalesced` and some leave part of theirs."""
        if not self.demand:
            return {}
        shares = self.demand.shares
        kept = np.ones(len(shares)) if left is None else left.reindex(shares.index, fill_value=1)
        memory = self.demand.share_of_memory(self.demand.traffic(tuple(coalesced)))
        return dict(
            zip(map(str, shares), np.asarray(kept, float) @ shares.to_numpy(), strict=True)
        ) | {"HBM": memory}

    def headroom(self, coalesced: Any = (), left: "pd.Series[float] | None" = None) -> float:
        """The most of its time that the kernel can lose before it meets a limit of the GPU."""
        loads = [load for load in self.loads(coalesced, left).values() if load <= _IMPOSSIBLE]
        if not self.demand:
            return 1
        return max(
            1 - max(loads, default=0) / _REACHABLE - _LAUNCH_NS / 1e9 / self.demand.seconds, 0
        )


@cached_for_code
def _gpus(capture: Capture) -> list[dict[Any, Any]]:
    """The known values of each."""
    rows = records_of(capture.arrays["gpus"])
    return [{name: value for name, value in row.items() if value is not None} for row in rows]


def subjects(capture: Capture) -> Iterator[Subject]:
    totals = kernel_samples(capture)
    least, minor = max(MIN_SAMPLES, _MINOR * totals.sum()), set(minor_library_kernels(capture))
    for kernel_id, samples in zip(totals.index.tolist(), totals.tolist(), strict=True):
        if samples < least or kernel_id in minor:
            continue
        costs = _costs(capture)
        rows = np.flatnonzero(costs["kernel_id"] == kernel_id)
        if capture.deferred and not (costs["function"][rows] >= 0).any():
            continue  # a kernel that has no instructions yet cannot be judged
        columns = {name: values[rows] for name, values in costs.items()}
        launch = analysed(capture, kernel_id)
        for name in COLUMNS:
            columns[name] = np.full(len(rows), np.nan, object if name == "pattern" else float)
            if launch:
                known, start = launch.behaviour.table[name], np.searchsorted(rows, launch.first)
                columns[name][start : start + len(known)] = known
        columns["pattern"] = pd.Series(columns["pattern"], rows, object)
        columns["category"] = pd.Series(columns["category"], rows, object)
        code = Frozen(columns, rows, copy=False)
        yield Subject(capture, kernel_id, _facts(capture, kernel_id), code, samples, launch)


def _facts(capture: Capture, kernel_id: int) -> dict[str, Any]:
    if kernel_id < 0:
        return {}
    places = np.flatnonzero(np.asarray(kernel_totals(capture)[0]) == kernel_id)
    if len(places):
        row = kernels_with_occupancy(capture).iloc[places[0]]
    else:  # it has samples, but no launches
        row = distinct_kernels(capture)[["kernel", "variant"]].iloc[kernel_id]
    return {str(name): value for name, value in row.to_dict().items() if pd.notna(value)}


@cached
def _costs(capture: Capture) -> dict[str, Any]:
    """The columns of every kernel's `Subject.code`, but for its behaviour."""
    code, states, reasons = sampled_code(capture)
    groups = np.array([explain(str(name)).group for name in reasons], object)
    memory, pipe, barrier = (
        reasons.to_numpy(np.int64)[:, groups == group].sum(axis=1)
        for group in ("memory", "pipe", "barrier")
    )
    category = code["category"].to_numpy(object, na_value="")
    own, unknown = states.to_numpy().sum(axis=1), states["unknown"].to_numpy()
    waits, charged = waiting(capture), charges(capture)
    uncharged, barrier = (memory - waits).clip(0), barrier + unknown * (category == "barrier")
    wait, cause = charged["wait"].to_numpy(), charged["cause"].to_numpy()
    return {str(name): code[name].values for name in code} | {
        "category": category,
        "own": own,
        "memory": caused(capture) + uncharged,
        "pipe": pipe,
        "barrier": barrier,
        "issued": states["issued"].to_numpy(),
        "working": own - waits - uncharged - barrier,
        "unknown": unknown,
        "measured_lanes": measured_lanes(capture),
        "estimated": np.isin(np.arange(len(code)), cause[np.bincount(wait)[wait] > 1]),
    }
