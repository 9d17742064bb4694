"""A code object in; its listing, line table and resources out."""

from rocnb.arch.isa.decode import Decoded, Instruction, decode
from rocnb.arch.isa.elf import CodeObject, CodeObjectError, Function
from rocnb.arch.isa.metadata import Argument, Kernel, kernels
from rocnb.arch.isa.tools import llvm_tool, unprofiled_environment

__all__ = [
    "Argument",
    "CodeObject",
    "CodeObjectError",
    "Decoded",
    "Function",
    "Instruction",
    "Kernel",
    "decode",
    "kernels",
    "llvm_tool",
    "unprofiled_environment",
]
