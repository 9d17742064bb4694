"""Why the GPU waits. Where two fixes would save the same time, the root cause gets it."""

from collections.abc import Iterator
from dataclasses import replace

from rocnb.analysis.elapsed.job import job
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import KEPT, SHORTEST_NS, Fix, as_finding, saving
from rocnb.analysis.findings.program.host import host_fixes
from rocnb.analysis.findings.program.waits import wait_fixes
from rocnb.capture import Capture

_EXPLAINS = 0.75  # of a fix's saving that a root cause must save too
_REPEATED = 3
_COSTLY = 0.1  # of the run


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
    exposing = [*in_each_step, waits.pageable_copies]
    roots: dict[str, list[Fix]] = {"host_work": exposing, "launch_bound": exposing}
    for fix in (waits.synchronisation, waits.blocking_copy):
        is_root = any(fix is one for one in in_each_step)
        roots[fix.kind] = slow if is_root else [*slow, host.host_work]

    least_ns = max(KEPT * whole.unprofiled_ns, SHORTEST_NS * capture.metadata.is_live, 1)
    alone = {fix.kind: saving(whole, fix) for fix in (*host, *waits)}
    for fix in (*host, *waits):
        if (estimate_ns := alone[fix.kind]) < least_ns:
            continue
        first = [one for one in roots.get(fix.kind, ()) if alone[one.kind] >= least_ns]
        first_ns = saving(whole, *first)
        # A graph of whole steps is possible only once their waits have gone.
        if first_ns and (first_ns >= _EXPLAINS * estimate_ns or fix is host.launch_bound):
            estimate_ns = min(max(saving(whole, fix, *first) - first_ns, 0), estimate_ns)
        finding = as_finding(capture, whole, fix, alone[fix.kind], estimate_ns)
        yield replace(finding, one_off=fix is host.compilation)
