"""What each kernel of an image takes, for where no runtime has loaded it to say so."""

import re
import struct

from rocnb.arch.isa.cubins import is_cubin
from rocnb.arch.isa.hsaco.metadata import kernels
from rocnb.arch.isa.image import Image

_UNBOUNDED = 1024  # threads, for a kernel with no launch bounds
# A cubin's attributes: a format, their number, a length of 8, a symbol and the value.
_REGISTERS, _STACK = (re.compile(b"\x04%b\x08\x00....(....)" % k, re.S) for k in (b"/", b"\x11"))


def resources(image: Image) -> dict[str, dict[str, int | None]]:
    """By mangled name: columns of `symbols`, and the `threads` of its launch bounds."""
    data = bytes(image.image)
    if is_cubin(data):
        return _of_cubin(image, data)
    # The count is the sum of both kinds, but on gfx908 the larger of the two.
    summed = not image.target.startswith("gfx908")
    return {
        one.name: {
            "vgprs": one.vgprs - one.agprs * summed,
            **{name: getattr(one, name) for name in ("agprs", "sgprs", "spills")},
            **{name: getattr(one, name) for name in ("lds_bytes", "scratch_bytes")},
            "threads": None if one.max_workgroup_size == _UNBOUNDED else one.max_workgroup_size,
        }
        for one in kernels(data)
    }


def _of_cubin(image: Image, data: bytes) -> dict[str, dict[str, int | None]]:
    """For Triton's, which hold one kernel, and whose shared memory is all dynamic."""
    found = (pattern.search(data) for pattern in (_REGISTERS, _STACK))
    registers, stack = (struct.unpack("<I", one[1])[0] if one else None for one in found)
    own = {"vgprs": registers, "scratch_bytes": stack, "lds_bytes": None, "threads": None}
    return {function.name: own for function in image.functions[:1]}
