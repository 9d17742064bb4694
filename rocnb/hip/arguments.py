"""Python values as a kernel's arguments."""

import numbers
import re
import struct
from typing import Any

import numpy as np

from rocnb.arch.isa import Argument
from rocnb.errors import OptionError

_FLOAT_FORMATS = {2: "e", 4: "f", 8: "d"}
_FLOAT_TYPES = re.compile(r"\b(float|double|half|__half|_Float16)\b")
_INTEGER_TYPES = re.compile(r"\b(int|long|short|char|bool|unsigned|size_t|u?int\d+_t)\b")


def encode(value: Any, argument: Argument, declared: str, place: str) -> bytes:
    """`declared` is the parameter's C++ text, which tells a float from an int of the same size."""
    if argument.kind == "global_buffer":
        return struct.pack("Q", _address(value, place))
    packed = value.tobytes() if isinstance(value, np.void) else value
    if isinstance(packed, bytes) and len(packed) == argument.size:
        return packed
    is_integer = isinstance(value, numbers.Integral | np.bool_)
    wants_float = _FLOAT_TYPES.search(declared) or not (
        is_integer or _INTEGER_TYPES.search(declared)
    )
    try:
        if wants_float and isinstance(value, numbers.Real) and argument.size in _FLOAT_FORMATS:
            return struct.pack(_FLOAT_FORMATS[argument.size], value)
        if is_integer and not wants_float:
            unsigned = re.search(r"\b(unsigned|size_t|uint\d*(_t)?|bool)\b", declared)
            return int(value).to_bytes(argument.size, "little", signed=not unsigned)
    except OverflowError:
        raise OptionError(
            f"{place} ({declared}) cannot hold {value}.", "Use a wider type."
        ) from None
    raise OptionError(
        f"{place} ({declared}) cannot take a {type(value).__name__}.",
        f"Pass a number of its kind, or a struct as {argument.size} bytes.",
    )


def _address(value: Any, place: str) -> int:
    if value is None:
        return 0
    # PyTorch refuses the array interface for tensors that need gradients.
    if getattr(value, "is_cuda", False):
        return int(value.data_ptr())
    if interface := getattr(value, "__cuda_array_interface__", None):
        return int(interface["data"][0] or 0)
    raise OptionError(
        f"{place} is a pointer, and this {type(value).__name__} is not on the GPU.",
        "Pass rocnb.hip.array(values), or a torch or CuPy array on the device.",
    )


def declared_parameters(signature: str, source: str) -> list[str]:
    """From the demangled name or, for `extern "C"`, from the source."""
    found = re.search(r"\(([^()]*)\)$", signature) or re.search(
        rf"\b{re.escape(signature)}\s*\(([^()]*)\)\s*{{", re.sub(r"//.*|/\*[\s\S]*?\*/", "", source)
    )
    return [part.strip() for part in re.split(r",(?![^<]*>)", found[1])] if found else []
