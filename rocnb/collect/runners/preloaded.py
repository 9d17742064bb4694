"""A program under rocnb's own collector, which is put into its environment."""

from __future__ import annotations

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rocnb.collect.host.program import ProgramProbes
from rocnb.collect.runners.passes import Pass
from rocnb.collect.runners.settings import collector_settings, collector_variables
from rocnb.devices.device import Device
from rocnb.progress import Progress

if TYPE_CHECKING:
    from rocnb.capture import Capture


class PreloadedRun:
    """One pass over a program. Each of its processes writes its records into `folder`."""

    def __init__(self, command: Sequence[str], run: Pass, device: Device, folder: Path) -> None:
        self._options, self._device, self._folder = run.options, device, folder
        self._probes = ProgramProbes(run.options, device)
        self._probes.check(command, folder)
        # Made now, so that a process can still report a full disk.
        (folder / "errno").write_bytes(bytes(4))
        own = {"folder": [str(folder)]}
        if not run.counter_sets:  # the SDK then need not read its definitions
            own["counter_definitions"] = []
        settings = collector_settings(device, run) | own
        self.variables = collector_variables(device, settings, os.environ)
        logging.getLogger("rocnb").debug("The program also gets %s", ", ".join(self.variables))
        self.command = self._probes.command(_forwarding(command, list(self.variables)))

    def started(self) -> None:
        self._probes.start()

    def ended(self, status: int) -> int:
        self._probes.stop()
        return self._probes.status(status)

    def write_error(self) -> str | None:
        number = int.from_bytes((self._folder / "errno").read_bytes(), "little")
        return os.strerror(number) if number else None

    def read(self, progress: Progress) -> Capture:
        from rocnb.collect.decode.folder import read_folder

        return read_folder(self._folder, self._options, self._device, self._probes, progress)


def _forwarding(command: Sequence[str], variables: list[str]) -> list[str]:
    """Open MPI passes to other hosts only the variables that it is told of."""
    program = Path(shutil.which(command[0]) or "")
    is_open_mpi = program.name.startswith(("mpirun", "mpiexec")) and any(
        path.with_name("ompi_info").exists() for path in (program, program.resolve())
    )
    if not is_open_mpi:
        return list(command)
    return [command[0], *(word for name in variables for word in ("-x", name)), *command[1:]]
