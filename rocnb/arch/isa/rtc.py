"""Compiles a kernel's source again with line tables, by the hiprtc or NVRTC that compiled it."""

import contextlib
import marshal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rocnb import _native
from rocnb.arch.isa.cubins import is_cubin
from rocnb.arch.isa.decode import read_image
from rocnb.arch.isa.image import CodeObjectError, Excerpt
from rocnb.arch.isa.tools import Tick, output_of, rocm_roots

FILE_NAME = "rocnb-recompiled.cu"


class Program(NamedTuple):
    """What hiprtc or NVRTC was given."""

    text: str
    options: tuple[str, ...] = ()
    name_expressions: tuple[str, ...] = ()
    by_cupy: bool = False  # CuPy adds options of its own as it compiles


def with_line_tables(
    program: Program, excerpts: Sequence[Excerpt], tick: Tick, cuda_folders: Sequence[Path]
) -> list[Excerpt]:
    """Returns the same functions with lines in `FILE_NAME`, or none if any byte of code differs."""
    target = excerpts[0].target
    if is_cubin(excerpts[0].header):
        api, folders, getter = "nvrtc", cuda_folders, "GetCUBIN"
        options = [f"-arch={target}", "-lineinfo"]
        cupy_adds = ["-ftz=true", "--device-as-default-execution-space"]
    else:
        api, folders, getter = "hiprtc", rocm_roots(), "GetCode"
        options = [f"--offload-arch={target}", "-gline-tables-only"]
        cupy_adds = ["-fcuda-flush-denormals-to-zero"]
    options += [*program.options, *(cupy_adds if program.by_cupy else ())]
    installed = (path for folder in folders for path in sorted(folder.glob(f"lib*/lib{api}.so*")))
    library = next(iter(_native.loaded_libraries(f"lib{api}.so")), None) or next(installed, None)
    if library is None:
        return []
    worker = [sys.executable, "-I", "-S", str(Path(__file__).with_name("rtc_worker.py"))]
    request = marshal.dumps((program.text, FILE_NAME, options, program.name_expressions))
    with contextlib.suppress(CodeObjectError, KeyError, OSError):
        with output_of([*worker, library, api, getter], request, tick) as output:
            image = read_image(output.read())
        by_name = {function.name: function for function in image.functions}
        twins = [image.excerpt(by_name[excerpt.function.name]) for excerpt in excerpts]
        if [twin.code for twin in twins] == [excerpt.code for excerpt in excerpts]:
            return twins
    return []
