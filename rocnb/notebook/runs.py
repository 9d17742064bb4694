"""The recent runs of this kernel, for `--baseline` and the sidebar."""

import itertools
import threading
import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocnb.errors import RocnbError

if TYPE_CHECKING:
    from rocnb.result import Profile

PINNED = "baseline"


@dataclass(frozen=True)
class Run:
    number: int
    profile: "Profile"
    execution_count: int | None
    cell_id: str | None


class Runs:
    """Keeps at most `limit` runs. Unnamed ones go first, and the pinned one never."""

    def __init__(self, limit: int = 20) -> None:
        self.limit = limit
        self.series = uuid.uuid4().hex  # the next kernel gives out the same numbers
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._runs: dict[int, Run] = {}
        self._pinned: Run | None = None

    @property
    def pinned(self) -> Run | None:
        return self._pinned

    def add(self, profile: "Profile", execution_count: int | None, cell_id: str | None) -> Run:
        with self._lock:
            if len(self._runs) >= self.limit:
                self.remove(self._least_wanted().number)
            run = Run(next(self._numbers), profile, execution_count, cell_id)
            self._runs[run.number] = run
            return run

    def newest_first(self) -> list[Run]:
        with self._lock:
            return list(reversed(self._runs.values()))

    def get(self, number: int) -> Run:
        if run := self._runs.get(number):
            return run
        raise RocnbError(f"Run {number} is no longer in memory.", "Profile its cell again.")

    def find(self, name: str) -> "Profile":
        """The newest run of that name. The pinned run answers to `baseline` and to its own."""
        with self._lock:
            if self._pinned and name in (PINNED, self._pinned.profile.name):
                return self._pinned.profile
            named = self._newest_of_each_name()
            if name in named:
                return named[name].profile
            names = [*named, *([PINNED] if self._pinned else [])]
        known = f"The runs in memory are {', '.join(map(repr, names))}. " if names else ""
        raise RocnbError(
            f"No run is named {name!r}.",
            f"{known}Name a run with --name, or pin one in the sidebar and use --baseline "
            f"{PINNED}.",
        )

    def pin(self, number: int | None) -> None:
        with self._lock:
            self._pinned = None if number is None else self.get(number)

    def remove(self, number: int) -> None:
        with self._lock:
            if self.get(number) is self._pinned:
                self._pinned = None
            del self._runs[number]

    def _newest_of_each_name(self) -> dict[str, Run]:
        return {run.profile.name: run for run in self._runs.values() if run.profile.name}

    def _least_wanted(self) -> Run:
        findable = {run.number for run in self._newest_of_each_name().values()}
        return min(
            self._runs.values(),
            key=lambda run: (run is self._pinned, run.number in findable, run.number),
        )
