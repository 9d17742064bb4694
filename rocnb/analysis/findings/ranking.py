"""Run every rule, and rank what they find."""

from dataclasses import replace
from typing import Any

from rocnb.analysis.common import cached
from rocnb.analysis.elapsed.graph import graphs
from rocnb.analysis.elapsed.summary import kernel_ns, run_ns
from rocnb.analysis.findings import in_kernels, launches, one_off, stragglers
from rocnb.analysis.findings.finding import LIMITS, Finding, by_gain
from rocnb.analysis.findings.program import chains, communication, idle, locks, operators
from rocnb.analysis.host.framework import framework
from rocnb.arch.lookup import capture_archs, runtime_names
from rocnb.capture import Capture

RULES = [
    in_kernels.rule,
    launches.rule,
    idle.rule,
    operators.rule,
    chains.rule,
    communication.rule,
    locks.rule,
    stragglers.rule,
    one_off.rule,
]


_NOTABLE = 0.05  # of the time


@cached
def ranked(capture: Capture) -> list[Finding]:
    """Compiling is a one-off, but where it takes much of the run it stands before small faults."""
    found = by_gain(_completed(capture, one) for rule in RULES for one in rule(capture))

    def is_minor(one: Finding) -> bool:
        return not is_notable(capture, one) or one.kind in (*LIMITS, "autotuning", "warm_up")

    if any(one.kind == "compilation" and not is_minor(one) for one in found):
        found.sort(key=is_minor)
    return found


def is_notable(capture: Capture, finding: Finding) -> bool:
    """Whether it is worth 5% of the time. Whoever samples or counts asks about kernel time."""
    expected_ns = finding.gain_ns if finding.estimate_ns is None else finding.estimate_ns
    if expected_ns is None or finding.kind == "straggler":
        return bool(finding.samples) or finding.kind == "straggler"
    return _is_much(capture, finding, expected_ns)


def may_be_notable(capture: Capture, finding: Finding) -> bool:
    """A gain that is unknown is still no more than its kernel's time."""
    if finding.gain_ns is not None or finding.samples:
        return is_notable(capture, finding)
    own_ns = finding.facts.get("total_ns")
    return not own_ns or _is_much(capture, finding, own_ns)


def _is_much(capture: Capture, finding: Finding, time_ns: int) -> bool:
    whole_ns = run_ns(capture)
    if finding.kernel and (len(capture["samples"]) or len(capture["counters"])):
        whole_ns = min(whole_ns, kernel_ns(capture))
    return time_ns >= max(_NOTABLE * whole_ns, 1)


def _completed(capture: Capture, finding: Finding) -> Finding:
    """With the facts that fit advice to the run, and with no gain beyond the run's own time."""
    most_ns = run_ns(capture)
    gain_ns, estimate_ns = (
        min(own, most_ns) if own and most_ns else own
        for own in (finding.gain_ns, finding.estimate_ns)
    )
    facts = _about(capture) | finding.facts
    return replace(finding, facts=facts, gain_ns=gain_ns, estimate_ns=estimate_ns)


@cached
def _about(capture: Capture) -> dict[str, Any]:
    return {
        "framework": framework(capture),
        "runtime": runtime_names(capture),
        "terms": capture_archs(capture)[0].terms,
        "origin": capture.metadata.origin,
        "is_live": capture.metadata.is_live,
        "has_stacks": len(capture["host_samples"]) > 0,
        "processes": len(graphs(capture)),
    }
