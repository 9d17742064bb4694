"""RDNA: Radeons and their relatives, with 32-lane waves. Loads and stores have counters of their
own, and from gfx12 on so has each other kind of access."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rocnb.arch.amd import AMD, AmdInstructions
from rocnb.arch.model import Arch, Limits, Memory
from rocnb.arch.semantics.amd import AmdSemantics

NAME = re.compile(r"gfx1[0-2][0-9a-f]{2}|gfx1[0-2](-\d)?-generic")
# Only this family has these instructions, and the compiler puts some of them in every kernel.
_OWN_INSTRUCTIONS = re.compile(r"s_(clause|code_end|delay_alu|load_b\d|waitcnt_)")
_VECTOR = "(scratch|global|t?buffer|image|cluster)_"
_SCALAR = "s_sendmsg|s_(buffer_)?(load|store)|s_(dcache|mem(real)?time|atc_probe)"

GFX11 = replace(
    AMD,
    instructions=AmdInstructions(
        {
            _SCALAR: (("lgkmcnt",), False),
            "buffer_gl|ds_nop": ((), True),
            "flat_store": (("vscnt", "lgkmcnt"), False),
            "flat_": (("vmcnt", "lgkmcnt"), False),
            f"{_VECTOR}store": (("vscnt",), True),
            _VECTOR: (("vmcnt",), True),
            "ds_": (("lgkmcnt",), True),
            "exp$": (("expcnt",), True),
        }
    ),
    semantics=AmdSemantics(),
    memory=Memory(fetch_bytes=64),
)
GFX10 = replace(GFX11, semantics=AmdSemantics(packs_thread_ids=False))
SPLIT_COUNTERS = {
    _SCALAR: (("kmcnt",), False),
    "ds_nop|global_prefetch": ((), True),
    r"\w+_async_": (("asynccnt",), True),
    "tensor_": (("tensorcnt",), True),
    "flat_store": (("storecnt", "dscnt"), False),
    "flat_": (("loadcnt", "dscnt"), False),
    "image_(sample|gather|msaa)": (("samplecnt",), True),
    "image_bvh": (("bvhcnt",), True),
    f"{_VECTOR}(store|wb)": (("storecnt",), True),
    _VECTOR: (("loadcnt",), True),
    "ds_": (("dscnt",), True),
    "export$": (("expcnt",), True),
}
GFX12 = replace(
    GFX11, instructions=AmdInstructions(SPLIT_COUNTERS), semantics=AmdSemantics(ids_in_ttmp=True)
)
# A workgroup runs on a pair of compute units, so these are the limits of such a pair.
LIMITS = Limits(
    wave_size=32,
    waves_per_simd=16,
    simds_per_cu=4,
    vgprs=1024,
    vgpr_granule=16,
    sgprs=None,
    barriers=32,
    lds_bytes=131_072,
    lds_granule=512,
    small_workgroup=256,
)
LARGE_LIMITS = replace(LIMITS, vgprs=1536, vgpr_granule=24)


def targets(family: Arch, limits: Limits, names: str) -> list[Arch]:
    return [replace(family, name=name, limits=limits) for name in names.split()]


def family_named(name: str) -> Arch:
    """For a target that has no file in targets/."""
    family = {"gfx10": GFX10, "gfx11": GFX11}.get(name[:5], GFX12)
    missing = f"Occupancy is missing for {name}, whose limits rocnb does not have."
    return replace(family, name=name, missing=missing)


def family_of(texts: Iterable[str]) -> Arch | None:
    own = [text for text in texts if text.startswith("s_wait_") or _OWN_INSTRUCTIONS.match(text)]
    return (GFX12 if any(text.startswith("s_wait_") for text in own) else GFX11) if own else None
