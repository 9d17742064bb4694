"""The hardware constants that formulas use, by rocprof-compute's names for them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import Rows, cached
from rocnb.arch.lookup import arch_named
from rocnb.arch.model import Arch, Counters
from rocnb.capture import Capture, Metadata

CONSTANTS = {
    "cu_per_gpu": "Compute units",
    "simd_per_cu": "SIMDs in a compute unit",
    "max_waves_per_cu": "Waves in a compute unit",
    "wave_size": "Lanes in a wave",
    "max_sclk": "Peak clock (MHz)",
    "num_xcd": "Compute dies (XCDs)",
    "se_per_gpu": "Shader engines",
    "pipes_per_gpu": "Scheduler pipes",
    "sqc_per_gpu": "Scalar and instruction caches",
    "lds_banks_per_cu": "LDS banks",
    "total_l2_chan": "L2 channels",
    "hbm_bw": "Peak HBM bandwidth (GB/s)",
}
_OF_GPU = {
    "cu_per_gpu": "compute_units",
    "simd_per_cu": "simds_per_cu",
    "wave_size": "wave_size",
    "max_sclk": "clock_mhz",
    "num_xcd": "xcds",
    "se_per_gpu": "shader_engines",
}
_MOST_CUS_IN_XCD = 40
_ENGINES_IN_XCD = 4
_BYTES_PER_HBM_CLOCK = 32  # on each channel


@dataclass(frozen=True)
class Machine:
    name: str | None
    arch: Arch
    constants: dict[str, float]  # those that are known
    ceilings: dict[str, float]  # measured
    notes: tuple[str, ...] = ()


def of_gpus(capture: Capture) -> list[Machine]:
    """One for each row of the raw table `gpus`."""
    return [_machine(capture.metadata, gpu) for gpu in capture["gpus"].to_dict("records")]


@cached
def machines(capture: Capture) -> list[tuple[Machine, Rows]]:
    """Each kind of GPU, with the rows of the dispatches that it ran."""
    gpus, raw = capture["gpus"], capture["dispatches"]
    described = of_gpus(capture)
    kinds = [one for place, one in enumerate(described) if one not in described[:place]]
    kind = np.zeros(len(raw), dtype=np.intp)
    if len(kinds) != 1:
        places = gpus[["process", "gpu"]].assign(kind=[kinds.index(one) for one in described])
        ran_on = raw[["process", "gpu"]].merge(
            places.drop_duplicates(["process", "gpu"]), how="left"
        )
        kind = ran_on["kind"].fillna(len(kinds)).to_numpy(np.intp)
        kinds.append(_machine(capture.metadata, {}))
    return [(kinds[number], np.flatnonzero(kind == number)) for number in np.unique(kind)]


def _machine(metadata: Metadata, row: dict[Any, Any]) -> Machine:
    gpu = {name: value for name, value in row.items() if pd.notna(value) and value}
    name = gpu.get("name", metadata.machine.get("gpu_model"))
    target = gpu.get("arch", metadata.machine.get("gpu_arch"))
    arch = arch_named(target)
    known = {fact: float(gpu[column]) for fact, column in _OF_GPU.items() if column in gpu}
    if "simds_per_cu" in gpu and "waves_per_simd" in gpu:
        known["max_waves_per_cu"] = float(gpu["simds_per_cu"] * gpu["waves_per_simd"])
    # Captures that were opened together keep the facts and the ceilings of only one machine.
    numbers = {k: v for k, v in metadata.machine.items() if not isinstance(v, str)}
    same = metadata.machine.get("gpu_arch", target) == target and all(
        numbers.get(fact, known[fact]) == known[fact] for fact in _OF_GPU if fact in known
    )
    known |= numbers if same else {}
    notes = _complete(known, arch.counters, name) if arch.counters else ()
    constants = {fact: known[fact] for fact in CONSTANTS if fact in known}
    return Machine(name, arch, constants, metadata.peaks if same else {}, notes)


def _complete(known: dict[str, float], counters: Counters, name: str | None) -> tuple[str, ...]:
    """Add what follows from the architecture, and say what had to be corrected or assumed."""
    notes = []
    units, engines = known.get("cu_per_gpu"), known.get("se_per_gpu")
    if counters.xcds:
        known["num_xcd"] = counters.xcds
    elif units and units > _MOST_CUS_IN_XCD * known.get("num_xcd", math.inf):
        notes.append(
            f"The capture puts {units:.0f} compute units on {known['num_xcd']:.0f} XCD, which "
            "cannot be. XCDs, L2 channels and HBM bandwidth follow from its other facts."
        )
        for wrong in ("num_xcd", "total_l2_chan", "hbm_bw", "num_hbm_channels"):
            known.pop(wrong, None)
        known["num_hbm_channels"] = 128
    if engines:
        known.setdefault("num_xcd", math.ceil(engines / _ENGINES_IN_XCD))
    if units and engines:
        known.setdefault("sqc_per_gpu", engines * math.ceil(units / engines / 2))
    if "num_xcd" in known:
        known.setdefault("total_l2_chan", counters.l2_channels_per_xcd * known["num_xcd"])
    known.setdefault("pipes_per_gpu", counters.scheduler_pipes)
    known["lds_banks_per_cu"] = counters.lds_banks  # rocprof-compute records 32 on any GPU
    if "max_mclk" in known and "num_hbm_channels" in known:
        channels = known["num_hbm_channels"]
        known.setdefault("hbm_bw", known["max_mclk"] * channels * _BYTES_PER_HBM_CLOCK / 1000)
    if "hbm_bw" not in known:
        models = counters.hbm_gb_per_s
        named = [model for model in models if model in (name or "").upper()]
        model = (named or list(models))[0]
        known["hbm_bw"] = models[model]
        if len(models) > 1 and not named:
            notes.append(f"The GPU does not name its model, so its HBM peak is an {model}'s.")
    return tuple(notes)
