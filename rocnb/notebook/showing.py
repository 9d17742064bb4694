"""Puts results under a cell: at once, with their static pictures following."""

import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.display import display

from rocnb.background import chores
from rocnb.views.render.hosts import takes_late_updates

if TYPE_CHECKING:
    from rocnb.displayed import Displayed


def show(shell: Any, result: "Displayed") -> None:
    if not hasattr(shell, "kernel"):  # a terminal, which has no use for the other forms
        display({"text/plain": repr(result)}, raw=True)  # type: ignore[no-untyped-call]
    elif takes_late_updates(shell):
        _Pictures(result).show()
    else:
        display(result)  # type: ignore[no-untyped-call]


class _Pictures:
    """They are for where the notebook is read with no rocnb, so nobody waits for them."""

    def __init__(self, result: "Displayed") -> None:
        self._forms: Any = result._repr_mimebundle_(pictures=False)
        self._page = result.view
        self._context = contextvars.copy_context()  # it tells the kernel which cell this is

    def show(self) -> None:
        from rocnb.views.model.messages import MIME_TYPE  # it loads pandas

        pending = any(section.chart for section in self._page.sections)
        # Our extension keeps it in its place until then, since an update finds it by that.
        metadata = {MIME_TYPE: {"pending": True}} if pending else None
        self._handle = display(self._forms, raw=True, display_id=True, metadata=metadata)  # type: ignore[no-untyped-call]
        if pending:
            chores.add(self)

    def begin(self) -> Callable[[], object]:
        from rocnb.views.render.pictures import Painting

        self._painting = Painting(self._page.picture_specs())
        return self._painting.wait

    def cancel(self) -> None:
        self._painting.cancel()

    def finish(self) -> None:
        forms = self._forms | {"text/html": self._page.html_with(self._painting.wait())}
        self._context.run(self._handle.update, forms, raw=True)
