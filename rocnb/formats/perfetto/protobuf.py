"""Protocol buffers, encoded a column at a time. A field whose value is missing is left out.

The protobuf package pins versions that clash with those of machine-learning environments, and it
would run Python for each event.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Encoded = Any  # an Arrow array with the bytes of each row, or a scalar with those of every row
_BYTES = pa.large_binary()
_NOTHING = pa.scalar(b"", _BYTES)
_VARINT, _FIXED, _SIZED = 0, 1, 2


def integer(field: int, numbers: Any) -> Encoded:
    return _strictly(_tag(field, _VARINT), _varints(numbers))


def fixed(field: int, numbers: NDArray[Any], counts: NDArray[Any] | None = None) -> Encoded:
    """Of 64 bits. With `counts`, each row has that many of the numbers."""
    tag = np.frombuffer(_tag(field, _FIXED).as_py(), np.uint8)
    values = numbers.astype(numbers.dtype.newbyteorder("<")).view(np.uint8).reshape(-1, 8)
    fields = np.hstack([np.broadcast_to(tag, (len(values), len(tag))), values])
    counts = np.ones(len(values), np.int64) if counts is None else counts
    return _from_sizes(fields.ravel(), counts * fields.shape[1])


def text(field: int, texts: Iterable[str]) -> Encoded:
    return message(field, pa.array([one.encode(errors="replace") for one in texts], _BYTES))


def message(field: int, *parts: Encoded) -> Encoded:
    body = joined(*parts) if parts else _NOTHING
    return _strictly(_tag(field, _SIZED), _varints(pc.binary_length(body)), body)


def joined(*parts: Encoded) -> Encoded:
    return pc.binary_join_element_wise(*parts, _NOTHING, null_handling="replace")


def taken(encoded: Encoded, rows: NDArray[Any]) -> Encoded:
    """Missing where a row is -1."""
    return encoded.take(pa.array(rows, mask=rows < 0))


def where(present: NDArray[np.bool_], encoded: Encoded) -> Encoded:
    return pc.if_else(pa.array(present), encoded, pa.scalar(None, _BYTES))


def as_bytes(encoded: Encoded) -> Any:
    """All rows, end to end."""
    if isinstance(encoded, pa.Scalar):
        return encoded.as_buffer()
    rows = pa.LargeListArray.from_arrays([0, len(encoded)], encoded)
    return pc.binary_join(rows, _NOTHING)[0].as_buffer()


def _strictly(*parts: Encoded) -> Encoded:
    return pc.binary_join_element_wise(*parts, _NOTHING)


def _tag(field: int, wire_type: int) -> Encoded:
    return _varints(field << 3 | wire_type)


def _varints(numbers: Any) -> Encoded:
    if isinstance(numbers, int | pa.Scalar):
        return _varints([numbers if isinstance(numbers, int) else numbers.as_py()])[0]
    values = np.asarray(numbers).astype(np.int64).view(np.uint64)
    widest = max(-(-int(values.max(initial=0)).bit_length() // 7), 1)
    rest = values[:, None] >> np.arange(0, 7 * widest, 7, dtype=np.uint64)
    groups, used = rest.astype(np.uint8) & 127, rest > 0
    groups[:, :-1] |= used[:, 1:].view(np.uint8) << 7
    used[:, 0] = True
    return _from_sizes(groups[used], used.sum(axis=1))


def _from_sizes(data: NDArray[Any], sizes: NDArray[Any]) -> Encoded:
    offsets = np.append(0, np.cumsum(sizes, dtype=np.int64))
    return pa.Array.from_buffers(_BYTES, len(sizes), [None, *map(pa.py_buffer, (offsets, data))])
