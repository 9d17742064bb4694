"""A program under rocnb's own collector, which is put into its environment."""

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from rocnb.capture import Capture
from rocnb.capture.schema import Role, tables_of
from rocnb.collect.decode.assemble import assemble, finish_run
from rocnb.collect.decode.explain import unfollowed_notes
from rocnb.collect.decode.recording import Recording
from rocnb.collect.decode.stream import read_stream
from rocnb.collect.host import ProgramProbes
from rocnb.collect.runners.passes import Pass
from rocnb.collect.runners.preloading import collector_variables
from rocnb.collect.runners.settings import collector_settings
from rocnb.devices.device import Device
from rocnb.options import Options
from rocnb.progress import Progress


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
        recordings: list[Recording] = []
        files = list(self._folder.glob("*.records"))
        for number, file in enumerate(files, start=1):
            progress(f"Reading process {number} of {len(files)}")
            recordings += filter(None, [read_stream(file.read_bytes())])
        unread = len(files) - len(recordings)
        captures = process_captures(recordings, self._options, "launch", self._probes)
        working = [capture for capture in captures if _did_anything(capture)]
        captures = working or captures[:1]
        capture = finish_run(captures, recordings, self._options, "launch", self._device, progress)
        if (unfollowed := self._folder / "unfollowed").exists():
            capture = capture.with_notes(*unfollowed_notes(unfollowed.read_bytes()))
        lost = f"{unread} processes ended before any of their records were whole on the disk."
        return capture.with_notes(lost) if unread else capture


def process_captures(
    recordings: Sequence[Recording], options: Options, origin: str, probes: ProgramProbes
) -> list[Capture]:
    """One for each other process, in the order in which they started."""
    captures = []
    for recording in sorted(recordings, key=lambda one: one.rows("status")[0]["start_ns"]):
        pid = recording.rows("processes")[0]["pid"]
        captures.append(probes.add_to(assemble(recording, options, origin, pid), recording, pid))
    return captures


def _did_anything(capture: Capture) -> bool:
    """Shells and launchers are no processes of the profile."""
    metadata = capture.metadata
    left_out = metadata.dropped_launches + metadata.skipped_launches + metadata.dropped_records
    recorded = (len(capture[name]) for name in tables_of(Role.EVENT, Role.ACTIVITY))
    return bool(left_out) or any(recorded)


def _forwarding(command: Sequence[str], variables: list[str]) -> list[str]:
    """Open MPI passes to other hosts only the variables that it is told of."""
    program = Path(shutil.which(command[0]) or "")
    is_open_mpi = program.name.startswith(("mpirun", "mpiexec")) and any(
        path.with_name("ompi_info").exists() for path in (program, program.resolve())
    )
    if not is_open_mpi:
        return list(command)
    return [command[0], *(word for name in variables for word in ("-x", name)), *command[1:]]
