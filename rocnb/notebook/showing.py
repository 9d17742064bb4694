"""Puts a result under its cell: the answer first, then the tables, and then static pictures."""

import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.display import DisplayHandle, display

from rocnb.background import chores
from rocnb.garbage import no_garbage_collection
from rocnb.progress import working
from rocnb.views.render.hosts import MIME_TYPE, takes_late_updates

if TYPE_CHECKING:
    from rocnb.displayed import Displayed
    from rocnb.views.page import Page


def show(shell: Any, result: "Displayed") -> None:
    if not hasattr(shell, "kernel"):  # a terminal, which has no use for the other forms
        display({"text/plain": repr(result)}, raw=True)  # type: ignore[no-untyped-call]
    elif takes_late_updates(shell):
        _show_in_steps(result)
    else:
        display(result)  # type: ignore[no-untyped-call]


def _show_in_steps(result: "Displayed") -> None:
    output = _Output()
    with no_garbage_collection():
        with working("Looking for the cause"):
            answer = result._answer()
        if answer:
            output.set({"text/plain": answer.brief(), MIME_TYPE: answer.packed}, pending=True)
        forms = result._repr_mimebundle_(pictures=False)
        has_charts = any(section.chart for section in result.view.sections)
        output.set(forms, pending=has_charts)
    if has_charts:
        chores.add(_Pictures(result.view, forms, output))


class _Output:
    """One output of the running cell, which any thread may replace later."""

    def __init__(self) -> None:
        self._handle, self._shown = DisplayHandle(), False  # type: ignore[no-untyped-call]
        self._context = contextvars.copy_context()  # it tells the kernel which cell this is

    def set(self, forms: Any, pending: bool) -> None:
        # Our extension keeps a pending output in its place, since an update finds it by that.
        metadata = {MIME_TYPE: {"pending": True}} if pending else None
        send = self._handle.update if self._shown else self._handle.display
        self._context.run(send, forms, raw=True, metadata=metadata)
        self._shown = True


class _Pictures:
    """They are for where the notebook is read with no rocnb, so nobody waits for them."""

    def __init__(self, page: "Page", forms: Any, output: _Output) -> None:
        self._page, self._forms, self._output = page, forms, output

    def begin(self) -> Callable[[], object]:
        from rocnb.views.render.pictures import Painting

        self._painting = Painting(self._page.picture_specs())
        return self._painting.wait

    def cancel(self) -> None:
        self._painting.cancel()

    def finish(self) -> None:
        html = self._page.html_with(self._painting.wait())
        self._output.set(self._forms | {"text/html": html}, pending=False)
