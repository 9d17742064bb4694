"""What every CDNA architecture has: its wait counters, its limits and its counter registers."""

import functools
from dataclasses import replace
from pathlib import Path

from rocnb.arch.amd import AMD, AmdInstructions
from rocnb.arch.cdna.cautions import WIDE_LINE_CAUTIONS
from rocnb.arch.model import Counters, Limits, Memory, Phases
from rocnb.arch.semantics.amd import AmdSemantics

# The wait counters of each kind of operation, and whether such operations complete in order.
COUNTED = {
    "s_sendmsg|s_(buffer_|scratch_)?(load|store|atomic)": (("lgkmcnt",), False),
    "s_(dcache|mem(real)?time|atc_probe)": (("lgkmcnt",), False),
    "buffer_(inv|wbinv)|ds_nop": ((), True),
    "flat_": (("vmcnt", "lgkmcnt"), False),  # the address may lie in LDS or in global memory
    "scratch_|global_|t?buffer_|image_": (("vmcnt",), True),
    "ds_(gws|ordered)": (("lgkmcnt", "expcnt"), False),
    "ds_": (("lgkmcnt",), True),
    "exp$": (("expcnt",), True),
}


def lane_groups(*groups: str) -> tuple[tuple[int, ...], ...]:
    """Each group names runs of four lanes by their number. Both halves of a wave are alike."""
    return tuple(
        tuple(half + 4 * int(run) + lane for run in group for lane in range(4))
        for half in (0, 32)
        for group in groups
    )


WIDE_READS = Phases(32, lane_groups("05", "14", "27", "36"))
CDNA = replace(
    AMD,
    instructions=AmdInstructions(COUNTED),
    semantics=AmdSemantics(),
    memory=Memory(fetch_bytes=64, read_phases={12: WIDE_READS, 16: WIDE_READS}),
    issue_cycles=4,
)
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
