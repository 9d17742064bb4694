"""Bounded waits for the GPU, which an interrupt cuts short without losing anything."""

import contextlib
import threading
import time
from collections.abc import Callable

from rocnb import _native
from rocnb.devices.device import Device
from rocnb.errors import DeviceError
from rocnb.interrupts import relayed_interrupt

# Reports of finished kernels trail a synchronise, but not by this much.
_REPORT_SECONDS = 2.0
_BRIEF_SECONDS = 0.05

_synchronising: threading.Thread | None = None


def wait_for_earlier_work(device: Device, seconds: int, progress: Callable[[str], None]) -> bool:
    """False if the GPU is still busy, as with a kernel that never ends."""
    if _synchronising and _synchronising.is_alive():
        return False
    waiting = "Waiting for GPU work from before this profile"
    return wait_until_idle(device, seconds, lambda _: progress(waiting), relayed_interrupt())


def wait_until_idle(
    device: Device, seconds: int, progress: Callable[[str], None], interrupted: threading.Event
) -> bool:
    """False if the GPU is still busy after `seconds`."""
    thread, deadline = _synchronise(device), time.monotonic() + max(seconds, _BRIEF_SECONDS)
    while thread.is_alive() and time.monotonic() < deadline and not interrupted.is_set():
        thread.join(_BRIEF_SECONDS)
        progress("Waiting for the GPU to finish")
    return not thread.is_alive()


def wait_for_launches(
    device: Device, seconds: int, progress: Callable[[str], None], interrupted: threading.Event
) -> None:
    """Until every recorded launch has reported, or none has for `seconds`."""
    fewest, since = _native.pending(), time.monotonic()
    thread, idle_since = None, None
    while (pending := _native.pending()) and not interrupted.is_set():
        now = time.monotonic()
        if pending < fewest:
            fewest, since, idle_since = pending, now, None
        if thread is None and now - since > _BRIEF_SECONDS:
            thread = _synchronise(device)
        if thread and not thread.is_alive():
            idle_since = idle_since or now
        if now - since > seconds or (idle_since and now - idle_since > _REPORT_SECONDS):
            return
        progress(f"Waiting for {pending} launches to finish; interrupt to leave them out")
        time.sleep(min(0.0002 + (now - since) / 10, 0.02))


def _synchronise(device: Device) -> threading.Thread:
    """On a thread of its own, since it can neither be interrupted nor given a limit."""
    global _synchronising

    def synchronise() -> None:
        with contextlib.suppress(DeviceError):
            device.synchronise()

    if not (_synchronising and _synchronising.is_alive()):
        _synchronising = threading.Thread(target=synchronise, name="rocnb", daemon=True)
        _synchronising.start()
    return _synchronising
