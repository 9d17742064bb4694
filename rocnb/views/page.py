"""Sections under a headline: the one thing that is displayed."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocnb.views.model.charts import Drawing
from rocnb.views.model.document import Document
from rocnb.views.model.grid import abridged
from rocnb.views.model.messages import MIME_TYPE, Packed
from rocnb.views.model.parts import Section
from rocnb.views.model.selection import Selection, listen, selection_from
from rocnb.views.render.payload import packed
from rocnb.views.render.pictures import warm_up
from rocnb.views.render.text import as_text

if TYPE_CHECKING:
    from rocnb.views.render.widget import ResultWidget


class Page(Document):
    selection = Selection()

    def text(self) -> str:
        return as_text(self, self.sections)

    def html(self) -> str:
        return self._html

    def mimebundle(self) -> dict[str, Any]:
        if any(section.chart for section in self.sections):
            warm_up()
        return {
            "text/plain": as_text(self, abridged(self.sections)),
            MIME_TYPE: {**self.packed, "address": self._address},
            "text/html": self.html(),
        }

    def widget(self) -> "ResultWidget":
        from rocnb.views.render.widget import ResultWidget  # ipywidgets is slow to import

        return ResultWidget(self.packed, self.select, self.text)

    def select(self, message: dict[str, Any]) -> Selection:
        self.selection = selection_from(message, self.names, self.origin_ns)
        return self.selection

    @property
    def charts(self) -> "Charts":
        return Charts(self)

    @cached_property
    def packed(self) -> Packed:
        return packed(self)

    @cached_property
    def _address(self) -> str:
        return listen(self.select)

    @cached_property
    def _html(self) -> str:
        from rocnb.views.render.html import as_html  # a terminal need not load Jinja

        return as_html(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return self.mimebundle()

    def __repr__(self) -> str:
        return self.text()


def _chart_bundle(section: Section) -> dict[str, Any]:
    return Page([], [section]).mimebundle()


class Charts:
    """Each method returns a new Altair chart."""

    def __init__(self, page: Page, **others: Callable[..., Drawing]) -> None:
        self._makers = {part.name: part.chart for part in page.sections if part.chart} | others
        self._titles = {part.name: part.title for part in page.sections}
        self._simulated = page.simulated

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._makers:
            raise AttributeError(f"This result has no chart named {name!r}. It has {self!r}.")

        def make(*args: Any, **kwargs: Any) -> Any:
            from rocnb.views.render.offline import for_users  # loads Altair

            title = self._titles.get(name, name.capitalize())
            drawing = self._makers[name](*args, **kwargs)
            return for_users(drawing, title, self._simulated, _chart_bundle)

        return make

    def __dir__(self) -> list[str]:
        return list(self._makers)

    def __repr__(self) -> str:
        return ", ".join(f"{name}()" for name in self._makers) or "no charts"
