"""A comparison's kernels: those that matched, with their intervals, and those that did not."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.capture.columns import records_of
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.names import KernelNames, short_names
from rocnb.views.model.parts import Column, Section, Table

_CHARTED = 12
_COLOURS = {
    "faster": charts.BLUE,
    "slower": charts.VERMILION,
    "same": charts.GREEN,
    "inconclusive": charts.GREY,
}
_CHANGES = {
    "calls": ("launches", formats.count),
    "vgprs": ("VGPRs", formats.count),
    "agprs": ("AGPRs", formats.count),
    "spills": ("spills", formats.count),
    "scratch_bytes": ("scratch", formats.size),
    "lds_bytes": ("LDS", formats.size),
    "occupancy": ("occupancy", formats.count),
}
_TICKS = (
    (1.25, (0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.2)),
    (2.5, (0.5, 0.8, 1, 1.25, 2)),
    (20, (0.1, 0.25, 0.5, 1, 2, 4, 10)),
    (math.inf, (0.001, 0.01, 0.1, 1, 10, 100, 1000)),
)
_KERNEL = Column("kernel", "Kernel")
_TIME = "Of one launch; for an operator, a region or several kernels, their total"


def signed(percent: float) -> str:
    return f"{percent:+,.0f}%" if abs(percent) >= 99.95 else f"{percent:+.1f}%"


def signed_duration(nanoseconds: float) -> str:
    return "+" * int(nanoseconds > 0) + formats.duration(nanoseconds)


def kernel_sections(frame: pd.DataFrame, names: KernelNames) -> Iterator[Section]:
    matched, lone = frame[frame["matched_by"].notna()], frame[frame["matched_by"].isna()]
    if len(matched):
        rows = records_of(matched)
        details = [[*filter(None, "; ".join(_details(row)).split("; "))] for row in rows]
        # What holds for every row is said once.
        shared = [text for text in details[0] if all(text in own for own in details)]
        shared = shared if len(rows) > 1 else []
        notes = [f"In every row: {'; '.join(shared)}."] * bool(shared)
        shown = matched.assign(
            **{side: _times(matched, side) for side in ("before", "after")},
            interval=pd.array([_interval(row) for row in rows], dtype="string"),
            details=["; ".join(text for text in own if text not in shared) for own in details],
        )
        columns = [
            _KERNEL,
            Column("verdict", "Verdict"),
            Column("before", "Before", formats.duration, help=_TIME),
            Column("after", "After", formats.duration, help=_TIME),
            Column("change_percent", "Change", signed, help="Without warm-up and outliers"),
            Column("interval", "95% interval", missing=""),
            *([Column("details", "Also", style="prose")] if shown["details"].any() else []),
        ]
        timed = matched.dropna(subset="change_percent").head(_CHARTED)
        chart = (lambda: _chart(timed, names)) if len(timed) else None
        yield Section("kernels", "Kernels", notes, [Table(shown, columns)], chart=chart)
    if len(lone):
        shown = lone.assign(
            calls=lone["calls_before"] + lone["calls_after"],
            total_ns=lone["total_ns_before"] + lone["total_ns_after"],
        )
        columns = [
            _KERNEL,
            Column("verdict", "Verdict"),
            Column("total_ns", "Total", formats.duration, bar=True),
            Column("calls", "Calls", formats.count),
        ]
        renamed = lone["verdict"].nunique() == 2
        notes = ['To compare a renamed kernel, give `pairs={"old": "new"}`.'] if renamed else []
        yield Section("unmatched", "In one run only", notes=notes, tables=[Table(shown, columns)])


def _times(frame: pd.DataFrame, side: str) -> "pd.Series[float]":
    """Without the flagged launches, as the change is."""
    flagged = frame[f"warm_up_{side}"] + frame[f"outliers_{side}"]
    calls, total = frame[f"calls_{side}"], frame[f"total_ns_{side}"]
    steady = ((total - frame[f"flagged_ns_{side}"]) / (calls - flagged)).fillna(total / calls)
    return steady.where(frame["per"] == "launch", total.where(calls > 0))


def _interval(row: dict[Any, Any]) -> str | None:
    known = row["low_percent"] is not None
    return f"{signed(row['low_percent'])} to {signed(row['high_percent'])}" if known else None


def _details(row: dict[Any, Any]) -> Iterator[str]:
    if row["matched_by"] in ("operator", "region"):
        yield f"{row['matched_by']} total"
    elif row["matched_by"] == "pair":
        [old] = short_names([row["kernel_before"]]).values()
        yield f"was {old}" + (", totals of several kernels" if row["per"] == "run" else "")
    for name, (label, format) in _CHANGES.items():
        old_value, new_value = row[f"{name}_before"], row[f"{name}_after"]
        if old_value is not None and new_value is not None and old_value != new_value:
            yield f"{label} {format(old_value)} → {format(new_value)}"
    for side in ("before", "after"):
        counts = row[f"warm_up_{side}"], row[f"outliers_{side}"]
        if any(counts):
            words = f"{counts[0]:,} warm-up", formats.plural(counts[1], "outlier")
            flagged = " and ".join(word for word, n in zip(words, counts, strict=True) if n)
            yield f"{flagged} {side} ({formats.duration(row[f'flagged_ns_{side}'])})"
    if row["note"]:
        yield row["note"]


def _chart(frame: pd.DataFrame, names: KernelNames) -> Drawing:
    """Each kernel's time as a ratio to before, with its interval. Half and double lie alike."""
    labels = names.labels(frame)
    ratios = {
        name: 1 + frame[f"{column}_percent"] / 100
        for name, column in (("ratio", "change"), ("low", "low"), ("high", "high"))
    }
    data = frame[["verdict"]].assign(kernel=labels, place=range(len(labels)), **ratios)
    reach = float(min(max(1.1, data["ratio"].max(), 1 / data["ratio"].min()) ** 1.25, 1e6))
    scale = {"type": "log", "domain": [1 / reach, reach], "nice": False, "clamp": True}
    axis = {
        "values": _ticks(reach),
        "labelExpr": "datum.value + '×'",
        "gridColor": {"expr": f"datum.value == 1 ? '{charts.GREY}' : '#88888840'"},
    }
    verdicts = [one for one in _COLOURS if one in set(data["verdict"])]
    legend = charts.legend_on_top(2) | {"values": verdicts}
    shared = {
        "y": field(
            "kernel:N",
            title=None,
            sort=charts.by_place("place"),
            axis={"labelLimit": {"expr": "1.5 * title_pixels"}, "ticks": False, "labelPadding": 6},
        ),
        "color": field("verdict:N", title=None, scale=charts.colour_scale(_COLOURS), legend=legend),
        "tooltip": [field("kernel:N"), field("verdict:N"), field("ratio:Q", format=".3f")],
    }
    title = "Time after ÷ time before"
    intervals = layer(
        "kernels",
        {"type": "rule", "strokeWidth": 2},
        x=field("low:Q", scale=scale, title=title),
        x2={"field": "high"},
        **shared,
    )
    dots = layer(
        "kernels",
        {"type": "point", "filled": True, "size": 70, "opacity": 1},
        x=field("ratio:Q", scale=scale, axis=axis, title=title),
        **shared,
    )
    spec = {"layer": [intervals, dots], "height": 22 * len(labels), "params": charts.PARAMETERS}
    return Drawing(spec, {"kernels": records(data)})


def _ticks(reach: float) -> list[float]:
    """Round ratios from `1 / reach` to `reach`."""
    ticks = next(own for limit, own in _TICKS if reach < limit)
    return [tick for tick in ticks if 1 / reach <= tick <= reach]
