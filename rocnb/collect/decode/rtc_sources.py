"""Finds the strings that hiprtc and NVRTC may have compiled, since no file holds their source.

They are only candidates. One is shown if its checksum is in the kernel's line tables, or if
compiling it again gives the very same code.
"""

import ast
import contextlib
import gc
import hashlib
import linecache
import re
import sys
import warnings
from collections.abc import Iterable

from rocnb.arch.isa import Frames
from rocnb.arch.isa.rtc import Program
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.sources import read_sources

_KERNEL = "__global__"
_MOST_TRIED = 4  # each may cost a compilation


class RtcSources:
    """Looks in CuPy's kernels, the notebook's variables and cells, and the launching files."""

    def __init__(self, launching_files: Iterable[str]) -> None:
        cells = [file for file, entry in list(linecache.cache.items()) if _has_kernel(entry)]
        read = read_sources([*reversed(cells), *launching_files])
        pages = zip(read["file"], read["text"], strict=True)
        self._pages = {file: text for file, text in pages if _KERNEL in text}  # newest first
        variables = list(vars(sys.modules["__main__"]).values())
        values = [
            *reversed(variables),
            *(v for page in self._pages.values() for v in _literals(page)),
        ]
        texts = [text for text in map(_as_source, values) if text]
        self._programs = [*_of_cupy(variables, texts), *map(Program, texts)]

    def programs(self, *mangled: str) -> list[Program]:
        """Those that mention any of these functions, the likeliest first."""
        if not self._programs:
            return []
        names = (re.search(r"(\w+)(?:[<(](?!anonymous)|$)", kernel_name(name)) for name in mangled)
        words = {name[1] for name in names if name}
        found = (one for one in self._programs if words.intersection(re.findall(r"\w+", one.text)))
        return list(dict.fromkeys(found))[:_MOST_TRIED]

    def moved(self, chains: set[Frames], files: set[str], text: str) -> dict[Frames, Frames]:
        """Moves the frames in `files`, whose source is `text`, to the lines where it is written."""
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
                (home, line and line + above) if file in files else (file, line)
                for file, line in chain
            )
            for chain in chains
        }


def _has_kernel(entry: tuple[object, ...]) -> bool:
    match entry:
        case (_, None, list(lines), _):
            return any(_KERNEL in line for line in lines)
    return False


def _as_source(value: object) -> str | None:
    # Not isinstance, which would wake lazy proxies.
    if type(value) is bytes and len(value) < 1 << 21 and _KERNEL.encode() in value:
        return value.decode(errors="replace")
    return value if type(value) is str and len(value) < 1 << 21 and _KERNEL in value else None


def _literals(python: str) -> list[object]:
    with warnings.catch_warnings(), contextlib.suppress(SyntaxError, ValueError):
        warnings.simplefilter("ignore")  # the user has seen them once
        return [
            node.value for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Constant)
        ]
    return []


def _of_cupy(variables: list[object], texts: list[str]) -> list[Program]:
    """Each RawKernel's program, and then each text as CuPy would compile it."""
    programs: list[Program] = []
    if (cupy := sys.modules.get("cupy")) is None:
        return programs
    # These are CuPy's private names. Without them, kernels compiled with -g still have source.
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        kernels = [one for one in (*variables, *gc.get_objects()) if type(one) is cupy.RawKernel]
        states = [kernel.__getstate__() for kernel in kernels]
        given = [(s["code"], s["options"], s["name_expressions"]) for s in states if s["code"]]
        is_hip = cupy.cuda.runtime.is_hip and bool(given or texts)
        folders = getattr(cupy._environment, "_get_hipcc_include_dirs", list)() if is_hip else ()
        for text, options, names in (*given, *((text, (), ()) for text in texts)):
            options = cupy._core.core.assemble_cupy_compiler_options(options)
            options += tuple(f"-I{folder}" for folder in folders)
            programs.append(Program(text, options, tuple(names or ()), by_cupy=True))
    return programs
