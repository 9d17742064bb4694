"""A page as an ipywidget, drawn by the same front end as the notebook's output."""

import functools
from typing import TYPE_CHECKING, Any

import anywidget
import ipywidgets
import traitlets

from rocnb.views.model.selection import Selection
from rocnb.views.render.html import front_end, static_file

if TYPE_CHECKING:
    from rocnb.views.page import Page


class _FrontEnd(anywidget.AnyWidget):
    """Holds the bundle once for all results, since a notebook stores each widget's state."""

    _esm = "export default {}"
    source = traitlets.Unicode().tag(sync=True)


@functools.cache
def _front_end() -> _FrontEnd:
    return _FrontEnd(source=front_end())


class ResultWidget(anywidget.AnyWidget):
    """Observe `selection` to follow the user's clicks."""

    _esm = static_file("widget.js")
    _front_end = traitlets.Instance(_FrontEnd).tag(sync=True, **ipywidgets.widget_serialization)
    _result = traitlets.Dict().tag(sync=True)
    _selected = traitlets.Dict().tag(sync=True)
    selection = traitlets.Instance(Selection, args=(), read_only=True)

    def __init__(self, page: "Page") -> None:
        self._page = page
        super().__init__(_front_end=_front_end(), _result=page.packed)

    @traitlets.observe("_selected")
    def _select(self, change: dict[str, Any]) -> None:
        self._page.select(change["new"])
        self.set_trait("selection", self._page.selection)

    def __repr__(self) -> str:
        return self._page.text()
