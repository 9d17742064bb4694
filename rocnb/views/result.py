"""The page of one profile."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocnb.analysis.completeness import completeness
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.capture import Capture
from rocnb.views import contents
from rocnb.views.model.charts import Drawing
from rocnb.views.model.clocks import aligned, extent
from rocnb.views.model.grid import abridged
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Table, ViewSettings
from rocnb.views.model.selection import Selected
from rocnb.views.page import Charts, Page
from rocnb.views.render.text import one_screen
from rocnb.views.sections import summary
from rocnb.views.sections.counters.roofline import roofline_chart
from rocnb.views.sections.kernels import kernel_chart
from rocnb.views.sections.model.operators import operator_roofline
from rocnb.views.sections.sampling.stalls import stall_chart
from rocnb.views.sections.timeline import Timeline


class ResultView(Page):
    def __init__(
        self,
        capture: Capture,
        settings: ViewSettings | None = None,
        selected: Selected | None = None,
        only: Sequence[contents.Sections] | None = None,
    ) -> None:
        settings = settings or ViewSettings()
        self._capture = capture
        makers = only or (contents.LIST_STATS if settings.list_stats else contents.SECTIONS)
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
            launch_times=functools.partial(_launch_times, capture),
        )
        self.selected = selected or Selected()
        self._state_warnings_once()
        self._open_evidence()
        self._show(settings.show)

    def _state_warnings_once(self) -> None:
        """One that several sections give is of the whole result."""
        counts = Counter(
            text for section in self.sections for text in dict.fromkeys(section.warnings)
        )
        self.warnings = [*self.warnings, *(text for text in counts if counts[text] > 1)]
        self.sections = [
            replace(section, warnings=[text for text in section.warnings if counts[text] == 1])
            for section in self.sections
        ]

    def _open_evidence(self) -> None:
        """That of the first finding, with the tables of one kernel showing the finding's."""
        tables = (table for section in self.sections for table in section.tables)
        if not (findings := next((table for table in tables if table.jumps), None)):
            return
        name, kernel = self.jumps(findings)[0], self.names.labels(findings.frame)[0]

        def from_kernel(table: Table) -> Table:
            if not table.follows_kernel:
                return table
            others = [label != kernel for label in self.names.labels(table.frame)]
            return replace(table, frame=table.frame.iloc[np.argsort(others, kind="stable")])

        self.sections = [
            replace(one, collapsed=False, tables=list(map(from_kernel, one.tables)))
            if one.name == name
            else one
            for one in self.sections
        ]

    def _show(self, wanted: Sequence[str]) -> None:
        names = [section.name for section in self.sections]
        if absent := ", ".join(name for name in wanted if name not in ("all", *names)):
            has = f"It has {', '.join(names)}." if names else "It has no sections."
            self.warnings = [*self.warnings, f"This result has no {absent} to show. {has}"]
        self.sections = [
            replace(one, collapsed=False, asked=True) if {one.name, "all"} & {*wanted} else one
            for one in self.sections
        ]

    def brief(self, stored: bool = False) -> str:
        return one_screen(self, abridged(self.sections) if stored else self.sections)

    @property
    def charts(self) -> Charts:
        return Charts(
            self,
            kernels=functools.partial(kernel_chart, self._capture),
            stalls=functools.partial(stall_chart, self._capture),
            roofline=functools.partial(_roofline, self._capture),
            timeline=Timeline(self._capture, contents.TRACKS).chart,
        )


def answer_alone(capture: Capture) -> ResultView:
    """The top of the page, which is ready in about half the time of the whole."""
    page = ResultView(capture, only=contents.SECTIONS[:1])
    page.facts = [*page.facts, "the tables follow…"]
    return page


def _roofline(capture: Capture) -> Drawing:
    """Of kernels where there are counters, and otherwise of operators."""
    counted = len(capture["counters"]) or len(capture["stored_metrics"])
    modelled = not counted and len(capture["operator_calls"])
    return operator_roofline(capture) if modelled else roofline_chart(capture)


def _launch_times(capture: Capture) -> tuple[Any, Any]:
    start = (aligned(capture) or capture)["dispatches"]["start_ns"].to_numpy(np.int64)
    span = extent(capture)
    return start - span[0] if span else np.zeros_like(start), launch_durations(capture)
