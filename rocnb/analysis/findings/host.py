"""Findings about the host: why the GPU waited, and which lock threads waited for."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.findings.finding import Finding, duration
from rocnb.analysis.host.calls import locks
from rocnb.analysis.host.idle import (
    gpu_usage,
    has_gpu_work,
    idle_parts,
    may_share_a_gpu,
    raw_gaps,
    recorded_span,
)
from rocnb.analysis.host.stacks import sampled_functions
from rocnb.analysis.source import location
from rocnb.capture import Capture

_NOTABLE = 0.1  # of the run
_SHORTEST_NS = 1_000_000
_MANY_GAPS = 50
_LONGEST_LAUNCH_NS = 500_000  # a longer gap is other work on the host
_USUAL_TRACING_NS = 2_000, 10_000
_BLOCKING = {
    "synchronisation": (
        "the host waited for it",
        "Keep values on the GPU, and read them or synchronise once after the loop.",
    ),
    "blocking_copy": (
        "of blocking copies",
        "Copy from pinned memory without blocking, on a second stream, or once outside the loop.",
    ),
    "allocation": ("memory was allocated or freed", "Allocate once and reuse the memory."),
}


def rule(capture: Capture) -> Iterator[Finding]:
    # Collecting counters makes the GPU wait between kernels.
    if has_gpu_work(capture) and capture["counters"].empty:
        yield from _idle(capture)
    if len(capture["lock_waits"]):
        yield from _contention(capture)


def host_summary(capture: Capture) -> str:
    """A verdict for a run with no GPU work. Empty with no sampled stacks."""
    if capture["host_samples"].empty:
        return ""
    functions = sampled_functions(capture)
    top, whole_ns = functions.iloc[0], int(functions["self_ns"].sum())
    return (
        f"`{top['function']}` itself takes {top['self_ns'] / max(whole_ns, 1):.0%} of the "
        f"{duration(whole_ns)} sampled on the host."
    )


def _idle(capture: Capture) -> Iterator[Finding]:
    """Only between a GPU's first work and its last: the rest is not paid at each step."""
    usage = gpu_usage(capture)
    whole_ns = int((usage["busy_ns"] + usage["idle_ns"]).sum())
    least_ns = max(_NOTABLE * whole_ns, _SHORTEST_NS * len(usage))
    if usage["idle_ns"].sum() < least_ns:
        return
    parts = idle_parts(capture)
    each = " for each process" if may_share_a_gpu(capture) else " on each GPU"
    for cause, own in parts[parts["between"]].groupby("cause", observed=True):
        time_ns = int(own["time_ns"].sum())
        if time_ns < least_ns:
            continue
        where, place = _main_place(capture, own)
        idles = f"GPU idles {time_ns / whole_ns:.0%} of the time"
        figures = {"gain_ns": time_ns // len(usage), **place}
        total = f"That is {duration(time_ns // len(usage))}{each * (len(usage) > 1)}."
        if cause in _BLOCKING:
            because, advice = _BLOCKING[str(cause)]
            message = f"The {idles} because {because}{where}."
            yield Finding(
                kind=str(cause), message=message, advice=advice, evidence=total, **figures
            )
        elif cause == "late_launch" and (short := _short_gaps(capture, time_ns)):
            yield Finding(
                kind="launch_bound",
                message=f"Launch-bound: the {idles} waiting for the next launch{where}.",
                advice="Launch fewer, larger kernels: batch, fuse, or replay them as a graph.",
                evidence=f"{total} It comes in {short:,} short gaps. "
                + _own_share(capture, short, time_ns),
                **figures,
            )
        elif cause == "late_launch":
            yield Finding(
                kind="host_work",
                message=f"The {idles} while the host does other work{where}.",
                advice="Move that work to another thread or process, or launch first so that "
                "the two overlap. --sample shows what it is.",
                evidence=total,
                **figures,
            )


def _main_place(capture: Capture, parts: pd.DataFrame) -> tuple[str, dict[str, Any]]:
    for keys in (["python_file", "python_line"], ["operator"]):
        totals = (
            parts.groupby(keys, as_index=False, observed=True)[["time_ns"]]
            .sum()
            .nlargest(1, "time_ns")
        )
        for *place, time_ns in totals.itertuples(index=False):
            share = time_ns / parts["time_ns"].sum()
            how = "mostly" if share > 0.5 else f"{share:.0%} of it"
            if len(place) == 1:
                return f", {how} at `{place[0]}`", {}
            return f", {how} at {location(capture, *place)}", {"file": place[0], "line": place[1]}
    return "", {}


def _short_gaps(capture: Capture, late_ns: int) -> int:
    """How many there are, if they are many and hold most of the time that the host was late."""
    gaps = raw_gaps(capture)
    short = gaps["late_ns"][gaps["between"] & gaps["late_ns"].between(1, _LONGEST_LAUNCH_NS)]
    return len(short) if len(short) >= _MANY_GAPS and short.sum() > late_ns / 2 else 0


def _own_share(capture: Capture, gaps: int, late_ns: int) -> str:
    def share(added_ns: float) -> str:
        return f"{min(max(added_ns, 0) / late_ns, 1):.0%}"

    overhead = capture["overhead"]
    for launches in overhead[overhead["event"] == "launch"].to_dict("records"):
        each = launches["added_ns"] / launches["count"]
        return (
            f"The profiler adds {duration(each)} to a launch here, "
            f"so about {share(each * gaps)} of this is its own."
        )
    for added_ns in overhead.loc[~overhead["estimated"], "added_ns"]:
        return (
            f"The profiler added {duration(max(added_ns, 0))} to the run, "
            f"so up to {share(added_ns)} of this is its own."
        )
    least, most = (share(each * gaps) for each in _USUAL_TRACING_NS)
    return (
        "Tracing usually adds 2 to 10 µs to a launch, so the profiler's own share is likely "
        f"{least if least == most else f'{least} to {most}'}. --overhead measures it."
    )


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
    known = pd.notna(worst["line"])
    caller = f", most of all in `{worst['caller']}`" if pd.notna(worst["caller"]) else ""
    yield Finding(
        kind="lock_contention",
        message=f"Threads wait {duration(wait_ns)} for the lock `{worst['lock']}`{caller}.",
        advice="Hold it for less time, or give each thread data of its own and merge at the end.",
        evidence=f"They found it taken {count:,} times, in a run of {duration(run_ns)}.",
        gain_ns=min(wait_ns, run_ns),
        file=worst["file"] if known else None,
        line=int(worst["line"]) if known else None,
    )
