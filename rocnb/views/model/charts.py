"""Charts as plain Vega-Lite, and their style. Importing Altair would take seconds."""

import json
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, VERMILION, YELLOW, GREY = "#56b4e9", "#d55e00", "#f0e442", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, YELLOW, GREY)

WIDTH = 860
# An image cannot follow the theme, so its text is a grey that reads on white and on black.
_INK = "#787d85"
_FONT = "Helvetica, Arial, Liberation Sans, sans-serif"  # alike in width, wherever it is viewed
_GUIDE = {"labelColor": _INK, "titleColor": _INK, "labelFontSize": 11, "titleFontWeight": "normal"}
_RULES = dict.fromkeys(("gridColor", "domainColor", "tickColor"), "#88888840")
_CONFIG = {
    "font": _FONT,
    "background": "transparent",
    "view": {"stroke": None},
    "axis": _GUIDE | _RULES,
    "legend": _GUIDE | {"columnPadding": 20},  # a picture may be shown in a wider font
    "header": _GUIDE,
    "title": {"color": _INK, "subtitleColor": _INK},
    "text": {"color": _INK},
    "mark": {"color": BLUE},
    "range": {"category": PALETTE},
}
_OF_EVERY_OBJECT = re.compile(
    r"constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
    r"|__proto__|__(define|lookup)[GS]etter__"
)
_TYPES = {"N": "nominal", "Q": "quantitative"}

# What the front end sets: the selected kernel's label, and the room for rows' titles.
PARAMETERS = [{"name": "selected_kernel", "value": ""}, {"name": "title_pixels", "value": 220}]
IS_SELECTED = "!selected_kernel || datum.kernel == selected_kernel"

Spec = dict[str, Any]


@dataclass(frozen=True)
class Drawing:
    """One mark or a list of layers, each of which names its data among `datasets`."""

    spec: Spec
    datasets: dict[str, list[dict[str, Any]]]

    def to_dict(self) -> Spec:
        return self.spec | {"datasets": self.datasets}


def layer(data: str, mark: Spec, *transform: Spec, **encoding: Any) -> Spec:
    steps = {"transform": list(transform)} if transform else {}
    return {"data": {"name": data}, "mark": mark, "encoding": encoding, **steps}


def field(shorthand: str, **properties: Any) -> Spec:
    """From Altair's shorthand, such as "total:Q"."""
    name, kind = shorthand.split(":")
    return {"field": name, "type": _TYPES[kind], **properties}


def by_place(name: str) -> Spec:
    """Sorts by a column of numbers. Vega compiles a list of names, and fails on one like `if`."""
    return {"field": name, "op": "min"}


def calculate(**expressions: str) -> list[Spec]:
    return [{"calculate": expression, "as": name} for name, expression in expressions.items()]


def legend_on_top(narrow_columns: int) -> Spec:
    """In one row, where there is room for that. The chart must have `PARAMETERS`."""
    return {"orient": "top", "columns": {"expr": f"title_pixels < 100 ? {narrow_columns} : 0"}}


def colour_scale(colours: dict[str, str]) -> Spec:
    return {"domain": list(colours), "range": list(colours.values())}


def colour_of(name: str, colours: dict[str, str]) -> Spec:
    """For a colour with no legend, which then needs no scale to share."""
    return {"value": {"expr": f"{json.dumps(colours)}[datum.{name}]"}}


def ink_on(colour: str) -> str:
    """For text on a mark of this colour."""
    red, green, blue = bytes.fromhex(colour[1:7])
    return "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 100 else "black"


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(frame.to_json(orient="records"))
    return [{key: _harmless(value) for key, value in row.items()} for row in rows]


def _harmless(value: Any) -> Any:
    """Vega groups by keys of a plain object, which has these already. It draws no final space."""
    return f"{value} " if isinstance(value, str) and _OF_EVERY_OBJECT.fullmatch(value) else value


def specification(drawing: Drawing) -> Spec:
    """With our style, under any that the chart has of its own."""
    spec = drawing.to_dict()
    own = spec.get("config", {})
    spec["config"] = _CONFIG | {
        name: base | value if isinstance(base := _CONFIG.get(name), dict) else value
        for name, value in own.items()
    }
    return spec


def fills_width(spec: Spec) -> bool:
    faceted = {"row", "column", "facet"} & spec.get("encoding", {}).keys()
    single = ("mark" in spec or "layer" in spec) and not faceted
    # Our own width is for where there is no container to fill, as in a saved file.
    return single and spec.get("width", WIDTH) in ("container", WIDTH)


def at_width(spec: Spec, width: int | str) -> Spec:
    if not fills_width(spec):
        return spec
    return spec | {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
