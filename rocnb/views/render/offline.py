"""Drawings as Altair charts that display with no network.

Altair's default renderer loads Vega from a CDN. The one that stands in for it here draws a chart
that has one of ours anywhere in it, and passes every other chart on unchanged.
"""

import copy
import functools
import json
from collections.abc import Callable
from typing import Any

import altair as alt

from rocnb.views.model.charts import Drawing, Spec
from rocnb.views.model.parts import Section

# However charts are combined, Altair lifts their parameters to the top.
_OURS = {"name": "rocnb_offline", "value": True}
_SIMULATED = "SIMULATED"

with alt.renderers.enable("default"):
    _altairs_own: Any = alt.renderers.get()


def for_users(
    drawing: Drawing, description: str, simulated: bool, show: Callable[[Section], Any]
) -> Any:
    """A chart that stays offline through the user's changes, and says if it is simulated."""
    alt.renderers.register("default", functools.partial(_render, show))
    if alt.renderers.active == "default":
        alt.renderers.enable("default", **alt.renderers.options)
    spec: Spec = drawing.spec | {"description": description}
    if simulated and "title" in spec:
        spec["title"] = spec["title"] | {"subtitle": _SIMULATED}
    elif simulated:
        spec["title"] = {"text": _SIMULATED, "anchor": "end"}
    parameters = [alt.param(**one) for one in (*spec.pop("params", ()), _OURS)]
    # Altair would otherwise check each of thousands of marks.
    with alt.utils.schemapi.debug_mode(False):
        return _as_altair(spec, drawing).add_params(*parameters)


def _as_altair(spec: Spec, drawing: Drawing) -> Any:
    """With the data in each layer, since only a chart that stands alone may have `datasets`."""
    rest = copy.deepcopy(spec)
    if "layer" in rest:
        return alt.layer(*(_as_altair(one, drawing) for one in rest.pop("layer")), **rest)
    data, encoding = {"values": drawing.datasets[rest.pop("data")["name"]]}, rest.pop("encoding")
    return alt.Chart(data, mark=alt.MarkDef(**rest.pop("mark")), **rest).encode(**encoding)


def _render(show: Callable[[Section], Any], spec: Spec, **options: Any) -> Any:
    layout = {name: part for name, part in spec.items() if name != "datasets"}
    # Our front end loads nothing, so it would leave out what the user's own part gives by address.
    if _OURS not in spec.get("params", ()) or '"url":' in json.dumps(layout):
        return _altairs_own(spec, **options)
    drawing = Drawing(layout, spec.get("datasets", {}))
    return show(Section("chart", spec.get("description", "Chart"), chart=lambda: drawing))
