"""Marks, ranges and pauses. They cost almost nothing outside a profile."""

import contextlib
import ctypes
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from typing_extensions import Self

from rocnb import _native
from rocnb.errors import OptionError

Function = TypeVar("Function", bound=Callable[..., Any])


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


class region:
    """A range on this thread, as a `with` block or a decorator.

    Around a coroutine or a generator it is a start/stop range, from its first step to its last.

    Args:
        name: Shown in `p.regions` and on the timeline. `--regions` selects by it.

    Example:
        >>> with rocnb.region("attention"):
        ...     attend(q, k, v)
    """

    def __init__(self, name: str) -> None:
        if callable(name):
            raise OptionError("A region needs a name.", 'Write @rocnb.region("name").')
        self._name = name
        self._pops: list[Callable[[], object]] = []

    def __enter__(self) -> None:
        roctx = _roctx()
        self._pops.append(roctx.roctxRangePop if roctx else _native.pop)
        (roctx.roctxRangePushA if roctx else _native.push)(_encoded(self._name))

    def __exit__(self, *_: object) -> None:
        self._pops.pop()()

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **keywords: Any) -> Any:
            with region(self._name):
                return function(*arguments, **keywords)

        async def awaited(*arguments: Any, **keywords: Any) -> Any:
            with StartedRegion(self._name):
                return await function(*arguments, **keywords)

        def iterated(*arguments: Any, **keywords: Any) -> Any:
            with StartedRegion(self._name):
                return (yield from function(*arguments, **keywords))

        if inspect.isasyncgenfunction(function):
            raise OptionError("Inside an async generator, use `with rocnb.start_region(name):`.")
        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = awaited
        elif inspect.isgeneratorfunction(function):
            wrapper = iterated
        return cast(Function, functools.wraps(function)(wrapper))


class StartedRegion:
    """A range that any thread can stop."""

    def __init__(self, name: str) -> None:
        roctx = _roctx()
        start = roctx.roctxRangeStartA if roctx else _native.start_range
        self._stop: Callable[[int], None] = roctx.roctxRangeStop if roctx else _native.stop_range
        self._open = [start(_encoded(name))]

    def stop(self) -> None:
        """End the range. A second call does nothing."""
        with contextlib.suppress(IndexError):  # already stopped
            self._stop(self._open.pop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_region(name: str) -> StartedRegion:
    """Open a range that `.stop()` closes, from any thread.

    Args:
        name: Shown in `p.regions` and on the timeline. `--regions` selects by it.

    Example:
        >>> request = rocnb.start_region("request")
        >>> request.stop()
    """
    return StartedRegion(name)


def mark(text: str) -> None:
    """Note one moment.

    Args:
        text: Shown in `p.markers` and on the timeline.

    Example:
        >>> rocnb.mark("checkpoint loaded")
    """
    roctx = _roctx()
    (roctx.roctxMarkA if roctx else _native.mark)(_encoded(text))


def pause() -> None:
    """Record nothing, on any thread, until `resume`.

    Example:
        >>> rocnb.pause()
        >>> load_checkpoint()
        >>> rocnb.resume()
    """
    if roctx := _roctx():
        roctx.roctxProfilerPause(0)
    else:
        _native.pause()


def resume() -> None:
    """Record again, after `pause`.

    Example:
        >>> rocnb.pause()
        >>> load_checkpoint()
        >>> rocnb.resume()
    """
    if roctx := _roctx():
        roctx.roctxProfilerResume(0)
    else:
        _native.resume()
