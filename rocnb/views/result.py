"""The page of one profile."""

import functools

from rocnb.analysis.completeness import completeness
from rocnb.capture import Capture
from rocnb.views import contents
from rocnb.views.model.clocks import extent
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import ViewSettings
from rocnb.views.page import Charts, Page
from rocnb.views.sections import summary
from rocnb.views.sections.counters.roofline import roofline_chart
from rocnb.views.sections.kernels import kernel_chart
from rocnb.views.sections.sampling.stalls import stall_chart
from rocnb.views.sections.timeline import Timeline


class ResultView(Page):
    def __init__(self, capture: Capture, settings: ViewSettings | None = None) -> None:
        settings = settings or ViewSettings()
        self._capture = capture
        makers = contents.LIST_STATS if settings.list_stats else contents.SECTIONS
        sections = [section for make in makers for section in make(capture, settings)]
        super().__init__(
            [summary.headline(capture)],
            sections,
            facts=summary.facts(capture),
            warnings=summary.losses(capture),
            notes=completeness(capture).notes,
            simulated=capture.metadata.simulated,
            kernel_names=kernel_names(capture),
            origin_ns=(extent(capture) or (0, 0))[0],
        )

    @property
    def charts(self) -> Charts:
        return Charts(
            self,
            kernels=functools.partial(kernel_chart, self._capture),
            stalls=functools.partial(stall_chart, self._capture),
            roofline=functools.partial(roofline_chart, self._capture),
            timeline=Timeline(self._capture, contents.TRACKS).chart,
        )
