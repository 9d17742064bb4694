"""What a profile and a comparison share: how they show under a cell."""

import abc
import sys
from typing import TYPE_CHECKING, Any

from rocnb.garbage import no_garbage_collection
from rocnb.progress import working
from rocnb.views.render.pictures import warm_up

if TYPE_CHECKING:
    from rocnb.views.model.selection import Selection
    from rocnb.views.page import Charts, Output, Page

# Each keeps its width, so that columns stay in line.
_IN_ASCII = {"µ": "u", "·": "|", "…": "~", "→": ">", "×": "x", "–": "-", "—": "-", "−": "-"}


class Displayed(abc.ABC):
    """What shows as a result under a cell."""

    @property
    @abc.abstractmethod
    def view(self) -> "Page": ...

    @property
    def charts(self) -> "Charts":
        """Altair charts, such as `p.charts.stalls()`."""
        return self.view.charts

    @property
    def selection(self) -> "Selection":
        """What is selected in the result under the cell, or in the widget."""
        return self.view.selection

    def widget(self) -> Any:
        """The result as an ipywidget.

        Example:
            >>> ipywidgets.VBox([slider, p.widget()])
        """
        return self.view.widget()

    def _answer(self) -> "Page | None":
        """What can be read while the rest of the view is being made."""
        return None

    def __repr__(self) -> str:
        return self.view.brief()

    def __str__(self) -> str:
        """What `print` shows, in characters that the terminal has."""
        text, encoding = repr(self), getattr(sys.stdout, "encoding", None) or "utf-8"
        lacking = {
            one: plain for one, plain in _IN_ASCII.items() if not one.encode(encoding, "ignore")
        }
        text = text.translate(str.maketrans(lacking))
        return text.encode(encoding, "backslashreplace").decode(encoding)

    def _repr_mimebundle_(self, pictures: bool = True, **_: object) -> "Output":
        if pictures:
            warm_up()
        with working("Drawing the result"), no_garbage_collection():
            return self.view.output(pictures)

    def _display_(self) -> Any:
        """What marimo shows."""
        return self.widget()
