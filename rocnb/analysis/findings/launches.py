"""Findings that need no samples: they follow from launches' shapes, resources and times."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, whole_of
from rocnb.analysis.elapsed.chain import Floats
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.elapsed.saving import launch_saving
from rocnb.analysis.elapsed.summary import kernel_ns
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import main_site
from rocnb.analysis.findings.program.host import TINY_NS
from rocnb.analysis.findings.sampled import LOW_OCCUPANCY, MIN_SAMPLES
from rocnb.analysis.intervals import Intervals, first_come
from rocnb.analysis.kernels.authors import is_library_kernel, is_triton_kernel
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_columns
from rocnb.analysis.kernels.occupancy import kernels_with_occupancy, launch_shapes
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.analysis.kernels.timeline import timeline
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.ranks.summary import is_collective
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

_MANY = 100
_LONGEST_LAUNCH_GAP_NS = 100_000  # a longer gap is other work on the host, which fusing leaves
_NOTABLE = 0.01  # of all kernel time
_NOTABLE_WHEN_TINY = 0.1
_FUSED_AWAY = 0.5  # of tiny kernels
_MOST_KERNELS = 8


def rule(capture: Capture) -> Iterator[Finding]:
    steady = without_warm_up(capture)
    for check in (_small_grids, _partial_waves, _unsampled_resources):
        yield from check(steady)
    yield from _tiny_kernels(capture)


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
    worst = worst.head(_MOST_KERNELS)
    names: dict[str, Any] = kernel_columns(capture, worst["kernel_id"].to_numpy(np.intp))
    for shape in worst.assign(**names).to_dict("records"):
        library = is_library_kernel(capture, shape["kernel_id"])
        if _shaped_on_purpose(shape["kernel"]) or (library and kind == "partial_waves"):
            continue
        whole = whole_of(capture)
        own = dispatch_kernel_ids(whole) == shape["kernel_id"]
        total_ns = every.loc[every["kernel_id"] == shape["kernel_id"], "total_ns"].sum()
        shorter = own * _alone_ns(whole) * (shape["gain_ns"] / total_ns)
        if (gain_ns := launch_saving(whole, shorter)) < _NOTABLE * kernel_ns(whole):
            continue
        # Half of a GPU can already use most of its memory's rate, and a library chose its grid.
        likely = shape["unused"] ** (4 if library else 1) / (2 if library else 1)
        rows = np.flatnonzero(own)
        site = main_site(whole, rows, shorter[rows]) if kind == "small_grid" else {}
        yield Finding(
            *(kind, gain_ns, shape | {"library": library}, shape["kernel"], shape["variant"]),
            file=site.get("file"),
            line=site.get("line"),
            estimate_ns=launch_saving(whole, shorter * likely),
        )


@cached
def _alone_ns(capture: Capture) -> Floats:
    """Each launch's steady time, less that in which other kernels filled its GPU beside it."""
    raw, alone = capture["dispatches"], steady_durations(capture).astype(float)
    starts, ends = raw["start_ns"].to_numpy(), raw["end_ns"].to_numpy()
    for rows in raw.groupby(["process", "gpu"], dropna=False, observed=True).indices.values():
        edges = np.sort(starts[rows]), np.sort(ends[rows])
        # Two run at once from each start until the end that comes one place earlier.
        both = Intervals(
            *(edge[edges[0][1:] < edges[1][:-1]] for edge in (edges[0][1:], edges[1][:-1]))
        )
        shared = first_come(*both)[0]
        alone[rows] -= shared.time_before(ends[rows]) - shared.time_before(starts[rows])
    return (
        alone.clip(min=0)
        if capture.metadata.has_timeline
        else steady_durations(capture).astype(float)
    )


def _shaped_on_purpose(kernel: str) -> bool:
    """Collectives leave compute units free by design, and no user launches the runtime's own."""
    return is_collective(kernel) or kernel.removeprefix("void ").startswith("__amd_rocclr")


def _tiny_kernels(capture: Capture) -> Iterator[Finding]:
    """The estimate is of their time on the GPU. What the host saves is `launch_bound`'s."""
    launches, steady = timeline(capture), steady_durations(capture)
    launches = launches[steady[launches.index] > 0]
    fixed = np.flatnonzero([*map(_shaped_on_purpose, distinct_kernels(capture)["kernel"])])
    tiny = launches[(launches["duration"] < TINY_NS) & ~launches["kernel_id"].isin(fixed)]
    # Counters are read one launch at a time, to judge a kernel's inside.
    if len(tiny) < max(_MANY, len(launches) / 4) or len(capture["counters"]):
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
    shorter = np.zeros(len(steady) + len(capture["copies"]))
    shorter[tiny.index] = tiny["duration"]
    gain_ns, estimate_ns = (_fused_ns(capture, shorter, part) for part in (1, _FUSED_AWAY))
    place = kernel, variant, file, line
    yield Finding("tiny_kernels", gain_ns, facts, *place, estimate_ns=estimate_ns)


def _fused_ns(capture: Capture, tiny_ns: Floats, part: float) -> int:
    if (whole := job(capture)) is None:
        return launch_saving(capture, part * tiny_ns[: len(capture["dispatches"])])

    def change(graph: Graph) -> Change:
        own = tiny_ns[graph.work]
        closed = (own[graph.chain.owners] > 0) & (graph.gaps <= _LONGEST_LAUNCH_GAP_NS)
        host = np.zeros(len(graph.stretches.ends))
        host[graph.link_steps] = (own[graph.chain.owners] > 0) * (part == 1)
        host *= graph.stretches.lengths.clip(max=_LONGEST_LAUNCH_GAP_NS)
        return Change(host, part * own, part * closed * graph.gaps)

    return whole.saving(change)


def _unsampled_resources(capture: Capture) -> Iterator[Finding]:
    """Only samples can tell what these cost, so without them the gain is unknown."""
    totals = kernel_samples(capture)
    enough = totals.index[(totals >= MIN_SAMPLES) & (totals.index >= 0)]
    sampled = {
        (row.kernel, row.variant) for row in distinct_kernels(capture).iloc[enough].itertuples()
    }
    names = enumerate(distinct_kernels(capture)["kernel"])
    of_libraries = {name for number, name in names if is_library_kernel(capture, number)}
    table = kernels_with_occupancy(capture)
    for row in table[table["percent"] >= 100 * _NOTABLE].dropna(subset="kernel").to_dict("records"):
        if (row["kernel"], row["variant"]) in sampled or row["kernel"] in of_libraries:
            continue
        row["triton"] = is_triton_kernel(capture, row["kernel"])
        if row["spills"]:
            yield Finding("spills", None, row, row["kernel"], row["variant"])
        if row["occupancy"] and row["occupancy"] <= LOW_OCCUPANCY:
            yield Finding("low_occupancy", None, row, row["kernel"], row["variant"])
