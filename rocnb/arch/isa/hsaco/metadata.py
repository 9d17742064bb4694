"""A code object's kernels, with their resources and argument layouts."""

from dataclasses import dataclass
from typing import Any

import msgspec

from rocnb.arch.isa.hsaco.elf import CodeObject
from rocnb.arch.isa.image import reading


@dataclass(frozen=True)
class Argument:
    offset: int
    size: int
    kind: str  # "by_value", "global_buffer", or "hidden_..." for what the runtime fills in
    name: str | None

    @property
    def hidden(self) -> bool:
        return self.kind.startswith("hidden_")


@dataclass(frozen=True)
class Kernel:
    name: str  # mangled, without ".kd"
    offset: int | None  # of the first instruction
    vgprs: int  # all vector registers: on gfx90a and later, `agprs` are among them
    agprs: int
    sgprs: int
    lds_bytes: int
    scratch_bytes: int
    spills: int  # vector registers spilled; scalar ones spill into vector lanes
    wave_size: int
    max_workgroup_size: int
    arguments: tuple[Argument, ...]


def kernels(image: bytes) -> list[Kernel]:
    code = CodeObject(image)
    with reading():
        return [
            _kernel(msgspec.msgpack.decode(packed), code.entries)
            for packed in code.metadata.values()
        ]


def _kernel(fields: dict[str, Any], entries: dict[str, int]) -> Kernel:
    name = fields[".symbol"].removesuffix(".kd")
    return Kernel(
        name=name,
        offset=entries.get(name),
        vgprs=fields[".vgpr_count"],
        agprs=fields.get(".agpr_count", 0),
        sgprs=fields[".sgpr_count"],
        lds_bytes=fields[".group_segment_fixed_size"],
        scratch_bytes=fields[".private_segment_fixed_size"],
        spills=fields.get(".vgpr_spill_count", 0),
        wave_size=fields[".wavefront_size"],
        max_workgroup_size=fields[".max_flat_workgroup_size"],
        arguments=tuple(
            Argument(given[".offset"], given[".size"], given[".value_kind"], given.get(".name"))
            for given in fields.get(".args", [])
        ),
    )
