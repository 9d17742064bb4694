"""A comparison's kernels: those that matched, with their intervals, and those that did not."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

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
_KERNEL = Column("kernel", "Kernel")
_TIME = "Of one launch; for an operator, a region or several kernels, their total"


def signed(percent: float) -> str:
    return f"{percent:+,.0f}%" if abs(percent) >= 99.95 else f"{percent:+.1f}%"


def kernel_sections(frame: pd.DataFrame, names: KernelNames) -> Iterator[Section]:
    matched, lone = frame[frame["matched_by"].notna()], frame[frame["matched_by"].isna()]
    if len(matched):
        rows = matched.to_dict("records")
        shown = matched.assign(
            **{side: _times(matched, side) for side in ("before", "after")},
            interval=pd.array([_interval(row) for row in rows], dtype="string"),
            details=["; ".join(_details(row)) for row in rows],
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
        yield Section("kernels", "Kernels", tables=[Table(shown, columns)], chart=chart)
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
        words = f"{counts[0]:,} warm-up", formats.plural(counts[1], "outlier")
        if flagged := " and ".join(word for word, n in zip(words, counts, strict=True) if n):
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
    ticks = [
        float(f"{reach**power:.{3 if reach < 1.5 else 2}g}") for power in (-0.8, -0.4, 0, 0.4, 0.8)
    ]
    axis = {"values": ticks, "labelExpr": "datum.value + '×'"}
    legend = {"orient": "top", "values": [one for one in _COLOURS if one in set(data["verdict"])]}
    shared = {
        "y": field(
            "kernel:N",
            title=None,
            sort=charts.by_place("place"),
            axis={"labelLimit": 340, "ticks": False},
        ),
        "color": field("verdict:N", title=None, scale=charts.colour_scale(_COLOURS), legend=legend),
        "tooltip": [field("kernel:N"), field("verdict:N"), field("ratio:Q", format=".3f")],
    }
    title = "Time after, as a multiple of the time before"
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
    return Drawing(
        {"layer": [intervals, dots], "height": 22 * len(labels)}, {"kernels": records(data)}
    )
