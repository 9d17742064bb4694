"""Device memory."""

import ctypes
import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from rocnb.errors import OptionError
from rocnb.hip.device import hip_device

_TO_DEVICE, _TO_HOST = 1, 2


class DeviceArray:
    def __init__(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape = tuple(int(length) for length in np.atleast_1d(shape))
        self.dtype = np.dtype(dtype)
        if min(self.shape, default=0) < 0 or self.dtype.hasobject:
            raise OptionError(
                f"A device array cannot have shape {self.shape} and type {self.dtype}.",
                "Give lengths from 0 and a numeric type.",
            )
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        self._hip = hip_device().hip
        self._memory = self._hip.create("hipMalloc", ctypes.c_size_t(max(self.nbytes, 1)))
        weakref.finalize(self, self._hip.library.hipFree, self._memory).atexit = False

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self._memory.value, False)
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 3}

    def numpy(self) -> NDArray[Any]:
        """Copy to the host. The simulated device runs no code, so it returns what was put in."""
        host = np.empty(self.shape, self.dtype)
        self._copy(ctypes.c_void_p(host.ctypes.data), self._memory, _TO_HOST)
        return host

    def _copy(self, to: ctypes.c_void_p, source: ctypes.c_void_p, direction: int) -> None:
        self._hip.call("hipMemcpy", to, source, ctypes.c_size_t(self.nbytes), direction)

    def __repr__(self) -> str:
        return f"<device array {self.shape} of {self.dtype}>"


def empty(shape: int | tuple[int, ...], dtype: DTypeLike = "float32") -> DeviceArray:
    """An array on the current GPU, not initialised."""
    return DeviceArray(shape, dtype)


def array(values: ArrayLike, dtype: DTypeLike | None = None) -> DeviceArray:
    """A copy of `values` on the current GPU."""
    host = np.ascontiguousarray(values, dtype)
    copy = DeviceArray(host.shape, host.dtype)
    copy._copy(copy._memory, ctypes.c_void_p(host.ctypes.data), _TO_DEVICE)
    return copy
