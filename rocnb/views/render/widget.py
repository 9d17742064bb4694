"""A page as an ipywidget, drawn by the same front end as the notebook's output."""

import functools
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets

from rocnb.views.model.messages import Packed
from rocnb.views.model.selection import Selection
from rocnb.views.render.html import front_end, static_file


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

    def __init__(
        self, packed: Packed, select: Callable[[Any], Selection], text: Callable[[], str]
    ) -> None:
        self._on_select, self._text = select, text
        super().__init__(_front_end=_front_end(), _result=packed)

    @traitlets.observe("_selected")
    def _select(self, change: dict[str, Any]) -> None:
        self.set_trait("selection", self._on_select(change["new"]))

    def __repr__(self) -> str:
        return self._text()
