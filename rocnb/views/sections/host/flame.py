"""The flame graph: callers above, each as wide as its share of the samples."""

from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.host.stacks import function_tree, stack_totals
from rocnb.analysis.host.threads import thread_labels
from rocnb.capture import Capture
from rocnb.capture.frames import is_library
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records

_MOST_BOXES = 1500
_NARROWEST = 0.002
_DEEPEST = 60
_ROW_PIXELS = 18
_COLOURS = {"thread": charts.GREY, "library": charts.SKY, "code": charts.ORANGE}


def flame_boxes(capture: Capture) -> pd.DataFrame:
    """`left` and `right` are percentages. Several threads get a box each, above their stacks."""
    tree, totals = function_tree(capture)[0], stack_totals(capture)
    parents, names, files = (tree[name].tolist() for name in ("parent", "function", "file"))
    whole = max(int(totals["time_ns"].sum()), 1)
    threads = totals.groupby(["process", "thread"], as_index=False, observed=True)[
        ["time_ns"]
    ].sum()
    threads = threads.assign(label=thread_labels(capture, threads)).nlargest(
        round(1 / _NARROWEST), "time_ns"
    )
    boxes, offset = [], 0
    for process, thread, thread_ns, label in threads.itertuples(index=False):
        own = totals[(totals["process"] == process) & (totals["thread"] == thread)]
        times: dict[int, int] = {}
        for node, time_ns in zip(own["node"].tolist(), own["time_ns"].tolist(), strict=True):
            while node >= 0:
                times[node], node = times.get(node, 0) + time_ns, parents[node]
        if len(threads) > 1:
            boxes.append((label, "thread", 0, offset, thread_ns))
        # Where the next child of each node begins, and at which depth.
        free = {-1: (offset, int(len(threads) > 1))}
        for node in sorted(times, key=lambda node: (-times[node], node)):
            left, depth = free[parents[node]]
            free[parents[node]], free[node] = (left + times[node], depth), (left, depth + 1)
            boxes.append((names[node], _kind(names[node], files[node]), depth, left, times[node]))
        offset += thread_ns
    table = pd.DataFrame(boxes, columns=["name", "kind", "depth", "left", "time_ns"])
    table = table[(table["time_ns"] >= _NARROWEST * whole) & (table["depth"] < _DEEPEST)]
    table = table.sort_values(["time_ns", "depth"], ascending=[False, True]).head(_MOST_BOXES)
    return table.assign(
        name=[formats.printable(formats.clip(name, 200)) for name in table["name"]],
        left=100 * table["left"] / whole,
        right=100 * (table["left"] + table["time_ns"]) / whole,
        time=[
            f"{formats.duration(ns)}, {formats.percent(100 * ns / whole)}"
            for ns in table["time_ns"]
        ],
    )


def _kind(name: str, file: Any) -> str:
    installed = isinstance(file, str) and is_library(file)
    of_system = name.startswith(("[", "(", "_")) and pd.isna(file)
    return "library" if installed or of_system else "code"


def flame_chart(capture: Capture) -> Drawing:
    boxes = flame_boxes(capture)
    rows = int(np.max(boxes["depth"].to_numpy(), initial=0)) + 1
    x = field(
        "left:Q",
        title=None,
        scale={"domain": [0, 100], "nice": False},
        axis={"labelExpr": "datum.value + '%'", "grid": False},
    )
    y = {"axis": None, "scale": {"domain": [rows, 0], "nice": False}}
    tooltip = [field("name:N"), field("time:N")]
    bars = layer(
        "boxes",
        {"type": "rect", "stroke": "white", "strokeWidth": 0.5, "clip": True, "aria": False},
        *charts.calculate(bottom="datum.depth + 0.94"),
        x=x,
        x2={"field": "right"},
        y=field("depth:Q", **y),
        y2={"field": "bottom"},
        color=charts.colour_of("kind", _COLOURS),
        tooltip=tooltip,
    )
    # Beside another chart, `width` is 0 and the graph has Vega-Lite's default.
    room = "(datum.right - datum.left) / 100 * (width || 300) - 6"
    text = {"type": "text", "align": "left", "dx": 3, "fontSize": 11, "color": "black"}
    labels = layer(
        "boxes",
        text | {"limit": {"expr": room}, "aria": False},
        *charts.calculate(middle="datum.depth + 0.5"),
        {"filter": f"{room} > 20"},
        x=x,
        y=field("middle:Q", **y),
        text=field("name:N"),
        tooltip=tooltip,
    )
    return Drawing(
        {"layer": [bars, labels], "height": rows * _ROW_PIXELS}, {"boxes": records(boxes)}
    )
