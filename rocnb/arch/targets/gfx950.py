"""MI350 and MI355."""

from dataclasses import replace

from rocnb.arch.cdna.family import CDNA, LIMITS, counters
from rocnb.arch.cdna.terms import TERMS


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
ARCHS = [replace(CDNA, name="gfx950", limits=_LIMITS, counters=_COUNTERS)]
