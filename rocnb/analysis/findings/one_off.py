"""Compilation, autotuning and warm-up: time that a second run would not take."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.findings.finding import Finding, duration, named
from rocnb.analysis.kernels.identity import dispatch_identities, identities
from rocnb.analysis.kernels.steady import autotuning, warm_up
from rocnb.analysis.kernels.timeline import timeline
from rocnb.capture import Capture

_COMPILATION_NS = 50_000_000


def rule(capture: Capture) -> Iterator[Finding]:
    launches = timeline(capture)
    for kind, what, mask in (
        ("autotuning", "Autotuning", autotuning(capture)),
        ("warm_up", "Warm-up", warm_up(capture)),
    ):
        if mask.any():
            total = int(launches.loc[mask[launches.index], "duration"].sum())
            yield Finding(
                kind=kind,
                message=f"{what} took {duration(total)} of kernel time.",
                advice="Run the cell again, or leave this part out with --regions.",
                evidence=f"{mask.sum():,} of {len(mask):,} launches, left out of other findings.",
                gain_ns=total,
                one_off=True,
            )
    pauses = _compilation_pauses(capture)
    if len(pauses):
        longest = dispatch_identities(capture)[pauses.index[int(pauses.argmax())]]
        kernel = identities(capture)["kernel"].iloc[int(longest)]
        total = int(pauses.groupby(launches["device"], observed=True).sum().max())
        yield Finding(
            kind="compilation",
            message=f"The GPU sat idle for {duration(total)} before kernels' first launches, "
            "as it does while they are compiled or loaded.",
            advice="Run the cell again to see it without that.",
            evidence=f"The longest pause, {duration(pauses.max())}, came before {named(kernel)}.",
            gain_ns=total,
            one_off=True,
        )


def _compilation_pauses(capture: Capture) -> "pd.Series[int]":
    """Long gaps before a kernel's first launch, by raw dispatch."""
    launches = timeline(capture)
    first = launches[launches["first"] & (launches["identity"] >= 0)]
    return first.loc[first["gap"] >= _COMPILATION_NS, "gap"]
