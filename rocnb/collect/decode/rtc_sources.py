"""Finds the strings that hiprtc and NVRTC may have compiled, since no file holds their source.

They are only candidates. One is shown only if compiling it again gives the very same code.
"""

import ast
import contextlib
import functools
import gc
import hashlib
import itertools
import linecache
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from rocnb.arch.isa import Frames
from rocnb.arch.isa.rtc import FILE_NAME, Program
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.sources import MAX_FILE_BYTES, read_sources

_KERNEL = "__global__"
_MOST_TRIED = 6  # each may cost a compilation
# Options that change the code, and that neither write a file nor run anything.
_OPTION = re.compile(
    r"""-[DUI].+ | -O\w | -[gG] | --?std=.+ | -[fm](no-)?[\w-]*(math|fp|denormals|unroll)[\w=-]*
    | --?(use_fast_math|(ftz|fmad|prec-div|prec-sqrt|maxrregcount)=\w+)""",
    re.VERBOSE,
)


class RtcSources:
    """Looks in CuPy's kernels, the notebook's variables and cells, and the launching files."""

    def __init__(self, launching_files: Iterable[str]) -> None:
        cells = [file for file, entry in list(linecache.cache.items()) if _has_kernel(entry)]
        read = read_sources([*reversed(cells), *launching_files])
        # Newest first.
        self._pages = {file: one.text for file, one in read.items() if _KERNEL in one.text}
        variables = list(vars(sys.modules["__main__"]).values())[::-1]
        literals = {page: _literals(page) for page in self._pages.values()}
        lists = [one for one in variables if type(one) in (list, tuple) and len(one) < 64]
        in_variables = _options(itertools.chain(*lists))
        self._programs = _cupy_kernels(variables)
        for text in _texts([*variables, *itertools.chain(*literals.values())]):
            if _KERNEL in text:
                # Nothing keeps the options, but they are usually written beside the source.
                beside = next((own for own in literals.values() if text in _texts(own)), ())
                options = (_options(beside), in_variables, ())
                self._programs += [Program(text, own) for own in options]
                self._programs += _as_cupy(text, options[0], ())

    def programs(self, *mangled: str) -> list[Program]:
        """Those that mention any of these functions, the likeliest first."""
        if not self._programs:
            return []
        names = (re.search(r"(\w+)(?:[<(](?!anonymous)|$)", kernel_name(name)) for name in mangled)
        words = {name[1] for name in names if name}
        found = (one for one in self._programs if words.intersection(re.findall(r"\w+", one.text)))
        return list(dict.fromkeys(found))[:_MOST_TRIED]

    def moved(self, chains: set[Frames], text: str) -> dict[Frames, Frames]:
        """Moves the frames of the recompiled `text` to the lines where it is written."""
        for home, page in self._pages.items():  # noqa: B007
            if (at := page.find(text)) >= 0:
                above = page.count("\n", 0, at)
                break
        else:  # the string was put together, or has escapes
            digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
            home, above = f"/rocnb/kernels-{digest}.cu", 0
            linecache.cache[home] = (len(text), None, text.splitlines(keepends=True), home)
        return {
            chain: tuple(
                (home, line and line + above) if file.endswith(FILE_NAME) else (file, line)
                for file, line in chain
            )
            for chain in chains
        }


def _has_kernel(entry: tuple[object, ...]) -> bool:
    match entry:
        case (_, None, list(lines), _):
            return any(_KERNEL in line for line in lines)
    return False


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        # Not isinstance, which would wake lazy proxies.
        if type(value) in (str, bytes) and len(value) <= MAX_FILE_BYTES:
            yield value if type(value) is str else value.decode(errors="replace")


def _options(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(filter(_OPTION.fullmatch, _texts(values)))


@functools.lru_cache(maxsize=32)
def _literals(python: str) -> list[object]:
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError):
        warnings.simplefilter("ignore")  # the user has seen them once
        return [
            node.value for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Constant)
        ]
    return []


def _cupy_kernels(variables: list[Any]) -> list[Program]:
    """The program of each RawKernel, those in variables first."""
    kind = getattr(sys.modules.get("cupy"), "RawKernel", None)
    kernels = [one for one in (*variables, *gc.get_objects()) if type(one) is kind] if kind else []
    return [
        program
        for state in (kernel.__getstate__() for kernel in kernels)
        if state.get("code")
        for program in _as_cupy(state["code"], state["options"], state.get("name_expressions"))
    ]


def _as_cupy(text: str, options: tuple[str, ...], names: Iterable[str] | None) -> list[Program]:
    """The program as CuPy would compile it, if CuPy is in use and its private names still hold."""
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cupy = sys.modules["cupy"]
        options = cupy._core.core.assemble_cupy_compiler_options(options)
        if cupy.cuda.runtime.is_hip:
            folders: list[str] = getattr(cupy._environment, "_get_hipcc_include_dirs", list)()
            options += tuple(f"-I{folder}" for folder in folders)
        return [Program(text, options, tuple(names or ()), by_cupy=True)]
    return []
