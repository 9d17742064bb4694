"""An operator's arguments, which a capture keeps as two JSON lists of the same length.

`shapes` is as torch.profiler gives it. In `arguments` a tensor is the name of its type, an integer
or a flag is its value, and all else is null. An expanded tensor adds how many elements it really
has, as in "float32:512". A type that is not known is empty.
"""

import json
import math
from typing import Any, NamedTuple

_WIDTHS = {
    **dict.fromkeys(("bool", "uint8", "int8", "float8", "float4"), 1),  # float4 comes in pairs
    **dict.fromkeys(("int16", "uint16", "float16", "bfloat16"), 2),
    **dict.fromkeys(("int32", "uint32", "float32", "complex32"), 4),
    **dict.fromkeys(("int64", "uint64", "float64", "complex64"), 8),
    "complex128": 16,
}


def width(dtype: str) -> int:
    """The bytes of one element. Raises KeyError for a type that is not known."""
    return _WIDTHS[dtype.partition("_")[0]]


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    stored: int  # elements in memory

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.stored * width(self.dtype)


def parse(shapes: str, arguments: str) -> list[Any]:
    """Each argument as a `Tensor`, a value, None, or a list of those."""

    def one(shape: Any, argument: Any) -> Any:
        if isinstance(argument, str):
            dtype, _, stored = argument.partition(":")
            return Tensor(tuple(shape), dtype, int(stored) if stored else math.prod(shape))
        if isinstance(argument, list) and shape:
            return [one(*pair) for pair in zip(shape, argument, strict=True)]
        return argument

    return [one(*pair) for pair in zip(json.loads(shapes), json.loads(arguments), strict=True)]


def tensors(arguments: list[Any]) -> list[Tensor]:
    """The tensors among the arguments, with those in lists."""
    flat = (one for each in arguments for one in (each if isinstance(each, list) else [each]))
    return [one for one in flat if isinstance(one, Tensor)]


def dtypes(arguments: list[Any]) -> str:
    """The type of each tensor, in order. A list of tensors gives each of its types once."""
    each = (dict.fromkeys(tensor.dtype for tensor in tensors([one])) for one in arguments)
    return ", ".join(dtype for own in each for dtype in own if dtype)
