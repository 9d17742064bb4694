"""The words that the formulas in metrics.psv share, as gfx942 defines them.

Another architecture overrides those in which it differs.
"""


def _valu_flops(kind: str) -> str:
    add, mul, trans, fma = (f"SQ_INSTS_VALU_{op}_{kind}" for op in ("ADD", "MUL", "TRANS", "FMA"))
    return f"64 * ({add} + {mul} + {trans} + 2 * {fma})"


def _added(prefix: str, kinds: str) -> str:
    return " + ".join(prefix + kind for kind in kinds.split())


TERMS = {
    "cycles": "GRBM_GUI_ACTIVE / num_xcd",
    "cu_cycles": "cycles * cu_per_gpu",
    "busy_simds": "round(mean(4 * SQ_BUSY_CU_CYCLES / cycles))",
    "active_cus": (
        "min(floor(8 * busy_simds / max_waves_per_cu + min(busy_simds % max_waves_per_cu, 8)), "
        "cu_per_gpu)"
    ),
    # The workgroup managers.
    "launched_waves": "SPI_CSN_WAVE",
    "launched_groups": "SPI_CSN_NUM_THREADGROUPS",
    "busy_pipes": "SPI_CSN_BUSY",
    "manager_cycles": "GRBM_SPI_BUSY / num_xcd * se_per_gpu",
    "vgpr_write_cycles": "4 * SPI_VWC_CSC_WR",
    # Arithmetic.
    "valu_f16_flops": _valu_flops("F16"),
    "valu_f32_flops": _valu_flops("F32"),
    "valu_f64_flops": _valu_flops("F64"),
    "valu_flops": "valu_f16_flops + valu_f32_flops + valu_f64_flops",
    "valu_iops": "64 * (SQ_INSTS_VALU_INT32 + SQ_INSTS_VALU_INT64)",
    "wide_mops": _added("SQ_INSTS_VALU_MFMA_MOPS_", "F16 BF16 F32 F64"),
    # Older workloads lack the narrow types' counters. A total is still known if nothing is left
    # once the other matrix instructions are taken from all of them.
    "narrow_mfmas": f"SQ_INSTS_MFMA - ({_added('SQ_INSTS_VALU_MFMA_', 'I8 F16 BF16 F32 F64')})",
    "f8_mops": "SQ_INSTS_VALU_MFMA_MOPS_F8 or only_zero(narrow_mfmas)",
    "f6f4_mops": "SQ_INSTS_VALU_MFMA_MOPS_F6F4 or only_zero(narrow_mfmas - SQ_INSTS_VALU_MFMA_F8)",
    "float_mops": "wide_mops + f8_mops",
    "flops": "valu_flops + 512 * float_mops",
    # Memory, from the compute unit outwards.
    "vmem_instructions": "SQ_INSTS_VMEM",
    "lds_accesses": "SQ_LDS_IDX_ACTIVE - SQ_LDS_BANK_CONFLICT",
    "lds_conflicts": "SQ_LDS_BANK_CONFLICT / lds_accesses",
    "lds_bytes": "lds_accesses * 4 * lds_banks_per_cu",
    "l1_line": "128",
    "l1_bytes": "l1_line * TCP_TOTAL_CACHE_ACCESSES_sum",
    "l1_atomics": "TCP_TCC_ATOMIC_WITH_RET_REQ_sum + TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum",
    "l1_misses": "TCP_TCC_READ_REQ_sum + TCP_TCC_WRITE_REQ_sum + l1_atomics",
    "l1_hit_rate": "100 - 100 * l1_misses / TCP_TOTAL_CACHE_ACCESSES_sum",
    "scalar_misses": _added("SQC_TC_DATA_", "READ_REQ WRITE_REQ ATOMIC_REQ"),
    "l2_bytes": "128 * TCC_REQ_sum",
    "l2_hit_rate": "100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)",
    "reads_128": "TCC_BUBBLE_sum",
    "reads_64": "TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_32B_sum - reads_128",
    "fabric_read_bytes": "128 * reads_128 + 64 * reads_64 + 32 * TCC_EA0_RDREQ_32B_sum",
    "fabric_write_bytes": "32 * (TCC_EA0_WRREQ_sum + TCC_EA0_WRREQ_64B_sum)",
    "fabric_bytes": "fabric_read_bytes + fabric_write_bytes",
    "hbm_writes": "TCC_EA0_WRREQ_DRAM_sum",
    "remote_reads": "max(TCC_EA0_RDREQ_sum - TCC_EA0_RDREQ_DRAM_sum, 0)",
    "remote_writes": "max(TCC_EA0_WRREQ_sum - TCC_EA0_WRREQ_DRAM_sum, 0)",
    "remote_read_share": "remote_reads / max(TCC_EA0_RDREQ_sum, 1)",
    "remote_write_share": "remote_writes / max(TCC_EA0_WRREQ_sum, 1)",
    # A peak is what one unit does in a cycle, times the cycles of all such units in a nanosecond.
    "cu_ghz": "cu_per_gpu * max_sclk / 1000",
    "l2_ghz": "total_l2_chan * max_sclk / 1000",
    "sqc_ghz": "sqc_per_gpu * max_sclk / 1000",
    "vector_f32_rate": "256",
    "matrix_f64_rate": "256",
    "matrix_f16_rate": "2048",
    "matrix_8_bit_rate": "4096",
    "lds_peak": "4 * lds_banks_per_cu * cu_ghz",
}
