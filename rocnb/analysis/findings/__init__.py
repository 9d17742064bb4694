"""Advice, ranked by an upper bound on the time to gain, and the verdict that leads a result."""

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.ranking import findings
from rocnb.analysis.findings.summary import verdict

__all__ = ["Finding", "findings", "verdict"]
