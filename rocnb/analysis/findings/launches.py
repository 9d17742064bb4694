"""Findings that need no samples: they follow from launches' shapes, resources and times."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.findings.finding import Finding, duration, named
from rocnb.analysis.findings.sampled import (
    LOW_OCCUPANCY,
    MIN_SAMPLES,
    OCCUPANCY_ADVICE,
    SPILL_ADVICE,
)
from rocnb.analysis.kernels.identity import identities, kernel_columns
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy, launch_shapes, most_waves
from rocnb.analysis.kernels.steady import steady
from rocnb.analysis.kernels.timeline import timeline
from rocnb.analysis.ranks.summary import is_collective
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

_TINY_NS = 10_000
_MANY = 100
_LONGEST_LAUNCH_GAP_NS = 100_000  # a longer gap is other work on the host, which fusing leaves
_NOTABLE = 0.01  # of all kernel time
_NOTABLE_WHEN_TINY = 0.1


def rule(capture: Capture) -> Iterator[Finding]:
    capture = steady(capture)
    for check in (_small_grids, _partial_waves, _tiny_kernels, _unsampled_resources):
        yield from check(capture)


def _small_grids(capture: Capture) -> Iterator[Finding]:
    shapes = launch_shapes(capture)
    unused = 1 - shapes["workgroups"] / shapes["compute_units"].to_numpy(float, na_value=np.nan)
    # A tiny kernel's time is its launch, whatever its grid.
    small = (unused >= 0.25) & (shapes["total_ns"] >= _TINY_NS * shapes["calls"])
    for shape in _worst_shapes(capture, unused.where(small)):
        yield _about(
            shape,
            "small_grid",
            f"The grid of {named(shape['kernel'])} fills only {shape['workgroups']:,.0f} of the "
            f"GPU's {shape['compute_units']} compute units.",
            "Split the work into more workgroups, with smaller tiles or a split reduction, "
            "or run other kernels beside it on streams.",
        )


def _partial_waves(capture: Capture) -> Iterator[Finding]:
    shapes = launch_shapes(capture)
    wave = shapes["wave_size"].to_numpy(float, na_value=np.nan)
    unused = 1 - shapes["threads"] / (np.ceil(shapes["threads"] / wave) * wave)
    for shape in _worst_shapes(capture, unused.where(unused > 0)):
        yield _about(
            shape,
            "partial_waves",
            f"The workgroup size of {named(shape['kernel'])}, {shape['threads']:.0f}, leaves "
            f"{shape['unused']:.0%} of the lanes of its waves empty.",
            f"Use a multiple of {shape['wave_size']} threads.",
        )


def _worst_shapes(capture: Capture, unused: "pd.Series[float]") -> list[dict[Any, Any]]:
    """For each kernel that loses notable time, its worst shape with the sums of all that lose."""
    every = launch_shapes(capture)
    shapes = every.assign(unused=unused, gain_ns=unused * every["total_ns"])
    shapes = shapes[unused.notna() & (shapes["identity"] >= 0)]
    shapes = shapes.sort_values("gain_ns", ascending=False)
    summed = ["calls", "total_ns", "gain_ns"]
    shapes[summed] = shapes.groupby("identity", observed=True)[summed].transform("sum")
    worst = shapes.drop_duplicates("identity")
    worst = worst[worst["gain_ns"] >= _NOTABLE * every["total_ns"].sum()]
    names: dict[str, Any] = kernel_columns(capture, worst["identity"].to_numpy(np.intp))
    worst = worst.assign(**names)
    return [shape for shape in worst.to_dict("records") if not _shaped_on_purpose(shape["kernel"])]


def _shaped_on_purpose(kernel: str) -> bool:
    """Collectives leave compute units free by design, and no user launches the runtime's own."""
    return is_collective(kernel) or kernel.removeprefix("void ").startswith("__amd_rocclr")


def _about(shape: dict[Any, Any], kind: str, message: str, advice: str) -> Finding:
    return Finding(
        kind=kind,
        message=message,
        advice=advice,
        evidence=f"Such launches took {duration(shape['total_ns'])} ({shape['calls']:,} of them).",
        gain_ns=round(shape["gain_ns"]),
        kernel=shape["kernel"],
        variant=shape["variant"],
    )


def _tiny_kernels(capture: Capture) -> Iterator[Finding]:
    launches = timeline(capture)
    tiny = launches[launches["duration"] < _TINY_NS]
    if len(tiny) < max(_MANY, len(launches) / 4):
        return
    busy = int(tiny["duration"].sum())
    idle = int(tiny.loc[~tiny["first"], "gap"].clip(upper=_LONGEST_LAUNCH_GAP_NS).sum())
    if busy + idle < _NOTABLE_WHEN_TINY * launches["duration"].sum():
        return
    commonest = int(tiny["identity"].mode().iloc[0])
    known = identities(capture).iloc[commonest].to_dict() if commonest >= 0 else {}
    sites = capture["dispatches"].loc[tiny.index, ["python_file", "python_line"]].dropna()
    file, line = sites.value_counts().index[0] if len(sites) else (None, None)
    yield Finding(
        kind="tiny_kernels",
        message=f"{len(tiny):,} of {len(launches):,} launches run for under {duration(_TINY_NS)}, "
        f"most often {named(known.get('kernel'))}.",
        advice="Fuse them, give each more work, or replay them as a graph.",
        evidence=f"They run for {duration(busy)}, and the GPU idles {duration(idle)} just before "
        "them. Tracing makes each launch slower, so part of that is the profiler's.",
        gain_ns=busy + idle,
        kernel=known.get("kernel"),
        variant=known.get("variant"),
        file=file,
        line=line,
    )


def _unsampled_resources(capture: Capture) -> Iterator[Finding]:
    """Only samples can tell what these cost, so without them the gain is unknown."""
    totals = kernel_samples(capture)
    enough = totals.index[(totals >= MIN_SAMPLES) & (totals.index >= 0)]
    sampled = {(row.kernel, row.variant) for row in identities(capture).iloc[enough].itertuples()}
    table = kernels_with_occupancy(capture)
    for row in table[table["percent"] >= 100 * _NOTABLE].dropna(subset="kernel").to_dict("records"):
        if (row["kernel"], row["variant"]) in sampled:
            continue
        name, found = named(row["kernel"]), []
        registers = row["vgprs"] and row["vgprs"] + (row["agprs"] or 0)
        vector = f"{registers} vector registers and " if registers else ""
        if row["spills"]:
            found.append(("spills", f"{name} spills {row['spills']:,} registers.", SPILL_ADVICE))
        if row["occupancy"] and row["occupancy"] <= LOW_OCCUPANCY:
            limit = row["occupancy_limit"]
            message = (
                f"Only {row['occupancy']} of {most_waves(row)} waves of {name} fit on each SIMD. "
                f"The limit is its {limit}."
            )
            found.append(("low_occupancy", message, OCCUPANCY_ADVICE[limit]))
        for kind, message, advice in found:
            yield Finding(
                kind=kind,
                message=message,
                advice=advice,
                evidence=f"It takes {duration(row['total_ns'])}, with {vector}"
                f"{row['lds_bytes']} bytes of LDS. PC samples (--block 21) show the cost.",
                gain_ns=None,
                kernel=row["kernel"],
                variant=row["variant"],
            )
