"""Triton's intermediate code, with each row's place in the source in place of its annotations."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from rocnb.arch.isa import Frames
from rocnb.capture.frames import format_frames
from rocnb.collect.decode.installed import local_user_frame
from rocnb.collect.triton.files import present_files

FORMS = {"TTGIR": "ttgir", "LLVM IR": "llir"}

_LOC = re.compile(r' loc\((?:[^()"]|"[^"]*"|\((?:[^()"]|"[^"]*")*\))*\)')
_IN_LOC = re.compile(r'"([^"]*)":(\d+):\d+|(#loc\d*)')
_DEBUG = re.compile(r",? !dbg (!\d+)")

Rows = Iterator[tuple[str, Frames]]


def placed_rows(kernel: Any, form: str) -> Iterator[tuple[str, str | None, int | None]]:
    text = kernel.asm.get(FORMS[form], "")
    rows = list(_mlir(text) if form == "TTGIR" else _llvm(text))
    present = present_files(getattr(kernel.src, "fn", None), {frames for _, frames in rows})
    for row, frames in rows:
        if row.strip():
            yield row, *local_user_frame(format_frames(present.get(frames, frames)))


def _mlir(text: str) -> Rows:
    aliases = dict(re.findall(r"(?m)^(#loc\d*) = (.*)", text))

    @functools.cache
    def frames(location: str) -> Frames:
        """A call site names its callee first."""
        found: list[Any] = []
        for file, line, alias in _IN_LOC.findall(location):
            found += frames(aliases.get(alias, "")) if alias else [(file, int(line) or None)]
        return tuple(found)

    for row in text.splitlines():
        if not row.startswith("#loc"):
            yield _LOC.sub("", row), frames("".join(_LOC.findall(row)[-1:]))


def _llvm(text: str) -> Rows:
    nodes = dict(re.findall(r"(?m)^(!\d+) = (.*)", text))

    def fields(node: str) -> Callable[[str], str]:
        found = dict(re.findall(r'(\w+): ("[^"]*"|[^,)]*)', nodes.get(node, "")))
        return lambda name: found.get(name, "").strip('"')

    @functools.cache
    def frames(node: str) -> Frames:
        own = fields(node)
        if not own("line"):
            return ()
        file = fields(own("file") or fields(own("scope"))("file"))
        path = "/".join(filter(None, [file("directory"), file("filename")]))
        return ((path, int(own("line")) or None), *frames(own("inlinedAt")))

    for row in text.splitlines():
        if not row.startswith(("!", "; ", "source_filename", "target ")):
            yield _DEBUG.sub("", row), frames("".join(_DEBUG.findall(row)[-1:]))
