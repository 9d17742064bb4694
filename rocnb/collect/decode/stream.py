"""The record stream of a launched or attached process; native/launch/stream.h gives its form."""

import struct
import zlib

from rocnb.collect.decode.recording import Recording

_HEAD = struct.Struct("<QII")


def read_stream(data: bytes | bytearray) -> Recording | None:
    """The batches before the first that is cut short or damaged. None if there is none."""
    view = memoryview(data)
    pieces: list[tuple[str, memoryview]] = []
    whole = position = 0
    while position + _HEAD.size <= len(view):
        size, layout_size, checksum = _HEAD.unpack_from(view, position)
        start = position + _HEAD.size + layout_size
        body = view[position + _HEAD.size : start + size]
        lengths = view[position : position + _HEAD.size - 4]
        if start + size > len(view) or zlib.adler32(body, zlib.adler32(lengths)) != checksum:
            break
        layout = str(body[:layout_size], "ascii")
        pieces.append((layout, body[layout_size:]))
        position = start + size
        if layout.startswith("status "):
            whole = len(pieces)
    return Recording(pieces[:whole]) if whole else None
