"""The public functions. They import pandas and the views only when they are first called."""

from types import TracebackType
from typing import TYPE_CHECKING, Any

from rocnb.errors import RocnbError
from rocnb.options import Options
from rocnb.progress import current_progress
from rocnb.runtime.diagnosis import Report, diagnose

if TYPE_CHECKING:
    from rocnb.capture import Capture
    from rocnb.result import Profile

_last: "Profile | None" = None


class Profiling:
    """The context manager that `rocnb.profile()` gives. Any thread may enter or leave it."""

    def __init__(self, options: Options) -> None:
        from rocnb.collect.in_process import InProcessRun
        from rocnb.result import Profile

        self.profile = Profile(None, options)
        self._run = InProcessRun(options, current_progress(), self._deliver)

    def __enter__(self) -> "Profile":
        if self.profile.finished:
            raise RocnbError("This profile has already run. Call rocnb.profile() again.")
        self._run.start()
        return self.profile

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._run.finish()

    def _deliver(self, capture: "Capture") -> None:
        self.profile.fill(capture)
        _keep(self.profile)


def profile(**options: Any) -> Profiling:
    """Profile a `with` block. It gives a Profile, which is filled when the block ends."""
    return Profiling(Options.from_keywords("cell", options))


def last() -> "Profile":
    """The newest profile, also one whose cell failed."""
    if _last is None:
        raise RocnbError("Nothing has been profiled yet. Run a cell with %%rocprof first.")
    return _last


def doctor() -> Report:
    """Check the driver, permissions, SDK, sampling methods and rival profilers."""
    return diagnose()


def _keep(finished: "Profile") -> "Profile":
    global _last
    _last = finished
    return finished
