"""Run every rule, and rank what they find."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.findings import counters, host, launches, one_off, sampled, stragglers
from rocnb.analysis.findings.finding import Finding, Rule, as_table
from rocnb.capture import Capture

RULES: list[Rule] = [
    sampled.rule,
    launches.rule,
    counters.rule,
    host.rule,
    stragglers.rule,
    one_off.rule,
]


@cached
def ranked(capture: Capture) -> list[Finding]:
    found = [finding for rule in RULES for finding in rule(capture)]
    return sorted(found, key=lambda one: (one.one_off, -(one.gain_ns or 0), -(one.samples or 0)))


@cached
def findings(capture: Capture) -> pd.DataFrame:
    """One row for each piece of advice, the largest gain first. Compilation, autotuning and
    warm-up come last, with `one_off` set."""
    return as_table(ranked(capture))
