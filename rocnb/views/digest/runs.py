"""The digest of one run, and of two side by side."""

import dataclasses
from typing import Any

import pandas as pd

from rocnb.analysis.compare.changes import Changes
from rocnb.analysis.completeness import completeness
from rocnb.analysis.elapsed.summary import elapsed
from rocnb.capture import Capture
from rocnb.views.catalog import TABLES
from rocnb.views.digest.plain import Digest, Digester, plain, some
from rocnb.views.model.names import kernel_names
from rocnb.views.page import Page
from rocnb.views.sections import summary
from rocnb.views.wording.findings import as_table

_FINDING = "kind kernel message advice evidence file line gain_ns estimate_ns one_off"
# Each with the columns that say what to change.
_TABLES = {
    "kernels": "kernel calls total_ns median_ns percent vgprs spills lds_bytes occupancy",
    "operators": "operator shapes dtypes calls kernel_ns percent bound peak_percent",
    "regions": "name count total_ns kernel_ns launches",
    "stalls": "kernel reason percent",
    "lines": "kernel file line source count caused",
    "metrics": "kernel metric_id metric value unit percent",
    "idle_lines": "cause python_file python_line operator time_ns percent",
    "sampled_functions": "function file self_ns total_ns",
    "functions": "function file line count self_ns total_ns",
    "ranks": "rank host kernel_ns waiting_ns late_ns",
}
_ORDER = {"regions": "total_ns", "ranks": "late_ns"}
_COMPARED = {
    "kernels": "kernel verdict change_percent low_percent high_percent per calls_before "
    "calls_after total_ns_before total_ns_after spills_before spills_after note",
    "stalls": "kernel reason percent_before percent_after",
    "metrics": "kernel metric_id metric value_before value_after unit",
}


def profile_digest(capture: Capture, name: str | None, rows: int) -> Digest:
    digester = Digester(kernel_names(capture), rows)
    metadata, counts = capture.metadata, completeness(capture)
    tables = {
        name: some(_telling(name, TABLES[name](capture)), columns)
        for name, columns in _TABLES.items()
    }
    verdict, warnings = summary.headline(capture), summary.losses(capture)
    return {
        **digester.head("profile", verdict, metadata.simulated, warnings),
        "name": name,
        "device": metadata.device,
        "elapsed": _fields(elapsed(capture)),
        "completeness": _fields(counts) | {"notes": digester.sentences(counts.notes)},
        **digester.body(some(TABLES["findings"](capture), _FINDING), tables),
    }


def comparison_digest(
    changes: Changes, page: Page, names: tuple[str | None, str | None], rows: int
) -> Digest:
    digester = Digester(page.names, rows)
    tables = {name: getattr(changes, name) for name in _COMPARED}
    tables["kernels"] = _most_changed(changes.kernels)
    tables = {name: some(table, _COMPARED[name]) for name, table in tables.items()}
    sides = zip(("before", "after"), (changes.before, changes.after), names, strict=True)
    return {
        **digester.head("comparison", page.headline[0], page.simulated, page.warnings),
        **{
            side: {
                "name": name,
                "device": capture.metadata.device,
                "completeness": _fields(completeness(capture), but="notes"),
            }
            for side, capture, name in sides
        },
        "totals": digester.records(changes.totals),
        **digester.body(some(as_table(changes.findings), _FINDING), tables),
    }


def _most_changed(kernels: pd.DataFrame) -> pd.DataFrame:
    """A gain counts as much as a loss."""
    moved = (kernels["total_ns_after"].fillna(0) - kernels["total_ns_before"].fillna(0)).abs()
    keyed = kernels.assign(same=kernels["verdict"] == "same", moved=moved)
    return keyed.sort_values(["same", "moved"], ascending=[True, False])


def _telling(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that say most come first, and a table that only repeats `kernels` has none."""
    if name == "ranks" and len(table) < 2:
        return table.head(0)
    if name == "operators" and table["operator"].isna().all():
        return table.head(0)
    if name == "metrics":
        # Kernel by kernel, what is nearest to its limit. A high hit rate is none.
        kernel = table.groupby(["kernel", "variant"], sort=False, dropna=False, observed=True)
        load = table["percent"].mask(table["metric"].str.contains("Hit Rate"))
        keyed = table.assign(place=kernel.ngroup(), load=load)
        return keyed.sort_values(["place", "load"], ascending=[True, False])
    if name in _ORDER:
        return table.sort_values(_ORDER[name], ascending=False, kind="stable")
    return table


def _fields(record: Any, but: str = "") -> Digest:
    return {name: plain(value) for name, value in dataclasses.asdict(record).items() if name != but}
