"""The verdict that leads a comparison."""

import math

import pandas as pd

from rocnb.analysis.compare.kernels import UNEVEN, Total
from rocnb.analysis.compare.matching import Matching
from rocnb.analysis.compare.work import Work
from rocnb.analysis.findings.finding import duration, named
from rocnb.analysis.ranks.summary import is_reduced


def verdict(matching: Matching, kernels: pd.DataFrame, total: Total, work: Work) -> str:
    """All kernel time, and the kernel whose sure change moved it most."""
    sentences = []
    if not math.isnan(total.change.percent):
        old, new = (kernels[f"calls_{side}"].sum() for side in ("before", "after"))
        calls = f", in {new:,} launches against {old:,}" * bool(old != new)
        aside = ", warm-up and outliers aside" * total.flagged
        sentences.append(
            f"Kernel time went from {duration(total.before_ns)} to {duration(total.after_ns)} "
            f"({total.change.percent:+.1f}%){calls}{aside}."
        )
    matched = kernels[kernels["matched_by"].notna()]
    sure = matched[matched["verdict"].isin(["faster", "slower"])]
    if work.steps:
        sentences.append(work.difference)
    if matched.empty:
        sentences.append("No kernel matches: pair the renamed ones.")
    elif len(sure):
        top = sure.iloc[[int(sure["lost_ns"].abs().argmax())]].to_dict("records")[0]
        percent = top["change_percent"]
        amount = f"{percent:.0f}% more" if percent > 0 else f"{-percent:.0f}% less"
        each = " for each launch" * (top["per"] == "launch")
        sentences.append(f"{named(top['kernel'])} is {top['verdict']}: {amount} time{each}.")
        if not each and work.same is None:
            sentences.append("Equal work is assumed.")
    elif (matched["verdict"] == "same").all():
        sentences.append("No matched kernel changed its speed.")
    else:
        sentences.append("No kernel is clearly faster or slower.")
        if any(is_reduced(side.capture) for side in matching.sides.values()):
            sentences.append("A run was reduced on a cluster: open it without the client to tell.")
        elif matched["low_percent"].isna().all() and not matched["note"].eq(UNEVEN).any():
            sentences.append("Launch each more than once to tell.")
    return " ".join(sentences)
