"""What every way of running has in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from rocnb.progress import Progress

if TYPE_CHECKING:
    from rocnb.capture import Capture

Deliver = Callable[["Capture"], None]


class Runner(Protocol):
    """One way of running: a block of code, a program, a running process or a cluster.

    A runner is built from the options, a `Progress` and a `Deliver`. A profiled block runs
    between the two calls. For anything else, one follows the other at once.
    """

    def start(self) -> None:
        """Refuse what cannot be done, and get ready. If this raises, nothing is left running."""

    def finish(self) -> None:
        """Wait for the work to end, and deliver what was recorded, even if this then raises."""


class BlockRunner(Runner, Protocol):
    """One that records a block of code."""

    def close(self) -> None:
        """Record no more, if `finish` cannot follow at once. It may be called twice, or never."""


class Backend(Protocol):
    """What records one pass over a program: rocnb's own collector, or rocprofv3."""

    command: list[str]
    variables: dict[str, str]  # to add to the program's environment

    def started(self) -> None:
        """The program now runs."""

    def ended(self, status: int) -> int:
        """Gives the program's own exit status, which a wrapper around it may have hidden."""

    def write_error(self) -> str | None:
        """Why the records could not all be written."""

    def read(self, progress: Progress) -> Capture: ...
