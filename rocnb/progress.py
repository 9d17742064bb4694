"""Where slow steps report: the `rocnb` logger, unless a front end has asked to show them."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Progress = Callable[[str], None]
Indicator = Callable[[], contextlib.AbstractContextManager[Progress]]

_current: ContextVar[Progress] = ContextVar("progress", default=logging.getLogger("rocnb").debug)
_indicator: Indicator | None = None


def current_progress() -> Progress:
    return _current.get()


def show_with(indicator: Indicator | None) -> None:
    """From now on, `working` reports to a new `indicator()`."""
    global _indicator
    _indicator = indicator


@contextlib.contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)


@contextlib.contextmanager
def working(message: str) -> Iterator[Progress]:
    """Around work that may be slow. Inside other such work, it reports to the same place."""
    with contextlib.ExitStack() as stack:
        if _indicator and _current.get(None) is None:
            stack.enter_context(reporting_to(stack.enter_context(_indicator())))
        progress = current_progress()
        progress(message)
        yield progress
