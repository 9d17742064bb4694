"""A program that disassembles functions with LLVM's library. It runs with no packages."""

import ctypes
import marshal
import sys
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path


def main(library: str, arch: str, features: str, request: str) -> None:
    llvm = ctypes.CDLL(library)
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        llvm[f"LLVMInitializeAMDGPU{part}"]()
    create, step = llvm.LLVMCreateDisasmCPUFeatures, llvm.LLVMDisasmInstruction
    create.argtypes = [c_char_p, c_char_p, c_char_p, c_void_p, c_int, c_void_p, c_void_p]
    create.restype = c_void_p
    step.argtypes = [c_void_p, c_char_p, c_uint64, c_uint64, c_char_p, c_size_t]
    step.restype = c_size_t
    context = create(b"amdgcn-amd-amdhsa", arch.encode(), features.encode(), None, 0, None, None)
    text = ctypes.create_string_buffer(512)
    # Nine in ten of a library's instructions repeat, and a look-up is far quicker than a call.
    known: dict[bytes, tuple[int, str]] = {}
    for code in marshal.loads(Path(request).read_bytes()):
        offsets, texts, at = [], [], 0
        while at < len(code):
            found = known.get(code[at : at + 8]) or known.get(code[at : at + 4])
            if found is None:
                window = code[at : at + 20]
                if size := step(context, window, len(window), at, text, len(text)):
                    found = known[window[:size]] = size, sys.intern(text.value.decode().strip())
                else:
                    found = 4, f".long 0x{int.from_bytes(window[:4], 'little'):08x}"
            offsets.append(at)
            texts.append(found[1])
            at += found[0]
        answer = marshal.dumps((offsets, texts))
        sys.stdout.buffer.write(len(answer).to_bytes(8, "little") + answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
