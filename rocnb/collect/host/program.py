"""What the host side does around a profiled program. pandas waits until that has ended."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rocnb.collect.smi.readings import GpuMonitor
from rocnb.devices.device import Device
from rocnb.errors import OptionError
from rocnb.options import Options

if TYPE_CHECKING:
    from rocnb.capture import Capture
    from rocnb.collect.decode.recording import Recording
    from rocnb.collect.host.symbols import Symbols
    from rocnb.collect.host.uftrace import FunctionTracer


class ProgramProbes:
    def __init__(self, options: Options, device: Device) -> None:
        self._options = options
        self._monitor = GpuMonitor(device)
        self._tracer: FunctionTracer | None = None

    def check(self, command: Sequence[str], folder: Path) -> None:
        """Raise, before anything starts, for what cannot be honoured."""
        if not self._options.functions:
            return
        from rocnb.collect.host.uftrace import FunctionTracer, runs_python

        if not runs_python(command):
            self._tracer = FunctionTracer(folder, self._options.min_function_size or 0)
        elif self._options.min_function_size is not None:
            raise OptionError(
                "--min-function-size is for native programs.", "Leave it out for Python."
            )

    def command(self, words: Sequence[str]) -> list[str]:
        return self._tracer.command(words) if self._tracer else list(words)

    def start(self) -> None:
        """The program has just started."""
        self._monitor.start()

    def stop(self) -> None:
        """The program has ended."""
        self._monitor.stop()

    def status(self, of_command: int) -> int:
        """The program's own exit status, given that of what `command` gave."""
        own = self._tracer.program_status() if self._tracer else None
        return own or of_command

    def add_to(self, capture: Capture, recording: Recording, pid: int) -> Capture:
        from rocnb.collect.host.assemble import Extras, pauses, with_host

        traced, notes = (
            self._tracer.read(recording, pid, pauses(recording, self._options), self._symbols)
            if self._tracer
            else ({}, [])
        )
        capture = with_host(capture, recording, self._options, self._symbols, Extras(traced=traced))
        return self._monitor.add_to(capture).with_notes(*notes)

    @functools.cached_property
    def _symbols(self) -> Symbols:
        from rocnb.collect.host.symbols import Symbols

        return Symbols()
