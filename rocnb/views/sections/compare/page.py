"""The page of a comparison."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.compare import runs
from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.distortion import distortion
from rocnb.analysis.sampling.tally import observations, unit
from rocnb.arch.reasons import explain
from rocnb.views.model import formats
from rocnb.views.model.names import KernelNames, keys_of
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.page import Page
from rocnb.views.sections.compare.kernels import kernel_sections, signed, signed_duration
from rocnb.views.sections.compare.model import model_sections
from rocnb.views.sections.findings import sections_of
from rocnb.views.wording.comparison import PART_NAMES, comparison_verdict
from rocnb.views.wording.findings import as_table

_QUANTITIES = {
    "kernel_ns": "Kernel time",
    "launches": "Launches",
    "copies_to_host": "Copies to the host",
    "copies_to_device": "Copies to the device",
    "synchronisations": "Synchronising calls",
}


def comparison_page(changes: Changes, names: tuple[str | None, str | None]) -> Page:
    before, after, findings = changes.before, changes.after, as_table(changes.findings)
    kernel_names = KernelNames(
        key for table in (changes.kernels, findings) for key in keys_of(table)
    )
    sections = [
        *sections_of(findings),
        *_of_one_run(changes.new, "new", "Newly found", "Worth"),
        *_of_one_run(changes.gone, "gone", "No longer found", "Was worth"),
        *_elapsed(changes),
        *kernel_sections(changes.kernels, kernel_names),
        *model_sections(changes),
        *_stalls(changes),
        *_lines(changes.lines, _unit(changes)),
        *_metrics(changes.metrics),
        *_totals(changes.totals),
    ]
    return Page(
        [comparison_verdict(changes)],
        sections,
        facts=list(filter(None, _facts(changes, names))),
        warnings=[
            *runs.differences(before, after),
            *runs.losses(before, after),
            *dict.fromkeys([*distortion(before), *distortion(after)]),
        ],
        simulated=before.metadata.simulated or after.metadata.simulated,
        kernel_names=kernel_names,
    )


def _facts(changes: Changes, names: tuple[str | None, str | None]) -> Iterator[str]:
    if any(names):
        yield f"{names[0] or 'before'} → {names[1] or 'after'}"
    devices = (run.metadata.device or "Unknown device" for run in (changes.before, changes.after))
    yield " → ".join(dict.fromkeys(devices))
    table = changes.kernels
    yield ", ".join(f"{n:,} {verdict}" for verdict, n in table["verdict"].value_counts().items())
    times = table[["total_ns_before", "total_ns_after"]].sum(axis=1)
    if times.any():
        share = 100 * times[table["matched_by"].notna()].sum() / times.sum()
        yield f"{formats.percent(share)} of kernel time matched"


def _unit(changes: Changes) -> str:
    return " or ".join(dict.fromkeys(f"{unit(run)}s" for run in (changes.before, changes.after)))


def _elapsed(changes: Changes) -> Iterator[Section]:
    frame = changes.elapsed.dropna()
    frame = frame[(frame["before_ns"] > 0) | (frame["after_ns"] > 0)]
    if len(frame):
        names = [PART_NAMES.get(part, "all of it").capitalize() for part in frame["part"]]
        columns = (
            Column("name", "Part"),
            Column("before_ns", "Before", formats.duration),
            Column("after_ns", "After", formats.duration),
            Column("change_ns", "Change", signed_duration, bar=True),
        )
        table = Table(frame.assign(name=names), columns)
        yield Section("elapsed", "Elapsed time, estimated with no profiler", tables=[table])


def _of_one_run(found: list[Finding], name: str, title: str, heading: str) -> Iterator[Section]:
    if found:
        frame = as_table(found)
        # The page may not list their kernels.
        messages = frame["message"].map(KernelNames(keys_of(frame)).shorten)
        shown = frame[["estimate_ns"]].assign(message=messages)
        worth = Column("estimate_ns", heading, formats.duration, missing="")
        columns = (worth, Column("message", "Finding", style="prose"))
        yield Section(name, title, tables=[Table(shown, columns, rows=3)])


def _stalls(changes: Changes) -> Iterator[Section]:
    frame = changes.stalls
    if frame.empty:
        if all(len(observations(run)) for run in (changes.before, changes.after)):
            yield Section("stalls", "Stalls", notes=["No kernel has stall reasons in both runs."])
        return
    by_group = changes.matching.across_vendors
    titles = [name.capitalize() if by_group else explain(name).title for name in frame["reason"]]
    of_samples = f"Of the kernel's {_unit(changes)}"
    columns = (
        Column("title", "Kind of stall")
        if by_group
        else Column("title", "Reason", detail="reason"),
        Column("percent_before", "Before", formats.percent, bar=100, help=of_samples),
        Column("percent_after", "After", formats.percent, bar=100, help=of_samples),
        Column("time_ns_before", "Time before", formats.duration, help="That share of its time"),
        Column("time_ns_after", "Time after", formats.duration, help="That share of its time"),
    )
    table = Table(frame.assign(title=titles), columns, rows=5, limit=1000, follows_kernel=True)
    notes = ["Vendors name stalls differently, so they are compared by broad group."]
    yield Section("stalls", "Stalls", notes=notes if by_group else [], tables=[table])


def _lines(frame: pd.DataFrame, units: str) -> Iterator[Section]:
    if frame.empty:
        return
    of_samples, caused = (
        f"Of the kernel's {units}",
        f"{units.capitalize()} that waited for this line",
    )
    columns = [
        Column("line_before", "Was", str, missing=""),
        Column("line_after", "Line", str, missing=""),
        Column("source", "Source", style="code"),
        Column("status", "Status"),
        Column("percent_before", "Before", formats.percent, bar=100, help=of_samples),
        Column("percent_after", "After", formats.percent, bar=100, help=of_samples),
    ]
    if frame[["caused_before", "caused_after"]].fillna(0).to_numpy().any():
        columns += [
            Column("caused_before", "Caused before", formats.count, help=caused),
            Column("caused_after", "Caused after", formats.count, help=caused),
        ]
    notes = ["A run kept no source text, so lines are paired by number. Open it with source_root."]
    table = Table(frame.assign(source=frame["source"].str.strip()), columns, 8, 500, "", True)
    by_number = bool((frame["status"] == "by_number").any())
    yield Section("lines", "Source lines", notes=notes if by_number else [], tables=[table])


def _metrics(frame: pd.DataFrame) -> Iterator[Section]:
    frame = frame.dropna(subset="change")
    if frame.empty:
        return
    moved = frame[frame["change"] != 0]
    columns = (
        Column("metric_id", "ID"),
        Column("metric", "Metric"),
        Column("value_before", "Before", formats.number),
        Column("value_after", "After", formats.number),
        Column("unit", "Unit", missing=""),
        Column("change_percent", "Change", signed, missing=""),
    )
    tables = [Table(moved, columns, limit=1000, follows_kernel=True)] if len(moved) else []
    notes = [f"{len(frame) - len(moved):,} of {len(frame):,} metrics did not change."]
    yield Section("metrics", "Metrics", notes=notes, tables=tables)


def _totals(frame: pd.DataFrame) -> Iterator[Section]:
    def shown(quantity: str, value: Any) -> str | None:
        format = formats.duration if quantity.endswith("_ns") else formats.count
        return None if pd.isna(value) else format(value)

    frame = frame[frame["quantity"].isin(_QUANTITIES)].dropna(subset=["before", "after"], how="all")
    if not frame[["before", "after"]].fillna(0).to_numpy().any():
        return
    sides = {side: list(map(shown, frame["quantity"], frame[side])) for side in ("before", "after")}
    table = pd.DataFrame({"what": frame["quantity"].map(_QUANTITIES).to_numpy(), **sides})
    columns = (
        Column("what", "Total"),
        Column("before", "Before", str),
        Column("after", "After", str),
    )
    yield Section("totals", "Totals", tables=[Table(table, columns)], collapsed=True)
