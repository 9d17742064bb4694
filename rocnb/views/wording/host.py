"""The wording of findings about the host, one-off costs and ranks."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.common import named
from rocnb.analysis.ranks.members import numbers
from rocnb.views.model.formats import plural, short_duration
from rocnb.views.wording.kernels import Texts, Wording

_USUAL_TRACING_NS = 2_000, 10_000
_CAUSES = {
    "slower_kernels": (
        "its kernels were slower",
        "Check that GPU's clocks, temperature and other users with amd-smi, and whether its data "
        "makes the same launches do more.",
    ),
    "more_work": ("it had more work", "Share the data, and any duty of one rank's, more evenly."),
    "late_host": (
        "its host was late",
        "Profile that process with --sample, and check its data loading, logging and CPU binding.",
    ),
}
_NO_CAUSE = "To learn why, look at a profile with all its launches: no filter, pause or --regions."


def _idles(f: Any, why: str) -> str:
    how = "mostly" if f.site_share > 0.5 else f"{f.site_share:.0%} of it"
    where = f", {how} at {f.location or f'`{f.operator}`'}" if f.location or f.operator else ""
    return f"GPU idles {f.share:.0%} of the time {why}{where}."


def _idle_total(f: Any) -> str:
    each = " for each process" if f.by_process else " on each GPU"
    return f"That is {short_duration(f.gain_ns)}{each if f.gpus > 1 else ''}."


def _profilers_share(f: Any) -> str:
    def share(added_ns: float) -> str:
        return f"{min(max(added_ns, 0) / f.idle_ns, 1):.0%}"

    if f.launch_overhead_ns is not None:
        return (
            f"The profiler adds {short_duration(f.launch_overhead_ns)} to a launch here, "
            f"so about {share(f.launch_overhead_ns * f.short_gaps)} of this is its own."
        )
    if f.run_overhead_ns is not None:
        return (
            f"The profiler added {short_duration(max(f.run_overhead_ns, 0))} to the run, "
            f"so up to {share(f.run_overhead_ns)} of this is its own."
        )
    least, most = (share(each * f.short_gaps) for each in _USUAL_TRACING_NS)
    return (
        "Tracing usually adds 2 to 10 µs to a launch, so the profiler's own share is likely "
        f"{least if least == most else f'{least} to {most}'}. --overhead measures it."
    )


def _preparation(f: Any, what: str) -> Texts:
    return (
        f"{what} took {short_duration(f.gain_ns)} of kernel time.",
        "Run the cell again, or leave this part out with --regions.",
        f"{f.left_out:,} of {f.calls:,} launches, left out of other findings.",
    )


def _straggler(f: Any) -> Texts:
    label, host = f.members.loc[f.process, ["label", "host"]]
    where = f" on {host}" if f.members["host"].nunique() > 1 and not pd.isna(host) else ""
    reason, advice = _CAUSES[f.cause] if f.cause else ("", _NO_CAUSE)
    message = f"{label.capitalize()}{where} is the straggler{reason and ': '}{reason}."
    return message, advice, " ".join([_lateness(f), _excess(f), *_company(f)])


def _lateness(f: Any) -> str:
    late, count = short_duration(f.late_ns), len(f.collectives)
    if not f.by_collectives:
        return f"There are no collectives to match, but it needs {late} more than the median rank."
    names = {name.replace("_", "").lower() for name in f.collectives.unique()}
    matched = plural(count, "all-reduce" if names == {"allreduce"} else "collective")
    share = "all" if f.shortest == count else f"{f.shortest:,} of"
    return f"It is shortest in {share} {matched}, and arrives {late} after the median rank in all."


def _excess(f: Any) -> str:
    if f.idle_ns is None:
        return "The cause is unknown, because some launches were left out."
    slower, more, idle = (
        ("−" if ns < 0 else "+") + short_duration(abs(ns))
        for ns in (f.slower_ns, f.more_work_ns, f.idle_ns)
    )
    return (
        f"Against the others: {slower} in the same kernels, {more} of other work, "
        f"{idle} with its GPU idle.{f' Most is in {f.name}.' if f.kernel else ''}"
    )


def _company(f: Any) -> Iterator[str]:
    if len(others := f.members.loc[f.others]):
        ranked = others["rank"].notna().all()
        listed = numbers("rank", others["rank"]) if ranked else ", ".join(others["label"][:8])
        hosts = f.members.loc[[f.process, *f.others], "host"]
        together = hosts.nunique(dropna=False) == 1 and f.members["host"].nunique() > 1
        yield f"About as late{', on the same host' if together else ''}: {listed}."
    if f.ranks_are_missing:
        yield "A missing rank may be later still."


WORDING: Wording = {
    "synchronisation": lambda f: (
        f"The {_idles(f, 'because the host waited for it')}",
        "Keep values on the GPU, and read them or synchronise once after the loop.",
        _idle_total(f),
    ),
    "blocking_copy": lambda f: (
        f"The {_idles(f, 'because of blocking copies')}",
        "Copy from pinned memory without blocking, on a second stream, or once outside the loop.",
        _idle_total(f),
    ),
    "allocation": lambda f: (
        f"The {_idles(f, 'because memory was allocated or freed')}",
        "Allocate once and reuse the memory.",
        _idle_total(f),
    ),
    "launch_bound": lambda f: (
        f"Launch-bound: the {_idles(f, 'waiting for the next launch')}",
        "Launch fewer, larger kernels: batch, fuse, or replay them as a graph.",
        f"{_idle_total(f)} It comes in {f.short_gaps:,} short gaps. {_profilers_share(f)}",
    ),
    "host_work": lambda f: (
        f"The {_idles(f, 'while the host does other work')}",
        "Move that work to another thread or process, or launch first so that the two overlap. "
        "--sample shows what it is.",
        _idle_total(f),
    ),
    "lock_contention": lambda f: (
        f"Threads wait {short_duration(f.wait_ns)} for the lock `{f.lock}`"
        + (f", most of all in `{f.caller}`." if pd.notna(f.caller) else "."),
        "Hold it for less time, or give each thread data of its own and merge at the end.",
        f"They found it taken {f.count:,} times, in a run of {short_duration(f.run_ns)}.",
    ),
    "autotuning": lambda f: _preparation(f, "Autotuning"),
    "warm_up": lambda f: _preparation(f, "Warm-up"),
    "compilation": lambda f: (
        f"The GPU sat idle for {short_duration(f.gain_ns)} before kernels' first launches, "
        "as it does while they are compiled or loaded.",
        "Run the cell again to see it without that.",
        f"The longest pause, {short_duration(f.longest_ns)}, came before {named(f.before)}.",
    ),
    "straggler": _straggler,
}
