"""Decode a trace a piece at a time, so that its gigabytes of text are never held at once."""

import re
from pathlib import Path

import msgspec

from rocnb.formats.common import files
from rocnb.formats.kineto.events import Event, Trace, detach
from rocnb.formats.kineto.strings import mended

_PIECE_BYTES = 1 << 18
_OPENING = re.compile(rb'"traceEvents"\s*:\s*\[')
_LAST_COMMA = re.compile(rb".*\}\s*(,)\s*\{", re.DOTALL)


def decode_trace(path: Path) -> Trace:
    text, enough = bytearray(), _PIECE_BYTES
    events: list[Event] = []
    for chunk in files.chunks(path):
        text += chunk
        if len(text) >= enough:
            events += detach(_take_events(text))
            enough = max(_PIECE_BYTES, 2 * len(text))
    trace = files.decode_text(text, Trace, mended)
    events += detach(trace.events)
    trace.events = events
    return trace


def _take_events(text: bytearray) -> list[Event]:
    """Removes whole events from the front of the array, and leaves the rest a valid trace."""
    opening = _OPENING.search(text)
    last = opening and _LAST_COMMA.match(text, opening.end())
    if not opening or not last:
        return []
    with memoryview(text) as whole:
        piece = b"".join([b"[", whole[opening.end() : last.start(1)], b"]"])
    try:
        events = files.decode_text(piece, list[Event], mended)
    except msgspec.DecodeError:  # that comma is not between events; damage shows at the end
        return []
    del text[opening.end() : last.end(1)]
    return events
