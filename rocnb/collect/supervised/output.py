"""A program's output, passed on to Python's streams in batches.

In a notebook each flush is a message, and a front end that falls behind loses some.
"""

import codecs
import contextlib
import os
import selectors
import time
import tty
from typing import TextIO

_TAIL_CHARACTERS = 2000
_BATCH_SECONDS = 0.1
_BATCH_CHARACTERS = 1 << 20


class Output:
    def __init__(self) -> None:
        self.tail = ""
        self._pipes = selectors.DefaultSelector()
        self._waiting: dict[TextIO, list[str]] = {}
        self._size, self._due = 0, 0.0

    def add(self, ends: tuple[int, int], to: TextIO) -> int:
        """Takes a pipe or a terminal, and gives its end for the program."""
        reading, writing = ends
        if os.isatty(writing):
            tty.setraw(writing)
        decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._pipes.register(reading, selectors.EVENT_READ, (to, decoder))
        return writing

    def pump(self, seconds: float) -> bool:
        """Waits for that long at most. True if anything came."""
        ready = self._pipes.select(seconds)
        for key, _ in ready:
            to, decoder = key.data
            data = b""
            with contextlib.suppress(OSError):  # how a terminal says that its last writer has gone
                data = os.read(key.fd, 1 << 16)
            text = decoder.decode(data, not data)
            self.tail = (self.tail + text)[-_TAIL_CHARACTERS:]
            self._waiting.setdefault(to, []).append(text)
            self._size += len(text)
            if not data:
                os.close(self._pipes.unregister(key.fd).fd)
        if self._size >= _BATCH_CHARACTERS or (self._size and time.monotonic() >= self._due):
            self._flush()
        return bool(ready)

    def close(self) -> None:
        for key in self._pipes.get_map().values():
            os.close(key.fd)
        self._pipes.close()
        self._flush()

    def _flush(self) -> None:
        waiting, self._waiting, self._size = self._waiting, {}, 0
        for to, texts in waiting.items():
            encoding = to.encoding or "utf-8"
            text = "".join(texts).encode(encoding, "backslashreplace").decode(encoding)
            # IPython's wrapper would keep a copy of it all for as long as the kernel lives.
            is_kept = "_tee" in getattr(to.write, "__qualname__", "")
            type(to).write(to, text) if is_kept else to.write(text)
            to.flush()
        self._due = time.monotonic() + _BATCH_SECONDS
