"""Marks, ranges and pauses. They cost almost nothing outside a profile."""

import contextlib
import contextvars
import ctypes
import functools
import inspect
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from typing_extensions import Self

from rocnb import _native
from rocnb.errors import OptionError
from rocnb.work import Work, declared

Function = TypeVar("Function", bound=Callable[..., Any])

# The collector looks for this in the context of each launch. New tasks inherit it.
_task_range: contextvars.ContextVar[object] = contextvars.ContextVar("rocnb", default=None)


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
    return str(name).replace("\0", "\\x00").encode(errors="backslashreplace")


def _current_task() -> object | None:
    asyncio = sys.modules.get("asyncio")
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None


def _open(name: str, nests: bool) -> Callable[[], object]:
    """Opens a range, and gives the function that closes it. A block's range `nests`."""
    text, roctx = _encoded(name), _roctx()
    if _native.active() and _current_task():
        return _open_in_task(text, nests)
    if nests and not (roctx and _current_task()):
        (roctx.roctxRangePushA if roctx else _native.push)(text)
        return roctx.roctxRangePop if roctx else _native.pop
    number = (roctx.roctxRangeStartA if roctx else _native.start_range)(text)
    return functools.partial(roctx.roctxRangeStop if roctx else _native.stop_range, number)


def _open_in_task(text: bytes, nests: bool) -> Callable[[], None]:
    number, token = _native.start_task_range(text, nests)
    outer = _task_range.get()
    _task_range.set(token or outer)

    def close() -> None:
        _native.stop_range(number)
        if _task_range.get() is token:  # and not in another task, or out of order
            _task_range.set(outer)

    return close


def _declare(name: str, work: Work | None) -> None:
    if work and (_native.active() or _preloaded_roctx()):
        mark(work.mark(str(name)))


class region:
    """A range on this thread or in this asyncio task, as a `with` block or a decorator.

    Around a generator it is a start/stop range, from its first step to its last.

    Args:
        name: Shown in `p.regions` and on the timeline. `--regions` selects by it.
        flops: The arithmetic of each entry. With this or `bytes`, `p.regions` has its rates.
        bytes: What each entry must read and write.
        dtype: The type whose peak `flops` is held against. The default is float16.

    Example:
        >>> with rocnb.region("gemm", flops=2 * m * n * k):
        ...     a @ b
    """

    def __init__(
        self,
        name: str,
        *,
        flops: float | None = None,
        bytes: float | None = None,
        dtype: Any = None,
    ) -> None:
        if callable(name):
            raise OptionError("A region needs a name.", 'Write @rocnb.region("name").')
        self._name, self._work = name, declared(flops, bytes, dtype)
        self._open: list[tuple[object, Callable[[], object]]] = []

    def __enter__(self) -> None:
        self._open.append((_current_task() or threading.get_ident(), _open(self._name, True)))
        _declare(self._name, self._work)

    def __exit__(self, *_: object) -> None:
        # Tasks and threads may share this object.
        owner, entries = _current_task() or threading.get_ident(), self._open[::-1]
        entry = next((entry for entry in entries if entry[0] == owner), entries[0])
        self._open.remove(entry)
        entry[1]()

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        async def awaited(*arguments: Any, **keywords: Any) -> Any:
            with self if _current_task() else StartedRegion(self._name, self._work):
                return await function(*arguments, **keywords)

        def iterated(*arguments: Any, **keywords: Any) -> Any:
            with StartedRegion(self._name, self._work):
                return (yield from function(*arguments, **keywords))

        if inspect.isasyncgenfunction(function):
            raise OptionError("Inside an async generator, use `with rocnb.region(name):`.")
        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = awaited
        elif inspect.isgeneratorfunction(function):
            wrapper = iterated
        return cast(Function, functools.wraps(function)(wrapper))


class StartedRegion:
    """A range that any thread can stop."""

    def __init__(self, name: str, work: Work | None = None) -> None:
        self._closers = [_open(name, False)]
        _declare(name, work)

    def stop(self) -> None:
        """End the range. A second call does nothing."""
        with contextlib.suppress(IndexError):  # already stopped
            self._closers.pop()()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_region(
    name: str, *, flops: float | None = None, bytes: float | None = None, dtype: Any = None
) -> StartedRegion:
    """Open a range that `.stop()` closes, from any thread.

    Args:
        name: Shown in `p.regions` and on the timeline. `--regions` selects by it.
        flops: Its arithmetic, as for `region`.
        bytes: What it must read and write.
        dtype: The type whose peak `flops` is held against.

    Example:
        >>> request = rocnb.start_region("request")
        >>> request.stop()
    """
    return StartedRegion(name, declared(flops, bytes, dtype))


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
