"""The colours of charts, and their Vega-Lite form."""

import json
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
    "legend": _GUIDE,
    "header": _GUIDE,
    "title": {"color": _INK, "subtitleColor": _INK},
    "text": {"color": _INK},
    "mark": {"color": BLUE},
    "range": {"category": PALETTE},
}


def inline(frame: pd.DataFrame) -> dict[str, Any]:
    """A frame as chart data that no data transformer of the user's will move to a file."""
    return {"values": json.loads(frame.to_json(orient="records"))}


def parameters() -> list[Any]:
    """What the front end sets: the selected kernel's label, and the room for rows' titles."""
    import altair as alt

    return [alt.param(name="selected_kernel", value=""), alt.param(name="title_pixels", value=220)]


def specification(chart: Any) -> dict[str, Any]:
    """The chart with its data inside and our style, whatever Altair is set to do."""
    import altair as alt

    # Altair takes seconds to walk a few thousand rows that are plain data already.
    datasets, chart = chart.datasets, chart.copy(deep=False)
    chart.datasets = alt.Undefined
    with alt.data_transformers.enable("default"), alt.theme.enable("none"):
        spec: dict[str, Any] = chart.to_dict(validate=False)
    if datasets is not alt.Undefined:
        spec["datasets"] = spec.get("datasets", {}) | datasets
    own = spec.get("config", {})
    spec["config"] = _CONFIG | {
        name: base | value if isinstance(base := _CONFIG.get(name), dict) else value
        for name, value in own.items()
    }
    return spec


def fills_width(spec: dict[str, Any]) -> bool:
    faceted = {"row", "column", "facet"} & spec.get("encoding", {}).keys()
    single = ("mark" in spec or "layer" in spec) and not faceted
    return single and spec.get("width", "container") == "container"


def at_width(spec: dict[str, Any], width: int | str) -> dict[str, Any]:
    if not fills_width(spec):
        return spec
    return spec | {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
