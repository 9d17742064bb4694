"""Perfetto's track events, as protocol buffers.

The few messages are encoded here, since the protobuf package pins versions that clash with those
of machine-learning environments. Field numbers are those of perfetto_trace.proto.
"""

import functools
import itertools
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

_BEGIN, _END, _INSTANT, _COUNTER = 1, 2, 3, 4
_CLEARS_STATE, _NEEDS_STATE = 1, 2
_CATEGORY, _NAME, _ARGUMENT_NAME, _ARGUMENT_TEXT = 1, 2, 3, 29  # tables of InternedData


class Slice(NamedTuple):
    start: int
    end: int | None  # None for an instant
    name: str
    arguments: Mapping[str, Any]
    flows: Sequence[int] = ()


def _varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    pieces = bytearray()
    while number > 127:
        pieces.append(number & 127 | 128)
        number >>= 7
    pieces.append(number)
    return bytes(pieces)


_short_varint = functools.lru_cache(maxsize=4096)(_varint)


def _integer(field: int, number: int) -> bytes:
    return _short_varint(field << 3) + _varint(number)


def _bytes(field: int, data: bytes) -> bytes:
    return _short_varint(field << 3 | 2) + _short_varint(len(data)) + data


def _text(field: int, text: str) -> bytes:
    return _bytes(field, text.encode(errors="replace"))


def _fixed(field: int, layout: str, number: float) -> bytes:
    return _short_varint(field << 3 | 1) + struct.pack(layout, number)


class TraceWriter:
    """One sequence of packets. A name is written once, however many slices have it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._uuids = itertools.count(1)
        self._interned: dict[tuple[int, str], int] = {}
        self._argument = functools.lru_cache(maxsize=65536)(self._encode_argument)
        self._trailer = _integer(10, 1) + _integer(13, _NEEDS_STATE)
        file.write(_bytes(1, _integer(10, 1) + _integer(13, _CLEARS_STATE)))

    def process(self, pid: int, name: str) -> int:
        return self._track(_bytes(3, _integer(1, pid) + _text(6, name)))

    def thread(self, pid: int, tid: int, name: str) -> int:
        return self._track(_bytes(4, _integer(1, pid) + _integer(2, tid) + _text(5, name)))

    def track(self, parent: int, name: str, *, counter: bool = False) -> int:
        return self._track(_integer(5, parent) + _text(2, name) + _bytes(8, b"") * counter)

    def slices(self, track: int, category: str, slices: Iterable[Slice]) -> None:
        """`slices` are in order of start, and any two are apart or nested."""
        on_track = _integer(11, track)
        kinds = {kind: _integer(9, kind) + on_track for kind in (_BEGIN, _END, _INSTANT)}
        in_category = _integer(3, self._intern(_CATEGORY, category))
        open_ends: list[int] = []
        for start, end, name, arguments, flows in slices:
            while open_ends and open_ends[-1] <= start:
                self._event(open_ends.pop(), kinds[_END])
            parts = [
                kinds[_INSTANT if end is None else _BEGIN],
                in_category,
                _integer(10, self._intern(_NAME, name)),
                *itertools.starmap(self._argument, arguments.items()),
                *(_fixed(47, "<Q", flow) for flow in flows),
            ]
            self._event(start, b"".join(parts))
            if end is not None:
                open_ends.append(end)
        for end in reversed(open_ends):
            self._event(end, kinds[_END])

    def readings(self, track: int, readings: Iterable[tuple[int, float]]) -> None:
        on_track = _integer(9, _COUNTER) + _integer(11, track)
        for time, value in readings:
            self._event(time, on_track + _fixed(44, "<d", value))

    def _track(self, description: bytes) -> int:
        uuid = next(self._uuids)
        self._packet(_bytes(60, _integer(1, uuid) + description))
        return uuid

    def _event(self, time: int, event: bytes) -> None:
        self._packet(_integer(8, time) + _bytes(11, event))

    def _packet(self, fields: bytes) -> None:
        self._file.write(_bytes(1, fields + self._trailer))

    def _intern(self, table: int, text: str) -> int:
        if (table, text) not in self._interned:
            number = self._interned[table, text] = len(self._interned) + 1
            self._packet(_bytes(12, _bytes(table, _integer(1, number) + _text(2, text))))
        return self._interned[table, text]

    def _encode_argument(self, name: str, value: int | str | None) -> bytes:
        if value is None:
            return b""
        if isinstance(value, str):
            held = _integer(17, self._intern(_ARGUMENT_TEXT, value))
        else:
            held = _integer(4, value)
        return _bytes(4, _integer(1, self._intern(_ARGUMENT_NAME, name)) + held)
