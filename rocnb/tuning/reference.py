"""Checks what a configuration returns against a reference."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.errors import OptionError
from rocnb.tuning.plan import Keywords, parameters

# By a part of the type's name. The first that fits holds, and whole numbers must be equal.
_TOLERANCES = {
    "float8": 0.25,
    "bfloat16": 0.03,
    "float16": 0.01,
    "float32": 1e-3,
    "complex64": 1e-3,
    "float64": 1e-9,
    "complex128": 1e-9,
}

_Array = tuple[NDArray[Any], float]  # on the host, with the tolerance of its type


class Reference:
    """`given` is the right output, or a function of some axes that returns it."""

    def __init__(self, given: Any, tolerance: float | None) -> None:
        self._given: Callable[..., Any] = given if callable(given) else lambda: given
        self._tolerance = tolerance
        self._last: tuple[list[Any], list[_Array]] | None = None

    def expected(self, keywords: Keywords) -> list[_Array]:
        """Worked out again only when an axis that it takes has changed."""
        taken = parameters(self._given) or {}
        if not any(one.kind is inspect.Parameter.VAR_KEYWORD for one in taken.values()):
            keywords = {name: value for name, value in keywords.items() if name in taken}
        key = [(name, id(value)) for name, value in keywords.items()]
        if self._last is None or self._last[0] != key:
            try:
                self._last = key, _arrays(self._given(**keywords))
            except Exception as error:
                raise OptionError(
                    f"The reference failed with {type(error).__name__}: {error}.",
                    "Give an array, or a function of some of the axes that returns one.",
                ) from error
        return self._last[1]

    def fault(self, output: Any, expected: list[_Array]) -> str | None:
        try:
            found = _arrays(output)
        except TypeError as error:
            return f"Its output cannot be checked: {error}. Return the output from the function."
        shapes = [[array.shape for array, _ in side] for side in (found, expected)]
        if shapes[0] != shapes[1]:
            return "Wrong output: its shape is {} and the reference's {}.".format(
                *(", ".join(map(str, side)) for side in shapes)
            )
        for (ours, own), (right, theirs) in zip(found, expected, strict=True):
            tolerance = max(own, theirs) if self._tolerance is None else self._tolerance
            if fault := _difference(ours.ravel(), right.ravel(), tolerance):
                return f"Wrong output: {fault}, with a tolerance of {tolerance:g}."
        return None


def _difference(ours: NDArray[Any], right: NDArray[Any], tolerance: float) -> str | None:
    if tolerance:
        # A sum that nearly cancels is as wrong as its terms, so small values get the typical error.
        sizes = np.abs(right[np.isfinite(right) & (right != 0)]).astype(float)
        typical = float(np.median(sizes[:: len(sizes) // 10_000 + 1])) if len(sizes) else 0
        wrong = ~np.isclose(ours, right, tolerance, tolerance * typical, equal_nan=True)
    else:
        wrong = (ours != right) & ((ours == ours) | (right == right))  # NaN equals NaN here
    if not wrong.any():
        return None
    first = int(wrong.argmax())
    return (
        f"{wrong.sum():,} of {wrong.size:,} values differ, first {ours[first]:.6g} for "
        f"{right[first]:.6g} at flat index {first}"
    )


def _arrays(value: Any) -> list[_Array]:
    """A tuple is several outputs."""
    if isinstance(value, tuple):
        return [array for part in value for array in _arrays(part)]
    kind, dtype = type(value).__name__, str(getattr(value, "dtype", ""))
    if hasattr(value, "detach"):  # PyTorch, whose narrow floats NumPy lacks
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    if hasattr(value, "numpy"):
        value = value.numpy()
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):  # CuPy
        value = value.get()
    array = np.array(value)
    dtype = dtype or str(array.dtype)
    if "float" in dtype and array.itemsize < 4:
        array = array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"a {kind} is no array of numbers")
    return [(array, next((own for name, own in _TOLERANCES.items() if name in dtype), 0))]
