"""RDNA 4: Radeon RX 9000 and AI PRO R9000."""

from rocnb.arch.rdna import GFX12, LARGE_LIMITS, targets

ARCHS = targets(GFX12, LARGE_LIMITS, "gfx1200 gfx1201")
