"""Pushes a GPU's data out of its caches, by copying more than they hold."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator

from rocnb.devices.device import Device
from rocnb.devices.driver import driver_calls
from rocnb.errors import DeviceError

# Read once and written once, this is twice the Infinity Cache of an MI300X or MI355X.
_BYTES = 256 << 20
_SIMULATED_BYTES = 1 << 16  # its copies take the host's time, and it has no cache
_ON_DEVICE = 3  # CUDA tells from the addresses, and ignores this


@contextlib.contextmanager
def cache_flusher(device: Device) -> Iterator[Callable[[], None]]:
    """Yields a function that starts a flush on the current GPU."""
    call, memory = driver_calls(device), ctypes.c_void_p()
    size = _SIMULATED_BYTES if device.kind == "sim" else _BYTES
    try:
        call("Malloc", ctypes.byref(memory), ctypes.c_size_t(2 * size))
    except DeviceError as error:
        raise DeviceError(
            f"flush_cache could not get {2 * size >> 20} MiB on the GPU. {error}",
            "Free some memory, or leave it out.",
        ) from None
    second = ctypes.c_void_p((memory.value or 0) + size)
    try:
        yield lambda: call("Memcpy", second, memory, ctypes.c_size_t(size), _ON_DEVICE)
    finally:
        with contextlib.suppress(DeviceError):  # a faulty kernel may have ended the context
            call("Free", memory)
