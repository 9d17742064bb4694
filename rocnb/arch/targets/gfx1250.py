"""The Instinct GPUs that took gfx12's instructions."""

from dataclasses import replace

from rocnb.arch.amd import AmdInstructions
from rocnb.arch.model import Memory
from rocnb.arch.rdna import GFX12, LIMITS, SPLIT_COUNTERS, targets

# One more counter follows each access until its address has been translated.
_COUNTED = {
    start: (
        (*counters, "xcnt") if {"loadcnt", "storecnt", "kmcnt"} & {*counters} else counters,
        order,
    )
    for start, (counters, order) in SPLIT_COUNTERS.items()
}
_FAMILY = replace(
    GFX12, instructions=AmdInstructions(_COUNTED), memory=Memory(fetch_bytes=64, banks=64)
)
_LIMITS = replace(LIMITS, barriers=16, lds_bytes=327_680, lds_granule=2048)
ARCHS = targets(_FAMILY, _LIMITS, "gfx1250 gfx1251")
