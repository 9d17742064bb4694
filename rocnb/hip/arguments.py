"""Python values as a kernel's arguments."""

import numbers
import re
import struct
from typing import Any

import numpy as np

from rocnb.arch.isa import Argument
from rocnb.errors import OptionError
from rocnb.hip.cpp import scalar_type
from rocnb.hip.dtypes import BFLOAT16, to_bfloat16, type_name

_FLOAT_FORMATS = {2: "e", 4: "f", 8: "d"}


class Parameter:
    """`declared` is its C++ text, which tells a float from an int of the same size."""

    def __init__(self, argument: Argument, declared: str, place: str) -> None:
        self._argument, self._place = argument, f"{place} ({declared})"
        self._type = scalar_type(declared) or ""

    def encode(self, value: Any) -> bytes:
        size = self._argument.size
        if self._argument.kind == "global_buffer":
            return struct.pack("Q", self._address(value))
        packed = value.tobytes() if isinstance(value, np.void) else value
        if isinstance(packed, bytes) and len(packed) == size:
            return packed
        is_integer = isinstance(value, numbers.Integral | np.bool_)
        wants_float = "float" in self._type if self._type else not is_integer
        try:
            if self._type == BFLOAT16 and isinstance(value, numbers.Real):
                return to_bfloat16(struct.unpack("f", struct.pack("<f", value))).tobytes()
            if wants_float and isinstance(value, numbers.Real) and size in _FLOAT_FORMATS:
                return struct.pack(f"<{_FLOAT_FORMATS[size]}", value)
            if is_integer and not wants_float:
                signed = not self._type.startswith(("u", "bool"))
                return int(value).to_bytes(size, "little", signed=signed)
        except (OverflowError, struct.error):
            raise OptionError(f"{self._place} cannot hold {value}.", "Use a wider type.") from None
        raise OptionError(
            f"{self._place} cannot take a {type(value).__name__}.",
            f"Pass a number of its kind, or a struct as {size} bytes.",
        )

    def _address(self, value: Any) -> int:
        if value is None:
            return 0
        # PyTorch refuses the array interface for tensors that need gradients.
        if getattr(value, "is_cuda", False):
            address = value.data_ptr()
        elif interface := getattr(value, "__cuda_array_interface__", None):
            address = interface["data"][0]
        else:
            raise OptionError(
                f"{self._place} is a pointer, and this {type(value).__name__} is not on the GPU.",
                "Pass rocnb.hip.array(values), or a torch or CuPy array on the device.",
            )
        if _misread(held := type_name(getattr(value, "dtype", "")), self._type):
            raise OptionError(
                f"{self._place} points to {self._type}, and this array holds {held}.",
                f"Make the array with the type {self._type}, or declare the pointer as void*.",
            )
        return int(address or 0)


def _misread(held: str, wanted: str) -> bool:
    """Bytes may stand for anything, and integers for the bits of a float of their width."""
    ours, theirs = (re.fullmatch(r"u?(int|b?float)(16|32|64)", name) for name in (held, wanted))
    if not ours or not theirs or held == wanted:
        return False
    return ours[2] != theirs[2] or ("float" in ours[1] and "float" in theirs[1])
