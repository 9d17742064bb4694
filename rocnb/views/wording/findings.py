"""Findings as the table that users see."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import pandas as pd

from rocnb.analysis.common import STRING, cached, named, table_of
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.ranking import ranked
from rocnb.capture import Capture
from rocnb.views.wording import comparison, counters, host, kernels, program, sampled, traced

WORDING = kernels.WORDING | host.WORDING | program.WORDING | comparison.WORDING
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("kind", "kernel", "message", "evidence"), STRING),
    "gain_ns": "Int64",
    **dict.fromkeys(("advice", "file"), STRING),
    "line": "Int32",
    "samples": "Int64",
    "one_off": "bool",
    "variant": "Int32",
    "estimate_ns": "Int64",
}


@cached
def findings(capture: Capture) -> pd.DataFrame:
    """One row for each piece of advice, the largest `estimate_ns` first. What a second run would
    not repeat has `one_off` set, and comes after all that is worth fixing."""
    return as_table(ranked(capture))


def worded(finding: Finding) -> dict[str, str]:
    """Its `message`, `advice` and `evidence`."""
    values = finding.facts | vars(finding) | {"name": named(finding.kernel)}
    wording = WORDING if finding.samples is None else sampled.WORDING | traced.WORDING
    wording = counters.WORDING if "by_counters" in finding.facts else wording
    texts = wording[finding.kind](SimpleNamespace(**values))
    return dict(zip(("message", "advice", "evidence"), texts, strict=True))


def as_table(found: Sequence[Finding]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = [vars(finding) | worded(finding) for finding in found]
    rows = [row | {"samples": None} if row["facts"].get("unit") == "cycle" else row for row in rows]
    return table_of([[row[name] for name in _COLUMNS] for row in rows], _COLUMNS)
