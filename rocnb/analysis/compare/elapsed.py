"""How elapsed time changed, in which parts, and which findings went away."""

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.analysis.elapsed.summary import PARTS, elapsed, time_split
from rocnb.analysis.findings.finding import LIMITS, Finding
from rocnb.analysis.findings.ranking import is_notable, ranked
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.capture import Capture

_LEFT = 0.25  # of a finding's worth; with less than this it is gone


def elapsed_changes(before: Capture, after: Capture) -> pd.DataFrame:
    """The row `elapsed`, with no profiler, and then the parts that add up to it."""
    names = ["elapsed", *PARTS]
    table = pd.DataFrame({"part": pd.array(names, dtype=STRING)})
    for side, capture in (("before", before), ("after", after)):
        times = {"elapsed": elapsed(capture).unprofiled_ns, **(time_split(capture) or {})}
        table[f"{side}_ns"] = pd.array([times.get(name) for name in names], dtype="Int64")
    return table.assign(change_ns=table["after_ns"] - table["before_ns"])


def gone(before: Capture, after: Capture) -> list[Finding]:
    """The notable findings of one run that the next could have shown, and does not."""

    def remains(old: Finding) -> bool:
        if old.samples is not None and kernel_samples(after).empty:
            return True
        if old.samples is None and time_split(after) is None and after["counters"].empty:
            return True
        if old.kernel and len(before["counters"]) and after["counters"].empty:
            return True
        return any(
            new.kind == old.kind
            and (new.estimate_ns is None or new.estimate_ns >= _LEFT * (old.estimate_ns or 0))
            for new in ranked(after)
        )

    notable = (one for one in ranked(before) if is_notable(before, one) and one.kind not in LIMITS)
    return [one for one in notable if not remains(one)]
