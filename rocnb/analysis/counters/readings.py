"""What is known of each launch, and how launches with different counters are put together.

A *group* is launches that appear to do the same work: they have one kernel, grid, workgroup and
LDS size, and like durations. Where some launches of a group have all of a formula's counters,
their values stand for it. Otherwise each counter is averaged over the launches that have it.
Groups are then weighted by their number of launches.
"""

import copy
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import Rows, rows_in, take
from rocnb.analysis.kernels.distortion import counter_rows
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.capture import Capture

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

LAUNCH_FACTS = {
    "ns": "duration",
    "grid_size": "grid size",
    "workgroup_size": "workgroup size",
    "vgprs": "VGPRs",
    "agprs": "AGPRs",
    "sgprs": "SGPRs",
    "lds_per_workgroup": "LDS size",
    "scratch_per_workitem": "scratch size",
}
CHANNEL = re.compile(r"(\w+)\[(\d{1,3})\]")  # a counter of one L2 channel
_GRID = ["grid_x", "grid_y", "grid_z"]
_WORKGROUP = ["workgroup_x", "workgroup_y", "workgroup_z"]
# A step of both these sizes between sorted durations means other work, whatever the shape.
_UNLIKE_RATIO, _UNLIKE_NS = 1.5, 10_000


@dataclass(frozen=True)
class Operands:
    """Entries to evaluate a formula on: one for a launch, or for a group that was put together."""

    values: dict[str, Numbers]
    kernel: Rows
    weight: Numbers  # the launches that it stands for
    launches: Numbers  # those that it was read from
    combined: Flags


class Readings:
    """The counters and facts of some dispatches. Kernels are numbered as in `kernel_ids`."""

    def __init__(self, capture: Capture, rows: Rows, wave_size: float | None = None) -> None:
        """With `wave_size`, the launches' shapes stand in where SQ_WAVES was never read."""
        raw = capture["dispatches"].iloc[rows]
        self.kernel_ids, self._kernel = np.unique(
            dispatch_kernel_ids(capture)[rows], return_inverse=True
        )
        self.calls = np.bincount(self._kernel)
        facts = _launch_facts(capture, raw)
        self._group = _groups(raw.assign(kernel=self._kernel), facts["ns"])
        self._group_size = np.bincount(self._group)
        self._group_kernel = self._kernel[np.unique(self._group, return_index=True)[1]]
        # Sparse, since a multiplexed launch has few of the counters: positions, then values.
        self._read = _counters(capture, rows)
        if self._read and wave_size and "SQ_WAVES" not in self:
            whole, rest = np.divmod(facts["grid_size"], facts["workgroup_size"].clip(min=1))
            waves = whole * np.ceil(facts["workgroup_size"] / wave_size) + np.ceil(rest / wave_size)
            facts["SQ_WAVES"] = waves
        self._read |= {
            name: (np.flatnonzero(~np.isnan(values)), values[~np.isnan(values)])
            for name, values in facts.items()
        }

    def __contains__(self, name: object) -> bool:
        return name in self._read

    def by_channel(self, names: Collection[str]) -> "tuple[Readings, int]":
        """The readings of `names` with each L2 channel as a kernel of its own, channel by channel.

        Also gives the number of channels, which is 0 if none was read.
        """
        read = ((CHANNEL.fullmatch(name), values) for name, values in self._read.items())
        own = {(match[1], int(match[2])): values for match, values in read if match}
        channels = 1 + max((channel for _, channel in own), default=-1)
        launches, kernels, groups = len(self._group), len(self.calls), len(self._group_size)

        def repeated(numbers: Rows, step: int) -> Rows:
            return np.add.outer(step * np.arange(channels), numbers).ravel()

        split = copy.copy(self)
        split.kernel_ids, split.calls = repeated(self.kernel_ids, 0), repeated(self.calls, 0)
        split._kernel, split._group = repeated(self._kernel, kernels), repeated(self._group, groups)
        split._group_size = repeated(self._group_size, 0)
        split._group_kernel = repeated(self._group_kernel, kernels)
        split._read = {}
        for name in names:
            whole = None if name.startswith("TCC_") else self._read.get(name)
            if parts := [(n, one) for n in range(channels) if (one := own.get((name, n), whole))]:
                split._read[name] = (
                    np.concatenate([places + n * launches for n, (places, _) in parts]),
                    np.concatenate([values for _, (_, values) in parts]),
                )
        return split, channels

    def kernels_with(self, name: str) -> Flags:
        places = self._read[name][0] if name in self else np.empty(0, np.intp)
        return np.bincount(self._kernel[places], minlength=len(self.calls)) > 0

    def operands(self, names: Sequence[str]) -> Operands:
        """All of `names` must be among the readings."""
        read = {name: self._read[name] for name in names}
        have = np.zeros(len(self._group), dtype=np.int8)
        for places, _ in read.values():
            have[places] += 1
        whole = np.flatnonzero(have == len(read))
        whole_group, whole_count = self._group[whole], self._by_group(whole)
        counts = {name: self._by_group(places) for name, (places, _) in read.items()}
        rarest = np.min(list(counts.values()), axis=0)
        pieced = np.flatnonzero((whole_count == 0) & (rarest > 0))
        return Operands(
            values={
                name: np.append(
                    values[np.searchsorted(places, whole)],
                    self._by_group(places, values)[pieced] / counts[name][pieced],
                )
                for name, (places, values) in read.items()
            },
            kernel=np.append(self._kernel[whole], self._group_kernel[pieced]),
            weight=np.append(
                self._group_size[whole_group] / whole_count[whole_group], self._group_size[pieced]
            ),
            launches=np.append(np.ones(len(whole)), rarest[pieced]),
            combined=np.arange(len(whole) + len(pieced)) >= len(whole),
        )

    def _by_group(self, places: Rows, values: Numbers | None = None) -> Numbers:
        return np.bincount(self._group[places], values, len(self._group_size)).astype(float)


