"""MI200. Each die of an MI250 is a GPU of its own."""

import re
from dataclasses import replace

from rocnb.arch.amd import AmdInstructions
from rocnb.arch.cdna.cautions import CAUTIONS
from rocnb.arch.cdna.family import CDNA, COUNTED, LIMITS, counters
from rocnb.arch.cdna.terms import TERMS
from rocnb.arch.model import Operation

_TERMS = TERMS | {
    "float_mops": "wide_mops",
    "vmem_instructions": "SQ_INSTS_VMEM - SQ_INSTS_FLAT_LDS_ONLY",
    "l1_line": "64",
    "reads_128": "0",
    "reads_64": "TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_32B_sum",
    "vector_f32_rate": "128",
    "matrix_f16_rate": "1024",
    "matrix_8_bit_rate": "1024",
}
# Scratch is a buffer whose descriptor is in the first four scalar registers.
_SCRATCH = re.compile(r"buffer_\w+ [^,]+, (off|v\d+), s\[0:3\], (0|s3[23])\b")


class _Instructions(AmdInstructions):
    def operation(self, text: str) -> Operation:
        found = super().operation(text)
        return found._replace(category="scratch memory") if _SCRATCH.match(text) else found


def _expand(word: str) -> str | None:
    return word.replace("_EA0_", "_EA_") if word.startswith("TCC_EA0_") else _TERMS.get(word)


_COUNTERS = counters(
    metric_set="gfx90a",
    expand=_expand,
    hbm_gb_per_s={"MI200": 1638.4},
    l2_channels_per_xcd=32,
    xcds=1,
    cautions=CAUTIONS,
)
ARCHS = [
    replace(
        CDNA, name="gfx90a", instructions=_Instructions(COUNTED), limits=LIMITS, counters=_COUNTERS
    )
]
