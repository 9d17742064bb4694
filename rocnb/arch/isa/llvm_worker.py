"""A program: given LLVM's library and a GPU, it turns [[offset, hex]] into [[offset, text]]."""

import ctypes
import json
import sys
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p


def main(library: str, arch: str) -> None:
    llvm = ctypes.CDLL(library)
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        llvm[f"LLVMInitializeAMDGPU{part}"]()
    create, step = llvm.LLVMCreateDisasmCPU, llvm.LLVMDisasmInstruction
    create.argtypes = [c_char_p, c_char_p, c_void_p, c_int, c_void_p, c_void_p]
    create.restype = c_void_p
    step.argtypes = [c_void_p, c_char_p, c_uint64, c_uint64, c_char_p, c_size_t]
    step.restype = c_size_t
    context = create(b"amdgcn-amd-amdhsa", arch.encode(), None, 0, None, None)
    text = ctypes.create_string_buffer(512)
    listing = []
    for start, digits in json.load(sys.stdin):
        code, at = bytes.fromhex(digits), 0
        while at < len(code):
            window = code[at : at + 20]
            size = step(context, window, len(window), start + at, text, len(text))
            unknown = f".long 0x{int.from_bytes(window[:4], 'little'):08x}"
            listing.append((start + at, text.value.decode().strip() if size else unknown))
            at += size or 4
    sys.stdout.write(json.dumps(listing))


if __name__ == "__main__":
    main(*sys.argv[1:])
