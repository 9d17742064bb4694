"""The wording of what thread traces give."""

from typing import Any

from rocnb.analysis.common import named
from rocnb.analysis.sampling.samples import stalls
from rocnb.arch.reasons import explain
from rocnb.capture import Capture
from rocnb.views.wording.kernels import Texts, Wording


def trace_headline(capture: Capture) -> str:
    """For a trace with no launches: the main state of the kernel that has the most cycles."""
    for top in stalls(capture).head(1).to_dict("records"):
        reason = explain(top["reason"]).title.lower()
        return (
            f"The largest stall of {named(top['kernel'])}, at {top['percent_of_samples']:.0f}% of "
            f"its cycles: {reason}."
        )
    return "No traced instruction stalled."


def _texts(f: Any, predicate: str, advice: str, evidence: str) -> Texts:
    cycles = f"the cycles of {f.name}"
    return (
        f"{f.cost / f.kernel_samples:.0%} of {cycles} {predicate}.",
        advice,
        f"{evidence} It accounts for {f.cost:,} of {f.kernel_samples:,} cycles.",
    )


def _late_prefetch(f: Any) -> Texts:
    how = "Move it up in the loop, or its wait down."
    stage = "raise num_stages" if f.triton else "add a stage of buffering"
    if f.ahead + f.stall >= f.iteration - f.stall:
        how = f"An iteration is too short for that, so {stage}."
    return _texts(
        f,
        f"wait for prefetches that are issued too late, most for the one at {f.location}",
        f"Issue it about {f.stall:,} cycles earlier. {how}",
        f"{f.instruction} issues {f.ahead:,} cycles before its wait, which then stalls for "
        f"{f.stall:,}. An iteration takes {f.iteration:,}.",
    )


WORDING: Wording = {
    "late_prefetch": _late_prefetch,
    "matrix_dependency": lambda f: _texts(
        f,
        f"wait for matrix results that are used too soon, most at {f.location}",
        f"Put about {f.stall:,} cycles of other work before that use: the matrix instructions of "
        "another tile, or the loads of the next iteration.",
        f"{f.instruction} needs the result of the {f.matrix} at {f.origin}, and waits "
        f"{f.stall:,} cycles for it each time.",
    ),
}
