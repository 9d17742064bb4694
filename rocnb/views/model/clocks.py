"""The axis of time. Each machine counts from its own boot, so its times may lie days away."""

import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.gaps import on_several_hosts
from rocnb.capture import Capture
from rocnb.capture.arrays import Arrays
from rocnb.capture.schema import Role, tables_of

NOT_ALIGNED = (
    "These machines' clocks differ, so each is drawn from its own first event. "
    "Times cannot be compared between machines."
)


@cached
def extent(capture: Capture) -> tuple[int, int] | None:
    """The first and last nanosecond of the run, or None where it has no timeline."""
    capture = aligned(capture) or capture
    metadata = capture.metadata
    edges = [edge for edge in (metadata.start_ns, metadata.end_ns) if edge is not None]
    for name in tables_of(Role.EVENT):
        if len(table := capture.arrays[name]):
            edges += [int(table["start_ns"].min()), int(table["end_ns"].max())]
    if not metadata.has_timeline or len(set(edges)) < 2:
        return None
    return min(edges), max(edges)


@cached
def aligned(capture: Capture) -> Capture | None:
    """With the machines that do not overlap the first moved to its start. None if all do."""
    if not on_several_hosts(capture):
        return None
    hosts = capture["processes"].set_index("process")["host"].dropna().astype(str)
    events = pd.concat(
        capture[name][["process", "start_ns", "end_ns"]] for name in tables_of(Role.EVENT)
    )
    spans = events.groupby(events["process"].map(hosts), observed=True).agg(
        {"start_ns": "min", "end_ns": "max"}
    )
    if spans.empty:
        return None
    first = next(host for host in hosts if host in spans.index)
    start, end = spans["start_ns"][first], spans["end_ns"][first]
    apart = spans[(spans["start_ns"] > end) | (spans["end_ns"] < start)]
    if apart.empty:
        return None
    shifts = (start - apart["start_ns"]).reindex(hosts, fill_value=0).set_axis(hosts.index)

    def shifted(table: Arrays, column: str) -> object:
        return table[column] + shifts.reindex(table["process"], fill_value=0).to_numpy()

    return capture.map_columns("time", shifted).with_metadata(start_ns=None, end_ns=None)
