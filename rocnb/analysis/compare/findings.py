"""What to look at first after a change or a port, and which findings went or came."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import totals_by
from rocnb.analysis.compare.matching import Matching
from rocnb.analysis.elapsed.summary import time_split
from rocnb.analysis.findings.finding import LIMITS, Finding, by_gain
from rocnb.analysis.findings.ranking import is_notable, ranked
from rocnb.analysis.kernels.ids import kernel_columns
from rocnb.analysis.kernels.occupancy import launch_shapes
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

_MOST_LOSERS = 5
_NOTABLE = 0.01  # of all kernel time
_WARP = 32
_LEFT = 0.25  # of a finding's worth; with less than this it is gone


def findings(matching: Matching, kernels: pd.DataFrame, totals: pd.DataFrame) -> list[Finding]:
    found = [*_lost_time(matching, kernels), *_half_waves(matching), *_new_spills(kernels)]
    return by_gain([*found, *_extra_traffic(totals)])


def gone(before: Capture, after: Capture) -> list[Finding]:
    """The notable findings of one run that the other could have shown, and does not.

    With the runs swapped, these are the new findings.
    """

    def remains(old: Finding) -> bool:
        if old.samples is not None and kernel_samples(after).empty:
            return True
        if old.samples is None and time_split(after) is None and after["counters"].empty:
            return True
        if old.kernel and len(before["counters"]) and after["counters"].empty:
            return True
        return any(
            new.kind == old.kind
            and (new.estimate_ns is None or new.estimate_ns >= _LEFT * (old.estimate_ns or 0))
            for new in ranked(after)
        )

    notable = (one for one in ranked(before) if is_notable(before, one) and one.kind not in LIMITS)
    return [one for one in notable if not remains(one)]


def _lost_time(matching: Matching, kernels: pd.DataFrame) -> Iterator[Finding]:
    notable = kernels["lost_ns"] >= max(_NOTABLE * kernels["total_ns_after"].sum(), 1)
    losers = kernels[notable.fillna(False) & (kernels["verdict"] != "same")]
    if not matching.across_vendors:  # a port is often judged from one step
        losers = losers[losers["verdict"] != "inconclusive"]
    if kernels["matched_by"].isna().all():
        return
    for row in losers.nlargest(_MOST_LOSERS, "lost_ns").to_dict("records"):
        yield Finding("lost_time", row["lost_ns"], row, row["kernel"])


def _half_waves(matching: Matching) -> Iterator[Finding]:
    """Blocks that are whole warps on NVIDIA's GPUs, and leave half a wave empty on AMD's."""
    for side in matching.sides.values() if matching.across_vendors else ():
        shapes = launch_shapes(side.capture)
        wide = shapes["wave_size"].eq(2 * _WARP).fillna(False)
        odd = shapes[wide & (shapes["threads"] % (2 * _WARP) == _WARP) & (shapes["kernel_id"] >= 0)]
        names: dict[Any, Any] = kernel_columns(side.capture, odd["kernel_id"].to_numpy(np.intp))
        by_size = totals_by(odd.assign(**names), ["kernel", "threads"], ["calls", "total_ns"])
        for row in by_size.assign(unused=_WARP / (by_size["threads"] + _WARP)).to_dict("records"):
            yield Finding("half_waves", round(row["unused"] * row["total_ns"]), row, row["kernel"])


def _new_spills(kernels: pd.DataFrame) -> Iterator[Finding]:
    spills = kernels[["spills_after", "scratch_bytes_after"]].gt(0).any(axis=1)
    for row in kernels[kernels["matched_by"].notna() & spills].to_dict("records"):
        # Scratch memory stands in for spills that were not counted. PyTorch's traces have neither.
        counted = None not in (row["spills_before"], row["spills_after"])
        column = "spills" if counted or row["scratch_bytes_before"] is None else "scratch_bytes"
        old, new = row[f"{column}_before"], row[f"{column}_after"]
        if (new or 0) > (old or 0):
            facts = {"before": old, "after": new, "counted": column == "spills"}
            yield Finding("new_spills", max(row["lost_ns"] or 0, 0) or None, facts, row["kernel"])


def _extra_traffic(table: pd.DataFrame) -> Iterator[Finding]:
    totals = {row["quantity"]: row for row in table.to_dict("records")}
    launches = totals["launches"]
    # A run that launches twice as much may also copy twice as much.
    scale = max(launches["after"] / max(launches["before"], 1), 1)
    for quantity in ("copies_to_host", "copies_to_device", "synchronisations"):
        count, time = totals[quantity], totals[f"{quantity}_ns"]
        if count["change"] is None or count["after"] <= scale * count["before"]:
            continue
        if count["change"] > 1 or time["change"] >= _NOTABLE * totals["kernel_ns"]["after"]:
            facts = count | {"before_ns": time["before"], "after_ns": time["after"]}
            yield Finding(f"extra_{quantity}", max(time["change"], 0) or None, facts)
