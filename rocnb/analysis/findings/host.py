"""Findings about the host: why the GPU waited, and which lock threads waited for."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.common import totals_by
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.gaps import has_gpu_work, recorded_span
from rocnb.analysis.host.calls import locks
from rocnb.analysis.host.idle import gpu_usage, idle_parts, may_share_a_gpu, raw_gaps
from rocnb.analysis.source import location
from rocnb.capture import Capture

_NOTABLE = 0.1  # of the run
_SHORTEST_NS = 1_000_000
_MANY_GAPS = 50
_LONGEST_LAUNCH_NS = 500_000  # a longer gap is other work on the host
_BLOCKING = ("synchronisation", "blocking_copy", "allocation")


def rule(capture: Capture) -> Iterator[Finding]:
    # Collecting counters makes the GPU wait between kernels.
    if has_gpu_work(capture) and capture["counters"].empty:
        yield from _idle(capture)
    if len(capture["lock_waits"]):
        yield from _contention(capture)


def _idle(capture: Capture) -> Iterator[Finding]:
    """Counts only idle time between a GPU's first work and its last, which each step repeats."""
    usage = gpu_usage(capture)
    whole_ns = int((usage["busy_ns"] + usage["idle_ns"]).sum())
    least_ns = max(_NOTABLE * whole_ns, _SHORTEST_NS * len(usage))
    if usage["idle_ns"].sum() < least_ns:
        return
    parts = idle_parts(capture)
    for cause, own in parts[parts["between"]].groupby("cause", observed=True):
        time_ns = int(own["time_ns"].sum())
        if time_ns < least_ns or cause not in (*_BLOCKING, "late_launch"):
            continue
        kind, site = str(cause), _main_call_site(own)
        file, line = site.get("python_file"), site.get("python_line")
        facts = {
            "idle_ns": time_ns,
            "share": time_ns / whole_ns,
            "gpus": len(usage),
            "by_process": may_share_a_gpu(capture),
            "location": file and location(capture, file, line),
            "operator": site.get("operator"),
            "site_share": site.get("time_ns", 0) / time_ns,
        }
        if cause == "late_launch":
            facts |= {"short_gaps": _short_gaps(capture, time_ns), **_overhead(capture)}
            kind = "launch_bound" if facts["short_gaps"] else "host_work"
        yield Finding(kind, time_ns // len(usage), facts, file=file, line=line)


def _main_call_site(parts: pd.DataFrame) -> dict[Any, Any]:
    """The line, or failing that the operator, with the most idle time."""
    for keys in (["python_file", "python_line"], ["operator"]):
        totals = totals_by(parts.dropna(subset=keys), keys, ["time_ns"])
        if len(totals):
            return totals.nlargest(1, "time_ns").to_dict("records")[0]
    return {}


def _short_gaps(capture: Capture, late_ns: int) -> int:
    """How many there are, if they are many and hold most of the time that the host was late."""
    gaps = raw_gaps(capture)
    short = gaps["late_ns"][gaps["between"] & gaps["late_ns"].between(1, _LONGEST_LAUNCH_NS)]
    return len(short) if len(short) >= _MANY_GAPS and short.sum() > late_ns / 2 else 0


def _overhead(capture: Capture) -> dict[str, Any]:
    """What the profiler added to each launch and to the whole run, where that was measured."""
    table = capture["overhead"]
    launches = table[table["event"] == "launch"]
    return {
        "launch_overhead_ns": next(iter(launches["added_ns"] / launches["count"]), None),
        "run_overhead_ns": next(iter(table.loc[~table["estimated"], "added_ns"]), None),
    }


def _contention(capture: Capture) -> Iterator[Finding]:
    table = locks(capture)
    totals = table.groupby(["process", "lock"], observed=True)[["wait_ns", "count"]].transform(
        "sum"
    )
    row = int(totals["wait_ns"].to_numpy().argmax())
    worst, (wait_ns, count) = table.iloc[row], totals.iloc[row].tolist()
    start_ns, end_ns = recorded_span(capture, worst["process"])
    run_ns = (end_ns or 0) - (start_ns or 0)
    if wait_ns < max(_NOTABLE * run_ns, _SHORTEST_NS):
        return
    file, line = (worst["file"], int(worst["line"])) if pd.notna(worst["line"]) else (None, None)
    facts = {"lock": worst["lock"], "caller": worst["caller"], "count": count}
    facts |= {"wait_ns": wait_ns, "run_ns": run_ns}
    yield Finding("lock_contention", min(wait_ns, run_ns), facts, file=file, line=line)
