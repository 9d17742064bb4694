"""The timeline: every track on one axis of time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rocnb.capture import Capture
from rocnb.errors import OptionError, RocnbError
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing
from rocnb.views.model.clocks import NOT_ALIGNED, aligned, extent
from rocnb.views.model.lanes import lane_section
from rocnb.views.model.lanes.layout import Axis, Layout
from rocnb.views.model.lanes.picture import picture
from rocnb.views.model.parts import Section, Track

_CHARTED_SPANS = 4000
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
        if self._extent and next(self._tracks(), None):
            yield lane_section(
                "timeline",
                "Timeline",
                self._tracks,
                start=self._extent[0],
                end=self._extent[1],
                colours=_COLOURS,
                legend=False,
                narrows=True,
                warnings=self._warnings,
            )

    def chart(self, start_ns: float | None = None, end_ns: float | None = None) -> Drawing:
        """The timeline, or a part of it. Times are those of the tables, or those on its axis."""
        if self._extent is None:
            raise RocnbError(
                "This profile has no timeline.", "Its `kernels` table has the durations."
            )
        origin, last = self._extent
        layout = Layout(self._tracks(), Axis(origin, last - origin, "ns", _COLOURS, False))
        drawing = picture(layout, _CHARTED_SPANS, _window(start_ns, end_ns, origin, last))
        return replace(drawing, spec=drawing.spec | {"width": charts.WIDTH})

    def _tracks(self) -> Iterator[Track]:
        return (track for make in self._makers for track in make(self._capture))


def _window(start: float | None, end: float | None, origin: int, last: int) -> tuple[int, int]:
    """From the start of the run. Times that can be the tables' are taken for those."""
    length = last - origin
    for zero in (origin, 0):
        first = 0 if start is None else int(start) - zero
        final = length if end is None else int(end) - zero
        # A margin round a table's times is still near the run. Times from the axis are not.
        if -length <= first < min(final, length) and final > 0:
            return first, final
    raise OptionError(
        f"The timeline has nothing from {start} to {end} ns.",
        f"Give a start and a later end: from 0 to {length:,} ({formats.duration(length)}) as on "
        f"its axis, or from {origin} to {last} as in the tables.",
    )
