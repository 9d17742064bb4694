"""Marks, ranges and pauses. They cost almost nothing outside a profile."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Self

from rocnb import _native


@functools.cache
def _preloaded_roctx() -> ctypes.CDLL | None:
    """rocprofv3 preloads its ROCTx, and sees our regions only through that."""
    process = ctypes.CDLL(None)
    if not hasattr(process, "roctxProfilerPause"):
        return None
    process.roctxRangeStartA.restype = ctypes.c_uint64
    for function in (
        process.roctxRangeStop,
        process.roctxProfilerPause,
        process.roctxProfilerResume,
    ):
        function.argtypes = [ctypes.c_uint64]
    return process


def _roctx() -> ctypes.CDLL | None:
    """Our own session is told directly, which works on every device."""
    return None if _native.active() else _preloaded_roctx()


def _encoded(name: str) -> bytes:
    return str(name).encode(errors="backslashreplace")


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """A range on this thread, as a `with` block or a decorator."""
    roctx = _roctx()
    push, pop = (
        (roctx.roctxRangePushA, roctx.roctxRangePop) if roctx else (_native.push, _native.pop)
    )
    push(_encoded(name))
    try:
        yield
    finally:
        pop()


class StartedRegion:
    """A range that any thread can stop."""

    def __init__(self, name: str) -> None:
        roctx = _roctx()
        start = roctx.roctxRangeStartA if roctx else _native.start_range
        self._stop: Callable[[int], None] = roctx.roctxRangeStop if roctx else _native.stop_range
        self._open = [start(_encoded(name))]

    def stop(self) -> None:
        with contextlib.suppress(IndexError):  # already stopped
            self._stop(self._open.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_region(name: str) -> StartedRegion:
    """Open a range that `.stop()` closes, from any thread."""
    return StartedRegion(name)


def mark(text: str) -> None:
    """Note one moment."""
    roctx = _roctx()
    (roctx.roctxMarkA if roctx else _native.mark)(_encoded(text))


def pause() -> None:
    """Record nothing, on any thread, until `resume`."""
    if roctx := _roctx():
        roctx.roctxProfilerPause(0)
    else:
        _native.pause()


def resume() -> None:
    """Record again, after `pause`."""
    if roctx := _roctx():
        roctx.roctxProfilerResume(0)
    else:
        _native.resume()
