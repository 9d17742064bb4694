"""RDNA 3 and 3.5: Radeon RX 7000 and PRO W7000, and the GPUs of Ryzen processors."""

from dataclasses import replace

from rocnb.arch.cdna.family import WIDE_READS
from rocnb.arch.model import Memory
from rocnb.arch.rdna import GFX11, LARGE_LIMITS, LIMITS, targets

# It serves the lanes of a wide read in the same groups as CDNA 3.
_RDNA3 = replace(GFX11, memory=Memory(fetch_bytes=64, read_phases={16: WIDE_READS}))
ARCHS = [
    *targets(_RDNA3, LARGE_LIMITS, "gfx1100 gfx1101 gfx1151"),
    *targets(_RDNA3, LIMITS, "gfx1102 gfx1103 gfx1150 gfx1152 gfx1153"),
]
