"""Profile a whole program, in as many runs as it takes. It starts before pandas is imported."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rocnb.collect.runners.passes import Pass, announce, repeated_passes
from rocnb.collect.runners.preloaded import PreloadedRun
from rocnb.collect.runners.protocol import Backend, Deliver
from rocnb.collect.supervised.program import Program, check_command
from rocnb.devices.arming import current_device
from rocnb.errors import FileError, ProgramError
from rocnb.interrupts import postponed_interrupt
from rocnb.options import Options
from rocnb.progress import Progress

if TYPE_CHECKING:
    from rocnb.capture import Capture

# They start processes on other hosts, which cannot see this one's temporary folder.
_JOB_LAUNCHERS = ("srun", "mpirun", "mpiexec", "flux", "jsrun", "aprun")
_KEPT = "What was recorded until then is kept in any --save file, and in Python as rocnb.last()."


class LaunchedRun:
    """With `relay`, the program's output goes through Python's streams."""

    def __init__(
        self,
        command: Sequence[str],
        options: Options,
        progress: Progress,
        deliver: Deliver,
        relay: bool,
    ) -> None:
        self._command, self._options, self._relay = command, options, relay
        self._progress, self._deliver = progress, deliver
        self._captures: list[Capture] = []
        self._elapsed_ns: list[int] = []

    def start(self) -> None:
        check_command(self._command)
        self._device = current_device()
        self._device.check_launch(self._options)
        self._passes = repeated_passes(self._options, self._device)
        self._runs = len(self._passes) + self._options.overhead

    def finish(self) -> None:
        with postponed_interrupt() as interrupted:
            try:
                for each in self._passes:
                    if not interrupted.is_set():
                        self._record(each, interrupted)
                if self._options.overhead and not interrupted.is_set():
                    self._time_alone(interrupted)
            finally:
                if self._captures:
                    from rocnb.collect.decode.passes import with_counters_of

                    self._deliver(with_counters_of(self._captures[0], self._captures[1:]))

    def _record(self, one: Pass, interrupted: threading.Event) -> None:
        backend: Callable[..., Backend] = PreloadedRun
        if self._options.backend == "rocprofv3":
            from rocnb.collect.runners.rocprofv3 import Rocprofv3Run

            backend = Rocprofv3Run
        with contextlib.ExitStack() as running:
            shared = Path(self._command[0]).name.startswith(_JOB_LAUNCHERS)
            folder = running.enter_context(scratch_folder(shared))
            run = backend(self._command, one, self._device, folder)
            program = running.enter_context(self._start(run.command, run.variables, folder))
            try:
                run.started()
            finally:
                program.wait(self._options.wait_seconds, interrupted, self._progress)
                program.status = run.ended(program.status)
            capture = run.read(self._progress)
            self._captures.append(self._with_ending(capture, program, interrupted))
            self._elapsed_ns.append(program.elapsed_ns)
            if cause := run.write_error():
                lost = f"Recording stopped early, as {folder.parent} took no more: {cause}."
                self._captures[-1] = self._captures[-1].with_notes(
                    f"{lost} All later work is missing, not only the last moments."
                )
                raise ProgramError(
                    lost,
                    f"Free some space there, or point TMPDIR elsewhere. {_KEPT}",
                    program.status,
                    program.tail,
                )
        self._check(program, interrupted)

    def _time_alone(self, interrupted: threading.Event) -> None:
        from rocnb.collect.host.overhead import with_overhead

        with self._start(self._command, {}) as program:
            program.wait(self._options.wait_seconds, interrupted, self._progress)
        self._check(program, interrupted)
        if not interrupted.is_set():
            self._captures[0] = with_overhead(
                self._captures[0], program.elapsed_ns, self._elapsed_ns[0]
            )

    def _start(
        self, command: Sequence[str], variables: dict[str, str], folder: Path | None = None
    ) -> Program:
        if self._runs > 1:
            to = sys.stdout if self._relay else sys.stderr
            print(announce(len(self._captures) + 1, self._runs), file=to, flush=True)
        device = {"ROCNB_DEVICE": self._device.kind}
        return Program(command, {**os.environ, **device, **variables}, self._relay, folder)

    def _check(self, program: Program, interrupted: threading.Event) -> None:
        if not interrupted.is_set() and (failure := program.failure(self._command)):
            raise ProgramError(failure, _KEPT, program.status, program.tail)

    def _with_ending(
        self, capture: Capture, program: Program, interrupted: threading.Event
    ) -> Capture:
        from rocnb.collect.decode.explain import listed

        run = f" in run {len(self._captures) + 1} of {self._runs}" if self._runs > 1 else ""
        if interrupted.is_set() or program.status:
            ending = "was interrupted" if interrupted.is_set() else program.ending
            return capture.with_metadata(partial=f"the program {ending}{run}")
        if not program.left_running:
            return capture
        return capture.with_notes(
            f"These still ran {self._options.wait_seconds} s after the program, and were ended: "
            f"{listed(program.left_running)}. --wait gives them longer."
        )


@contextlib.contextmanager
def scratch_folder(shared: bool) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(
            prefix=".rocnb-", dir=Path.cwd() if shared else None
        ) as own:
            yield Path(own)
    except OSError as error:
        remedy = (
            "run from a folder that all hosts can write" if shared else "point TMPDIR elsewhere"
        )
        raise FileError(
            f"There is no room for the program's records: {error.strerror}.",
            f"Free some space, or {remedy}.",
        ) from error
