"""What every CDNA architecture has: its wait counters, its limits and its counter registers."""

import functools
import re
from dataclasses import replace
from pathlib import Path

from rocnb.arch.amd import AMD, AmdInstructions, classify
from rocnb.arch.cdna.cautions import WIDE_LINE_CAUTIONS
from rocnb.arch.model import Counters, Limits, Operation

# The wait counters of each kind of operation, and whether such operations complete in order.
_COUNTED = {
    "s_sendmsg|s_(buffer_|scratch_)?(load|store|atomic)": (("lgkmcnt",), False),
    "s_(dcache|mem(real)?time|atc_probe)": (("lgkmcnt",), False),
    "buffer_(inv|wbinv)|ds_nop": ((), True),
    "flat_": (("vmcnt", "lgkmcnt"), False),  # the address may lie in LDS or in global memory
    "scratch_|global_|t?buffer_|image_": (("vmcnt",), True),
    "ds_(gws|ordered)": (("lgkmcnt", "expcnt"), False),
    "ds_": (("lgkmcnt",), True),
    "exp$": (("expcnt",), True),
    "": ((), True),
}
_LIMIT = re.compile(r"(vmcnt|lgkmcnt|expcnt)\((\d+)\)")


class CdnaInstructions(AmdInstructions):
    wait_counters: tuple[str, ...] = ("vmcnt", "lgkmcnt", "expcnt")

    def operation(self, text: str) -> Operation:
        return _counted(text.partition(" ")[0])

    def wait_limits(self, text: str) -> dict[str, int]:
        # A called function waits for everything as it starts, so a call counts as a wait.
        if text == "s_waitcnt 0" or text.startswith(("s_swappc", "s_call")):
            return dict.fromkeys(self.wait_counters, 0)
        return {counter: int(limit) for counter, limit in _LIMIT.findall(text)}


@functools.lru_cache(maxsize=4096)
def _counted(opcode: str) -> Operation:
    counters, in_order = next(rule for start, rule in _COUNTED.items() if re.match(start, opcode))
    return classify(opcode)._replace(counters=counters, in_order=in_order)


CDNA = replace(AMD, instructions=CdnaInstructions())
LIMITS = Limits(
    wave_size=64,
    waves_per_simd=8,
    simds_per_cu=4,
    vgprs=512,
    vgpr_granule=8,
    sgprs=800,
    barriers=16,
    lds_bytes=65_536,
    lds_granule=512,
)
counters = functools.partial(
    Counters,
    table=Path(__file__).with_name("metrics.psv"),
    cautions=WIDE_LINE_CAUTIONS,
)
