"""The record stream of a launched or attached process; native/launch/stream.h gives its form."""

import struct

from rocnb.collect.recording import Recording
from rocnb.errors import FileError

_HEAD = struct.Struct("<QQ")


def read_stream(data: bytes | bytearray) -> Recording | None:
    """A process can die at any byte, so only whole batches count. None if there is none."""
    view = memoryview(data)
    pieces: list[tuple[str, memoryview]] = []
    whole = position = 0
    while position + _HEAD.size <= len(view):
        layout_size, size = _HEAD.unpack_from(view, position)
        start = position + _HEAD.size + layout_size
        if start + size > len(view):
            break
        layout = str(view[position + _HEAD.size : start], "ascii", "replace")
        pieces.append((layout, view[start : start + size]))
        position = start + size
        if layout.startswith("status "):
            whole = len(pieces)
    try:
        recording = Recording(pieces[:whole])
        return recording if recording.rows("status") and recording.rows("processes") else None
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise FileError(
            f"A process's records are damaged ({error}). Check that the program does not write "
            "over memory that is not its own, and run it again."
        ) from error
