"""The timeline: every track on one axis of time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rocnb.analysis import Capture
from rocnb.errors import RocnbError
from rocnb.views import charts, formats
from rocnb.views.clocks import NOT_ALIGNED, aligned, extent
from rocnb.views.lanes import READING_ROWS, Lanes, lay_out
from rocnb.views.sections import Live, ReadingTrack, Section, SpanTrack, Track

_LIVE_SPANS = 4000
_PICTURED_SPANS = 600
_ROW_PIXELS = 20
_COLOURS = {
    "kernel": charts.BLUE,
    "copy": charts.ORANGE,
    "region": charts.GREEN,
    "call": charts.GREY,
    "host": charts.PINK,
}


class Timeline:
    def __init__(
        self, capture: Capture, makers: Sequence[Callable[[Capture], Iterable[Track]]]
    ) -> None:
        self._extent = extent(capture)
        self._capture = aligned(capture) or capture
        self._warnings = [NOT_ALIGNED] if aligned(capture) else []
        self._makers = makers

    def sections(self) -> Iterator[Section]:
        if self._extent and (tracks := self._tracks(*self._extent)):
            origin, end = self._extent
            yield Section(
                "timeline",
                "Timeline",
                warnings=self._warnings,
                chart=lambda: _pictured(lay_out(tracks, origin, _PICTURED_SPANS), end - origin),
                live=Live("timeline", lambda detail: _live(tracks, origin, end, detail)),
            )

    def chart(self, start_ns: int | None = None, end_ns: int | None = None) -> Any:
        """The timeline, or a part of it in more detail. Times are those of the tables."""
        if self._extent is None:
            raise RocnbError("This profile has no timeline. Its `kernels` table has the durations.")
        origin = self._extent[0]
        start = origin if start_ns is None else start_ns
        end = self._extent[1] if end_ns is None else end_ns
        lanes = lay_out(self._tracks(start, end), origin, _LIVE_SPANS)
        return _pictured(lanes, end - origin, start - origin).properties(width=charts.WIDTH)

    def _tracks(self, start: int, end: int) -> list[Track]:
        within: list[Track] = []
        for track in (track for make in self._makers for track in make(self._capture)):
            if isinstance(track, SpanTrack):
                spans = track.spans
                spans = spans[(spans["end_ns"] >= start) & (spans["start_ns"] <= end)]
                within += [SpanTrack(track.name, spans, track.category)] * (len(spans) > 0)
            elif len(readings := track.readings[track.readings["time_ns"].between(start, end)]):
                within.append(ReadingTrack(track.name, readings, track.unit, track.maximum))
        return within


def _live(tracks: Sequence[Track], origin: int, end: int, detail: float) -> dict[str, Any]:
    lanes = lay_out(tracks, origin, int(_LIVE_SPANS * detail))
    zoom_in = "`.charts.timeline(start_ns, end_ns)` draws a part in more detail."
    return {
        "chart": charts.at_width(charts.specification(_chart(lanes, 0, end - origin)), "container"),
        "length": end - origin,
        "notes": [*lanes.notes, zoom_in] if lanes.notes else [],
    }


def _pictured(lanes: Lanes, end: int, start: int = 0) -> Any:
    chart = _chart(lanes, start, end)
    if not lanes.notes:
        return chart
    caption = {"orient": "bottom", "anchor": "start", "fontSize": 11, "fontWeight": "normal"}
    return chart.properties(title={"text": lanes.notes, **caption})


def _chart(lanes: Lanes, start: int, end: int) -> Any:
    import altair as alt

    scale, unit = formats.time_unit(end - start)
    axis = {"labelExpr": f"format(datum.value / {scale}, '.9~f') + ' {unit}'", "tickCount": 6}
    x = {"type": "quantitative", "title": None, "axis": axis | {"labelOverlap": True}}
    x["scale"] = {"domain": {"expr": "time_window"}, "nice": False, "zero": False}
    y = {"type": "quantitative", "axis": None, "scale": {"domain": [lanes.rows, 0], "nice": False}}
    layers = [*_span_layers(x, y), *_title_layers(y)]
    if lanes.readings:
        layers += _reading_layers(x, y)
    # Built from plain data, since Altair would otherwise check each of thousands of marks.
    with alt.utils.schemapi.debug_mode(False):
        chart = alt.LayerChart(
            layer=[
                alt.Chart(data=alt.NamedData(name=data), mark=mark, transform=steps).encode(**coded)
                for data, mark, steps, coded in layers
            ],
            height=max(lanes.rows, 1) * _ROW_PIXELS,
            datasets={"spans": lanes.spans, "titles": lanes.titles, "readings": lanes.readings},
        )
        return chart.add_params(
            alt.param(name="time_window", value=[start, end]),
            *charts.parameters(),
        )


_Layer = tuple[str, Any, list[dict[str, Any]], dict[str, Any]]


def _calculate(**expressions: str) -> list[dict[str, Any]]:
    return [{"calculate": expression, "as": name} for name, expression in expressions.items()]


def _span_layers(x: dict[str, Any], y: dict[str, Any]) -> list[_Layer]:
    pixel = "((time_window[1] - time_window[0]) / max(width, 1))"
    visible = [
        {"filter": "datum.end >= time_window[0] && datum.start <= time_window[1]"},
        *_calculate(
            left="max(datum.start, time_window[0])",
            # A gap parts neighbours that have room for one, and nothing is thinner than a pixel.
            right=f"max(min(datum.end, time_window[1]) - (datum.count > 1 ? 0 : {pixel} / 2), "
            f"datum.left + {pixel})",
            top="datum.row + 0.08",
            bottom="datum.row + 0.92",
            middle="datum.row + 0.5",
            kernel="datum.category == 'kernel' ? datum.name : null",
            cover="datum.count > 1 ? clamp(datum.busy / max(datum.end - datum.start, 1), 0, 1) : 1",
        ),
    ]
    colours = {"domain": list(_COLOURS), "range": list(_COLOURS.values())}
    colour = {"field": "category", "type": "nominal", "legend": None, "scale": colours}
    other = "datum.kernel && selected_kernel && datum.kernel != selected_kernel"
    bars = {
        "x": x | {"field": "left"},
        "x2": {"field": "right"},
        "y": y | {"field": "top"},
        "y2": {"field": "bottom"},
        "color": {"condition": {"test": other, "value": "#9db8cc"}, **colour},
        "opacity": {"value": {"expr": "0.3 + 0.7 * datum.cover"}},
        "tooltip": [
            {"field": "name", "type": "nominal"},
            {"field": "count", "type": "quantitative", "title": "events"},
            {"field": "busy", "type": "quantitative", "title": "time (ns)", "format": ","},
        ],
    }
    label = {"type": "text", "align": "left", "dx": 4, "fontSize": 11, "aria": False, "clip": True}
    label["limit"] = {"expr": f"(datum.right - datum.left) / {pixel} - 8"}
    label["color"] = {"expr": f"datum.kernel && !({other}) ? 'white' : 'black'"}
    wide = {"filter": f"datum.count == 1 && datum.right - datum.left > 36 * {pixel}"}
    names = {"x": x | {"field": "left"}, "y": y | {"field": "middle"}, "text": "name:N"}
    return [
        ("spans", {"type": "rect", "clip": True, "aria": False}, visible, bars),
        ("spans", label, [*visible, wide], names),
    ]


def _title_layers(y: dict[str, Any]) -> list[_Layer]:
    title = {"type": "text", "align": "right", "x": -8, "dy": _ROW_PIXELS / 2, "fontSize": 11}
    title["limit"] = {"expr": "title_pixels"}
    at_row = {"y": y | {"field": "row"}}
    return [
        ("titles", {"type": "rule", "color": "#88888840"}, [], at_row),
        ("titles", title, [], at_row | {"text": "title:N", "tooltip": {"field": "title"}}),
    ]


def _reading_layers(x: dict[str, Any], y: dict[str, Any]) -> list[_Layer]:
    steps = _calculate(
        floor=f"datum.row + {READING_ROWS}",
        height=f"datum.floor - {READING_ROWS - 0.2} * datum.level",
    )
    area = {"type": "area", "clip": True, "color": charts.SKY, "opacity": 0.6}
    dots = {"type": "circle", "clip": True, "color": charts.SKY, "size": 14}
    at = {"x": x | {"field": "time"}, "y": y | {"field": "height", "stack": None}}
    return [
        ("readings", area, steps, at | {"y2": {"field": "floor"}, "detail": "row:N"}),
        ("readings", dots, steps, at | {"tooltip": ["name:N", "value:N"]}),
    ]
