"""Drawings as Altair charts that display with no network.

Altair's default renderer loads Vega from a CDN. So IPython is asked to show any chart that has one
of ours in it as a result. Altair's own settings, and every other chart, are left alone.
"""

import copy
import functools
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import altair as alt

from rocnb.views.model.charts import PALETTE, Drawing, Spec
from rocnb.views.model.parts import Section

# However charts are combined, Altair lifts their parameters to the top.
_OURS = {"name": "rocnb_offline", "value": True}
_SIMULATED = "SIMULATED"
_CONCATENATIONS = ("hconcat", "vconcat", "concat")


def for_users(
    drawing: Drawing, description: str, simulated: bool, show: Callable[[Section], Any]
) -> Any:
    """A chart that stays offline through the user's changes, and says if it is simulated."""
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        formatter = shell.display_formatter.mimebundle_formatter
        formatter.for_type(alt.TopLevelMixin, functools.partial(_bundle, show))
    spec: Spec = copy.deepcopy(drawing.spec) | {"description": description}
    if simulated and "title" in spec:
        spec["title"] = spec["title"] | {"subtitle": _SIMULATED}
    elif simulated:
        spec["title"] = {"text": _SIMULATED, "anchor": "end"}
    _open_colour_scale(spec.get("layer", [spec]), drawing)
    parameters = [alt.param(**one) for one in (*spec.pop("params", ()), _OURS)]
    # Altair would otherwise check each of thousands of marks.
    with alt.utils.schemapi.debug_mode(False):
        return _as_altair(spec, drawing).add_params(*parameters)


def _open_colour_scale(layers: list[Spec], drawing: Drawing) -> None:
    """Combined charts share a scale, and a fixed domain would leave the user's marks no colour."""
    scaled = [
        (layer, colour)
        for layer in layers
        if (colour := layer.get("encoding", {}).get("color", {})).get("type") == "nominal"
        if {"domain", "range"} <= colour.get("scale", {}).keys()
    ]
    used = {
        row.get(colour["field"], "")
        for layer, colour in scaled
        for row in drawing.datasets[layer["data"]["name"]]
    }
    for layer, colour in scaled:
        fixed = dict(zip(colour["scale"]["domain"], colour["scale"]["range"], strict=False))
        own = [fixed[value] for value in sorted(used & fixed.keys())]
        if own:  # or its field is calculated in the chart
            scale = {"range": [*own, *(spare for spare in PALETTE if spare not in own)]}
            layer["encoding"]["color"] = colour | {"scale": scale}
            (colour.get("legend") or {}).pop("values", None)


def _as_altair(spec: Spec, drawing: Drawing) -> Any:
    """With the data in each layer, since only a chart that stands alone may have `datasets`."""
    rest = copy.deepcopy(spec)
    if "layer" in rest:
        return alt.layer(*(_as_altair(one, drawing) for one in rest.pop("layer")), **rest)
    data, encoding = {"values": drawing.datasets[rest.pop("data")["name"]]}, rest.pop("encoding")
    return alt.Chart(data, mark=alt.MarkDef(**rest.pop("mark")), **rest).encode(**encoding)


def _bundle(show: Callable[[Section], Any], chart: Any) -> Any:
    parameters = chart.params if isinstance(chart.params, list) else ()
    if alt.renderers.active == "default" and any(one.name == _OURS["name"] for one in parameters):
        layout = chart.to_dict()
        datasets = layout.pop("datasets", {})
        # Our front end loads nothing, so it would leave out what the user's part gives by address.
        if '"url":' not in json.dumps(layout):
            for part in _concatenations(layout):
                part.setdefault("resolve", {}).setdefault("scale", {}).setdefault(
                    "color", "independent"
                )
            drawing = Drawing(layout, datasets)
            return show(Section("chart", layout.get("description", "Chart"), chart=lambda: drawing))
    return chart._repr_mimebundle_()


def _concatenations(spec: Spec) -> Iterator[Spec]:
    for parts in filter(None, map(spec.get, _CONCATENATIONS)):
        yield spec
        for part in parts:
            yield from _concatenations(part)
