"""The memory chart: from the compute units to HBM, with the traffic on each arrow."""

import json
from collections.abc import Iterator
from typing import Any

from rocnb.analysis.common import named
from rocnb.analysis.counters.memory import busiest, memory_levels
from rocnb.capture import Capture
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer
from rocnb.views.model.names import kernel_names

Values = dict[str, dict[str, float]]

_MOST_KERNELS = 20
# Left, right, top and bottom, in hundredths of the chart, and the facts that each box shows.
_BOXES = {
    "Compute units": (
        0,
        13,
        0,
        100,
        {"Active CUs": "{} in use", "Wavefront Occupancy": "{} waves each"},
    ),
    "LDS": (28, 43, 0, 21, {"LDS Latency": "{} cycles"}),
    "Vector L1": (28, 43, 25, 52, {"VL1 Hit": "{}% hit", "VL1 Lat": "{} cycles"}),
    "Scalar L1": (28, 43, 56, 76, {"VL1D Hit": "{}% hit"}),
    "Instruction cache": (28, 43, 80, 100, {"IL1 Hit": "{}% hit"}),
    "L2": (58, 71, 25, 100, {"L2 Hit": "{}% hit", "L2 Rd Lat": "{} cycles"}),
    "HBM": (86, 100, 25, 76, {"Fabric Rd Lat": "reads: {} cycles"}),
    "Host, other GPUs": (86, 100, 80, 100, {}),
}
# Left, right and height, and the ends at which data arrives.
_ARROWS = {
    "LDS": (13, 28, 10, "<>"),
    "Vector L1": (13, 28, 38, "<>"),
    "Scalar L1": (13, 28, 66, "<"),
    "Instruction cache": (13, 28, 90, "<"),
    "Vector L1 from L2": (43, 58, 32, "<"),
    "Vector L1 to L2": (43, 58, 46, ">"),
    "Scalar L1 from L2": (43, 58, 66, "<"),
    "Instruction cache from L2": (43, 58, 90, "<"),
    "L2 from HBM": (71, 86, 40, "<"),
    "L2 to HBM": (71, 86, 60, ">"),
    "L2 and remote memory": (71, 86, 90, "<>"),
}
_LEVELS = 6


def memory_notes(capture: Capture) -> list[str]:
    if not (kernels := memory_levels(capture)):
        return ["There is no chart, because no traffic was counted. Profile with `--block 3`."]
    keys, values = kernels[0]
    if not (level := busiest(load := values["load"])):
        return []
    among = "" if len(load) == _LEVELS else f" of the {len(load)} that were counted"
    return [
        f"The busiest level{among} for {named(keys['kernel'])} is {level}, at "
        f"{formats.percent(load[level])} of its peak. Arrows give the bytes of one launch."
    ]


