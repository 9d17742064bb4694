"""The profiler's own share of a graph, and that of the vendor's tracing."""

from typing import NamedTuple

import numpy as np

from rocnb.analysis.common import cached, codes, distinct_rows, durations, integers, matching
from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.host.events import events
from rocnb.analysis.intervals import Times, first_come
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, kernel_ids
from rocnb.arch.tracing import tracing_cost
from rocnb.capture import Capture

# Another tool's cost for each launch: the least, the one that findings assume, and the most.
FOREIGN_NS = 1_000, 5_000, 15_000
# Of our own cost, the least and the most. Much of it is fitted or assumed, and not timed.
_OWN_RANGE = 0.5, 1.5
IN_THE_RUN = ("launch", "other runtime call")  # older files hold figures of their own for these
_MOST = 0.9  # of a stretch
_MOST_FOREIGN = 0.7
_USUAL = 3  # a call up to this many times the median is an ordinary one
# For files from before operators were counted, when following one cost far less.
_OPERATORS_A_LAUNCH = 1
_PLAIN_QUERY_NS = 200
_BACK_TO_BACK = 0.05  # of the calls


class Part(NamedTuple):
    events: int
    stretches: Floats


def own_cost(capture: Capture, graph: Graph) -> dict[str, Part]:
    """By kind of event, for a run that rocnb recorded."""
    every, raw, rules = events(capture), capture["api_calls"], tracing_cost(capture)
    calls = graph.calls
    began, ended = (raw[edge].to_numpy()[calls] for edge in ("start_ns", "end_ns"))
    lengths, launches = (ended - began).astype(float), every.launches[calls]
    starting = {"starting": edges} if (edges := _starting(capture, graph)).events else {}
    if not launches.any():
        return starting
    usual = float(np.quantile(lengths[launches], 0.5, method="lower"))
    ends = graph.clock(ended)
    # The kernel may start, and so end the stretch, a moment before its call returns.
    step = np.searchsorted(graph.stretches.ends[:-1], ends - lengths.clip(max=usual) / 2)

    def part(count: float, each: Floats) -> Part:
        return Part(int(count), np.bincount(step, each, len(graph.stretches.ends)).astype(float))

    inside = np.where(
        launches,
        lengths.clip(max=_USUAL * usual) - rules.plain_launch_ns,
        lengths.clip(max=usual / 4) - _PLAIN_QUERY_NS,
    ).clip(min=0)
    around = rules.around_call * np.where(launches, usual, lengths.clip(max=usual / 4))
    if rules.traces_every_call and (gap_ns := _least_gap_ns(began, ended)) <= usual / 2:
        around[:] = gap_ns
    around += _in_backward(capture)[calls] * rules.for_backward_launch * usual
    around += _of_triton(capture)[calls] * rules.for_triton_launch * usual
    assumed = _OPERATORS_A_LAUNCH * (launches & (codes(raw["operator"])[calls] >= 0))
    operators = raw["operators"].array[calls].to_numpy(float, na_value=np.nan)
    operators = np.where(np.isnan(operators), assumed, operators)
    first = _sets_up(capture)[calls] & launches
    parts = {
        "launch": part(launches.sum(), (inside + around) * launches),
        "other runtime call": part((~launches).sum(), (inside + around) * ~launches),
        "operator": part(operators.sum(), operators * rules.for_operator * usual),
    }
    room = _MOST * graph.stretches.lengths
    fits = (room / sum(own.stretches for own in parts.values()).clip(min=1)).clip(max=1)  # type: ignore[union-attr]
    parts = {name: Part(own.events, own.stretches * fits) for name, own in parts.items()}
    began = ends - lengths.astype(np.int64)
    setting_up = first_come(np.minimum(began + int(_USUAL * usual), ends)[first], ends[first])[0]
    stretch, _, time_ns = graph.stretches.overlaps(setting_up)
    parts["meeting a kernel"] = Part(
        int(first.sum()), np.bincount(stretch, time_ns, len(room)).astype(float)
    )
    return {name: own for name, own in parts.items() if own.events} | starting


def _least_gap_ns(began: Times, ended: Times) -> float:
    """Between two calls that native code makes back to back, there is only tracing."""
    order = np.argsort(began, kind="stable")
    gaps = began[order][1:] - ended[order][:-1]
    gaps = gaps[gaps >= 0]  # the others are of two threads
    return float(np.quantile(gaps, _BACK_TO_BACK)) if len(gaps) >= 1 / _BACK_TO_BACK else np.inf


