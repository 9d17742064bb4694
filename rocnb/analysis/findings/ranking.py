"""Run every rule, and rank what they find."""

from rocnb.analysis.common import cached
from rocnb.analysis.findings import host, in_kernels, launches, one_off, stragglers
from rocnb.analysis.findings.finding import Finding, by_gain
from rocnb.capture import Capture

RULES = [
    in_kernels.rule,
    launches.rule,
    host.rule,
    stragglers.rule,
    one_off.rule,
]


@cached
def ranked(capture: Capture) -> list[Finding]:
    return by_gain(finding for rule in RULES for finding in rule(capture))
