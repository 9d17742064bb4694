"""Work that fills in a result after it is shown. It stops for every profile, and starts again."""

import collections
import logging
import os
import threading
from collections.abc import Callable
from typing import Protocol

# Run All starts its next profile within this time, and then nothing has to be stopped.
_QUIET_SECONDS = 0.3
_log = logging.getLogger("rocnb")


class Chore(Protocol):
    def begin(self) -> Callable[[], object]:
        """Starts the work in another process. The function that it returns waits for that."""

    def cancel(self) -> None:
        """Ends that wait at once, from any thread."""

    def finish(self) -> None:
        """Uses what the wait has brought."""


class _Chores:
    """No profile starts during a chore's `begin` or `finish`, since those hold the lock."""

    _worker: threading.Timer | None
    _begun: Chore | None

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def add(self, chore: Chore) -> None:
        with self._lock:
            self._waiting.append(chore)
            self._schedule()

    def pause(self, profile: object) -> None:
        with self._lock:
            self._profiles.add(id(profile))
            if self._worker:
                self._worker.cancel()
            if self._begun:
                self._begun.cancel()
            self._worker = self._begun = None

    def resume(self, profile: object) -> None:
        with self._lock:
            self._profiles.discard(id(profile))
            self._schedule()

    def _schedule(self) -> None:
        if self._waiting and not (self._profiles or self._worker):
            self._worker = threading.Timer(_QUIET_SECONDS, self._work)
            self._worker.name, self._worker.daemon = "rocnb-background", True
            self._worker.start()

    def _work(self) -> None:
        me, chore = threading.current_thread(), None
        try:
            with self._lock:
                if self._worker is not me:
                    return
                chore = self._begun = self._waiting[0]
                wait = chore.begin()
            wait()
            with self._lock:
                if self._worker is me:
                    chore.finish()
        except Exception:
            _log.exception("A result could not be filled in.")
        with self._lock:
            if self._worker is me:
                self._waiting.popleft()
                self._worker = self._begun = None
                self._schedule()

    def _forget(self) -> None:
        self._lock = threading.RLock()
        self._waiting: collections.deque[Chore] = collections.deque()
        self._profiles: set[int] = set()
        self._worker = self._begun = None


chores = _Chores()
