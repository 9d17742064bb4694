"""Where slow steps report: the `rocnb` logger, unless a front end has asked to show them."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar

Progress = Callable[[str], None]

_current: ContextVar[Progress] = ContextVar("progress", default=logging.getLogger("rocnb").debug)


def current_progress() -> Progress:
    return _current.get()


@contextlib.contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)
