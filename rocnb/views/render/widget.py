"""A page as an ipywidget, drawn by the same front end as the notebook's output."""

import functools
import weakref
from typing import Any, Protocol

import anywidget
import ipywidgets
import traitlets

from rocnb.views.model.messages import Packed
from rocnb.views.model.selection import Message, Selection
from rocnb.views.render.channel import Answering
from rocnb.views.render.html import front_end, static_file


class Shown(Answering, Protocol):
    @property
    def packed(self) -> Packed: ...
    @property
    def selection(self) -> Selection: ...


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

    def __init__(self, page: Shown, keeps_page: bool = True) -> None:
        self._page, self._kept = weakref.ref(page), page if keeps_page else None
        selected = page.selected.message
        super().__init__(_front_end=_front_end(), _result=page.packed, _selected=selected)
        page.selected.follow(self._follow)
        self.on_msg(self._send_piece)

    @traitlets.observe("_selected")
    def _select(self, change: dict[str, Any]) -> None:
        if page := self._page():
            page.selected.set(change["new"])
            self.set_trait("selection", page.selection)

    def _follow(self, message: Message) -> None:
        self._selected = message

    def _send_piece(self, _: object, request: dict[str, Any], buffers: object) -> None:
        page = self._page()
        self.send({"piece": request["piece"], "answer": page and page.piece(request["piece"])})

    def __repr__(self) -> str:
        return repr(self._page() or "A result of rocnb")
