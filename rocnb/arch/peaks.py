"""Each GPU's peak rates by data type, from its maker's data sheet: dense, at the boost clock."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rocnb.arch.ceilings import CEILINGS
from rocnb.capture import Capture

_VECTOR = ("float64", "float32", "float16")
_MATRIX = ("float64", "float32", "tf32", "float16", "float8", "int8", "float4")
_ALIKE = {"bfloat16": "float16", "uint8": "int8", "complex64": "float32", "complex128": "float64"}


@dataclass(frozen=True)
class Peaks:
    """`matrix` and `vector` give operations a second. A type with no such unit is absent."""

    model: str
    bytes_per_s: float
    matrix: Mapping[str, float]
    vector: Mapping[str, float]

    def flops_per_s(self, dtype: str, matrix: bool = True) -> float | None:
        """The best rate for a type, such as "bfloat16" or "float8_e4m3fn"."""
        family = dtype.partition("_")[0]
        family = family if family in self.matrix else _ALIKE.get(family, family)
        if matrix:
            return self.matrix.get(family) or self.vector.get(family)
        # Elementwise kernels compute narrow types as float32.
        return self.vector.get("float64" if family == "float64" else "float32")


# A pattern of the product's name, its target and compute units, TB/s, and then TFLOP/s in the
# order of _VECTOR and of _MATRIX. The first that fits holds. An MI250 is two GPUs.
_SHEETS: dict[str, tuple[str, str, int, float, tuple[float, ...], tuple[float, ...]]] = {
    "MI355X": ("MI355", "gfx950", 256, 8.0, (78.6, 157.3, 157.3),
               (78.6, 157.3, 0, 2516.6, 5033.2, 5033.2, 10066.3)),
    "MI350X": ("MI350X", "gfx950", 256, 8.0, (72.1, 144.2, 144.2),
               (72.1, 144.2, 0, 2306.9, 4613.7, 4613.7, 9227.5)),
    "MI300X": ("MI300X", "gfx942", 304, 5.3248, (81.7, 163.4, 163.4),
               (163.4, 163.4, 653.7, 1307.4, 2614.9, 2614.9)),
    "MI325X": ("MI325", "gfx942", 304, 6.0, (81.7, 163.4, 163.4),
               (163.4, 163.4, 653.7, 1307.4, 2614.9, 2614.9)),
    "MI300A": ("MI300A", "gfx942", 228, 5.3248, (61.3, 122.6, 122.6),
               (122.6, 122.6, 490.3, 980.6, 1961.2, 1961.2)),
    "MI250X": ("MI250X", "gfx90a", 110, 1.6384, (23.9, 47.9, 47.9),
               (47.9, 47.9, 0, 191.5, 0, 191.5)),
    "MI250": ("MI250", "gfx90a", 104, 1.6384, (22.6, 45.3, 45.3), (45.3, 45.3, 0, 181.0, 0, 181.0)),
    "MI210": ("MI210", "gfx90a", 104, 1.6384, (22.6, 45.3, 45.3), (45.3, 45.3, 0, 181.0, 0, 181.0)),
    "Radeon RX 7900 XTX": ("7900 XTX", "", 96, 0.96, (0, 61.4, 122.8), (0, 0, 0, 122.8, 0, 122.8)),
    "Radeon RX 9070 XT": ("9070 XT", "", 64, 0.64, (0, 48.7, 97.3), (0, 0, 0, 194.6, 389.3, 389.3)),
    "B200": (r"\bB200", "", 148, 7.7, (37, 75, 75), (37, 0, 1125, 2250, 4500, 4500, 9000)),
    "H200 NVL": ("H200 NVL", "", 132, 4.8, (30, 60, 120), (60, 0, 417.5, 835.5, 1670.5, 1670.5)),
    "H200": (r"\bH200", "", 132, 4.8, (33.5, 66.9, 133.8), (66.9, 0, 494.7, 989.4, 1978.9, 1978.9)),
    "H100 NVL": ("H100 NVL", "", 132, 3.9, (30, 60, 120), (60, 0, 417.5, 835.5, 1670.5, 1670.5)),
    "H100 PCIe": ("H100 PCIe", "", 114, 2.039, (25.6, 51.2, 102.4),
                  (51.2, 0, 378, 756, 1513, 1513)),
    "H100": (r"\bH100", "", 132, 3.352, (33.5, 66.9, 133.8),
             (66.9, 0, 494.7, 989.4, 1978.9, 1978.9)),
    "A100 80GB PCIe": ("A100.80GB.PCIe", "", 108, 1.935, (9.7, 19.5, 78),
                       (19.5, 0, 156, 312, 0, 624)),
    "A100 80GB": ("A100.*80GB", "", 108, 2.039, (9.7, 19.5, 78), (19.5, 0, 156, 312, 0, 624)),
    "A100 40GB": ("A100.*40GB", "", 108, 1.555, (9.7, 19.5, 78), (19.5, 0, 156, 312, 0, 624)),
    "L40S": (r"\bL40S", "", 142, 0.864, (0, 91.6, 91.6), (0, 0, 183, 362, 733, 733)),
    "L4": (r"\bL4\b", "", 58, 0.3, (0, 30.3, 30.3), (0, 0, 60, 121, 242.5, 242.5)),
    "V100": (r"\bV100-SXM2", "", 80, 0.9, (7.8, 15.7, 31.3), (0, 0, 0, 125)),
    "T4": (r"\bT4\b", "", 40, 0.32, (0, 8.1, 16.2), (0, 0, 0, 65, 0, 130)),
}  # fmt: skip


def peaks_of(
    name: str | None, target: str | None = None, compute_units: int | None = None
) -> Peaks | None:
    """By the product's name or, where that names no product, by its target and compute units.

    A partition of a GPU gets its share of the arithmetic, and may use all of the memory's rate.

    Example:
        >>> peaks_of("AMD Instinct MI300X").flops_per_s("bfloat16")
        1307400000000000.0
    """
    found = [model for model, sheet in _SHEETS.items() if re.search(sheet[0], name or "", re.I)]
    if not found and target and not re.search(r"MI\d", name or ""):
        found = [
            model
            for model, (_, own, units, *_) in _SHEETS.items()
            if own.startswith(target.partition(":")[0]) and units == compute_units
        ]
    if not found:
        return None
    # "MI250X / MI250" names two products.
    model = next((one for one in found if _SHEETS[one][2] == compute_units), found[0])
    _, _, units, terabytes, vector, matrix = _SHEETS[model]
    # HIP counts a Radeon's compute units in pairs.
    share = min((compute_units or units) / units, 1) if "Radeon" not in model else 1

    def rates(types: tuple[str, ...], teraflops: tuple[float, ...]) -> dict[str, float]:
        known = {own: rate * 1e12 * share for own, rate in zip(types, teraflops, strict=False)}
        return {own: rate for own, rate in {**known, "bfloat16": known["float16"]}.items() if rate}

    return Peaks(model, terabytes * 1e12, rates(_MATRIX, matrix), rates(_VECTOR, vector))


def gpu_peaks(capture: Capture) -> list[Peaks | None]:
    """One for each row of the raw table `gpus`."""
    columns = (capture["gpus"][name].tolist() for name in ("name", "arch", "compute_units"))
    # PyTorch's traces name no target.
    unknown = None, "gfx" if capture.metadata.vendor == "amd" else None, None
    facts: list[Any] = [
        tuple(other if pd.isna(fact) else fact for fact, other in zip(row, unknown, strict=True))
        for row in zip(*columns, strict=True)
    ]
    # Measured ceilings belong to one kind of GPU.
    measured = capture.metadata.peaks if len(set(facts)) == 1 else {}
    peaks = {own: _as_measured(peaks_of(*own), own[0], measured) for own in set(facts)}
    return [peaks[own] for own in facts]


def _as_measured(sheet: Peaks | None, name: Any, rates: Mapping[str, float]) -> Peaks | None:
    """The data sheet's peaks, with each that was measured in its place."""
    own: dict[str, dict[str, float]] = {"memory": {}, "matrix": {}, "vector": {}}
    for ceiling in rates.keys() & CEILINGS.keys():
        own[CEILINGS[ceiling].kind][CEILINGS[ceiling].of] = rates[ceiling] * 1e9
    if "HBM" not in own["memory"]:
        return sheet
    matrix, vector = ({**getattr(sheet, kind, {}), **own[kind]} for kind in ("matrix", "vector"))
    model = f"{sheet.model if sheet else name}, as measured"
    return Peaks(model, own["memory"]["HBM"], matrix, vector)
