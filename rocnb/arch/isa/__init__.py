"""Reads GPU code: a code object's kernels, and their instructions and source lines."""

from rocnb.arch.isa.decode import decode, read_image
from rocnb.arch.isa.hsaco.elf import CodeObject
from rocnb.arch.isa.hsaco.metadata import Argument, Kernel, kernels
from rocnb.arch.isa.image import Bytes, CodeObjectError, Excerpt, Frames, Function, Image, Listing

__all__ = [
    "Argument",
    "Bytes",
    "CodeObject",
    "CodeObjectError",
    "Excerpt",
    "Frames",
    "Function",
    "Image",
    "Kernel",
    "Listing",
    "decode",
    "kernels",
    "read_image",
]
