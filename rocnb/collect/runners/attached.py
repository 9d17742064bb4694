"""Record a running process for a while, and leave it running."""

import contextlib
import math
import os
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence

import psutil

from rocnb.capture import Capture, Metadata
from rocnb.collect.decode.assemble import assemble, finish_run
from rocnb.collect.decode.stream import read_stream
from rocnb.collect.host.program import ProgramProbes
from rocnb.collect.runners.launched import scratch_folder
from rocnb.collect.runners.passes import Pass, one_pass
from rocnb.collect.runners.protocol import Deliver
from rocnb.collect.runners.rocprofv3 import attach_with_rocprofv3
from rocnb.collect.runners.settings import collector_settings, collector_variables, encoded
from rocnb.collect.supervised.program import Program, check_command
from rocnb.devices.arming import current_device
from rocnb.errors import OptionError, ProgramError
from rocnb.interrupts import postponed_interrupt
from rocnb.options import Options, flag_of
from rocnb.progress import Progress

_FIXED_AT_START = {
    "attachable",
    "block",
    "pc_sampling_method",
    "pc_sampling_interval",
    "out",
    "quiet",
}
_CREDENTIALS = struct.Struct("iII")
_SILENCE_SECONDS = 10


def attachable_environment(command: Sequence[str], options: Options) -> dict[str, str]:
    if later := [name for name in options.given() if name not in _FIXED_AT_START]:
        raise OptionError(
            "--attachable records nothing.", f"Give {flag_of(later[0])} with --attach-pid."
        )
    check_command(command)
    device = current_device()
    device.check_launch(options)
    settings = collector_settings(device, Pass(options))
    own = {"attachable": ["1"], **device.attachable_settings()}
    return {**os.environ, **collector_variables(device, settings | own, os.environ)}


class AttachableRun:
    """Starts a program in the background, for the caller to attach to. It records nothing."""

    def __init__(self, command: Sequence[str], options: Options, deliver: Deliver) -> None:
        self._command, self._options, self._deliver = command, options, deliver

    def start(self) -> None:
        environment = attachable_environment(self._command, self._options)
        self._program = Program(self._command, environment, relay=False, in_background=True)

    def finish(self) -> None:
        pid = self._program.pid
        note = f"Process {pid} runs in the background. Record it with --attach-pid {pid}."
        processes = {"process": [pid], "pid": pid}
        self._deliver(Capture.build(Metadata("launch", notes=(note,)), processes=processes))


class AttachedRun:
    """With no duration, an interrupt is the way to detach, and is not raised again."""

    def __init__(self, options: Options, progress: Progress, deliver: Deliver) -> None:
        assert options.attach_pid is not None
        self._pid, self._options = options.attach_pid, options
        self._progress, self._deliver = progress, deliver

    def start(self) -> None:
        _check_process(self._pid)
        current_device().check_attach(self._options)

    def finish(self) -> None:
        pid, options, device = self._pid, self._options, current_device()
        progress, deliver = self._progress, self._deliver
        ways_to_detach = () if options.attach_duration_msec else (KeyboardInterrupt,)
        with (
            contextlib.suppress(*ways_to_detach),
            postponed_interrupt() as interrupted,
        ):
            connection = _connect(pid) if options.backend == "sdk" else None
            if connection is None:
                with scratch_folder(shared=False) as folder:
                    deliver(attach_with_rocprofv3(options, device, folder, interrupted, progress))
                return
            run = one_pass(options, device)
            probes = ProgramProbes(options, device)
            with connection:
                probes.start()
                try:
                    data = _receive(
                        connection,
                        encoded(collector_settings(device, run)),
                        options,
                        interrupted,
                        progress,
                    )
                finally:
                    probes.stop()
            if (recording := read_stream(data)) is None:
                raise ProgramError(
                    f"Process {pid} did not start to record.",
                    "It may be stopped, or being profiled already: try again when that has ended.",
                )
            capture = probes.add_to(assemble(recording, options, "attach", pid), recording, pid)
            deliver(finish_run([capture], [recording], options, "attach", device, progress))


def _check_process(pid: int) -> None:
    if pid == os.getpid():
        raise OptionError(
            f"Process {pid} is this one.", "Use %%rocprof or rocnb.profile() instead."
        )
    try:
        process = psutil.Process(pid)
        running, owner = process.status() != psutil.STATUS_ZOMBIE, process.uids().effective
    except psutil.Error:
        running, owner = False, None
    if not running:
        raise ProgramError(f"No process {pid} is running on this host.", "Check the id with ps.")
    if owner != os.geteuid():
        raise ProgramError(f"Process {pid} belongs to another user.", "Attach as that user.")


def _connect(pid: int) -> socket.socket | None:
    """None if the process does not listen. One that has only just started gets a moment."""
    while True:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_SILENCE_SECONDS)
        if connection.connect_ex(f"\0rocnb/{pid}") == 0:
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            if _CREDENTIALS.unpack(peer)[0] == pid:  # anyone could have taken the address
                return connection
        connection.close()
        try:
            if time.time() - psutil.Process(pid).create_time() > 3:
                return None
        except psutil.Error:
            return None
        time.sleep(0.05)


def _receive(
    connection: socket.socket,
    settings: str,
    options: Options,
    interrupted: threading.Event,
    progress: Progress,
) -> bytearray:
    data = bytearray()
    duration = (options.attach_duration_msec or math.inf) / 1000

    def read_for(seconds: float, message: str, until: Callable[[int], object]) -> bool:
        """`until` is told how many bytes have come. True if any have."""
        deadline, before = time.monotonic() + seconds, len(data)
        while not until(len(data) - before) and time.monotonic() < deadline:
            progress(message)
            with contextlib.suppress(TimeoutError):
                if not (piece := connection.recv(1 << 20)):
                    raise EOFError
                data.extend(piece)
        return len(data) > before

    # The process has ended, has turned us away, or has sent its last records.
    with contextlib.suppress(ConnectionError, EOFError):
        connection.sendall(settings.encode() + b"\n")
        connection.settimeout(0.005)
        if not read_for(_SILENCE_SECONDS, "Attaching", lambda came: came or interrupted.is_set()):
            return data
        read_for(duration, "Recording; interrupt to detach", lambda _: interrupted.is_set())
        connection.shutdown(socket.SHUT_WR)
        while read_for(
            options.kernel_wait_seconds + _SILENCE_SECONDS, "Detaching", lambda came: came
        ):
            pass
    return data
