"""Formulas for the FLOPs and the least bytes of one call of an operator.

A multiply-add is two FLOPs. The least bytes read each input once and write each output once.
A formula takes the call's arguments, and may raise if they are not those that it expects.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocnb.pytorch.arguments import Tensor, tensors, width


class Work(NamedTuple):
    flops: int | None
    bytes: int
    dtype: str  # in which it computes
    sizes: tuple[int, int, int] | None = None  # M, N and K of a matrix product


Formula = Callable[[list[Any]], Work]


def product(first: int, output: str | None = None, *, summed: bool = False) -> Formula:
    """Of the matrices or vectors at `first` and after it. A tensor before them is added."""

    def formula(arguments: list[Any]) -> Work:
        a, b = arguments[first : first + 2]
        batch = math.prod(a.shape[:-2])
        m, k = (1, *a.shape)[-2:]
        n = b.shape[-1] if len(b.shape) > 1 else 1
        results = m * n * (1 if summed else batch)
        flops = 2 * batch * m * n * k * _multiplies(a.dtype) + results * first
        written = results * width(output or a.dtype)
        return Work(flops, _read(arguments[: first + 2]) + written, a.dtype, (m, n, k))

    return formula


def scaled_product(arguments: list[Any]) -> Work:
    """Its narrow inputs give 16 bits or more. A float4 element holds two values."""
    work = product(0, "bfloat16")(arguments)
    return work._replace(flops=(work.flops or 0) * (2 if work.dtype.startswith("float4") else 1))


def grouped_product(arguments: list[Any]) -> Work:
    """Groups of unequal size lie side by side along one axis. Some of them may be empty."""
    a, b = arguments[:2]
    (m, k), n = a.shape[-2:], b.shape[-1]
    batch = a.shape[0] if len(a.shape) == len(b.shape) == 3 else 1
    read = sum(t.bytes // (t.shape[0] if len(t.shape) == 3 and batch == 1 else 1) for t in (a, b))
    return Work(2 * batch * m * n * k, read + batch * m * n * max(width(a.dtype), 2), a.dtype)


def convolution(arguments: list[Any]) -> Work:
    x, weight, bias, stride, padding, dilation, transposed, extra, groups = arguments[:9]

    def length(axis: int) -> int:
        step, pad, spread, more = (
            own[axis % len(own)] for own in (stride, padding, dilation, extra)
        )
        size, reach = x.shape[2 + axis], spread * (weight.shape[2 + axis] - 1) + 1
        if transposed:
            return int((size - 1) * step - 2 * pad + reach + more)
        return int((size + 2 * pad - reach) // step + 1)

    channels = weight.shape[1] * groups if transposed else weight.shape[0]
    results = x.shape[0] * channels * math.prod(map(length, range(len(x.shape) - 2)))
    flops = 2 * (x.elements if transposed else results) * math.prod(weight.shape[1:])
    flops += results if bias else 0
    return Work(flops, _read([x, weight, bias]) + results * width(x.dtype), x.dtype)


def convolution_backward(arguments: list[Any]) -> Work:
    gradient, x, weight = arguments[:3]
    of_input, of_weight, of_bias = arguments[10]
    each = 2 * (x if arguments[7] else gradient).elements * math.prod(weight.shape[1:])
    # Either gradient reads one of the input and the weight, and writes the like of the other.
    moved = gradient.bytes + (of_input + of_weight) * (x.bytes + weight.bytes)
    return Work(each * (of_input + of_weight) + of_bias * gradient.elements, moved, x.dtype)


def attention(
    causal: int, *, backward: bool = False, heads_first: bool = True, from_end: bool = False
) -> Formula:
    """`causal` is that flag's place. With `from_end` the mask lines up the last query and key.

    The backward pass has five products to the forward's two, since it makes the scores again.
    """

    def formula(arguments: list[Any]) -> Work:
        q, k, v = arguments[backward : backward + 3]
        (batch, heads, queries, depth), (_, _, keys, v_depth) = (
            t.shape if heads_first else (t.shape[0], t.shape[2], t.shape[1], t.shape[3])
            for t in (q, v)
        )
        pairs, square = 2 * queries * keys, min(queries, keys) ** 2
        if int(arguments[causal]) and not (from_end and queries == 1):
            pairs = pairs - square if (queries < keys) == from_end else square
        per_pair = 3 * depth + 2 * v_depth if backward else depth + v_depth
        moved = _read([q, k, v]) + batch * heads * queries * v_depth * width(q.dtype)
        return Work(batch * heads * pairs * per_pair, moved * (1 + backward), q.dtype)

    return formula


def passes(flops: int, reads: int = 1, writes: int = 1) -> Formula:
    """Work in proportion to the first argument, of whose size `reads` and `writes` tensors are."""

    def formula(arguments: list[Any]) -> Work:
        x = arguments[0]
        return Work(flops * x.elements, (reads + writes) * x.elements * width(x.dtype), x.dtype)

    return formula


def elementwise(flops: int = 1, output: str | None = None, inputs: int | None = None) -> Formula:
    """Only the first `inputs` tensors are read, since a further one is `out=`."""

    def formula(arguments: list[Any]) -> Work:
        given = tensors(arguments)[:inputs]
        results = math.prod(np.broadcast_shapes(*(tensor.shape for tensor in given)))
        dtype = _promoted(given)
        return Work(flops * results, _read(given) + results * width(output or dtype), dtype)

    return formula


def fill(arguments: list[Any]) -> Work:
    return Work(0, arguments[0].bytes, arguments[0].dtype)


def for_each(flops: int, written: int = 1) -> Formula:
    """Over lists of tensors, of which `written` are written too."""

    def formula(arguments: list[Any]) -> Work:
        first = arguments[0]
        elements = sum(tensor.elements for tensor in first)
        return Work(flops * elements, _read(arguments) + written * _read(first), first[0].dtype)

    return formula


def reduction(flops: int = 1) -> Formula:
    """The result counts where a list of axes tells its size. It is far smaller than the input."""

    def formula(arguments: list[Any]) -> Work:
        x = arguments[0]
        axes = next((each for each in arguments[1:3] if isinstance(each, list)), None)
        folded = math.prod(x.shape[axis] for axis in axes) if axes and x.shape else x.elements
        return Work(flops * x.elements, x.bytes + x.elements // folded * width(x.dtype), x.dtype)

    return formula


def pooling(arguments: list[Any]) -> Work:
    x, window, stride = arguments[:3]
    step = stride or window
    results = x.elements // (step[0] * step[-1])
    return Work(results * window[0] * window[-1], x.bytes + results * width(x.dtype), x.dtype)


def spreading(arguments: list[Any]) -> Work:
    """The backward pass of pooling: a gradient is spread over the like of the input."""
    gradient, x = arguments[:2]
    return Work(x.elements, gradient.bytes + x.elements * width(x.dtype), x.dtype)


def copy(arguments: list[Any]) -> Work:
    return Work(None, _read(arguments[:2]), arguments[0].dtype)


def concatenation(arguments: list[Any]) -> Work:
    parts = arguments[0]
    written = sum(part.elements for part in parts) * width(parts[0].dtype)
    return Work(None, _read(parts) + written, parts[0].dtype)


def _read(arguments: Sequence[Any]) -> int:
    return sum(tensor.bytes for tensor in tensors(list(arguments)))


def _multiplies(dtype: str) -> int:
    return 4 if dtype.startswith("complex") else 1


def _promoted(given: list[Tensor]) -> str:
    """As in PyTorch, a tensor with no axes does not widen the others."""
    ranked = [tensor.dtype for tensor in given if tensor.shape] or [given[0].dtype]
    return max(ranked, key=lambda dtype: ("float" in dtype or "complex" in dtype, width(dtype)))
