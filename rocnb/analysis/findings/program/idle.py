"""Why the GPU waits. Where two fixes would save the same time, the root cause gets it."""

from collections.abc import Iterator
from dataclasses import replace

from rocnb.analysis.elapsed.job import Job, job
from rocnb.analysis.elapsed.replay import Change
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program import details
from rocnb.analysis.findings.program.fixes import KEPT, SHORTEST_NS, as_finding, blamed_site, saving
from rocnb.analysis.findings.program.host import host_fixes
from rocnb.analysis.findings.program.waits import wait_fixes
from rocnb.capture import Capture

_EXPLAINS = 0.75  # of a fix's saving that a root cause must save too
_TIE = 0.9  # the same for a read, whose value the host may need
_REPEATED = 3
_COSTLY = 0.1  # of the run
_DOUBT = 0.1  # of the profiler's cost


def rule(capture: Capture) -> Iterator[Finding]:
    if (whole := job(capture)) is None:
        return
    waits = wait_fixes(capture, whole)
    # A wait in each step exposes host work that the GPU would hide. But the host needs what it
    # downloads for that work, so there the work is the cause.
    in_each_step = [
        fix
        for fix in (waits.synchronisation, waits.blocking_copy)
        if fix.facts.get("waits", 0) >= _REPEATED
        and not (fix is waits.blocking_copy and fix.facts["downloads"])
    ]
    host = host_fixes(capture, whole, saving(whole, *in_each_step) >= _COSTLY * whole.unprofiled_ns)
    slow = [host.data_loading, host.recompilation, host.compilation, host.allocation]
    slow.append(host.first_calls)
    works = [host.host_work, host.setting_up, host.finishing]
    least_ns = max(KEPT * whole.unprofiled_ns, SHORTEST_NS * capture.metadata.is_live, 1)
    alone = {fix: saving(whole, fix) for fix in (*host, *waits)}
    exposing = [*in_each_step, waits.pageable_copies]
    # Freeing memory waits for the GPU too.
    roots = {host.host_work: [*exposing, host.allocation], host.launch_bound: exposing}
    for fix in (waits.synchronisation, waits.blocking_copy):
        roots[fix] = slow if fix in in_each_step else [*slow, *works]
    described = {
        host.data_loading: details.of_loading,
        **dict.fromkeys(works, details.of_work),
        host.first_calls: details.of_first_calls,
    }

    for fix, estimate_ns in alone.items():
        if estimate_ns < least_ns:
            continue
        first = [one for one in roots.get(fix, ()) if alone[one] >= least_ns]
        first_ns = alone[first[0]] if len(first) == 1 else saving(whole, *first)
        root = max(first, key=alone.__getitem__, default=fix)
        enough = _TIE if fix is host.host_work and root.facts.get("downloads") else _EXPLAINS
        # A graph of whole steps is possible only once their waits have gone.
        if first_ns and (first_ns >= enough * estimate_ns or fix is host.launch_bound):
            left_ns = max(saving(whole, fix, *first) - first_ns, 0)
            if fix is host.host_work:  # either fix would do, so both are shown, the wait first
                if left_ns < _EXPLAINS * estimate_ns:
                    fix.facts["exposed_by"] = root.kind, blamed_site(capture, root)["location"]
                left_ns = max(left_ns, alone[root] - 1)
            estimate_ns = min(left_ns, estimate_ns)
        if fix is host.launch_bound and estimate_ns < _COSTLY * whole.unprofiled_ns:
            estimate_ns = max(estimate_ns - _doubt_ns(whole), 0)
        if fix in described:
            fix.facts = described[fix](capture, fix) | fix.facts
        finding = as_finding(capture, whole, fix, alone[fix], estimate_ns)
        yield replace(finding, one_off=fix is host.compilation)


def _doubt_ns(whole: Job) -> int:
    """The idle time that may still be the profiler's, whose cost is only estimated."""
    return whole.saving(lambda graph: Change(whole.profiler[graph].host * _DOUBT))
