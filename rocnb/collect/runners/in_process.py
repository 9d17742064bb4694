"""Profile this very process, between `start` and `finish`."""

import os
import sys
import threading
from collections.abc import Callable

from rocnb import _native
from rocnb.background import chores
from rocnb.capture import Capture
from rocnb.collect.decode.assemble import assemble, finish_run
from rocnb.collect.decode.folder import process_captures
from rocnb.collect.decode.passes import multiplexing_notes
from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.probes import CellProbes
from rocnb.collect.host.program import ProgramProbes
from rocnb.collect.runners.children import Children, leave_parent
from rocnb.collect.runners.passes import Pass, one_pass
from rocnb.collect.runners.settings import collector_settings
from rocnb.collect.runners.waiting import wait_for_earlier_work, wait_for_launches, wait_until_idle
from rocnb.collect.triton.watch import TritonWatch
from rocnb.devices.arming import current_device
from rocnb.errors import DeviceError, RocnbError
from rocnb.garbage import no_garbage_collection
from rocnb.interrupts import postponed_interrupt
from rocnb.options import Options
from rocnb.progress import Progress

_NESTED = (
    "A profile is already running in this process, and profiles do not nest.",
    "Mark the inner part with rocnb.region(name) instead.",
)
# A child with none of these, such as a compiler, is no process of the profile.
_WORK = {"dispatches", "unfinished", "overflow", "copies", "markers"}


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
        self._children = Children(self._device)
        self._triton = TritonWatch(options)
        self._notes: list[str] = []
        self._pid: int | None = None
        self._closed = False
        self._code_began_ns = self._code_ended_ns = 0

    def check(self) -> None:
        leave_parent()
        if _native.active():
            raise RocnbError(*_NESTED)
        self._probes.check()
        self._device.prepare(self._options)

    def start(self) -> None:
        self.check()
        if not wait_for_earlier_work(self._device, self._options.wait_seconds, self._progress):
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
        settings |= self._device.cell_settings()
        try:
            with postponed_interrupt():
                if _native.active():
                    raise RocnbError(*_NESTED)
                chores.pause(self)
                # First, so that the wait for them is no idle time.
                self._children.start(settings | {"untraced": ["0"]}, self._progress)
                if not _native.start(settings | {"cell": ["1"]}):
                    raise RocnbError(*_NESTED)
                self._pid = os.getpid()
                self._triton.start()
                self._probes.start()
                self._device.check_started()
        except BaseException:
            self._children.close()
            if self._pid:
                self._pid = None
                self._probes.stop()
                self._triton.stop()
                _native.stop()
            chores.resume(self)
            raise
        self._code_began_ns = _native.now_ns()

    def close(self) -> None:
        if self._pid == os.getpid():
            with postponed_interrupt():
                self._close()

    def _close(self) -> None:
        if not self._closed:
            self._closed, self._code_ended_ns = True, _native.now_ns()
            self._children.close()
            self._probes.stop()
            self._triton.stop()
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
                chores.resume(self)
            with no_garbage_collection():
                capture = self._capture(recording, interrupted)
            self._deliver(capture)

    def _wait(self, interrupted: threading.Event) -> None:
        seconds = self._options.kernel_wait_seconds
        if not self._device.why_untraced():
            wait_for_launches(self._device, seconds, self._progress, interrupted)
        elif not wait_until_idle(self._device, seconds, self._progress, interrupted):
            self._notes.append(
                "The GPU was still busy when sampling ended, so later samples are missing. Allow "
                f"more than --wait {seconds}, or synchronise in the cell."
            )

    def _capture(self, recording: Recording, interrupted: threading.Event) -> Capture:
        def progress(message: str) -> None:
            if interrupted.is_set():
                raise KeyboardInterrupt
            self._progress(message)

        options, device = self._options, self._device
        theirs, notes = self._children.finish(
            options.kernel_wait_seconds, self._progress, interrupted
        )
        # Also of a child that has no records, which may be why.
        notes += [note["text"] for one in theirs for note in one.rows("notes")]
        theirs = [one for one in theirs if not _WORK.isdisjoint(one) or _left_out(one)]
        own = self._triton.add_to(assemble(recording, options, "cell", os.getpid()))
        own = self._probes.add_to(own, recording).with_metadata(
            starting_ns=max(self._code_began_ns - (own.metadata.start_ns or 0), 0),
            stopping_ns=max(recording.rows("status")[-1]["end_ns"] - self._code_ended_ns, 0),
            imported=tuple(name for name in ("jax", "cupy") if name in sys.modules),
        )
        children = process_captures(theirs, options, "cell", ProgramProbes(options, device))
        captures = [own.with_notes(*self._notes, *notes), *children]
        capture = finish_run(captures, [recording, *theirs], options, "cell", device, progress)
        if self._takes_turns:
            capture = capture.with_notes(*multiplexing_notes(capture, len(self._pass.counter_sets)))
        return capture


def _left_out(recording: Recording) -> bool:
    status = recording.rows("status")[-1]
    return bool(status["skipped_launches"] or status["pending_launches"])
