"""Charge the samples of each wait to the memory instructions that it waits for."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import cached, sums
from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.flow.waits import counted_causes, register_causes
from rocnb.analysis.sampling.code import graph_at, sampled_code
from rocnb.analysis.sampling.tally import Counts
from rocnb.analysis.traces.cycles import is_traced
from rocnb.analysis.traces.places import listed_causes
from rocnb.arch.lookup import capture_archs
from rocnb.arch.model import Operation
from rocnb.capture import Capture

# Rough latencies in cycles. Only their ratios matter, and only where a wait has several causes.
_LATENCY = {"global memory": 500, "scratch memory": 500, "scalar memory": 100}
_SHORT_LATENCY = 60
_STORE_DISCOUNT = 0.25  # a wait needs no result of a store, which only stands in the queue


@cached
def blamed(capture: Capture) -> NDArray[np.bool_]:
    """For each instruction, whether its architecture has rules for blame."""
    rules = np.array([arch.has_blame for arch in sampled_code(capture).code["arch"]], dtype=bool)
    return np.asarray(rules | is_traced(capture))


@cached
def waiting(capture: Capture) -> Counts:
    """Each instruction's samples that wait for an earlier one's memory or scoreboard.

    A host-trap sample counts if it landed on a wait.
    """
    code, states, reasons = sampled_code(capture)
    at_wait = code["category"].eq("wait").to_numpy(bool, na_value=False)
    counts = states["unknown"] * at_wait + reasons.get("WAITCNT", 0)
    sets = {arch.instructions for arch in capture_archs(capture) if arch.instructions}
    for reason in {reason for own in sets for reason in own.scoreboards}:
        counts = counts + reasons.get(reason, 0)
    return np.asarray(counts * blamed(capture), dtype=np.int64)


@cached
def caused(capture: Capture) -> Counts:
    """For each instruction, the samples that are charged to it."""
    charged = charges(capture)
    return sums(charged["cause"].to_numpy(), len(sampled_code(capture).code), charged["count"])


@cached
def charges(capture: Capture) -> pd.DataFrame:
    """`wait`, `cause` and `count`, by row of `code`. A wait with no known cause is its own."""
    code, states, reasons = sampled_code(capture)
    by_reason = {str(name): reasons[name].to_numpy() for name in reasons}
    samples, issued = waiting(capture), states["issued"].to_numpy()
    functions = code["function"].to_numpy()
    # Where a thread trace saw what each wait covered, the code need not be asked.
    listed, operations = listed_causes(capture), code["operation"].to_numpy()
    found = [(wait, at, _latency(operations[at]) * float(times)) for wait, at, times in listed]
    seen = [wait for wait, _, _ in listed]
    waits, followed = np.setdiff1d(np.flatnonzero(samples), seen), {-1, *functions[seen]}
    for function in np.unique(functions[waits]).tolist():
        own = waits[functions[waits] == function].tolist()
        if function in followed:
            found += [(wait, wait, 1.0) for wait in own]
            continue
        first, graph = graph_at(capture, own[0])
        runs = graph.frequencies(issued[functions == function]).tolist()
        for wait in own:
            stalls = {r: by_reason[r][wait] for r in graph.isa.scoreboards if r in by_reason}
            weights = _weights(graph, runs, wait - first, stalls)
            found += [(wait, first + at, weight) for at, weight in weights.items()]
    table = np.array(found, float).reshape(-1, 3)
    waits, causes = table[:, :2].T.astype(np.intp)
    counts = _apportion(waits, table[:, 2], samples)
    return pd.DataFrame({"wait": waits, "cause": causes, "count": counts})


def _weights(
    graph: ControlFlowGraph, runs: list[float], wait: int, stalls: dict[str, int]
) -> dict[int, float]:
    """How a wait divides among its causes. `stalls` are its samples by scoreboard, if any."""
    parts = [(register_causes(graph, wait, reason), n) for reason, n in stalls.items() if n]
    weights: dict[int, float] = {}
    for causes, samples in parts or [(counted_causes(graph, wait), 1)]:
        # A cause holds a wait no more often than either of them runs.
        own = {at: _latency(graph.operations[at]) * min(runs[at], runs[wait]) for at in causes}
        total = sum(own.values())
        for at, weight in (own or {wait: 1.0}).items():
            weights[at] = weights.get(at, 0) + samples * weight / (total or 1)
    return weights


def _latency(found: Operation) -> float:
    return _LATENCY.get(found.category, _SHORT_LATENCY) * (1 if found.reads else _STORE_DISCOUNT)


def _apportion(waits: NDArray[np.intp], weights: NDArray[np.float64], samples: Counts) -> Counts:
    """Whole shares by largest remainder, so that each wait's add up exactly."""
    exact = samples[waits] * weights / np.bincount(waits, weights)[waits]
    shares = np.floor(exact).astype(np.int64)
    left = samples - sums(waits, len(samples), shares)
    order = np.lexsort((shares - exact, waits))
    rank = np.arange(len(order)) - np.searchsorted(waits[order], waits[order])
    shares[order] += rank < left[waits[order]]
    return np.asarray(shares)
