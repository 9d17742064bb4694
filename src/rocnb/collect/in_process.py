"""Profile this very process, between `start` and `finish`."""

import os
import threading
from collections.abc import Callable

from rocnb import _native
from rocnb.capture import Capture
from rocnb.collect.assemble import Progress, add_code, assemble
from rocnb.collect.explain import run_notes
from rocnb.collect.recording import Recording
from rocnb.collect.settings import collector_settings
from rocnb.collect.waiting import postponed_interrupt, wait_for_earlier_work, wait_for_launches
from rocnb.errors import RocnbError
from rocnb.options import Options
from rocnb.runtime.arming import current_device

_NESTED = (
    "A profile is already running in this process, and profiles do not nest. "
    "Mark the inner part with rocnb.region(name) instead."
)


class InProcessRun:
    """`deliver` gets the capture, even when `finish` then raises an interrupt."""

    def __init__(
        self, options: Options, progress: Progress, deliver: Callable[[Capture], None]
    ) -> None:
        self._options, self._progress, self._deliver = options, progress, deliver
        self._device = current_device()
        self._notes: list[str] = []
        self._pid: int | None = None

    def start(self) -> None:
        if _native.active():
            raise RocnbError(_NESTED)
        self._device.prepare(self._options)
        if not wait_for_earlier_work(self._device, self._options.wait, self._progress):
            self._notes.append(
                "Work from before this profile was still running on the GPU. It is not in the "
                "tables, but it may have delayed these kernels and left samples with no kernel."
            )
        try:
            with postponed_interrupt():
                if not _native.start(collector_settings(self._device, self._options)):
                    raise RocnbError(_NESTED)
                self._pid = os.getpid()
        except KeyboardInterrupt:
            if self._pid:
                _native.stop()
            raise

    def finish(self) -> None:
        if self._pid != os.getpid():  # a forked child is leaving its parent's block
            return
        self._pid = None
        with postponed_interrupt() as interrupted:
            try:
                _native.close()
                wait_for_launches(self._device, self._options.wait, self._progress, interrupted)
            finally:
                recording = Recording((table.layout, table) for table in _native.stop())
            capture = assemble(recording, self._options, "cell", os.getpid())
            why_no_launches = self._device.why_no_launches()
            capture = capture.with_notes(
                *self._notes, *run_notes(capture, [recording], self._options, why_no_launches)
            )
            self._deliver(self._with_code(capture, recording, interrupted))

    def _with_code(
        self, capture: Capture, recording: Recording, interrupted: threading.Event
    ) -> Capture:
        def progress(message: str) -> None:
            if interrupted.is_set():
                raise KeyboardInterrupt
            self._progress(message)

        try:
            return add_code(capture, [recording], progress)
        except KeyboardInterrupt:
            return capture.with_notes("Interrupted before the kernels were disassembled.")
