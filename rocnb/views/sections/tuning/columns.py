"""The columns that tables of tuned kernels share."""

from collections.abc import Iterable

import pandas as pd

from rocnb.views.model import formats
from rocnb.views.model.parts import Column

RATES = tuple(
    Column(key, label, form, help=help, narrowed="blank")
    for key, label, form, help in (
        ("flops_per_s", "FLOP/s", formats.flop_rate, "Declared work over kernel time"),
        ("bytes_per_s", "Bytes/s", formats.byte_rate, "Declared bytes over kernel time"),
        ("peak_percent", "Of peak", formats.percent, "Of the nearer limit: arithmetic or memory"),
    )
)
RESOURCES = (
    Column("vgprs", "VGPRs", formats.count, help="Vector registers for each work-item"),
    Column("agprs", "AGPRs", formats.count, help="Accumulation registers for each work-item"),
    Column("lds_bytes", "LDS", formats.size, help="Shared memory for each workgroup"),
    Column("scratch_bytes", "Scratch", formats.size, help="Private memory, such as spills"),
    Column("spills", "Spills", formats.count, help="Vector registers kept in scratch memory"),
    Column("occupancy", "Occupancy", formats.number, help="The most waves that fit on one SIMD"),
)


def filled(frame: pd.DataFrame, columns: Iterable[Column]) -> list[Column]:
    """Those that are not all zero or missing."""
    present = (one for one in columns if one.key in frame)
    return [one for one in present if (frame[one.key].to_numpy(float, na_value=0) > 0).any()]
