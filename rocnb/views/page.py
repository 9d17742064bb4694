"""Sections under a headline: the one thing that is displayed."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocnb.views.model.charts import WIDTH, Drawing, Spec, at_width
from rocnb.views.model.document import Document
from rocnb.views.model.grid import abridged
from rocnb.views.model.messages import Packed
from rocnb.views.model.parts import Section
from rocnb.views.model.selection import Message, Selected, Selection, selection_from
from rocnb.views.render.channel import Address
from rocnb.views.render.hosts import MIME_TYPE, needs_widget
from rocnb.views.render.payload import packed, packed_piece, pieces
from rocnb.views.render.pictures import Painting, Pictures
from rocnb.views.render.text import as_text

if TYPE_CHECKING:
    from rocnb.views.render.widget import ResultWidget

Output = dict[str, Any] | tuple[dict[str, Any], dict[str, Any]]  # perhaps with metadata


class Page(Document):
    _html: str | None = None  # with its pictures

    @cached_property
    def selected(self) -> Selected:
        return Selected()

    @property
    def selection(self) -> Selection:
        return selection_from(self.selected.message, self)

    def select(self, message: Message) -> None:
        self.selected.set(message)

    def text(self) -> str:
        """Every section."""
        return as_text(self, self.sections)

    def brief(self, stored: bool = False) -> str:
        """What `print` shows, or with `stored`, what a notebook keeps as text."""
        return as_text(self, abridged(self.sections) if stored else self.sections)

    def html(self) -> str:
        return self._html or self.html_with(Painting(self.picture_specs()).wait())

    def html_with(self, pictures: Pictures | None) -> str:
        """With None, each chart says that it is still being drawn."""
        from rocnb.views.render.html import as_html  # a terminal need not load Jinja

        html = as_html(self, pictures)
        if pictures is not None:
            self._html = html
        return html

    def picture_specs(self) -> dict[str, Spec]:
        return {one.name: at_width(self.spec(one), WIDTH) for one in self.sections if one.chart}

    def mimebundle(self, pictures: bool = True) -> dict[str, Any]:
        # They are drawn while the other forms are made.
        painting = Painting(self.picture_specs()) if pictures and not self._html else None
        try:
            forms = {"text/plain": self.brief(stored=True), MIME_TYPE: self.addressed}
        except BaseException:
            if painting:
                painting.cancel()
            raise
        finally:
            drawn = painting.wait() if painting else None
        return forms | {"text/html": self._html or self.html_with(drawn)}

    def output(self, pictures: bool = True) -> Output:
        """The forms of the page, with a widget too if the front end needs one."""
        if not needs_widget():
            return self.mimebundle(pictures)
        # Widgets are never freed, so this one must not keep the run in memory.
        forms, metadata = self.widget(keeps_page=False)._repr_mimebundle_() or ({}, {})
        return forms | self.mimebundle(pictures), metadata

    def widget(self, keeps_page: bool = True) -> "ResultWidget":
        from rocnb.views.render.widget import ResultWidget  # ipywidgets is slow to import

        return ResultWidget(self, keeps_page)

    @property
    def charts(self) -> "Charts":
        return Charts(self)

    @cached_property
    def packed(self) -> Packed:
        """The bounded summary."""
        return packed(self)

    @property
    def addressed(self) -> Packed:
        """The summary, with the address at which this kernel gives the rest."""
        return {**self.packed, "address": self._address.name}

    @property
    def whole(self) -> Packed:
        """The summary and every piece, for where no kernel will answer."""
        made = {name: packed_piece(make) for name, make in pieces(self).items()}
        return {**self.packed, "pieces": made}

    def piece(self, name: str) -> str | None:
        make = pieces(self).get(name)
        return packed_piece(make) if make else None

    @cached_property
    def _address(self) -> Address:
        return Address(self)

    def _repr_mimebundle_(self, **_: object) -> Output:
        return self.output()

    def __repr__(self) -> str:
        return self.brief()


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
