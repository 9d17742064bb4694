"""What an AMD kernel's descriptor says of the registers with which it starts."""

import struct
from typing import Any

from rocnb.arch.isa.image import Bytes

_FLAGS = struct.Struct("<52xIH")  # the second resource word, and the kernel's properties
# What each bit of the properties asks for, and how many scalar registers that takes.
_USER_REGISTERS = (("scratch", 4), ("packet", 2), ("queue", 2), ("arguments", 2))
_FIRST_ID_BIT, _THREAD_AXES_BIT = 7, 11


def describe_entry(image: Bytes, at: int, metadata: dict[str, Any]) -> str:
    """For the column `entry` of `symbols`. The descriptor is `at` this place in the file."""
    resources, properties = _FLAGS.unpack_from(image, at)
    found, register = {}, 0
    for bit, (name, size) in enumerate(_USER_REGISTERS):
        if properties >> bit & 1:
            found[name], register = register, register + size
    register = resources >> 1 & 31
    for bit, axis in enumerate("xyz", _FIRST_ID_BIT):
        if resources >> bit & 1:
            found[f"workgroup_{axis}"], register = register, register + 1
    found["thread_axes"] = (resources >> _THREAD_AXES_BIT & 3) + 1
    for argument in metadata.get(".args", ()):
        if argument[".value_kind"] == "hidden_block_count_x":
            found["hidden"] = argument[".offset"]
    found["wave_size"] = metadata[".wavefront_size"]
    return " ".join(f"{name}={value}" for name, value in found.items())
