"""Spans in rows on one axis, which zoom to a single span however many there are."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rocnb.views.model.lanes.layout import Axis, Layout
from rocnb.views.model.lanes.live import pieces, summary
from rocnb.views.model.lanes.picture import MOST_LANES, picture
from rocnb.views.model.messages import Unit
from rocnb.views.model.parts import Section, Track

_PICTURED_SPANS = 600


def lane_section(
    name: str,
    title: str,
    tracks: Callable[[], Iterable[Track]],
    *,
    start: int,
    end: int,
    colours: Mapping[str, str],
    unit: Unit = "ns",
    legend: bool = True,
    narrows: bool = False,
    pictured_lanes: int = MOST_LANES,
    **rest: Any,
) -> Section:
    """A section that draws `tracks`, which is not called for text.

    Args:
        start, end: The ends of the axis, which counts from `start`.
        colours: One for each category of span.
        unit: "ns", "cycles", or "share" for time that is drawn as a percentage of the whole.
        narrows: Whether the part in view is the page's window of time.
        pictured_lanes: The most that a static picture has. Fewer are painted sooner.
        **rest: Other fields of `Section`.
    """
    axis = Axis(start, end - start, unit, colours, legend)
    layout = functools.cache(lambda: Layout(tracks(), axis))
    return Section(
        name,
        title,
        chart=lambda: picture(
            layout(), min(_PICTURED_SPANS, 32 * pictured_lanes), None, pictured_lanes
        ),
        live=lambda detail: summary(layout(), detail, narrows),
        pieces=lambda: pieces(layout()),
        **rest,
    )
