"""Work that the user declares. A range's travels as a mark, which every collector records."""

import numbers
from typing import Any, NamedTuple

from rocnb.errors import OptionError

PREFIX = "rocnb:work "
DTYPES = ("float64", "float32", "tf32", "float16", "bfloat16", "float8", "int8", "float4")


class Work(NamedTuple):
    flops: float | None = None
    bytes: float | None = None
    dtype: str | None = None

    def mark(self, name: str) -> str:
        """The text of the mark that follows the start of the range `name`."""
        return PREFIX + " ".join([*("" if part is None else str(part) for part in self), name])


def declared(flops: Any, bytes: Any, dtype: Any) -> Work | None:
    """Checks what the user gave. None if that was nothing."""
    if flops is None and bytes is None and dtype is None:
        return None
    if flops is None and dtype is not None:
        raise OptionError("dtype says what kind the flops are.", "Give flops too.")
    return Work(_amount("flops", flops), _amount("bytes", bytes), _family(dtype))


def _amount(name: str, value: Any) -> float | None:
    if value is None:
        return None
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value < 1e300):
        raise OptionError(
            f"{name}={value!r} is no amount of work.",
            "Give a number from 0, such as flops=2 * m * n * k.",
        )
    return float(value)


def _family(dtype: Any) -> str | None:
    """Takes a name, or a type of NumPy, PyTorch or Triton."""
    if dtype is None:
        return None
    name = getattr(dtype, "__name__", str(dtype)).rpartition(".")[2]
    name = name.replace("bf", "bfloat", name == "bf16").replace("fp", "float")
    for family in DTYPES:
        if name.startswith(family):
            return family
    raise OptionError(f"dtype={dtype!r} has no peak rate.", f"Choose from {', '.join(DTYPES)}.")
