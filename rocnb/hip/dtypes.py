"""The types of arrays. NumPy has no bfloat16, so that one is kept as its bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.errors import OptionError

BFLOAT16 = "bfloat16"


def type_name(dtype: Any) -> str:
    """Such as "float16", for a type of NumPy, PyTorch, CuPy or JAX, or its name."""
    return str(getattr(dtype, "__name__", dtype)).rpartition(".")[2]


def checked_type(dtype: Any) -> np.dtype[Any] | str:
    if type_name(dtype) in (BFLOAT16, "bf16"):
        return BFLOAT16
    try:
        found: np.dtype[Any] = np.dtype(type_name(dtype) if "torch" in str(type(dtype)) else dtype)
    except (TypeError, ValueError, SyntaxError):
        found = np.dtype(object)
    if found.hasobject or found.kind not in "biufcV" or not found.itemsize or not found.isnative:
        raise OptionError(
            f"A device array cannot have the type {dtype!r}.",
            'Give a numeric type, such as "float32", "bfloat16" or "int32".',
        )
    return found


def to_bfloat16(values: Any) -> NDArray[np.uint16]:
    """Rounds to the nearest, and a tie to even."""
    floats = np.array(values, np.float32, order="C", ndmin=1)
    bits = floats.view(np.uint32)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(floats), 0x7FC0, rounded).astype(np.uint16)


def from_bfloat16(bits: NDArray[Any]) -> NDArray[np.float32]:
    return (bits.astype(np.uint32) << 16).view(np.float32)