def _starting(capture: Capture, graph: Graph) -> Part:
    """A cell's clock runs while the profile starts and stops.

    A file that does not say for how long still shows the first by the sampler's first tick.
    """
    metadata, stretches = capture.metadata, np.zeros(len(graph.stretches.ends))
    if metadata.origin == "cell" and graph.clock.start_ns == metadata.start_ns:
        began = capture["host_lines"]["start_ns"].to_numpy()[graph.samples]
        if metadata.starting_ns is not None:
            began = np.array([graph.clock.start_ns + metadata.starting_ns])
        if len(began):
            stretches[0] = np.clip(graph.clock(began).min(), 0, graph.stretches.ends[0])
        ended = graph.clock(np.array([(metadata.end_ns or 0) - (metadata.stopping_ns or 0)]))
        stretches[-1] = np.clip(graph.total_ns - ended[0], 0, graph.stretches.lengths[-1])
    return Part(int(stretches.any()), stretches)


@cached
def _in_backward(capture: Capture) -> Mask:
    """For each raw call. Files with no phases still show autograd's own thread."""
    raw = capture["dispatches"]
    backward = matching(raw["phase"], "backward")
    if len(raw) and (codes(raw["phase"]) < 0).all():
        threads, first = integers(raw["thread"]), raw["start_ns"].to_numpy().argmin()
        backward = (codes(raw["operator"]) >= 0) & (threads != threads[first])
    return _calls_of(capture, backward)


@cached
def _of_triton(capture: Capture) -> Mask:
    noted = capture["configurations"]
    return _calls_of(capture, np.isin(dispatch_kernel_ids(capture), kernel_ids(capture, noted)))


def _calls_of(capture: Capture, launches: Mask) -> Mask:
    found = np.zeros(len(capture["api_calls"]) + 1, bool)
    found[events(capture).work.call[: len(launches)][launches]] = True
    return found[:-1]


@cached
def _sets_up(capture: Capture) -> Mask:
    """The calls in which tracing copies a kernel's code, or waits for the last one's samples."""
    every, raw = events(capture), capture["api_calls"]
    calls = every.work.call[: len(capture["dispatches"])]
    if capture.metadata.sampling_method is None:
        launches = capture.arrays["dispatches"]
        order = np.argsort(launches["start_ns"], kind="stable")
        kernels = launches["process"][order], dispatch_kernel_ids(capture)[order]
        calls = calls[order[distinct_rows(kernels)[1]]]
    found = np.zeros(len(raw) + 1, bool)
    found[calls] = True
    sets_up: Mask = found[:-1] & (raw["loads_code"].to_numpy(np.int8, na_value=0) == 0)
    return sets_up


def foreign_cost(graph: Graph, each_ns: int) -> Change:
    """Where the host was not traced, its delays show only as the gaps between launches."""
    if not graph.sees_host:
        return Change(gaps=np.minimum(each_ns, _MOST_FOREIGN * graph.gaps))
    host = np.zeros(len(graph.stretches.ends))
    host[graph.link_steps] = each_ns
    return Change(host=np.minimum(host, _MOST_FOREIGN * graph.stretches.lengths))


def profiler_cost(capture: Capture, graph: Graph) -> Change:
    """The change that takes the profiler out."""
    if not capture.metadata.is_live:
        return foreign_cost(graph, FOREIGN_NS[1])
    lengths = graph.stretches.lengths
    host = sum((own.stretches for own in own_cost(capture, graph).values()), lengths * 0.0)
    # Those of --overhead have no times of their own, so they are spread over the host's time.
    spread = min(timed_cost_ns(capture) / max(lengths.sum(), 1), _MOST)
    host += spread * (lengths - host).clip(min=0)
    return Change(host, _slowed_uploads(capture)[graph.work] if len(capture["copies"]) else 0.0)


def extreme_cost(graph: Graph, estimate: Change, is_live: bool, end: int) -> Change:
    """The least (0) or the most (1) that the profiler may have cost."""
    if not is_live:
        return foreign_cost(graph, FOREIGN_NS[2 * end])
    return Change(estimate.host * _OWN_RANGE[end], estimate.work * _OWN_RANGE[end])


@cached
def _slowed_uploads(capture: Capture) -> Floats:
    """For each work."""
    copies, rules = capture["copies"], tracing_cost(capture)
    staged = (integers(copies["pageable"]) == 1) & matching(copies["kind"], "host_to_device")
    excess = (durations(copies) - integers(copies["bytes"], 0) / rules.staging_rate).clip(min=0)
    return np.append(np.zeros(len(capture["dispatches"])), excess * staged * rules.pageable_upload)


@cached
def timed_cost_ns(capture: Capture) -> int:
    """What --overhead found for events other than the GPU's. The sampler has its own thread."""
    rows = capture["overhead"]
    if rows.empty:
        return 0
    others = ~rows["event"].isin([*IN_THE_RUN, "stack sample"])
    return int(rows.loc[rows["estimated"] & others, "added_ns"].sum())
