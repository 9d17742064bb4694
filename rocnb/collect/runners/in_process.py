"""Profile this very process, between `start` and `finish`."""

import os
import threading
from collections.abc import Callable

from rocnb import _native
from rocnb.capture import Capture
from rocnb.collect.decode.assemble import assemble, finish_run
from rocnb.collect.decode.recording import Recording
from rocnb.collect.host import CellProbes
from rocnb.collect.runners.passes import Pass, multiplexing_notes, one_pass
from rocnb.collect.runners.settings import collector_settings
from rocnb.collect.runners.waiting import wait_for_earlier_work, wait_for_launches, wait_until_idle
from rocnb.devices.arming import current_device
from rocnb.errors import DeviceError, RocnbError
from rocnb.interrupts import postponed_interrupt
from rocnb.options import Options
from rocnb.progress import Progress

_NESTED = (
    "A profile is already running in this process, and profiles do not nest.",
    "Mark the inner part with rocnb.region(name) instead.",
)


class InProcessRun:
    """`deliver` gets the capture, even when `finish` then raises an interrupt."""

    def __init__(
        self,
        options: Options,
        progress: Progress,
        deliver: Callable[[Capture], None],
        run: Pass | None = None,
    ) -> None:
        self._options, self._progress, self._deliver = options, progress, deliver
        self._device = current_device()
        self._pass = run or one_pass(options, self._device)
        self._takes_turns = bool(self._pass.counter_sets) and options.pc_sampling
        self._probes = CellProbes(options, self._device)
        self._notes: list[str] = []
        self._pid: int | None = None
        self._closed = False

    def check(self) -> None:
        if _native.active():
            raise RocnbError(*_NESTED)
        self._probes.check()
        self._device.prepare(self._options)

    def start(self) -> None:
        self.check()
        if not wait_for_earlier_work(self._device, self._options.wait, self._progress):
            if self._pass.counter_sets:
                raise DeviceError(
                    "Earlier work is still running on the GPU, and counters need it idle.",
                    "Let that work end, or allow it more with --wait.",
                )
            self._notes.append(
                "Work from before this profile was still running on the GPU. It is not in the "
                "tables, but it may have delayed these kernels and left samples with no kernel."
            )
        settings = collector_settings(self._device, self._pass)
        settings |= {"cell": ["1"], **self._device.cell_settings()}
        try:
            with postponed_interrupt():
                if not _native.start(settings):
                    raise RocnbError(*_NESTED)
                self._pid = os.getpid()
                self._probes.start()
                self._device.check_started()
        except BaseException:
            if self._pid:
                self._pid = None
                self._probes.stop()
                _native.stop()
            raise

    def close(self) -> None:
        if self._pid == os.getpid():
            with postponed_interrupt():
                self._close()

    def _close(self) -> None:
        if not self._closed:
            self._closed = True
            self._probes.stop()
            _native.close()

    def finish(self) -> None:
        if self._pid != os.getpid():  # a forked child is leaving its parent's block
            return
        with postponed_interrupt() as interrupted:
            self._pid = None
            try:
                self._close()
                self._wait(interrupted)
            finally:
                recording = Recording((table.layout, table) for table in _native.stop())
            self._deliver(self._capture(recording, interrupted))

    def _wait(self, interrupted: threading.Event) -> None:
        if not self._device.why_untraced():
            wait_for_launches(self._device, self._options.wait, self._progress, interrupted)
        elif not wait_until_idle(self._device, self._options.wait, self._progress, interrupted):
            self._notes.append(
                "The GPU was still busy when sampling ended, so later samples are missing. Allow "
                f"more than --wait {self._options.wait}, or synchronise in the cell."
            )

    def _capture(self, recording: Recording, interrupted: threading.Event) -> Capture:
        def progress(message: str) -> None:
            if interrupted.is_set():
                raise KeyboardInterrupt
            self._progress(message)

        capture = assemble(recording, self._options, "cell", os.getpid())
        capture = self._probes.add_to(capture, recording).with_notes(*self._notes)
        if self._takes_turns:
            capture = capture.with_notes(*multiplexing_notes(capture, len(self._pass.counter_sets)))
        return finish_run([capture], [recording], self._options, "cell", self._device, progress)