def _groups(launches: pd.DataFrame, durations: Numbers) -> Rows:
    keys = ["kernel", *_GRID, *_WORKGROUP, "lds_bytes"]
    shape = launches.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
    order = np.lexsort((durations, shape))
    shorter, longer = durations[order][:-1], durations[order][1:]
    step = longer > np.maximum(shorter * _UNLIKE_RATIO, shorter + _UNLIKE_NS)
    group = np.zeros(len(order), dtype=np.intp)
    group[order[1:]] = np.cumsum(step | (np.diff(shape[order]) != 0))
    return group


def _counters(capture: Capture, rows: Rows) -> dict[str, tuple[Rows, Numbers]]:
    raw = capture["counters"]
    place_of_row = np.full(len(capture["dispatches"]) + 1, -1, dtype=np.intp)
    place_of_row[rows] = np.arange(len(rows))
    places, values = place_of_row[counter_rows(capture)], raw["value"].to_numpy()
    read = {}
    for name, own in raw.groupby("counter", observed=True).indices.items():
        usable = np.asarray(own)[(places[own] >= 0) & np.isfinite(values[own])]
        unique, entry, repeats = np.unique(places[usable], return_inverse=True, return_counts=True)
        if len(unique):
            read[str(name)] = (unique, np.bincount(entry, values[usable]) / repeats)
    # Raw counters are summed over their instances already, so TCC_HIT is TCC_HIT_sum.
    summed = {f"{name}_sum": reading for name, reading in read.items()}
    return summed | {name.removesuffix("_sum"): reading for name, reading in read.items()} | read


def _launch_facts(capture: Capture, raw: pd.DataFrame) -> dict[str, Numbers]:
    symbols = capture["symbols"]
    symbol_rows = rows_in(symbols, raw, "symbol_id")

    def of_symbol(column: str) -> Numbers:
        return np.asarray(take(symbols[column], symbol_rows).to_numpy(float, na_value=np.nan))

    def of_launch(column: str) -> Numbers:
        own = raw[column].to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(own), of_symbol(column), own)

    return {
        "ns": (raw["end_ns"] - raw["start_ns"]).to_numpy(float),
        "grid_size": raw[_GRID].to_numpy(float, na_value=np.nan).prod(axis=1),
        "workgroup_size": raw[_WORKGROUP].to_numpy(float, na_value=np.nan).prod(axis=1),
        **{name: of_symbol(name) for name in ("vgprs", "agprs", "sgprs")},
        "lds_per_workgroup": of_launch("lds_bytes"),
        "scratch_per_workitem": of_launch("scratch_bytes"),
    }
