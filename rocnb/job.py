"""From options to a filled `Profile`. pandas is imported only once there is work to do."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from rocnb.background import chores
from rocnb.errors import OptionError, ProgramError, RocnbError
from rocnb.interrupts import always_called
from rocnb.options import Options
from rocnb.outputs import check_outputs, write_outputs
from rocnb.progress import current_progress, working

if TYPE_CHECKING:
    from rocnb.capture import Capture
    from rocnb.collect.runners.protocol import BlockRunner, Runner
    from rocnb.result import Profile

_last: "Profile | None" = None
# Each hears of the runs that the user makes through Python's functions, as a list of runs must.
listeners: list[Callable[["Profile"], object]] = []


class Job:
    """Fills one profile, and then writes the files that its options ask for."""

    def __init__(self, options: Options) -> None:
        check_outputs(options)
        self.options = options
        baseline = None if options.baseline is None else as_profile(options.baseline)
        if baseline and options.kernel:
            if any(word.isdecimal() for word in options.kernel):
                raise OptionError(
                    "A position differs between runs.", "With --baseline, name the kernel."
                )
            baseline = with_kernels(baseline, options.kernel)
        self._baseline = baseline
        self._announced = False

    @functools.cached_property
    def profile(self) -> "Profile":
        from rocnb.result import Profile

        return Profile(None, self.options, self._baseline)

    def announced(self) -> Self:
        """Has the `listeners` told once the profile is filled."""
        self._announced = True
        return self

    def deliver(self, capture: "Capture") -> None:
        global _last
        from rocnb.formats.ceilings import with_remembered

        self.profile.fill(with_remembered(capture))
        _last = self.profile
        for listener in listeners if self._announced else ():
            listener(self.profile)
        write_outputs(self.profile)

    def launch(self, command: Sequence[str], relay: bool = True) -> "Profile":
        from rocnb.collect.runners.launched import LaunchedRun

        if self.options.attachable:
            from rocnb.collect.runners.attached import AttachableRun

            return self._complete(AttachableRun(command, self.options, self.deliver))
        progress = current_progress()
        return self._complete(LaunchedRun(command, self.options, progress, self.deliver, relay))

    def attach(self) -> "Profile":
        from rocnb.collect.runners.attached import AttachedRun

        with working("Attaching") as progress:
            return self._complete(AttachedRun(self.options, progress, self.deliver))

    def open(self, client: Any = None) -> "Profile":
        self.deliver(_read(self.options, client))
        return self.profile

    def _complete(self, runner: "Runner") -> "Profile":
        try:
            chores.pause(self)
            runner.start()
            runner.finish()
        except ProgramError as error:
            error.profile = self.profile if self.profile.finished else None
            raise
        finally:
            chores.resume(self)
        return self.profile


class Profiling(Job):
    """The context manager that `rocnb.profile()` gives. Any thread may enter or leave it."""

    def __init__(
        self,
        options: Options,
        again: Callable[[], object] | None = None,
        cell_file: str | None = None,
    ) -> None:
        from rocnb.collect.runners.in_process import InProcessRun
        from rocnb.collect.runners.rerun import RepeatedRun

        super().__init__(options)
        self._open = self._failed = False
        self._cell_file = cell_file
        self._error: type[BaseException] | None = None
        self._run: BlockRunner
        if options.cluster is not None:
            from rocnb.cluster.run import ClusterRun

            self._run = ClusterRun(options.cluster, options, current_progress(), self.deliver)
        elif not options.rerun:
            self._run = InProcessRun(options, current_progress(), self.deliver)
        elif again:
            self._run = RepeatedRun(
                options, current_progress(), self.deliver, again, lambda: self._failed
            )
        else:
            raise OptionError("A `with` block cannot be run again.", "Use --rerun with %%rocprof.")

    def __enter__(self) -> "Profile":
        if self.profile.finished:
            raise RocnbError("This profile has already run.", "Call rocnb.profile() again.")
        self._open = True
        try:
            self._run.start()
        except Exception:
            self._open = False
            raise
        return self.profile

    @always_called
    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._error = self._error or kind
        self.finish(failed=kind is not None)

    def close(self, error: type[BaseException] | None) -> None:
        """The code has ended, with this error or none. What follows is no part of the profile."""
        if self._open and not self.profile.finished:
            self._error = self._error or error
            self._run.close()

    def deliver(self, capture: "Capture") -> None:
        from rocnb.collect.decode.sources import with_profiled_cell

        if self._cell_file:
            capture = with_profiled_cell(capture, self._cell_file)
        if self._error:
            interrupted = self._error.__name__ in ("KeyboardInterrupt", "CancelledError")
            cause = "was interrupted" if interrupted else f"raised {self._error.__name__}"
            capture = capture.with_metadata(partial=f"the code {cause}")
        super().deliver(capture)

    def finish(self, failed: bool) -> None:
        """Does nothing the second time, unless an interrupt cut the first short of recording."""
        if not self._open or self.profile.finished:
            return
        self._failed = failed
        try:
            self._run.finish()
        except Exception:
            self._open = False
            raise


def last() -> "Profile":
    """The newest profile, also one whose cell failed.

    Example:
        >>> rocnb.last().kernels
    """
    if _last is None:
        raise RocnbError("Nothing has been profiled yet.", "Run a cell with %%rocprof first.")
    return _last


def with_kernels(profile: "Profile", patterns: Sequence[str]) -> "Profile":
    """Keep the kernels that match. For one side of a comparison, none matching is no error."""
    from rocnb.capture.filter import filter_launches, matching_symbols
    from rocnb.result import Profile

    symbols = matching_symbols(profile._whole, *patterns)
    return Profile(filter_launches(profile._whole, symbols=symbols), profile.options)


def as_profile(given: Any) -> "Profile":
    from rocnb.result import Profile

    if isinstance(given, Profile):
        return given
    if not isinstance(given, str | os.PathLike):
        raise OptionError(
            f"A {type(given).__name__} cannot be compared.", "Give a profile or a path."
        )
    options = Options.from_keywords("open", {"path": given})
    return Profile(_read(options), options)


def _read(options: Options, client: Any = None) -> "Capture":
    from rocnb import formats
    from rocnb.analysis.filter import apply_options

    paths = [Path(path) for path in options.path]
    with working("Reading the capture") as progress:
        if client is None:
            root = Path(options.source_root) if options.source_root else None
            return apply_options(formats.read(paths, source_root=root, progress=progress), options)
        if options.source_root:
            raise OptionError("Summaries from a cluster have no source.", "Leave out source_root.")
        from rocnb.cluster.reduction import read_on_cluster

        return apply_options(read_on_cluster(paths, client, progress), options)
