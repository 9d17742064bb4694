"""The HIP runtime, called through ctypes."""

import ctypes
import functools
from pathlib import Path
from typing import Any

from rocnb.errors import DeviceError


class Hip:
    def __init__(self, path: Path) -> None:
        try:
            self.library = ctypes.CDLL(str(path))
        except OSError as error:
            raise DeviceError(
                f"HIP does not load: {error}.", "Check the ROCm installation."
            ) from None
        self.library.hipGetErrorString.restype = ctypes.c_char_p

    def call(self, function: str, *arguments: Any) -> None:
        if status := getattr(self.library, function)(*arguments):
            reason = self.library.hipGetErrorString(status).decode()
            raise DeviceError(f"{function} failed: {reason} (HIP error {status}).")

    def create(self, function: str, *arguments: Any) -> ctypes.c_void_p:
        """For the calls that give their result through their first argument."""
        created = ctypes.c_void_p()
        self.call(function, ctypes.byref(created), *arguments)
        return created

    def number(self, function: str) -> int:
        value = ctypes.c_int()
        self.call(function, ctypes.byref(value))
        return value.value

    def used_devices(self) -> list[int]:
        """Those that have a queue. Asking does not give the others one."""
        flags, active = ctypes.c_uint(), ctypes.c_int()
        used = []
        for device in range(self.number("hipGetDeviceCount")):
            self.call("hipDevicePrimaryCtxGetState", device, *map(ctypes.byref, (flags, active)))
            used += [device] * bool(active.value)
        return used


load_hip = functools.cache(Hip)
