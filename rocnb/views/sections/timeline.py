"""The timeline: every track on one axis of time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rocnb.capture import Capture
from rocnb.errors import RocnbError
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, Spec, field, layer
from rocnb.views.model.clocks import NOT_ALIGNED, aligned, extent
from rocnb.views.model.lanes import READING_ROWS, Lanes, lay_out
from rocnb.views.model.messages import TimelineData
from rocnb.views.model.parts import ReadingTrack, Section, SpanTrack, Track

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
                live=lambda detail: _live(tracks, origin, end, detail),
            )

    def chart(self, start_ns: int | None = None, end_ns: int | None = None) -> Drawing:
        """The timeline, or a part of it in more detail. Times are those of the tables."""
        if self._extent is None:
            raise RocnbError(
                "This profile has no timeline.", "Its `kernels` table has the durations."
            )
        origin = self._extent[0]
        start = origin if start_ns is None else start_ns
        end = self._extent[1] if end_ns is None else end_ns
        lanes = lay_out(self._tracks(start, end), origin, _LIVE_SPANS)
        return _pictured(lanes, end - origin, start - origin, width=charts.WIDTH)

    def _tracks(self, start: int, end: int) -> list[Track]:
        within: list[Track] = []
        for track in (track for make in self._makers for track in make(self._capture)):
            if isinstance(track, SpanTrack):
                spans = track.spans
                spans = spans[(spans["end_ns"] >= start) & (spans["start_ns"] <= end)]
                within += [SpanTrack(track.name, spans, track.category)] if len(spans) else []
            elif len(readings := track.readings[track.readings["time_ns"].between(start, end)]):
                within.append(ReadingTrack(track.name, readings, track.unit, track.maximum))
        return within


def _live(tracks: Sequence[Track], origin: int, end: int, detail: float) -> TimelineData:
    lanes = lay_out(tracks, origin, int(_LIVE_SPANS * detail))
    window = {"name": "time_window", "value": [0, end - origin]}
    chart = _chart(lanes, end - origin, "time_window", params=[window, *charts.PARAMETERS])
    zoom_in = "`.charts.timeline(start_ns, end_ns)` draws a part in more detail."
    return {
        "kind": "timeline",
        "chart": charts.at_width(charts.specification(chart), "container"),
        "length": end - origin,
        "notes": [*lanes.notes, zoom_in] if lanes.notes else [],
    }


def _pictured(lanes: Lanes, end: int, start: int = 0, **properties: Any) -> Drawing:
    """Its window is no parameter, since charts that are combined share theirs."""
    if lanes.notes:
        caption = {"orient": "bottom", "anchor": "start", "fontSize": 11, "fontWeight": "normal"}
        properties["title"] = {"text": lanes.notes, **caption}
    return _chart(lanes, end - start, f"[{start}, {end}]", params=charts.PARAMETERS, **properties)


def _chart(lanes: Lanes, length: int, window: str, **properties: Any) -> Drawing:
    """`window` is an expression for the first and last nanosecond in view."""
    scale, unit = formats.time_unit(length)
    axis = {"labelExpr": f"format(datum.value / {scale}, '.9~f') + ' {unit}'", "tickCount": 6}
    x: Spec = {"title": None, "axis": axis | {"labelOverlap": True}}
    x["scale"] = {"domain": {"expr": window}, "nice": False, "zero": False}
    y = {"axis": None, "scale": {"domain": [lanes.rows, 0], "nice": False}}
    layers = [*_span_layers(x, y, window), *_title_layers(y)]
    if lanes.readings:
        layers += _reading_layers(x, y)
    return Drawing(
        {"layer": layers, "height": max(lanes.rows, 1) * _ROW_PIXELS, **properties},
        {"spans": lanes.spans, "titles": lanes.titles, "readings": lanes.readings},
    )


def _span_layers(x: Spec, y: Spec, window: str) -> list[Spec]:
    # Beside another chart, `width` is 0.
    pixel = f"(({window}[1] - {window}[0]) / (width || {charts.WIDTH}))"
    visible = [
        {"filter": f"datum.end >= {window}[0] && datum.start <= {window}[1]"},
        *charts.calculate(
            left=f"max(datum.start, {window}[0])",
            # A gap parts neighbours that have room for one, and nothing is thinner than a pixel.
            right=f"max(min(datum.end, {window}[1]) - (datum.count > 1 ? 0 : {pixel} / 2), "
            f"datum.left + {pixel})",
            top="datum.row + 0.08",
            bottom="datum.row + 0.92",
            middle="datum.row + 0.5",
            kernel="datum.category == 'kernel' ? datum.name : null",
            cover="datum.count > 1 ? clamp(datum.busy / max(datum.end - datum.start, 1), 0, 1) : 1",
        ),
    ]
    colour = charts.colour_of("category", _COLOURS)
    other = "datum.kernel && selected_kernel && datum.kernel != selected_kernel"
    bars = layer(
        "spans",
        {"type": "rect", "clip": True, "aria": False},
        *visible,
        x=field("left:Q", **x),
        x2={"field": "right"},
        y=field("top:Q", **y),
        y2={"field": "bottom"},
        color={"condition": {"test": other, "value": "#9db8cc"}, **colour},
        opacity={"value": {"expr": "0.3 + 0.7 * datum.cover"}},
        tooltip=[
            field("name:N"),
            field("count:Q", title="events"),
            field("busy:Q", title="time (ns)", format=","),
        ],
    )
    label = {"type": "text", "align": "left", "dx": 4, "fontSize": 11, "aria": False, "clip": True}
    label["limit"] = {"expr": f"(datum.right - datum.left) / {pixel} - 8"}
    label["color"] = {"expr": f"datum.kernel && !({other}) ? 'white' : 'black'"}
    wide = {"filter": f"datum.count == 1 && datum.right - datum.left > 36 * {pixel}"}
    at = {"x": field("left:Q", **x), "y": field("middle:Q", **y)}
    return [bars, layer("spans", label, *visible, wide, **at, text=field("name:N"))]


def _title_layers(y: Spec) -> list[Spec]:
    title = {"type": "text", "align": "right", "x": -8, "dy": _ROW_PIXELS / 2, "fontSize": 11}
    title["limit"] = {"expr": "title_pixels"}
    row, text = field("row:Q", **y), field("title:N")
    return [
        layer("titles", {"type": "rule", "color": "#88888840"}, y=row),
        layer("titles", title, y=row, text=text, tooltip=text),
    ]


def _reading_layers(x: Spec, y: Spec) -> list[Spec]:
    steps = charts.calculate(
        floor=f"datum.row + {READING_ROWS}",
        height=f"datum.floor - {READING_ROWS - 0.2} * datum.level",
    )
    area = {"type": "area", "clip": True, "color": charts.SKY, "opacity": 0.6}
    dots = {"type": "circle", "clip": True, "color": charts.SKY, "size": 14}
    at = {"x": field("time:Q", **x), "y": field("height:Q", stack=None, **y)}
    return [
        layer("readings", area, *steps, **at, y2={"field": "floor"}, detail=field("row:N")),
        layer("readings", dots, *steps, **at, tooltip=[field("name:N"), field("value:N")]),
    ]
