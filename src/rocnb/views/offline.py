"""Altair charts that display with no network. Altair's default renderer loads Vega from a CDN."""

from typing import Any

import altair as alt

from rocnb.views.page import Page
from rocnb.views.sections import Section

_SIMULATED = "SIMULATED"


def _display(chart: Any, *args: Any, **kwargs: Any) -> Any:
    if alt.renderers.active != "default":  # the user's own choice
        return alt.TopLevelMixin._repr_mimebundle_(chart, *args, **kwargs)
    title = chart.description if isinstance(chart.description, str) else "Chart"
    bundle = Page([], [Section("chart", title, chart=lambda: chart)]).mimebundle()
    return bundle | {"text/plain": repr(chart)}


class Chart(alt.Chart):
    _repr_mimebundle_ = _display


class LayerChart(alt.LayerChart):
    _repr_mimebundle_ = _display


def for_users(chart: Any, description: str, simulated: bool) -> Any:
    """A copy that stays offline through the user's changes, and says if it is simulated."""
    chart = chart.properties(description=description)
    if simulated:
        title = chart.title.to_dict() if hasattr(chart.title, "to_dict") else chart.title
        if title is alt.Undefined:
            chart.title = {"text": _SIMULATED, "anchor": "end"}
        else:
            title = title if isinstance(title, dict) else {"text": title}
            chart.title = title | {"subtitle": _SIMULATED}
    kind = {alt.Chart: Chart, alt.LayerChart: LayerChart}.get(type(chart), type(chart))
    object.__setattr__(chart, "__class__", kind)
    return chart
