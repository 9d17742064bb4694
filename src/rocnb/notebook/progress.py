"""A line of progress under the cell, for steps that take more than a second."""

import sys
import time

from IPython.display import DisplayHandle, display

_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.25


class ProgressLine:
    def __init__(self, in_terminal: bool) -> None:
        self._in_terminal = in_terminal
        self._handle: DisplayHandle | None = None
        self._showing = False
        self.restart()

    def restart(self) -> None:
        self._next_time = time.monotonic() + _DELAY_SECONDS

    def __call__(self, message: str) -> None:
        if time.monotonic() >= self._next_time:
            self._next_time = time.monotonic() + _REFRESH_SECONDS
            self._showing = True
            self._show(f"{message}…")

    def clear(self) -> None:
        if self._showing:
            self._showing = False
            self._show("")

    def _show(self, text: str) -> None:
        bundle = {"text/plain": text}
        if self._in_terminal:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif self._handle:
            self._handle.update(bundle, raw=True)  # type: ignore[no-untyped-call]
        else:
            self._handle = display(bundle, raw=True, display_id=True)  # type: ignore[no-untyped-call]
