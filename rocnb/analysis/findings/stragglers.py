"""The finding that one rank holds up the others."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.findings.finding import Finding, duration, named
from rocnb.analysis.ranks.members import members, missing_ranks, numbers
from rocnb.analysis.ranks.straggler import Straggler, straggler
from rocnb.analysis.ranks.summary import summary
from rocnb.analysis.ranks.tables import ranks
from rocnb.analysis.ranks.waiting import split
from rocnb.capture import Capture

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


def rule(capture: Capture) -> Iterator[Finding]:
    if len(members(capture)) < 2 or isinstance(found := straggler(capture), str):
        return
    reason, advice = _CAUSES[found.cause] if found.cause else ("", _NO_CAUSE)
    yield Finding(
        kind="straggler",
        message=f"{_who(capture, found)} is the straggler{reason and ': '}{reason}.",
        advice=advice,
        evidence=" ".join([_lateness(capture, found), _excess(found), *_company(capture, found)]),
        gain_ns=found.late_ns * len(members(capture)),  # other gains add up over ranks too
        kernel=found.kernel,
    )


def _who(capture: Capture, found: Straggler) -> str:
    table = members(capture)
    label, host = (table[column][found.process] for column in ("label", "host"))
    where = f" on {host}" if table["host"].nunique() > 1 and not pd.isna(host) else ""
    return f"{label.capitalize()}{where}"


def _lateness(capture: Capture, found: Straggler) -> str:
    late = duration(found.late_ns)
    if not found.by_collectives:
        return f"There are no collectives to match, but it needs {late} more than the median rank."
    row = ranks(capture).set_index("process").loc[found.process]
    rows = split(capture)
    own = rows.index[rows["process"] == found.process]
    names = summary(capture)["rank_collectives"]["name"][own].unique()
    all_reduces = {name.replace("_", "").lower() for name in names} == {"allreduce"}
    kind = ("all-reduce" if all_reduces else "collective") + "s" * (len(own) > 1)
    share = "all" if row["shortest"] == row["matched"] else f"{row['shortest']:,} of"
    return (
        f"It is shortest in {share} {row['matched']:,} {kind}, and arrives {late} after the median "
        "rank in all."
    )


def _excess(found: Straggler) -> str:
    def signed(nanoseconds: int) -> str:
        return ("−" if nanoseconds < 0 else "+") + duration(abs(nanoseconds))

    if found.idle_ns is None:
        return "The cause is unknown, because some launches were left out."
    most = f" Most is in {named(found.kernel)}." if found.kernel else ""
    return (
        f"Against the others: {signed(found.slower_ns)} in the same kernels, "
        f"{signed(found.more_work_ns)} of other work, {signed(found.idle_ns)} with its GPU idle."
        + most
    )


def _company(capture: Capture, found: Straggler) -> Iterator[str]:
    table = members(capture)
    others = table.loc[found.others]
    if len(others):
        ranked = others["rank"].notna().all()
        listed = numbers("rank", others["rank"]) if ranked else ", ".join(others["label"][:8])
        hosts = table.loc[[found.process, *found.others], "host"]
        together = hosts.nunique(dropna=False) == 1 and table["host"].nunique() > 1
        yield f"About as late{', on the same host' * together}: {listed}."
    if missing_ranks(capture):
        yield "A missing rank may be later still."
