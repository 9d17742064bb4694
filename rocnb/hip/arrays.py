"""Device memory."""

import ctypes
import math
import operator
import weakref
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rocnb.errors import OptionError
from rocnb.hip.device import hip_device
from rocnb.hip.dtypes import BFLOAT16, checked_type, from_bfloat16, to_bfloat16, type_name

_TO_DEVICE, _TO_HOST = 1, 2


class DeviceArray:
    def __init__(self, shape: int | tuple[int, ...], dtype: Any) -> None:
        self.shape, self.dtype = _checked_shape(shape), checked_type(dtype)
        self._stored = np.dtype(np.uint16 if isinstance(self.dtype, str) else self.dtype)
        self.nbytes = math.prod(self.shape) * self._stored.itemsize
        if self.nbytes >= 1 << 63:
            raise OptionError(f"No GPU has room for the shape {self.shape}.", "Give a smaller one.")
        self._hip = hip_device().hip
        self._memory = self._hip.create("hipMalloc", ctypes.c_size_t(max(self.nbytes, 1)))
        weakref.finalize(self, self._hip.library.hipFree, self._memory).atexit = False

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self._memory.value, False)
        typestr = "|V2" if isinstance(self.dtype, str) else self.dtype.str
        return {"shape": self.shape, "typestr": typestr, "data": data, "version": 3}

    def data_ptr(self) -> int:
        """Its address, as Triton asks for it."""
        return self._memory.value or 0

    def numpy(self) -> NDArray[Any]:
        """Copy to the host, bfloat16 as float32. The simulated device returns what was put in."""
        host = np.empty(self.shape, self._stored)
        self._copy(ctypes.c_void_p(host.ctypes.data), self._memory, _TO_HOST)
        return from_bfloat16(host) if isinstance(self.dtype, str) else host

    def _copy(self, to: ctypes.c_void_p, source: ctypes.c_void_p, direction: int) -> None:
        self._hip.call("hipMemcpy", to, source, ctypes.c_size_t(self.nbytes), direction)

    def __repr__(self) -> str:
        return f"<device array {self.shape} of {self.dtype}>"


def _checked_shape(shape: Any) -> tuple[int, ...]:
    try:
        lengths = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        lengths = (-1,)
    if min(lengths, default=0) < 0:
        raise OptionError(
            f"A device array cannot have shape {shape!r}.", "Give whole numbers from 0."
        )
    return lengths


def empty(shape: int | tuple[int, ...], dtype: Any = "float32") -> DeviceArray:
    """An array on the current GPU, not initialised."""
    return DeviceArray(shape, dtype)


def array(values: ArrayLike, dtype: Any = None) -> DeviceArray:
    """A copy of `values` on the current GPU."""
    wanted = None if dtype is None else checked_type(dtype)
    try:
        if hasattr(values, "detach") and type_name(getattr(values, "dtype", "")) == BFLOAT16:
            values, wanted = cast(Any, values).detach().float(), wanted or BFLOAT16
        host = np.asarray(values)
        wanted = checked_type(host.dtype) if wanted is None else wanted
        if host.dtype.kind in "OSU":
            raise ValueError("they are not numbers")
        host = (
            to_bfloat16(host) if isinstance(wanted, str) else np.ascontiguousarray(values, wanted)
        )
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise OptionError(
            f"These values make no array: {error}.",
            "Give numbers on the host, in rows of one length.",
        ) from None
    copy = DeviceArray(host.shape, wanted)
    copy._copy(copy._memory, ctypes.c_void_p(host.ctypes.data), _TO_DEVICE)
    return copy
