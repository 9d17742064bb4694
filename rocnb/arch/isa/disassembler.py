"""Instruction text from LLVM, in a subprocess: a second LLVM in the notebook can crash Triton."""

import bisect
import functools
import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rocnb.arch.isa.elf import CodeObject, CodeObjectError, Function
from rocnb.arch.isa.tools import llvm_tool, rocm_roots, unprofiled_environment

Texts = dict[int, str]  # by offset

_TIMEOUT_SECONDS = 120
_LINE = re.compile(r"^\s+(\S.*?)\s*// ([0-9A-F]+): ([0-9A-F]{8})", re.MULTILINE)
_BRANCH = re.compile(r"s_branch |s_cbranch_(?!g_fork|i_fork|join)")


def disassemble(code: CodeObject, functions: Sequence[Function]) -> Texts:
    """The first disassembler that knows the GPU answers. An old one aborts on a newer GPU."""
    problem = "no disassembler was found"
    for disassembler in _disassemblers():
        try:
            texts = disassembler(code, functions)
        except (OSError, subprocess.SubprocessError):
            texts = {}
        if all(function.start in texts for function in functions):
            return texts
        problem = f"the disassembler could not decode this {code.arch} code"
    raise CodeObjectError(
        f"{problem}. Set ROCM_PATH to a recent ROCm, put a recent LLVM's llvm-objdump on PATH, or "
        "on Python 3.14 or older run: pip install 'rocnb[sim]'"
    )


def _disassemblers() -> Iterator[Callable[[CodeObject, Sequence[Function]], Texts]]:
    for root in rocm_roots():
        if objdump := llvm_tool(root, "llvm-objdump"):
            yield functools.partial(with_objdump, objdump)
    if library := llvm_library():
        yield functools.partial(with_library, library)
    if installed := shutil.which("llvm-objdump"):
        yield functools.partial(with_objdump, Path(installed))


def llvm_library() -> Path | None:
    """The LLVM of rocm-llvm-python, found without loading it."""
    package = importlib.util.find_spec("rocm")
    folders = (package and package.submodule_search_locations) or []
    places = (Path(folder, "llvm", "librocmllvm.so") for folder in folders)
    return next((place for place in places if place.exists()), None)


def with_objdump(objdump: Path, code: CodeObject, functions: Sequence[Function]) -> Texts:
    # objdump stops at every label, so each label inside a function must be asked for.
    names = {
        name
        for _, start, end in functions
        for _, name in code.labels[
            bisect.bisect_left(code.labels, (start,)) : bisect.bisect_left(code.labels, (end,))
        ]
    }
    with tempfile.TemporaryDirectory(prefix="rocnb-") as folder:
        image, options = Path(folder, "image"), Path(folder, "options")
        image.write_bytes(code.image)
        options.write_text(shlex.join(f"--disassemble-symbols={name}" for name in names))
        output = _run([objdump, "--disassemble-zeroes", f"@{options}", image])
    wanted, texts = set(functions), {}
    for text, address, word in _LINE.findall(output):
        offset = int(address, 16) - code.base
        if code.function_at(offset) in wanted:
            # A listing has no labels, so a branch must give its distance.
            texts[offset] = (
                f"{text.split()[0]} {int(word, 16) & 0xFFFF}" if _BRANCH.match(text) else text
            )
    return texts


def with_library(library: Path, code: CodeObject, functions: Sequence[Function]) -> Texts:
    request = [(function.start, code.code(function).hex()) for function in functions]
    worker = Path(__file__).with_name("llvm_worker.py")
    output = _run([sys.executable, "-I", "-S", worker, library, code.arch], json.dumps(request))
    return dict(json.loads(output))


def _run(command: Sequence[str | Path], request: str = "") -> str:
    return subprocess.run(
        command,
        input=request,
        capture_output=True,
        check=True,
        encoding="utf-8",
        errors="replace",
        timeout=_TIMEOUT_SECONDS,
        env=unprofiled_environment(),
    ).stdout
