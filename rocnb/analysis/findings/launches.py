"""Findings that need no samples: they follow from launches' shapes, resources and times."""

from collections.abc import Iterator

import numpy as np

from rocnb.analysis.common import cached, durations, integers, rows_by, whole_of
from rocnb.analysis.elapsed.chain import Floats
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.elapsed.saving import launch_saving
from rocnb.analysis.elapsed.summary import kernel_ns
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import main_site
from rocnb.analysis.findings.program.host import TINY_NS, in_graphs
from rocnb.analysis.findings.sampled import LOW_OCCUPANCY, MIN_SAMPLES
from rocnb.analysis.intervals import Intervals, first_come
from rocnb.analysis.kernels.authors import is_library_kernel, is_triton_kernel
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.occupancy import equal_limit, kernels_with_occupancy, launch_shapes
from rocnb.analysis.kernels.steady import steady_durations
from rocnb.analysis.kernels.tables import kernel_totals
from rocnb.analysis.kernels.timeline import idle_before, timeline
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.ranks.summary import is_collective
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.traces.cycles import is_traced
from rocnb.capture import Capture

_MANY = 100
_LONGEST_LAUNCH_GAP_NS = 100_000  # a longer gap is other work on the host, which fusing leaves
_NOTABLE = 0.01  # of all kernel time
_NOTABLE_WHEN_TINY = 0.1
_FUSED_AWAY = 0.5  # of tiny kernels
_MOST_KERNELS = 8
_NAME = "kernel", "variant"


def rule(capture: Capture) -> Iterator[Finding]:
    steady = without_warm_up(capture)
    for check in (_small_grids, _partial_waves, _unsampled_resources):
        yield from check(steady)
    yield from _tiny_kernels(capture)


def _small_grids(capture: Capture) -> Iterator[Finding]:
    groups, units, total_ns, calls = _numbers(
        capture, "workgroups", "compute_units", "total_ns", "calls"
    )
    unused = 1 - groups / units
    # A tiny kernel's time is mostly launch overhead, so a larger grid would not help it.
    small = (unused >= 0.25) & (total_ns >= TINY_NS * calls)
    return _idle_hardware(capture, "small_grid", np.where(small, unused, 0))


def _partial_waves(capture: Capture) -> Iterator[Finding]:
    threads, wave = _numbers(capture, "threads", "wave_size")
    unused = 1 - threads / (np.ceil(threads / wave) * wave)
    return _idle_hardware(capture, "partial_waves", np.nan_to_num(unused))


def _numbers(capture: Capture, *names: str) -> list[Floats]:
    return [launch_shapes(capture)[name].to_numpy(float, na_value=np.nan) for name in names]


def _idle_hardware(capture: Capture, kind: str, unused: Floats) -> Iterator[Finding]:
    """`unused` is the share of the GPU that each launch shape leaves idle, where that is a fault.

    A kernel's finding describes its worst shape, and sums the calls and times of all faulty ones.
    """
    every = launch_shapes(capture)
    ids, calls, times = (every[name].to_numpy() for name in ("kernel_id", "calls", "total_ns"))
    wasted = unused * times * (ids >= 0)
    by_kernel, whole = np.bincount(ids + 1, wasted)[1:], whole_of(capture)
    for kernel in np.argsort(-by_kernel)[:_MOST_KERNELS].tolist():
        if by_kernel[kernel] < max(_NOTABLE * times.sum(), 1):
            break
        name, variant = (distinct_kernels(capture)[key].array[kernel] for key in _NAME)
        library = is_library_kernel(capture, kernel)
        if _shaped_on_purpose(name) or (library and kind == "partial_waves"):
            continue
        own = dispatch_kernel_ids(whole) == kernel
        shorter = own * _alone_ns(whole) * (by_kernel[kernel] / times[ids == kernel].sum())
        if (gain_ns := launch_saving(whole, shorter)) < _NOTABLE * kernel_ns(whole):
            continue
        faulty = (ids == kernel) & (unused > 0)
        worst = int((wasted * faulty).argmax())
        facts = {key: every[key].array[worst] for key in every} | {"unused": unused[worst]}
        facts |= {"calls": calls[faulty].sum(), "total_ns": times[faulty].sum(), "library": library}
        # Half of a GPU can already use most of its memory's rate, and a library chose its grid.
        likely = unused[worst] ** (4 if library else 1) / (2 if library else 1)
        rows = np.flatnonzero(own)
        site = main_site(whole, rows, shorter[rows]) if kind == "small_grid" else {}
        # More workgroups also hide each other's latency, so the unused share is no bound.
        if kind == "small_grid":
            gain_ns = max(launch_saving(whole, own * _alone_ns(whole)), gain_ns)
        yield Finding(
            *(kind, gain_ns, facts, name, int(variant)),
            file=site.get("file"),
            line=site.get("line"),
            estimate_ns=launch_saving(whole, shorter * likely),
        )


