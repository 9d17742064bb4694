"""A program that compiles one source with hiprtc or NVRTC, whose calls differ only in name."""

import ctypes
import marshal
import sys
from pathlib import Path
from typing import Any


def main(library: str, api: str, getter: str, request: str) -> None:
    text, name, options, name_expressions = marshal.loads(Path(request).read_bytes())
    compiler, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()

    def call(function: str, *arguments: Any) -> None:
        if status := compiler[api + function](*arguments):
            sys.exit(status)

    call("CreateProgram", ctypes.byref(program), text.encode(), name.encode(), 0, None, None)
    for expression in name_expressions:
        call("AddNameExpression", program, expression.encode())
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    call("CompileProgram", program, len(options), words)
    call(getter + "Size", program, ctypes.byref(size))
    image = ctypes.create_string_buffer(size.value)
    call(getter, program, image)
    sys.stdout.buffer.write(image.raw)


if __name__ == "__main__":
    main(*sys.argv[1:])
