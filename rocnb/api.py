"""The public functions. They import pandas and the views only when they are first called."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocnb.devices.diagnosis import Report, diagnose
from rocnb.errors import OptionError, ProgramError, RocnbError
from rocnb.interrupts import always_called
from rocnb.options import Options, StrPath
from rocnb.outputs import check_outputs, write_outputs
from rocnb.progress import current_progress, working

if TYPE_CHECKING:
    import pandas as pd

    from rocnb.capture import Capture
    from rocnb.comparison import Comparison
    from rocnb.result import Profile


_last: "Profile | None" = None


class Job:
    """A profile to be, and all that its options want done once it is recorded."""

    def __init__(self, options: Options) -> None:
        from rocnb.result import Profile

        check_outputs(options)
        self.options = options
        baseline = None if options.baseline is None else _as_profile(options.baseline)
        if baseline and options.kernel:
            if any(word.isdecimal() for word in options.kernel):
                raise OptionError(
                    "A position differs between runs.", "With --baseline, name the kernel."
                )
            baseline = with_kernels(baseline, options.kernel)
        self.profile = Profile(None, options, baseline)

    def deliver(self, capture: "Capture") -> None:
        global _last
        self.profile.fill(capture)
        _last = self.profile
        write_outputs(self.profile)

    def launch(self, command: Sequence[str], relay: bool = True) -> "Profile":
        from rocnb.collect.runners.attached import start_attachable
        from rocnb.collect.runners.launched import Launch

        if self.options.attachable:
            self.deliver(start_attachable(command, self.options))
            return self.profile
        try:
            Launch(command, self.options, current_progress(), self.deliver, relay).run()
        except ProgramError as error:
            error.profile = self.profile if self.profile.finished else None
            raise
        return self.profile

    def attach(self) -> "Profile":
        from rocnb.collect.runners.attached import attach

        with working("Attaching") as progress:
            attach(self.options, progress, self.deliver)
        return self.profile

    def open(self, client: Any = None) -> "Profile":
        self.deliver(_read(self.options, client))
        return self.profile


class Profiling(Job):
    """The context manager that `rocnb.profile()` gives. Any thread may enter or leave it."""

    def __init__(self, options: Options, again: Callable[[], object] | None = None) -> None:
        from rocnb.cluster.run import ClusterRun
        from rocnb.collect.runners.in_process import InProcessRun
        from rocnb.collect.runners.rerun import RepeatedRun

        super().__init__(options)
        self._open = self._failed = False
        self._run: ClusterRun | RepeatedRun | InProcessRun
        if options.cluster is not None:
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
        self.finish(failed=kind is not None)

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


def profile(**options: Any) -> Profiling:
    """Profile a `with` block. It gives a Profile, which is filled when the block ends."""
    return Profiling(Options.from_keywords("cell", options))


def launch(command: Iterable[StrPath], **options: Any) -> "Profile":
    """Run a program, given as a list of words, under the collector. No shell reads them."""
    if isinstance(command, str | os.PathLike):
        raise OptionError('Give the command as a list of words, such as ["./app", "input.txt"].')
    words = [str(word) for word in command]
    return Job(Options.from_keywords("launch", options)).launch(words)


def attach(pid: int, **options: Any) -> "Profile":
    """Record a running process for `attach_duration_msec`, or until an interrupt."""
    return Job(Options.from_keywords("attach", {**options, "attach_pid": str(pid)})).attach()


def open(paths: StrPath | Iterable[StrPath], *, client: Any = None, **options: Any) -> "Profile":
    """Open a saved profile or another tool's capture: a file, a folder or a list of them.

    With a Dask `client`, its workers read the files, and only summaries come back.
    """
    return Job(Options.from_keywords("open", {**options, "path": paths})).open(client)


def compare(
    before: "Profile | StrPath", after: "Profile | StrPath", pairs: Mapping[Any, Any] | None = None
) -> "Comparison":
    """What changed between two profiles or files. `pairs` matches kernels that were renamed."""
    from rocnb.comparison import Comparison

    return Comparison(_as_profile(before), _as_profile(after), pairs)


def list_metrics(block: Any = None, arch: str | None = None) -> "pd.DataFrame":
    """The metrics of all blocks, or of these, with their formulas and meanings."""
    from rocnb.analysis.counters import definitions

    return definitions.list_metrics(Options.from_keywords("open", {"block": block}).block, arch)


def last() -> "Profile":
    """The newest profile, also one whose cell failed."""
    if _last is None:
        raise RocnbError("Nothing has been profiled yet.", "Run a cell with %%rocprof first.")
    return _last


def doctor(self_test: bool = False) -> Report:
    """Check the driver, permissions, SDK, sampling methods and rival profilers.

    With `self_test`, also profile a known kernel and check what comes back.
    """
    if not self_test:
        return diagnose()
    from rocnb.selftest import tested

    return tested(diagnose())


def with_kernels(profile: "Profile", patterns: Sequence[str]) -> "Profile":
    """One side of a comparison, where a kernel that is absent is no mistake."""
    from rocnb.capture.filter import filter_launches, matching_symbols
    from rocnb.result import Profile

    symbols = matching_symbols(profile.capture, *patterns)
    return Profile(filter_launches(profile.capture, symbols=symbols), profile.options)


def _as_profile(given: Any) -> "Profile":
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