@cached
def _alone_ns(capture: Capture) -> Floats:
    """Each launch's steady time, less that in which other kernels filled its GPU beside it."""
    raw, alone = capture["dispatches"], steady_durations(capture).astype(float)
    starts, ends = raw["start_ns"].to_numpy(), raw["end_ns"].to_numpy()
    for rows in rows_by(timeline(capture).devices).values():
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
    lengths, ids = durations(capture["dispatches"]), dispatch_kernel_ids(capture)
    steady = steady_durations(capture) > 0
    # Counters are read one launch at a time, to judge a kernel's inside.
    if np.count_nonzero(lengths < TINY_NS) < _MANY or len(capture["counters"]):
        return
    known = distinct_kernels(capture)
    fixed = np.array([*map(_shaped_on_purpose, known["kernel"].tolist()), False])
    tiny = np.flatnonzero(steady & (lengths < TINY_NS) & ~fixed[ids])
    if len(tiny) < max(_MANY, steady.sum() / 4):
        return
    gaps = idle_before(capture)[tiny[~timeline(capture).first[tiny]]]
    busy, idle = int(lengths[tiny].sum()), int(gaps.clip(max=_LONGEST_LAUNCH_GAP_NS).sum())
    if busy + idle < _NOTABLE_WHEN_TINY * lengths[steady].sum():
        return
    commonest = int(np.bincount(ids[tiny] + 1).argmax()) - 1
    kernel, variant = (known[key].tolist()[commonest] if commonest >= 0 else None for key in _NAME)
    site = main_site(capture, tiny, np.ones(len(tiny)))
    file, line = site["file"], site["line"]
    facts = {"tiny": len(tiny), "calls": int(steady.sum()), "busy_ns": busy, "idle_ns": idle}
    facts["graphed"] = in_graphs(capture)[tiny].mean() > 0.5
    facts["library"] = is_library_kernel(capture, commonest)
    shorter = np.zeros(len(steady) + len(capture["copies"]))
    shorter[tiny] = lengths[tiny]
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
    known = distinct_kernels(capture)
    names = enumerate(known["kernel"].tolist())
    of_libraries = {name for number, name in names if is_library_kernel(capture, number)}
    if of_libraries.issuperset(known["kernel"].tolist()):
        return
    sampled = set()
    if len(capture["samples"]) or is_traced(capture):
        totals = kernel_samples(capture)
        enough = totals.index[(totals >= MIN_SAMPLES) & (totals.index >= 0)]
        sampled = {(row.kernel, row.variant) for row in known.iloc[enough].itertuples()}
    table = kernels_with_occupancy(capture).assign(kernel_id=np.asarray(kernel_totals(capture)[0]))
    doubtful = (integers(table["spills"]) > 0) | (integers(table["occupancy"], 99) <= LOW_OCCUPANCY)
    doubtful &= table["percent"].to_numpy(float, na_value=0) >= 100 * _NOTABLE
    for row in table[doubtful].dropna(subset="kernel").to_dict("records") if doubtful.any() else ():
        if (row["kernel"], row["variant"]) in sampled or row["kernel"] in of_libraries:
            continue
        row["triton"] = is_triton_kernel(capture, row["kernel"])
        if row["spills"]:
            yield Finding("spills", None, row, row["kernel"], row["variant"])
        if row["occupancy"] and row["occupancy"] <= LOW_OCCUPANCY:
            row["equal_limit"] = equal_limit(capture, row["kernel_id"])
            yield Finding("low_occupancy", None, row, row["kernel"], row["variant"])
