"""Joins what samples and counters say of each kernel. Counters confirm or overrule."""

import dataclasses
from collections.abc import Iterator

from rocnb.analysis.findings import counters, sampled
from rocnb.analysis.findings.finding import LIMITS, Finding
from rocnb.analysis.traces.cycles import is_traced
from rocnb.capture import Capture

# A kernel at a limit waits whatever its code does.
_WAITING = ("memory_latency", "narrow_loads", "low_occupancy", "lds_pressure")


def rule(capture: Capture) -> Iterator[Finding]:
    found = list(sampled.rule(capture)) if len(capture["samples"]) or is_traced(capture) else []
    for kernel in counters.counted_kernels(capture):
        key = kernel.facts["kernel"], kernel.facts["variant"]
        own = [one for one in found if (one.kernel, one.variant) == key]
        found = [one for one in found if (one.kernel, one.variant) != key]
        counted = {one.kind: one for one in counters.findings_of(kernel)}
        overruled = {*counters.ruled_out(kernel)}
        if any(kind in LIMITS for kind in counted):
            overruled |= {*_WAITING, *LIMITS}
        if "bank_conflicts" in counted:
            overruled.add("lds_pressure")
        own = [_confirmed(one, counted.get(one.kind)) for one in own if one.kind not in overruled]
        own += [one for kind, one in counted.items() if all(kind != other.kind for other in own)]
        found += own or counters.nearest_limit(kernel)
    yield from found


def _confirmed(finding: Finding, counted: Finding | None) -> Finding:
    if counted is None:
        return finding
    return dataclasses.replace(finding, facts=finding.facts | {"confirmed": counted})
