"""Ctrl-C can land between any two instructions, and must not leave a profile running."""

import contextlib
import signal
import threading
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

_relayed: ContextVar[threading.Event] = ContextVar("relayed")


@contextlib.contextmanager
def interrupted_by(event: threading.Event) -> Iterator[None]:
    """Only the main thread hears Ctrl-C. Setting the event ends this thread's waits as well."""
    token = _relayed.set(event)
    try:
        yield
    finally:
        _relayed.reset(token)


def relayed_interrupt() -> threading.Event:
    return _relayed.get(threading.Event())


@contextlib.contextmanager
def postponed_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C only sets the event, and is raised when the block ends."""
    interrupted = relayed_interrupt()
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = signal.getsignal(signal.SIGINT)
    if not in_main_thread or not callable(previous):
        yield interrupted
        return
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        previous(signal.SIGINT, None)


class always_called:
    """For an `__exit__` that does no harm when it is called twice.

    Python skips `__exit__` if an interrupt lands at the very edge of a `with` block. The statement
    holds the bound method for just as long as the block lasts, so its release is a second chance.
    """

    def __init__(self, leave: Callable[..., None]) -> None:
        self._leave = leave

    def __get__(self, manager: Any, owner: type) -> Callable[..., None]:
        if manager is None:
            return self._leave

        def bound(*error: object) -> None:
            self._leave(manager, *error)
            second_chance.detach()

        second_chance = weakref.finalize(bound, self._leave, manager, KeyboardInterrupt)
        second_chance.atexit = False
        return bound
