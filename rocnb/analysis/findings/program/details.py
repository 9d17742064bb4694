"""What the advice about a busy host needs to know. It is worked out only for a finding."""

import re
from collections import Counter
from typing import Any

import numpy as np

from rocnb.analysis.common import codes, matching
from rocnb.analysis.elapsed import activity
from rocnb.analysis.elapsed.activity import activities, first_sample_site, markers_of, step_sites
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.findings.program.fixes import Fix, blamed_site, main_site
from rocnb.analysis.host.events import events
from rocnb.analysis.host.inputs import fetching_loop, loader_ranges, sample_inputs
from rocnb.analysis.kernels.authors import is_library_kernel
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels, kernel_columns
from rocnb.analysis.ranks.find_steps import family, is_step_name
from rocnb.analysis.source import location, source_line
from rocnb.capture import Capture

_SLEEPS = re.compile(r"^[^#]*\bsleep\(")
_MOST_STRETCHES = 50
_STARTING_A_LIBRARY_NS = 20_000_000


def of_loading(capture: Capture, fix: Fix) -> dict[str, Any]:
    """`workers` is -1 for a DataLoader that has some, if their number is unknown."""
    rows = np.concatenate([sites for sites, _ in fix.blame]) - first_sample_site(capture)
    rows, seen = rows[rows >= 0], sample_inputs(capture)
    if len(rows) and seen.from_loader[rows].mean() < 0.5:
        is_queue = seen.from_queue[rows].mean() >= 0.5
        return {"is_loader": False, "is_queue": is_queue, "workers": None, "item_location": None}
    names, fetches = capture["markers"]["name"], loader_ranges(capture)
    kinds = {"SingleProcess": 0, "MultiProcessing": -1}.items()
    workers = next((count for name, count in kinds if matching(names, name)[fetches].any()), None)
    if len(counts := seen.workers[rows][seen.workers[rows] >= 0]):
        workers = int(counts.max()) if (counts > 0).mean() >= 0.5 else 0
    facts = {"is_loader": True, "workers": workers, "item_location": None}
    return facts | (_loop_of_loader(capture, fix) if workers == 0 else {})


def _loop_of_loader(capture: Capture, fix: Fix) -> dict[str, Any]:
    """With no workers the samples fall in the dataset, but the loop is what asks for its items."""
    graph, item = _busiest(fix), blamed_site(capture, fix)
    steps = np.flatnonzero(fix.expected[graph].host)
    taker = main_site(capture, step_sites(capture, graph)[steps], fix.expected[graph].host[steps])
    file, line = taker["file"], fetching_loop(capture, taker["file"], taker["line"])
    if line is None or (file, line) == (item["file"], item["line"]):
        return {}
    place = {"file": file, "line": line, "location": location(capture, file, line)}
    return place | {"site_share": 1, "item_location": item["location"]}


def of_work(capture: Capture, fix: Fix) -> dict[str, Any]:
    """The longest stretch and the kernel after it, and the range that holds most of the time."""
    graph, site = _busiest(fix), blamed_site(capture, fix)
    host = fix.expected[graph].host
    launches = graph.link_work < len(capture["dispatches"])
    ids = dispatch_kernel_ids(capture)[graph.link_work[launches]]
    done = np.count_nonzero(graph.link_steps[launches] < host.argmax())
    kernel = int(ids[done]) if done < len(ids) else -1
    is_new = kernel not in ids[:done] and host.max() >= _STARTING_A_LIBRARY_NS
    return {
        "longest_ns": float(host.max()),
        "next_kernel": distinct_kernels(capture)["kernel"].iloc[kernel] if kernel >= 0 else None,
        "starts_library": is_new and is_library_kernel(capture, kernel),
        "sleeps": _SLEEPS.match(source_line(capture, site["file"], site["line"])) is not None,
        "state": _main_state(capture, fix),
        "exposed_by": None,
        "call": None,
        **_main_region(capture, graph, host),
    }


def _main_state(capture: Capture, fix: Fix) -> str | None:
    """What the thread was doing, if that is known for most of the time."""
    sites, weights = map(np.concatenate, zip(*fix.blame, strict=True))
    rows, states = sites - first_sample_site(capture), capture["host_lines"]["state"]
    times = np.bincount(codes(states)[rows[rows >= 0]] + 1, weights[rows >= 0])[1:]
    is_most = times.max(initial=0) > weights.sum() / 2
    return str(states.cat.categories[int(times.argmax())]) if is_most else None


def _main_region(capture: Capture, graph: Graph, host: Any) -> dict[str, Any]:
    """Each of the longest stretches counts for the shortest range round most of it."""
    markers, times = capture["markers"], Counter[str]()
    rows = markers_of(capture).get(graph.process, graph.work[:0])
    rows = rows[codes(markers["name"])[rows] >= 0]
    starts, ends = (graph.clock(markers[edge].to_numpy()[rows]) for edge in ("start_ns", "end_ns"))
    if not len(rows):
        return {"region": None}
    longest = np.argsort(-host)[: min(_MOST_STRETCHES, int(np.count_nonzero(host)))]
    for step in longest.tolist():
        first, last = graph.stretches.starts[step], graph.stretches.ends[step]
        holds = np.flatnonzero(2 * (ends.clip(max=last) - starts.clip(min=first)) > last - first)
        names = (
            markers["name"].array[row] for row in rows[holds[np.argsort((ends - starts)[holds])]]
        )
        if name := next((name for name in names if not is_step_name(family(name))), None):
            times[name] += host[step]
    region, time_ns = next(iter(times.most_common(1)), (None, 0))
    return {"region": region, "region_share": time_ns / max(host[longest].sum(), 1)}


def of_first_calls(capture: Capture, fix: Fix) -> dict[str, Any]:
    """The slowest of them."""
    pieces = activities(capture)[_busiest(fix)]
    pieces = pieces.where(pieces.activities == activity.FIRST_CALL)
    call = int(pieces.sites[pieces.times.argmax()]) - len(capture["dispatches"])
    every = events(capture)
    launches = (every.work.call[: len(capture["dispatches"])] == call) & every.launches[call]
    names = kernel_columns(capture, dispatch_kernel_ids(capture)[launches][:1])["kernel"]
    facts = {"call": capture["api_calls"]["name"].array[call], "calls": len(set(pieces.sites))}
    return facts | {"next_kernel": next(iter(names.dropna()), None)}  # type: ignore[attr-defined]


def _busiest(fix: Fix) -> Graph:
    return max(fix.expected, key=lambda graph: fix.expected[graph].host.sum())
