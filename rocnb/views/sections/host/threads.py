"""The host's own time: sampled stacks, counted calls, locks and the profiler's overhead."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.elapsed.overhead import overhead
from rocnb.analysis.host.calls import calls, functions, locks
from rocnb.analysis.host.stacks import sampled_functions, stack_spans, stack_totals
from rocnb.analysis.host.threads import thread_labels
from rocnb.analysis.source import locations
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, SpanTrack, Table, ViewSettings
from rocnb.views.sections.host.flame import flame_section

_FEW_SAMPLES = 100
_MOST_THREADS = 4
_DEEPEST_TRACK = 8
_DEEPEST_INDENT = 30
_FUNCTION = Column("function", "Function", style="code")
_COUNT = Column("count", "Calls", formats.count)
_TOTAL = Column("total_ns", "Total", formats.duration, bar=True, help="With what it called")
_SELF = Column("self_ns", "Self", formats.duration, bar=True, help="Without what it called")


def stack_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["host_samples"].empty:
        return
    totals = stack_totals(capture)
    count, threads = (
        int(totals["count"].sum()),
        totals.groupby(["process", "thread"], observed=True).ngroups,
    )
    clock = "CPU" if capture.metadata.settings.sample_clock == "cpu" else "wall"
    notes = [
        f"{formats.plural(count, 'sample')} of {formats.plural(threads, 'thread')} stand for "
        f"{formats.duration(totals['time_ns'].sum())} of {clock} time."
    ]
    if count < _FEW_SAMPLES:
        notes.append("With so few, shares are rough. Run for longer, or raise `--sample-hz`.")
    frame = _located(capture, sampled_functions(capture).assign(line=None))
    columns = [
        _FUNCTION,
        _SELF,
        _TOTAL,
        Column("percent", "Share", formats.percent),
        *_where(frame, "File"),
    ]
    yield flame_section(
        capture, "stacks", "Host stacks", notes=notes, tables=[Table(frame, columns)]
    )


def stack_tracks(capture: Capture) -> Iterator[SpanTrack]:
    if capture["host_samples"].empty:
        return
    spans = stack_spans(capture, _DEEPEST_TRACK + 1)
    # Show the threads whose stacks changed most often.
    every = capture["host_samples"][["process", "thread"]].value_counts()
    threads = every.head(_MOST_THREADS).reset_index()
    deep = spans["depth"] == _DEEPEST_TRACK
    note = (
        f"Stacks show {len(threads)} of {formats.plural(len(every), 'thread')}, at most "
        f"{_DEEPEST_TRACK} deep. The flame graph has them all."
    ) * bool(deep.any() or len(every) > len(threads))
    for process, thread, label in zip(
        threads["process"], threads["thread"], thread_labels(capture, threads), strict=True
    ):
        own = spans[(spans["process"] == process) & (spans["thread"] == thread) & ~deep]
        yield SpanTrack(f"Stack, {label}", own, note=note)


def call_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["calls"].empty:
        return
    tree = calls(capture)
    flat = _located(capture, functions(capture))
    tree = tree.assign(
        label=thread_labels(capture, tree),
        function=[
            "  " * min(depth, _DEEPEST_INDENT) + function
            for depth, function in zip(tree["depth"], tree["function"], strict=True)
        ],
    )
    threads = Column("threads", "Threads", formats.count)
    tables = [
        Table(
            flat,
            [_FUNCTION, _COUNT, _TOTAL, _SELF, threads, *_where(flat, "Defined at")],
            caption="Flat",
        ),
        Table(
            tree,
            [Column("label", "Thread"), _FUNCTION, _COUNT, _TOTAL, _SELF],
            20,
            500,
            "For each thread",
        ),
    ]
    if len(contended := locks(capture)):
        columns = [
            Column("lock", "Lock", style="code"),
            Column("wait_ns", "Waited", formats.duration, bar=True),
            Column("count", "Times", formats.count, help="How often it was taken already"),
            Column("max_ns", "Longest", formats.duration),
            Column("caller", "Caller", style="code"),
            Column("location", "At"),
        ]
        tables.insert(0, Table(contended, columns, 5, caption="Contended locks"))
    yield Section("calls", "Calls", tables=tables)


def overhead_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["overhead"].empty:
        return
    table = overhead(capture)
    added_ns, profiled_ns = int(table["added_ns"].sum()), int(table["profiled_ns"].iloc[0])
    plain_ns = profiled_ns - added_ns
    if not table["estimated"].any():
        note = (
            f"The program took {formats.duration(profiled_ns)} with the profiler and "
            f"{formats.duration(plain_ns)} without: {profiled_ns / max(plain_ns, 1):.2f} times as "
            "long. That is one run of each, so it varies as the program does."
        )
        yield Section("overhead", "Overhead", [note])
        return
    note = (
        f"An estimate: the profiler added {formats.duration(added_ns)} of host time to this "
        f"{formats.duration(profiled_ns)}. Launches and calls were timed in the run, and other "
        "events afterwards. Host time that the GPU's work hides does not lengthen the run."
    )
    columns = [
        Column("event", "Event"),
        Column("count", "Count", formats.count),
        Column("each_ns", "Each", formats.duration),
        Column("added_ns", "Added", formats.duration, bar=True),
    ]
    frame = table.assign(each_ns=table["added_ns"] / table["count"].clip(lower=1))
    yield Section("overhead", "Overhead", [note], [Table(frame, columns)])


def _located(capture: Capture, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(
        location=pd.Series(locations(capture, table), table.index).where(table["file"].notna())
    )


def _where(table: pd.DataFrame, label: str) -> list[Column]:
    return [Column("location", label, missing="")] if table["location"].notna().any() else []
