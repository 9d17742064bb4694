"""What to look at first after a change or a port."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.compare.matching import Matching
from rocnb.analysis.compare.totals import run_totals
from rocnb.analysis.findings.finding import Finding, as_table, duration, named
from rocnb.analysis.findings.sampled import SPILL_ADVICE
from rocnb.analysis.kernels.identity import kernel_columns
from rocnb.analysis.kernels.occupancy import launch_shapes

_MOST_LOSERS = 5
_NOTABLE = 0.01  # of all kernel time
_WARP = 32
_EXTRA = {
    "copies_to_host": (
        "copies to the host",
        "Look for .item(), .cpu() or an operator that falls back to the CPU.",
    ),
    "copies_to_device": ("copies to the device", "Keep the data on the device between steps."),
    "synchronisations": (
        "synchronising calls",
        "Find them in the timeline, and wait once at the end or on an event.",
    ),
}


def findings(matching: Matching, kernels: pd.DataFrame) -> pd.DataFrame:
    """Largest gain first."""
    found = [*_lost_time(matching, kernels), *_half_waves(matching), *_new_spills(kernels)]
    found += _extra_traffic(matching)
    found.sort(key=lambda finding: -(finding.gain_ns or 0))
    return as_table(found)[["kind", "kernel", "message", "evidence", "gain_ns", "advice"]]


def _lost_time(matching: Matching, kernels: pd.DataFrame) -> Iterator[Finding]:
    notable = kernels["lost_ns"] >= max(_NOTABLE * kernels["total_ns_after"].sum(), 1)
    losers = kernels[notable.fillna(False) & (kernels["verdict"] != "same")]
    if not matching.across_vendors:  # a port is often judged from one step
        losers = losers[losers["verdict"] != "inconclusive"]
    if kernels["matched_by"].isna().all():
        return
    for row in losers.nlargest(_MOST_LOSERS, "lost_ns").to_dict("records"):
        name, lost = named(row["kernel"]), duration(row["lost_ns"])
        if row["verdict"] == "added":
            message = f"{name} is new, and takes {lost}."
            advice = "If it replaces a kernel, pair the two. Otherwise find what launches it."
        else:
            doubt = "may have " * (row["verdict"] == "inconclusive")
            message = f"{name} {doubt}lost {lost} ({row['change_percent']:+.0f}%)."
            advice = "Compare its registers, occupancy and stalls (--block 21)."
            if row["matched_by"] == "operator" and row["kernel_before"] != row["kernel_after"]:
                advice = "The library chose other kernels. Tune it for this GPU and these shapes."
        yield Finding(
            kind="lost_time",
            message=message,
            advice=advice,
            evidence=f"Launches: {row['calls_before']:,} in {duration(row['total_ns_before'])} "
            f"before, {row['calls_after']:,} in {duration(row['total_ns_after'])} after.",
            gain_ns=row["lost_ns"],
            kernel=row["kernel"],
        )


def _half_waves(matching: Matching) -> Iterator[Finding]:
    """Blocks that are whole warps on NVIDIA's GPUs, and leave half a wave empty on AMD's."""
    for side in matching.sides.values() if matching.across_vendors else ():
        shapes = launch_shapes(side.capture)
        wide = shapes["wave_size"].eq(2 * _WARP).fillna(False)
        odd = shapes[wide & (shapes["threads"] % (2 * _WARP) == _WARP) & (shapes["identity"] >= 0)]
        names: dict[Any, Any] = kernel_columns(side.capture, odd["identity"].to_numpy(np.intp))
        by_size = pd.DataFrame({**names, **{c: odd[c].array for c in odd}}).groupby(
            ["kernel", "threads"], as_index=False, observed=True
        )
        for row in by_size[["calls", "total_ns"]].sum().to_dict("records"):
            empty = _WARP / (row["threads"] + _WARP)
            yield Finding(
                kind="half_waves",
                message=f"{named(row['kernel'])} runs blocks of {row['threads']:.0f} threads on "
                f"waves of {2 * _WARP} lanes, which leaves {empty:.0%} of the lanes empty.",
                advice=f"Use a multiple of {2 * _WARP} threads, and warpSize in place of {_WARP}.",
                evidence=f"Such launches took {duration(row['total_ns'])} "
                f"({row['calls']:,} of them).",
                gain_ns=round(empty * row["total_ns"]),
                kernel=row["kernel"],
            )


def _new_spills(kernels: pd.DataFrame) -> Iterator[Finding]:
    for row in kernels[kernels["matched_by"].notna()].to_dict("records"):
        counted = row["spills_before"] is not None and row["spills_after"] is not None
        column, words = (
            ("spills", "spilled registers") if counted else ("scratch_bytes", "bytes of scratch")
        )
        old, new = row[f"{column}_before"], row[f"{column}_after"]
        if old is None:  # PyTorch's traces have neither, and the spills are worth knowing anyway
            words, new = "spilled registers", row["spills_after"]
        if (new or 0) > (old or 0):
            yield Finding(
                kind="new_spills",
                message=f"{named(row['kernel'])} now has {new:,} {words}.",
                advice=SPILL_ADVICE,
                evidence="The run before did not record any."
                if old is None
                else f"It had {old:,}.",
                gain_ns=row["lost_ns"] if (row["lost_ns"] or 0) > 0 else None,
                kernel=row["kernel"],
            )


def _extra_traffic(matching: Matching) -> Iterator[Finding]:
    table = run_totals(matching.before.capture, matching.after.capture)
    totals = {row["quantity"]: row for row in table.to_dict("records")}
    launches = totals["launches"]
    # A run that launches twice as much may also copy twice as much.
    scale = max(launches["after"] / max(launches["before"], 1), 1)
    for quantity, (words, advice) in _EXTRA.items():
        count, time = totals[quantity], totals[f"{quantity}_ns"]
        if count["change"] is None or count["after"] <= scale * count["before"]:
            continue
        if count["change"] == 1 and time["change"] < _NOTABLE * totals["kernel_ns"]["after"]:
            continue
        yield Finding(
            kind=f"extra_{quantity}",
            message=f"The {words} rose from {count['before']:,} to {count['after']:,}.",
            advice=advice,
            evidence=f"They took {duration(time['before'])} before and "
            f"{duration(time['after'])} after.",
            gain_ns=time["change"] if time["change"] > 0 else None,
        )
