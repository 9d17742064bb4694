"""Point a Triton kernel's frames at the cells that define it now.

Triton's cache keeps the file names of the first compilation: a dead process's folder, or a cell
that has since been edited. Its key includes each function's first line, so line numbers hold.
"""

import contextlib
import gc
import linecache
import re
import sys
from typing import Any

from rocnb.arch.isa import Bytes, Frames
from rocnb.capture.frames import is_library


class TritonNames:
    """Knows the `@triton.jit` functions that the process has now, if they are `needed`."""

    def __init__(self, needed: bool) -> None:
        self._binaries: list[tuple[Any, list[bytes]]] = []
        if needed and "triton.runtime.jit" in sys.modules:
            jit = sys.modules["triton.runtime.jit"].JITFunction
            # An instance refers to its class, and this search is far faster than one in Python.
            referring = gc.get_referrers(jit, *jit.__subclasses__())
            functions = (found for found in referring if _is_jit(found) and hasattr(found, "fn"))
            self._binaries = [(function, _binaries(function)) for function in functions]

    def renamed(self, image: Bytes, chains: set[Frames]) -> dict[Frames, Frames]:
        """Returns each chain with its present file names, or nothing if Triton did not build it."""
        owners = [f for f, built in self._binaries if any(image[: len(b)] == b for b in built)]
        if not owners:
            return {}
        # A cell that ran again left an older function with the same code.
        recency = {file: place for place, file in enumerate(list(linecache.cache))}
        kernel = max(owners, key=lambda f: (_is_current(f), recency.get(_file(f), -1)))
        return present_files(kernel, chains)


def present_files(kernel: Any, chains: set[Frames]) -> dict[Frames, Frames]:
    """Returns each chain of a `@triton.jit` function with its present file names."""
    if not _is_jit(kernel):
        return {}
    functions = _with_callees(kernel)
    return {chain: _rename(functions, chain) for chain in chains}


def _is_jit(value: object) -> bool:
    # Not isinstance, which would wake lazy proxies.
    return issubclass(type(value), sys.modules["triton.runtime.jit"].JITFunction)


def _binaries(function: Any) -> list[bytes]:
    caches = [entry[0] for entry in getattr(function, "device_caches", {}).values()]
    caches += getattr(function, "cache", {}).values()  # before Triton 3.3
    binaries = (getattr(built, "kernel", None) for cache in caches for built in cache.values())
    return [binary for binary in binaries if isinstance(binary, bytes)]


def _file(function: Any) -> str:
    return str(function.fn.__code__.co_filename)


def _is_current(function: Any) -> bool:
    bound = function.fn.__globals__.get(function.fn.__name__)
    # Through autotune and heuristics.
    while bound is not function and type(bound).__module__ == "triton.runtime.autotuner":
        bound = getattr(bound, "fn", None)
    return bound is function


def _with_callees(kernel: Any) -> list[Any]:
    reached = [kernel]
    for function in reached:
        plain = function.fn
        values = [plain.__globals__.get(name) for name in plain.__code__.co_names]
        with contextlib.suppress(ValueError):  # a closure's variable that was deleted
            values += [cell.cell_contents for cell in plain.__closure__ or ()]
        for value in values:
            if _is_jit(value) and not any(value is known for known in reached):
                reached.append(value)
    return reached


def _rename(functions: list[Any], frames: Frames) -> Frames:
    """The outermost frame is the kernel's. Each other is in a function that its caller names."""
    renamed: list[tuple[str, int | None]] = []
    for file, line in reversed(frames):
        if not renamed:
            # Older Triton gives NVIDIA's code no inlined frames, so this may be a library's.
            file = file if is_library(file) else _file(functions[0])
        elif line and not is_library(file):
            call = linecache.getline(renamed[-1][0], renamed[-1][1] or 0)
            spanning = [f for f in functions[1:] if _spans(f, line)]
            named = [f for f in spanning if f.fn.__name__ in re.findall(r"\w+", call)]
            files = {_file(f) for f in named or spanning}
            # A function of an imported module is not among the callees, and keeps its name.
            if len(files) == 1 and (named or not linecache.getline(file, line)):
                file = files.pop()
        renamed.append((file, line))
    return tuple(reversed(renamed))


def _spans(function: Any, line: int) -> bool:
    code = function.fn.__code__
    last = max(line or 0 for _, _, line in code.co_lines())
    return bool(code.co_firstlineno <= line <= last)
