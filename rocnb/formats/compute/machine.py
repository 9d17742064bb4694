"""The machine and its measured peaks, as sysinfo.csv and roofline.csv give them."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rocnb.capture.schema import Columns
from rocnb.formats.common.sheets import Sheet, key

# Each fact's name today, then its older ones. The command, host and paths are not among them.
_WORDS = (
    "gpu_arch gpu_soc",
    "gpu_model name",
    "gpu_series",
    "compute_partition",
    "memory_partition",
)
_NUMBERS = (
    "gpu_chip_id chip_id",
    "gpu_l1 L1",
    "gpu_l2 L2",
    "cu_per_gpu numCU",
    "simd_per_cu numSIMD",
    "se_per_gpu numSE",
    "wave_size",
    "workgroup_max_size maxWorkgroupSize",
    "max_waves_per_cu",
    "max_sclk sclk",
    "max_mclk mclk",
    "cur_sclk",
    "cur_mclk",
    "l2_banks",
    "total_l2_chan totalL2Banks L2Banks",
    "lds_banks_per_cu LDSBanks",
    "sqc_per_gpu numSQC",
    "pipes_per_gpu numPipes",
    "hbm_bw",
    "num_xcd",
    "num_hbm_channels",
)
_NUMERIC = {key(name) for spellings in _NUMBERS for name in spellings.split()}
_PEAK = re.compile(r"(.+?)(bw|flops|ops)")


def read_system(path: Path | None) -> dict[str, Any]:
    """Where the tool did not find a number, it writes a word such as NA."""
    if path is None or not len(sheet := Sheet(path)):
        return {}
    sheet.refuse_second_row()
    cells = {key(name): sheet.text(name)[0] for name in sheet.header.names}
    filled = {name: cell for name, cell in cells.items() if isinstance(cell, str)}
    numeric = [name for name in filled if name in _NUMERIC and re.search(r"\d", filled[name])]
    return filled | dict(zip(numeric, sheet.decimals(*numeric)[:, 0], strict=True))


def read_peaks(path: Path | None) -> dict[str, float]:
    """Those of the device with the lowest number, wherever its row stands."""
    if path is None or not len(sheet := Sheet(path)):
        return {}
    row = sheet.integers("device", required=True).argmin() if sheet.has("device") else 0
    names = [name for name in sheet.header.names if _peak_name(name)]
    return measured_peaks(dict(zip(names, sheet.decimals(*names)[:, row], strict=True)))


def machine_facts(recorded: Mapping[str, Any]) -> dict[str, float | str]:
    """The facts that are there. The tool writes 0 or nothing for what it could not find."""
    given = {key(name): value for name, value in recorded.items()}
    facts: dict[str, float | str] = {}
    for spellings in (*_WORDS, *_NUMBERS):
        names = spellings.split()
        value = next((given[key(name)] for name in names if key(name) in given), None)
        if spellings in _WORDS:
            if isinstance(value, str) and value not in ("", "NA", "N/A"):
                facts[names[0]] = value
        elif number := _positive(value):
            facts[names[0]] = number
    return facts


def _peak_name(column: str) -> str | None:
    """The usual spelling of a peak's name. Its Low and High bounds are not peaks."""
    match = _PEAK.fullmatch(key(column))
    return match[1].upper() + match[2].capitalize() if match else None


def measured_peaks(recorded: Mapping[str, Any]) -> dict[str, float]:
    named = ((_peak_name(column), _positive(value)) for column, value in recorded.items())
    return {name: value for name, value in named if name and value}


def gpu_rows(machine: Mapping[str, Any], gpus: list[int]) -> Columns:
    waves, simds = machine.get("max_waves_per_cu"), machine.get("simd_per_cu")
    counts = {
        "compute_units": machine.get("cu_per_gpu"),
        "simds_per_cu": simds,
        "waves_per_simd": waves // simds if waves and simds else None,
        "wave_size": machine.get("wave_size"),
        "clock_mhz": machine.get("max_sclk"),
        "xcds": machine.get("num_xcd"),
        "shader_engines": machine.get("se_per_gpu"),
    }
    return {
        "gpu": gpus,
        "name": machine.get("gpu_model"),
        "arch": machine.get("gpu_arch"),
        **{name: int(count) for name, count in counts.items() if count},
    }


def _positive(value: Any) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