def memory_chart(capture: Capture) -> Drawing:
    """The selected kernel's chart, or else the largest one's."""
    data: dict[str, list[dict[str, Any]]] = {"boxes": [], "arrows": [], "heads": []}
    labels: list[str] = []
    for keys, values in memory_levels(capture)[:_MOST_KERNELS]:
        label = kernel_names(capture).label(keys["kernel"], keys["variant"])
        if label in labels:  # it also ran on another kind of GPU
            continue
        own: dict[str, Any] = {"of": label, "rank": len(labels)}
        labels.append(label)
        arrows = [arrow | own for arrow in _arrows(values)]
        data["boxes"] += [box | own for box in _boxes(values)]
        data["arrows"] += arrows
        data["heads"] += [
            arrow | {"left": arrow[end], "angle": angle}
            for arrow in arrows
            for sign, end, angle in (("<", "left", 270), (">", "right", 90))
            if sign in arrow["ends"]
        ]
    shown = {"filter": "selected_kernel ? datum.of == selected_kernel : datum.rank == 0"}
    middle = charts.calculate(
        x="(datum.left + datum.right) / 2", y="(datum.top + datum.bottom) / 2"
    )

    def at(name: str, reverse: bool = False) -> charts.Spec:
        return field(f"{name}:Q", axis=None, scale={"domain": [0, 100], "reverse": reverse})

    def words(rows: str, text: str, y: str, **style: Any) -> charts.Spec:
        mark = {"type": "text", "lineBreak": "\n", "fontSize": 11, **style}
        return layer(rows, mark, shown, *middle, x=at("x"), y=at(y, True), text=field(f"{text}:N"))

    marked = {"expr": f"datum.busiest ? '{charts.VERMILION}' : '{charts.BLUE}'"}
    across = {"x": at("left"), "x2": {"field": "right"}, "y": at("top", True)}
    box = {
        "type": "rect",
        "cornerRadius": 4,
        "fill": marked,
        "stroke": marked,
        "fillOpacity": {"expr": "0.06 + min(datum.load, 100) / 400"},
        "strokeWidth": {"expr": "datum.busiest ? 3 : 1"},
    }
    line = {"type": "rule", "color": charts.GREY, "strokeWidth": {"expr": "datum.width"}}
    head = {
        "type": "point",
        "shape": "triangle",
        "filled": True,
        "opacity": 1,
        "color": charts.GREY,
        "size": {"expr": "60 + 25 * datum.width"},
        "angle": {"expr": "datum.angle"},
        "xOffset": {"expr": "datum.angle == 90 ? -6 : 6"},
    }
    layers = [
        layer("boxes", box, shown, **across, y2={"field": "bottom"}, tooltip=field("help:N")),
        layer(
            "arrows",
            line | {"xOffset": 6, "x2Offset": -6},
            shown,
            **across,
            tooltip=field("help:N"),
        ),
        layer("heads", head, shown, x=at("left"), y=at("top", True)),
        words("boxes", "title", "top", dy=12, fontWeight="bold", fontSize=12),
        words("boxes", "facts", "top", dy=28),
        words("arrows", "size", "top", dy=-12),
        words("arrows", "rate", "top", dy=13),
    ]
    simulated = "SIMULATED. " if capture.metadata.simulated else ""
    first = json.dumps(labels[0] if labels else "")
    of = f"indexof({json.dumps(labels)}, selected_kernel) < 0 ? ': no chart' : ''"
    text = f"'{simulated}' + (selected_kernel ? selected_kernel + ({of}) : {first})"
    title = {"text": {"expr": text}, "anchor": "start", "fontWeight": "normal"}
    spec = {"layer": layers, "height": 360, "title": title, "params": charts.PARAMETERS}
    return Drawing(spec | {"usermeta": {"leastWidth": 800}}, data)


def _boxes(values: Values) -> Iterator[dict[str, Any]]:
    hottest = busiest(values["load"])
    for name, (left, right, top, bottom, templates) in _BOXES.items():
        load, known = values["load"].get(name), values["fact"]
        facts = [] if load is None else [f"{formats.percent(load)} of peak"]
        facts += [
            form.format(formats.count(known[n])) for n, form in templates.items() if n in known
        ]
        title = f"{name}: busiest" if name == hottest else name
        yield {
            "left": left,
            "right": right,
            "top": top,
            "bottom": bottom,
            "title": title,
            "facts": "\n".join(facts),
            "help": ", ".join([title, *facts]),
            "load": load or 0,
            "busiest": name == hottest,
        }


def _arrows(values: Values) -> Iterator[dict[str, Any]]:
    most = max(values["bytes"].values()) or 1
    for name, (left, right, height, ends) in _ARROWS.items():
        moved, rate = values["bytes"].get(name), values["rate"].get(name)
        size = "not counted" if moved is None else formats.size(moved)
        yield {
            "left": left,
            "right": right,
            "top": height,
            "bottom": height,
            "ends": ends,
            "size": size,
            "rate": f"{formats.number(rate)} GB/s" if rate else "",
            "width": 1 + 6 * (moved or 0) / most,
            "help": f"{name}: {size}",
        }
