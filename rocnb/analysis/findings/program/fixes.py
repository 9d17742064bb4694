"""A fix as a change to each process's graph, and the line to make it on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocnb.analysis.common import Rows, cached, matching
from rocnb.analysis.elapsed.activity import activities
from rocnb.analysis.elapsed.chain import Floats, Mask
from rocnb.analysis.elapsed.graph import Graph
from rocnb.analysis.elapsed.job import Job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.elapsed.saving import launch_saving, saving_without
from rocnb.analysis.elapsed.summary import run_ns
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.host.events import events
from rocnb.analysis.kernels.warm_up import autotuning
from rocnb.analysis.model.operators import launch_operator_rows, operator_details
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.capture.frames import is_generated

KEPT = 0.01  # of the run; a finding that cannot gain this much is left out
SHORTEST_NS = 1_000_000
MEMORY_BOUND = ("elementwise", "reduction", "copy")


@dataclass(eq=False)
class Fix:
    kind: str
    expected: dict[Graph, Change] = field(default_factory=dict)
    best: dict[Graph, Change] = field(default_factory=dict)  # where more could be gained
    blame: list[tuple[Rows, Floats]] = field(default_factory=list)  # call sites, and their weights
    facts: dict[str, Any] = field(default_factory=dict)

    def count(self, name: str, amount: Any) -> None:
        self.facts[name] = self.facts.get(name, 0) + int(amount)


def together(fixes: Iterable[Fix]) -> Callable[[Graph], Change]:
    chosen = list(fixes)
    return lambda graph: sum((fix.expected.get(graph, Change()) for fix in chosen), Change())


def saving(whole: Job, *fixes: Fix) -> int:
    return whole.saving(together(fixes)) if any(fix.expected for fix in fixes) else 0


def as_finding(capture: Capture, whole: Job, fix: Fix, alone_ns: int, estimate_ns: int) -> Finding:
    """`alone_ns` is what the fix saves with no other, and so is also within the bound."""
    changes = fix.expected | fix.best
    best_ns = whole.bound(lambda graph: changes.get(graph, Change()))
    facts = blamed_site(capture, fix) | fix.facts
    gain_ns, file, line = max(best_ns, alone_ns, estimate_ns), facts["file"], facts["line"]
    return Finding(fix.kind, gain_ns, facts, file=file, line=line, estimate_ns=estimate_ns)


def whole_lines(capture: Capture, graph: Graph, sites: Rows) -> Change:
    """All that the lines of these sites do, on the host and on the GPU."""
    every, pieces = events(capture), activities(capture)[graph]
    chosen = np.zeros(len(every.sites.places), bool)
    chosen[every.sites.lines[sites]] = True
    chosen = (chosen & _editable(capture))[every.sites.lines]
    work = chosen[every.work.site[graph.work]]
    host = pieces.where(chosen[pieces.sites] & pieces.seen).by_step(graph)
    return Change(host, graph.chain.durations * work, graph.gaps * work[graph.chain.owners])


def quicker_launches(
    capture: Capture, kind: str, expected: Floats, best: Floats, facts: dict[Any, Any]
) -> Iterator[Finding]:
    """The finding that each raw dispatch could be shorter, by `expected`, or at peak by `best`.

    A backward kernel has the line of `backward()`, but its fix belongs in the forward pass.
    """
    if best.sum() < KEPT * run_ns(capture):
        return
    phases = capture["dispatches"]["phase"]
    forward = expected * ~matching(phases, "backward")
    weights = forward if forward.sum() >= expected.sum() / 5 else expected
    rows = np.flatnonzero(weights)
    site = main_site(capture, rows, weights[rows])
    in_optimizer = expected[matching(phases, "optimizer")].sum() > expected.sum() / 2
    facts = site | facts | {"in_optimizer": in_optimizer}
    estimate_ns = launch_saving(capture, expected)
    if max(launch_saving(capture, best), estimate_ns) >= KEPT * run_ns(capture):
        gain_ns = max(
            saving_without(capture, _with_casts(capture, best + expected > 0)), estimate_ns
        )
        file, line = site["file"], site["line"]
        yield Finding(kind, gain_ns, facts, file=file, line=line, estimate_ns=estimate_ns)


def _with_casts(capture: Capture, launches: Mask) -> Mask:
    """Another type or size also changes the simple operators that feed these, or that they feed."""
    simple = np.isin(
        operator_details(capture)["category"].to_numpy(object, na_value=""), MEMORY_BOUND
    )
    order = np.argsort(capture["dispatches"]["start_ns"].to_numpy(), kind="stable")
    beside = np.zeros_like(launches)
    beside[order] = np.convolve(launches[order], np.ones(3))[1:-1] > 0
    found: Mask = launches | beside & np.append(simple, False)[launch_operator_rows(capture)]
    return found


def blamed_site(capture: Capture, fix: Fix) -> dict[str, Any]:
    return main_site(capture, *map(np.concatenate, zip(*fix.blame, strict=True)))


def tuning_steps(capture: Capture, graph: Graph) -> Mask:
    """The steps round autotuning's launches, whose waits and work are a part of that."""
    tunes = _tuning_work(capture)[graph.link_work]
    if not tunes.any():
        return np.zeros(len(graph.stretches.ends), bool)
    following = np.searchsorted(graph.link_steps, np.arange(len(graph.stretches.ends)))
    # The tuner launches each variant once or twice before it times any.
    near = np.convolve(tunes, np.ones(7))[2 : len(tunes) + 3] > 0
    found: Mask = near[following]
    return found


@cached
def _tuning_work(capture: Capture) -> Mask:
    return np.append(autotuning(capture), np.zeros(len(capture["copies"]), bool))


@cached
def _editable(capture: Capture) -> Mask:
    """For each place: whether it is a line, in a file that no compiler wrote."""
    places = events(capture).sites.places
    return np.array([bool(file and line and not is_generated(file)) for file, line in places])


def main_site(capture: Capture, sites: Rows, weights: Floats) -> dict[str, Any]:
    """The line with the most weight and its main operator, or else the operator with the most."""
    every = events(capture).sites
    lines, total = every.lines[sites], max(float(weights.sum()), 1)
    found: dict[str, Any] = dict.fromkeys(("file", "line", "location", "operator"))
    found["site_share"] = 0
    if (by_line := np.bincount(lines, weights * _editable(capture)[lines])).any():
        own = lines == by_line.argmax()
        sites, weights = sites[own], weights[own]
        file, line = every.places[by_line.argmax()]
        found |= {"file": file, "line": line, "location": location(capture, file, line)}
        found["site_share"] = by_line.max() / total
    if (by_operator := np.bincount(every.operators[sites], weights)[1:]).any():
        found["operator"] = every.operator_names[by_operator.argmax() + 1]
        found["site_share"] = found["site_share"] or by_operator.max() / total
    return found
