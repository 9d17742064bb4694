"""MI350 and MI355."""

from dataclasses import replace

from rocnb.arch.cdna.family import CDNA, LIMITS, WIDE_READS, counters, lane_groups
from rocnb.arch.cdna.terms import TERMS
from rocnb.arch.model import Memory, Phases


def _of_pipes(event: str) -> str:
    return " + ".join(f"SPI_CS{pipe}_{event}" for pipe in range(4))


_TERMS = TERMS | {
    "launched_waves": _of_pipes("WAVE"),
    "launched_groups": _of_pipes("NUM_THREADGROUPS"),
    "busy_pipes": _of_pipes("BUSY"),
    "vgpr_write_cycles": "SPI_VWC0_VDATA_VALID_WR + SPI_VWC1_VDATA_VALID_WR",
    "float_mops": "wide_mops + f8_mops + f6f4_mops",
    "reads_128": "TCC_EA0_RDREQ_128B_sum",
    "reads_64": "TCC_EA0_RDREQ_64B_sum",
    "hbm_writes": "TCC_EA0_WRREQ_WRITE_DRAM_sum",
    "matrix_f64_rate": "128",
    "matrix_f16_rate": "4096",
    "matrix_8_bit_rate": "8192",
}
_LIMITS = replace(LIMITS, lds_bytes=163_840, lds_granule=1280)
_COUNTERS = counters(
    metric_set="gfx950", expand=_TERMS.get, hbm_gb_per_s={"MI350": 8000.0}, lds_banks=64
)
# Writes, and reads of 12 bytes, still use 32 of its 64 banks at once.
_READS = {
    4: Phases(64, (tuple(range(64)),)),
    8: Phases(64, lane_groups("01234567")),
    12: WIDE_READS,
    16: Phases(64, lane_groups("0356", "1247")),
}
_MEMORY = Memory(fetch_bytes=64, read_phases=_READS)
ARCHS = [replace(CDNA, name="gfx950", memory=_MEMORY, limits=_LIMITS, counters=_COUNTERS)]
