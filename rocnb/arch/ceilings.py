"""The ceilings that can be measured. Each has a kernel in ceilings.hip, and roofline.csv's name."""

from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).with_name("ceilings.hip")
THREADS = 256


class Ceiling(NamedTuple):
    kind: str  # "memory", "vector" or "matrix"
    of: str  # a level or a data type
    footprint: int = 1 << 20  # the bytes that its kernel reads, a power of two


CEILINGS = {
    "HBMBw": Ceiling("memory", "HBM", 4 << 30),  # far more than Infinity Cache holds
    "L2Bw": Ceiling("memory", "L2", 2 << 20),
    "L1Bw": Ceiling("memory", "L1", 8 << 10),
    "LDSBw": Ceiling("memory", "LDS"),
    "FP64Flops": Ceiling("vector", "float64"),
    "FP32Flops": Ceiling("vector", "float32"),
    "FP16Flops": Ceiling("vector", "float16"),
    "MFMAF64Flops": Ceiling("matrix", "float64"),
    "MFMAF32Flops": Ceiling("matrix", "float32"),
    "MFMATF32Flops": Ceiling("matrix", "tf32"),
    "MFMAF16Flops": Ceiling("matrix", "float16"),
    "MFMABF16Flops": Ceiling("matrix", "bfloat16"),
    "MFMAF8Flops": Ceiling("matrix", "float8"),
    "MFMAF4Flops": Ceiling("matrix", "float4"),
    "MFMAI8Ops": Ceiling("matrix", "int8"),
}
