"""RDNA 3 and 3.5: Radeon RX 7000 and PRO W7000, and the GPUs of Ryzen processors."""

from rocnb.arch.rdna import GFX11, LARGE_LIMITS, LIMITS, targets

ARCHS = [
    *targets(GFX11, LARGE_LIMITS, "gfx1100 gfx1101 gfx1151"),
    *targets(GFX11, LIMITS, "gfx1102 gfx1103 gfx1150 gfx1152 gfx1153"),
]
