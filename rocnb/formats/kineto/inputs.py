"""An operator's inputs, from the four lists that a trace gives, as a capture keeps them."""

import json
from typing import Any

from rocnb.formats.kineto.events import Arguments

_TYPES = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bool": "bool",
    "signed char": "int8",
    "short int": "int16",
    "int": "int32",
    "long int": "int64",
    "short": "int16",
    "long": "int64",
    "long long": "int64",
    "unsigned char": "uint8",
    "short unsigned int": "uint16",
    "unsigned int": "uint32",
    "long unsigned int": "uint64",
    "complex<float>": "complex64",
    "complex<double>": "complex128",
}
_NO_TENSORS = ("", "Scalar", "ScalarList", "GenericList", "None", "Int", "Double", "Bool")
# A trace does not say what a list's tensors hold.
_UNTYPED = ""


def inputs_of(args: Arguments) -> tuple[str | None, str | None]:
    """`shapes` and `arguments`: see pytorch/arguments.py. Both are None if it has no shapes."""
    try:
        dims, types = json.loads(bytes(args.dims)), json.loads(bytes(args.types))
        strides, values = (
            json.loads(bytes(own)) if own else [None] * len(dims)
            for own in (args.strides, args.values)
        )
        given = [_argument(*each) for each in zip(dims, types, strides, values, strict=True)]
    except (TypeError, ValueError, AttributeError):
        return None, None
    return json.dumps(dims), json.dumps(given)


def _argument(shape: list[Any], kind: str, strides: list[Any] | None, value: str | None) -> Any:
    if kind == "TensorList":
        return [_tensor(own, _UNTYPED, None) for own in shape]
    if kind not in _NO_TENSORS and not kind.startswith("nullptr"):
        name = kind.removeprefix("c10::").lower().replace("c10::", "")
        return _tensor(shape, _TYPES.get(name, name.replace(":", "_")), strides)
    try:
        parsed = json.loads((value or "").lower())
    except ValueError:
        return None
    whole = all(isinstance(one, int) for one in (parsed if isinstance(parsed, list) else [parsed]))
    return parsed if whole and not shape else None


def _tensor(shape: list[int], dtype: str, strides: list[int] | None) -> str:
    stored, expanded = 1, False
    for size, stride in zip(shape, strides or [1] * len(shape), strict=True):
        stored *= int(size) if stride else 1
        expanded |= not stride and size > 1
    return f"{dtype}:{stored}" if expanded else dtype
