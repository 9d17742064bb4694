"""Whether a Python file still has the text that ran."""

import functools
import gc
import linecache
import os
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from types import CodeType, FunctionType

import psutil

from rocnb import _native
from rocnb.collect.decode.recording import Recording

# Whether these lines of a file ran with this text.
Ran = Callable[[str, str, Collection[int]], bool]

# Files that all of their code agreed with. That holds until they change again.
_unedited: set[tuple[str, float]] = set()


def ran_in(*recordings: Recording) -> Ran:
    checks = list(map(_ran_in, recordings))
    return lambda file, text, lines: all(check(file, text, lines) for check in checks)


def ran_here() -> Ran:
    """For code that this process has compiled, outside any profile."""
    return functools.partial(_ran_here, time.time())


def _ran_in(recording: Recording) -> Ran:
    for process in recording.rows("processes"):
        return functools.partial(_ran_elsewhere, process["began_ns"] / 1e9)
    age_ns = _native.now_ns() - recording.rows("status")[0]["start_ns"]
    return functools.partial(_ran_here, time.time() - age_ns / 1e9)


def changed_at(file: str) -> float:
    """0 for a cell. A file that was moved or copied into place keeps its older `mtime`."""
    try:
        return os.stat(file).st_ctime
    except (OSError, ValueError):
        return 0


def _ran_elsewhere(began: float, file: str, text: str, lines: Collection[int]) -> bool:
    """Inductor writes its files as the program runs, and names each after its contents."""
    return changed_at(file) <= began or "/torchinductor_" in file


def _ran_here(profile_began: float, file: str, text: str, lines: Collection[int]) -> bool:
    """The code that this process holds tells what ran, however the file has changed."""
    changed = changed_at(file)
    if changed < process_began() or (file, changed) in _unedited or cell_text(file):
        return True
    present = _compiled(file, text)
    stale, held = _stale_lines(file, present)
    if stale:  # a reloaded module leaves its old functions as garbage
        gc.collect()
        stale, held = _stale_lines(file, present)
    if not stale and changed < profile_began:
        _unedited.add((file, changed))
    # A module's top level is gone once it has run, so then only the file's age can tell.
    return stale.isdisjoint(lines) and (changed < profile_began or held.issuperset(lines))


@functools.cache
def process_began() -> float:
    return float(psutil.Process().create_time()) - 1  # it is known to about a second


def cell_text(file: str) -> str | None:
    """An entry with no modification time was put there by a shell, and is on no disk."""
    match linecache.cache.get(file):
        case (_, None, lines, _):
            return "".join(lines)
    return None


def _stale_lines(file: str, present: Collection[object]) -> tuple[set[int], set[int]]:
    """The lines of held code that the file no longer gives, and the lines of all held code."""
    held = [one.__code__ for one in gc.get_objects() if type(one) is FunctionType]
    for frame in sys._current_frames().values():
        while frame:
            held.append(frame.f_code)
            frame = frame.f_back  # type: ignore[assignment]
    stale: set[int] = set()
    covered: set[int] = set()
    for code in _nested(code for code in held if code.co_filename == file):
        lines = {line for _, _, line in code.co_lines() if line}
        covered |= lines
        stale |= set() if _key(code) in present else lines
    return stale, covered


@functools.lru_cache(maxsize=16)
def _compiled(file: str, text: str) -> frozenset[object]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return frozenset(map(_key, _nested([compile(text, file, "exec", dont_inherit=True)])))
    except (SyntaxError, ValueError, RecursionError):
        return frozenset()


def _nested(codes: Iterable[CodeType]) -> Iterator[CodeType]:
    for code in codes:
        yield code
        yield from _nested(one for one in code.co_consts if isinstance(one, CodeType))


def _key(code: CodeType) -> object:
    """Python 3.10 leaves the lines out when it compares code."""
    return code, tuple(code.co_lines())
