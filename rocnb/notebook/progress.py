"""A line of progress under the cell, for steps that take more than a second."""

import contextvars
import sys
import threading
import time
from typing import TYPE_CHECKING

from typing_extensions import Self

if TYPE_CHECKING:
    from IPython.display import DisplayHandle

_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.25


class ProgressLine:
    """Shows the newest message from a timer, since one long step reports only as it begins."""

    def __init__(self, in_terminal: bool) -> None:
        self._in_terminal = in_terminal
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._handle: DisplayHandle | None = None
        self._message = ""
        self._showing = False
        self.restart()

    def restart(self) -> None:
        self._next_time = time.monotonic() + _DELAY_SECONDS

    def __call__(self, message: str) -> None:
        with self._lock:
            self._message = message
            if self._timer is None:
                # The context tells the kernel which cell the line belongs to.
                in_this_cell = contextvars.copy_context().run
                delay = self._next_time - time.monotonic()
                self._timer = threading.Timer(delay, in_this_cell, [self._refresh])
                self._timer.name, self._timer.daemon = "rocnb-progress", True
                self._timer.start()

    def clear(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self._showing:
                self._showing = False
                self._show("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def _refresh(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                self._timer, self._showing = None, True
                self._next_time = time.monotonic() + _REFRESH_SECONDS
                self._show(f"{self._message}…")

    def _show(self, text: str) -> None:
        # A kernel cannot take an output back. Nothing draws one with no data, and our extension
        # removes it.
        bundle = {"text/plain": text} if text else {}
        if self._in_terminal:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif self._handle:
            self._handle.update(bundle, raw=True)  # type: ignore[no-untyped-call]
        else:
            from IPython.display import display  # the command line shows progress without IPython

            self._handle = display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]
