"""How much of a launch's time each part of the GPU needs for the work that the kernel gives it."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.lanes.launches import Analysed
from rocnb.analysis.lanes.patterns import UNIFORM
from rocnb.analysis.sampling.code import graph_at
from rocnb.arch.peaks import gpu_peaks
from rocnb.capture import Capture

_FEW_ISSUED = 30  # samples, below which they do not say how often instructions run
_NEGLIGIBLE = 0.02  # of the samples
_OWN_UNITS = ("scalar arithmetic", "scalar memory", "branch", "wait", "barrier", "other")


class Demand:
    """`shares` has a column for each part, with each instruction's share of the time at its peak.

    `code` is the kernel's own instructions, with their samples and behaviour. A part whose peak is
    not known has no demand.
    """

    def __init__(
        self, capture: Capture, own: Analysed, code: pd.DataFrame, resident: float
    ) -> None:
        gpu: Any = capture["gpus"].iloc[own.typical.gpu]
        arch, self._own = code["arch"].iloc[0], own
        self.peaks = gpu_peaks(capture)[own.typical.gpu]
        self.traffic = functools.cache(self._traffic)
        self.seconds = own.typical.duration_ns / 1e9
        unit_cycles = float(gpu["compute_units"]) * float(gpu["clock_mhz"]) * 1e6 * self.seconds
        slots = unit_cycles * float(gpu["simds_per_cu"]) / arch.issue_cycles
        # Code that is sampled, but that none of the waves reached, runs in others.
        counts = code["runs"].mask((code["runs"] == 0) & (code["issued"] > 0))
        self.counted = bool(code["own"][counts.isna()].sum() <= _NEGLIGIBLE * code["own"].sum())
        runs = counts.fillna(_sampled_runs(capture, own, code, resident * slots))
        self.known = self.counted or bool(runs.notna().all())
        self.accesses = code["accesses"].where(counts.notna()).fillna(runs)
        # Where addresses are unknown, the least that the access could need.
        lanes = code["lanes"].fillna(own.behaviour.launched_lanes)
        widths = pd.Series([one.width for one in code["operation"]], code.index, float)
        is_global = code["category"] == "global memory"
        self._used = (self.accesses * code["used"].fillna(lanes * widths))[is_global].fillna(0)
        # The rest of what a uniform access fetches is likely to serve another wave.
        fetched = code["fetched"].mask(code["pattern"] == UNIFORM)
        self._fetched = (self.accesses * fetched)[is_global].fillna(self._used)
        self._reads = {row: code["operation"][row].reads for row in self._used.index}
        # AMD's scalar instructions issue beside its vector ones.
        issues = ~code["category"].isin(_OWN_UNITS) | (not arch.instructions.waves_mask)
        flops = [self._seconds_of(one) for one in code["operation"]]
        columns = {
            "issue": runs * issues / slots,
            "matrix": runs * flops / self.seconds,
            "LDS": (self.accesses * code["units"] / unit_cycles).where(code["category"] == "LDS"),
            "L1": (self.accesses * code["lines"] / unit_cycles).where(is_global),
        }
        self.shares = pd.DataFrame(columns).fillna(0)
        # A block with no sample is a way that the data does not take, such as a sine's slow one.
        blocks = np.array(graph_at(capture, own.first)[1].block_of)
        is_taken = np.bincount(blocks, code["own"])[blocks] > 0
        self.parted_runs = code["parted_runs"].where(is_taken, 0)
        self.parted_issue = float((self.parted_runs * issues).sum(skipna=False) / slots)

    def _seconds_of(self, operation: Any) -> float:
        known = operation.flops and operation.precision and self.peaks
        rate = self.peaks.flops_per_s(operation.precision) if known and self.peaks else None
        return float(operation.flops / rate) if rate else 0

    def share_of_memory(self, size: float) -> float:
        """How much of the time so many bytes take at the peak of the GPU's memory."""
        return size / self.peaks.bytes_per_s / self.seconds if self.peaks else math.nan

    def _traffic(self, coalesced: tuple[int, ...] = ()) -> float:
        """The bytes that must come from memory or go to it, once some accesses waste none.

        Caches serve what is read again, so an array counts for no more than its extent.
        """
        sizes = self._fetched.mask(self._fetched.index.isin(coalesced), self._used)
        extents, total = self._own.behaviour.extents, 0.0
        for reads in (True, False):
            own = sorted(
                (*extents.get(row - self._own.first, (0, 0)), size)
                for row, size in zip(sizes.index.tolist(), sizes.tolist(), strict=True)
                if size > 0 and self._reads[row] == reads
            )
            arrays: list[list[float]] = []
            for start, end, size in own:
                if start == end:  # it was not reached, and so has no extent
                    total += size
                elif arrays and start < arrays[-1][1]:
                    arrays[-1][1:] = max(arrays[-1][1], end), arrays[-1][2] + size
                else:
                    arrays.append([start, end, size])
            total += sum(min(end - start, size) for start, end, size in arrays)
        return total


def _sampled_runs(
    capture: Capture, own: Analysed, code: pd.DataFrame, wave_slots: float
) -> "pd.Series[float]":
    """A wave is seen issuing an instruction in proportion to how often that runs."""
    if code["issued"].sum() < _FEW_ISSUED:
        return pd.Series(np.nan, code.index)
    blocks = graph_at(capture, own.first)[1].block_of
    return code["issued"].groupby(blocks).transform("mean") * float(wave_slots / code["own"].sum())
