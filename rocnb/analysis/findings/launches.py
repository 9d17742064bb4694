"""Findings that need no samples: they follow from launches' shapes, resources and times."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.sampled import LOW_OCCUPANCY, MIN_SAMPLES
from rocnb.analysis.kernels.ids import distinct_kernels, kernel_columns
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy, launch_shapes
from rocnb.analysis.kernels.timeline import timeline
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.ranks.summary import is_collective
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

TINY_NS = 10_000
_MANY = 100
_LONGEST_LAUNCH_GAP_NS = 100_000  # a longer gap is other work on the host, which fusing leaves
_NOTABLE = 0.01  # of all kernel time
_NOTABLE_WHEN_TINY = 0.1


def rule(capture: Capture) -> Iterator[Finding]:
    capture = without_warm_up(capture)
    for check in (_small_grids, _partial_waves, _tiny_kernels, _unsampled_resources):
        yield from check(capture)


def _small_grids(capture: Capture) -> Iterator[Finding]:
    shapes = launch_shapes(capture)
    unused = 1 - shapes["workgroups"] / shapes["compute_units"].to_numpy(float, na_value=np.nan)
    # A tiny kernel's time is mostly launch overhead, so a larger grid would not help it.
    small = (unused >= 0.25) & (shapes["total_ns"] >= TINY_NS * shapes["calls"])
    return _idle_hardware(capture, "small_grid", unused.where(small))


def _partial_waves(capture: Capture) -> Iterator[Finding]:
    shapes = launch_shapes(capture)
    wave = shapes["wave_size"].to_numpy(float, na_value=np.nan)
    unused = 1 - shapes["threads"] / (np.ceil(shapes["threads"] / wave) * wave)
    return _idle_hardware(capture, "partial_waves", unused.where(unused > 0))


def _idle_hardware(capture: Capture, kind: str, unused: "pd.Series[float]") -> Iterator[Finding]:
    """`unused` is the share of the GPU that each launch shape leaves idle, where that is a fault.

    A kernel's finding describes its worst shape, and sums the calls and times of all faulty ones.
    """
    every = launch_shapes(capture)
    shapes = every.assign(unused=unused, gain_ns=unused * every["total_ns"])
    shapes = shapes[unused.notna() & (shapes["kernel_id"] >= 0)]
    shapes = shapes.sort_values("gain_ns", ascending=False)
    summed = ["calls", "total_ns", "gain_ns"]
    shapes[summed] = shapes.groupby("kernel_id", observed=True)[summed].transform("sum")
    worst = shapes.drop_duplicates("kernel_id")
    worst = worst[worst["gain_ns"] >= _NOTABLE * every["total_ns"].sum()]
    names: dict[str, Any] = kernel_columns(capture, worst["kernel_id"].to_numpy(np.intp))
    for shape in worst.assign(**names).to_dict("records"):
        if not _shaped_on_purpose(shape["kernel"]):
            yield Finding(kind, round(shape["gain_ns"]), shape, shape["kernel"], shape["variant"])


def _shaped_on_purpose(kernel: str) -> bool:
    """Collectives leave compute units free by design, and no user launches the runtime's own."""
    return is_collective(kernel) or kernel.removeprefix("void ").startswith("__amd_rocclr")


def _tiny_kernels(capture: Capture) -> Iterator[Finding]:
    launches = timeline(capture)
    tiny = launches[launches["duration"] < TINY_NS]
    if len(tiny) < max(_MANY, len(launches) / 4):
        return
    busy = int(tiny["duration"].sum())
    idle = int(tiny.loc[~tiny["first"], "gap"].clip(upper=_LONGEST_LAUNCH_GAP_NS).sum())
    if busy + idle < _NOTABLE_WHEN_TINY * launches["duration"].sum():
        return
    commonest = int(tiny["kernel_id"].mode().iloc[0])
    known = distinct_kernels(capture).iloc[commonest].to_dict() if commonest >= 0 else {}
    lines = capture["dispatches"].loc[tiny.index, ["python_file", "python_line"]].dropna()
    file, line = lines.value_counts().index[0] if len(lines) else (None, None)
    facts = {"tiny": len(tiny), "calls": len(launches), "busy_ns": busy, "idle_ns": idle}
    kernel, variant = known.get("kernel"), known.get("variant")
    yield Finding("tiny_kernels", busy + idle, facts, kernel, variant, file, line)


def _unsampled_resources(capture: Capture) -> Iterator[Finding]:
    """Only samples can tell what these cost, so without them the gain is unknown."""
    totals = kernel_samples(capture)
    enough = totals.index[(totals >= MIN_SAMPLES) & (totals.index >= 0)]
    sampled = {
        (row.kernel, row.variant) for row in distinct_kernels(capture).iloc[enough].itertuples()
    }
    table = kernels_with_occupancy(capture)
    for row in table[table["percent"] >= 100 * _NOTABLE].dropna(subset="kernel").to_dict("records"):
        if (row["kernel"], row["variant"]) in sampled:
            continue
        if row["spills"]:
            yield Finding("spills", None, row, row["kernel"], row["variant"])
        if row["occupancy"] and row["occupancy"] <= LOW_OCCUPANCY:
            yield Finding("low_occupancy", None, row, row["kernel"], row["variant"])
