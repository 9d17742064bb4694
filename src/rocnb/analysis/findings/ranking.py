"""Run every rule, and rank what they find."""

import pandas as pd

from rocnb.analysis.common import STRING, cached
from rocnb.analysis.findings import counters, host, launches, one_off, sampled, stragglers
from rocnb.analysis.findings.finding import Finding, Rule
from rocnb.capture import Capture

RULES: list[Rule] = [
    sampled.rule,
    launches.rule,
    counters.rule,
    host.rule,
    stragglers.rule,
    one_off.rule,
]

_COLUMNS = {
    **dict.fromkeys(("kind", "kernel", "message", "evidence"), STRING),
    "gain_ns": pd.Int64Dtype(),
    **dict.fromkeys(("advice", "file"), STRING),
    "line": pd.Int32Dtype(),
    "samples": pd.Int64Dtype(),
    "one_off": pd.BooleanDtype(),
    "variant": pd.Int32Dtype(),
}


@cached
def ranked(capture: Capture) -> list[Finding]:
    found = [finding for rule in RULES for finding in rule(capture)]
    return sorted(found, key=lambda one: (one.one_off, -(one.gain_ns or 0), -(one.samples or 0)))


@cached
def findings(capture: Capture) -> pd.DataFrame:
    """One row for each piece of advice, the largest gain first. Compilation, autotuning and
    warm-up come last, with `one_off` set."""
    return pd.DataFrame(
        {
            name: pd.Series([getattr(finding, name) for finding in ranked(capture)], dtype=dtype)
            for name, dtype in _COLUMNS.items()
        }
    ).astype({"one_off": bool})
