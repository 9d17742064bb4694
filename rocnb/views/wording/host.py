"""The wording of findings about autotuning, warm-up and ranks."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.ranks.members import numbers
from rocnb.views.model.formats import plural, short_duration
from rocnb.views.wording.kernels import Texts, Wording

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


def _preparation(f: Any, what: str) -> Texts:
    return (
        f"{what} took {short_duration(f.kernel_ns)} of kernel time.",
        "A later run of the cell is free of that, and --regions can leave it out."
        if f.origin == "cell"
        else "Record only the steps that come after it.",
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
    "autotuning": lambda f: _preparation(f, "Autotuning"),
    "warm_up": lambda f: _preparation(f, "Warm-up"),
    "straggler": _straggler,
}
