"""The finding that threads wait for a lock: a native one with --threads, or one of Python's."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.findings.program.fixes import SHORTEST_NS
from rocnb.analysis.gaps import recorded_span
from rocnb.analysis.host.calls import locks
from rocnb.analysis.host.states import line_states
from rocnb.analysis.source import location
from rocnb.capture import Capture

_NOTABLE = 0.1  # of the run


def rule(capture: Capture) -> Iterator[Finding]:
    if len(capture["lock_waits"]):
        yield from _native(capture)
    if capture["host_samples"]["state"].notna().any():
        yield from _of_python(capture)


def _finding(
    capture: Capture, worst: "pd.Series[int]", threads: int, **facts: object
) -> Iterator[Finding]:
    """Threads wait side by side, so the run gains what one of them does."""
    start_ns, end_ns = recorded_span(capture, worst["process"])
    span_ns, wait_ns = (end_ns or 0) - (start_ns or 0), int(worst["wait_ns"])
    if wait_ns >= max(_NOTABLE * span_ns, SHORTEST_NS):
        file, line = (
            (str(worst["file"]), int(worst["line"])) if pd.notna(worst["line"]) else (None, None)
        )
        facts |= {"wait_ns": wait_ns, "span_ns": span_ns, "threads": threads}
        facts["location"] = file and location(capture, file, line)
        estimate_ns = min(wait_ns // max(threads, 1), span_ns)
        gain_ns = min(wait_ns, span_ns)
        yield Finding(
            "lock_contention", gain_ns, facts, file=file, line=line, estimate_ns=estimate_ns
        )


def _native(capture: Capture) -> Iterator[Finding]:
    table = locks(capture)
    by_lock = table.groupby(["process", "lock"], observed=True)
    table = table.assign(**by_lock[["wait_ns", "count"]].transform("sum"))
    worst = table.iloc[int(table["wait_ns"].to_numpy().argmax())]
    names = {name: worst[name] for name in ("lock", "caller", "count")}
    return _finding(capture, worst, int(worst["threads"]), **names)


def _of_python(capture: Capture) -> Iterator[Finding]:
    table = line_states(capture).rename(columns={"time_ns": "wait_ns"})
    for _, worst in table[table["state"] == "lock"].head(1).iterrows():
        yield from _finding(capture, worst, int(worst["threads"]), lock=None)
