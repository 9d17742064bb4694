"""Sections under a headline: the one thing that is displayed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocnb.views.model.charts import Drawing
from rocnb.views.model.formats import clip, printable
from rocnb.views.model.grid import abridged
from rocnb.views.model.names import KernelNames, keys_of
from rocnb.views.model.parts import Section
from rocnb.views.model.selection import Selection, listen, selection_from
from rocnb.views.render.payload import MIME_TYPE, packed
from rocnb.views.render.pictures import warm_up
from rocnb.views.render.text import as_text

if TYPE_CHECKING:
    from rocnb.views.render.widget import ResultWidget


class Page:
    """`facts` are short phrases that stand on one line, such as the device and the counts."""

    def __init__(
        self,
        headline: Sequence[str],
        sections: Iterable[Section],
        *,
        facts: Sequence[str] = (),
        warnings: Sequence[str] = (),
        notes: Sequence[str] = (),
        simulated: bool = False,
        names: KernelNames | None = None,
        origin_ns: int = 0,
    ) -> None:
        self.headline = headline
        self.sections = list(sections)
        self.facts = facts
        self.warnings = warnings
        self.notes = notes
        self.simulated = simulated
        self.selection = Selection()
        self._origin_ns = origin_ns
        frames = [table.frame for section in self.sections for table in section.tables]
        self.names = names or KernelNames(
            key for frame in frames if "kernel" in frame for key in keys_of(frame)
        )

    def text(self) -> str:
        return as_text(self, self.sections)

    def html(self) -> str:
        return self._html

    def mimebundle(self) -> dict[str, Any]:
        if any(section.chart for section in self.sections):
            warm_up()
        return {
            "text/plain": as_text(self, abridged(self.sections)),
            MIME_TYPE: self.packed | {"address": self._address},
            "text/html": self.html(),
        }

    def widget(self) -> "ResultWidget":
        from rocnb.views.render.widget import ResultWidget  # ipywidgets is slow to import

        return ResultWidget(self)

    def select(self, message: dict[str, Any]) -> None:
        self.selection = selection_from(message, self.names, self._origin_ns)

    @property
    def charts(self) -> "Charts":
        return Charts(self)

    def sentences(self, texts: Iterable[str]) -> list[str]:
        return [printable(clip(self.names.shorten(text), 1000)) for text in texts]

    def full_name(self, label: str, limit: int) -> str:
        name, _ = self.names.keys.get(label, (None, 0))
        return printable(clip(name or label, limit))

    @cached_property
    def packed(self) -> dict[str, Any]:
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
            return for_users(self._makers[name](*args, **kwargs), title, self._simulated)

        return make

    def __dir__(self) -> list[str]:
        return list(self._makers)

    def __repr__(self) -> str:
        return ", ".join(f"{name}()" for name in self._makers) or "no charts"
