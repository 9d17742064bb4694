"""Compilation, autotuning and warm-up: time that a second run would not take."""

from collections.abc import Iterator

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.kernels.timeline import timeline
from rocnb.analysis.kernels.warm_up import autotuning, warm_up
from rocnb.capture import Capture

_COMPILATION_NS = 50_000_000


def rule(capture: Capture) -> Iterator[Finding]:
    launches = timeline(capture)
    for kind, mask in (("autotuning", autotuning(capture)), ("warm_up", warm_up(capture))):
        if mask.any():
            total = int(launches.loc[mask[launches.index], "duration"].sum())
            yield Finding(kind, total, {"left_out": mask.sum(), "calls": len(mask)}, one_off=True)
    # A long gap before a kernel's first launch is taken for its compilation.
    first = launches[launches["first"] & (launches["kernel_id"] >= 0)]
    if len(pauses := first[first["gap"] >= _COMPILATION_NS]):
        longest = pauses.nlargest(1, "gap").to_dict("records")[0]
        kernel = distinct_kernels(capture)["kernel"].iloc[longest["kernel_id"]]
        total = int(pauses.groupby("device", observed=True)["gap"].sum().max())
        facts = {"longest_ns": longest["gap"], "before": kernel}
        yield Finding("compilation", total, facts, one_off=True)
