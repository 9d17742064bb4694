"""How many waves of each kernel fit on a SIMD at once, and what stops there being more."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rocnb.analysis.common import STRING, cached, distinct_rows, rows_in, take
from rocnb.analysis.identity import dispatch_identities, identities, identities_of, kernel_columns
from rocnb.analysis.kernels import kernels
from rocnb.capture import Capture

MAX_WAVES = 8  # on a SIMD
WAVE_SIZE = 64
_SIMDS = 4  # in a compute unit
_VGPRS, _VGPR_GRANULE = 512, 8
_SGPRS = 800
_BARRIERS = 16  # in a compute unit; a workgroup of several waves needs one
# The LDS of a compute unit, and the granule in which it is given out.
_LDS = {"gfx950": (163_840, 1280)} | dict.fromkeys(
    ("gfx90a", "gfx940", "gfx941", "gfx942"), (65_536, 512)
)

_SHAPE = (
    "process",
    "gpu",
    "lds_bytes",
    *(f"{of}_{axis}" for of in ("grid", "workgroup") for axis in "xyz"),
)


class Occupancy(NamedTuple):
    waves: int  # on the fullest SIMD
    limit: str  # "VGPRs", "SGPRs", "LDS", "workgroup size" or "none"


def occupancy(arch: str, *, vgprs: int, sgprs: int, lds_bytes: int, threads: int) -> Occupancy:
    """`vgprs` includes the accumulation registers. Only whole workgroups are resident."""
    lds, granule = _LDS[arch]
    group = _divide_up(threads, WAVE_SIZE)
    by_registers = {
        "VGPRs": _VGPRS // (_VGPR_GRANULE * _divide_up(max(vgprs, 1), _VGPR_GRANULE)),
        "SGPRs": _SGPRS // max(sgprs, 1),
    }
    slots = MAX_WAVES * _SIMDS // group
    groups = {
        "workgroup size": slots if group == 1 else min(slots, _BARRIERS),
        **{name: waves * _SIMDS // group for name, waves in by_registers.items()},
        "LDS": lds // (granule * _divide_up(lds_bytes, granule)) if lds_bytes else slots,
    }
    limit = min(groups, key=groups.__getitem__)
    waves = _divide_up(max(groups[limit], 1) * group, _SIMDS)
    return Occupancy(waves, "none" if waves == MAX_WAVES else limit)


def _divide_up(amount: int, unit: int) -> int:
    return -(-amount // unit)


@cached
def launch_shapes(capture: Capture) -> pd.DataFrame:
    """Launches summed by `identity`, GPU model, `threads`, `workgroups` and `lds_bytes`."""
    every, gpus, identity = capture["dispatches"], capture["gpus"], dispatch_identities(capture)
    group, first = distinct_rows([identity, *(every[name].array for name in _SHAPE)])
    total_ns = np.zeros(len(first), np.int64)
    np.add.at(total_ns, group, (every["end_ns"] - every["start_ns"]).to_numpy())
    raw = every[list(_SHAPE)].iloc[first].reset_index(drop=True)
    size, grid = (
        raw[[f"{name}_{axis}" for axis in "xyz"]].to_numpy(float, na_value=np.nan)
        for name in ("workgroup", "grid")
    )
    size = np.where(size > 0, size, np.nan)
    launches = pd.DataFrame(
        {
            "identity": identity[first],
            "gpu_row": rows_in(gpus, raw, "gpu"),
            "threads": size.prod(axis=1),
            "workgroups": np.ceil(grid / size).prod(axis=1),
            "lds_bytes": raw["lds_bytes"],
            "calls": np.bincount(group, minlength=len(first)),
            "total_ns": total_ns,
        }
    )
    shapes = launches.groupby(list(launches.columns[:-2]), dropna=False, as_index=False).sum()
    rows = shapes.pop("gpu_row").to_numpy(np.intp)
    facts = {name: take(gpus[name], rows) for name in ("arch", "compute_units", "wave_size")}
    return shapes.assign(**facts).sort_values("total_ns", ascending=False, ignore_index=True)


@cached
def kernels_with_occupancy(capture: Capture) -> pd.DataFrame:
    """One row for each kernel, the largest total first. `occupancy` is how many waves fit on a
    SIMD, for the launch shape that took most time."""
    table = kernels(capture)
    main = launch_shapes(capture).drop_duplicates("identity")
    main = main.assign(**kernel_columns(capture, main["identity"].to_numpy(np.intp)))  # type: ignore[arg-type]
    shape = table[["kernel", "variant"]].merge(main, how="left", on=["kernel", "variant"])
    archs = shape["arch"].str.replace(":.*", "", regex=True)
    halved = np.append(_halved(capture), False)[identities_of(capture, table)]
    halved &= archs.eq("gfx950").to_numpy(bool, na_value=True)  # totalled launches have no shape
    table = table.assign(vgprs=table["vgprs"].mask(halved, 2 * table["vgprs"]))
    needed = pd.DataFrame(
        {
            "arch": archs,
            "vgprs": table["vgprs"] + table["agprs"].fillna(0),
            "sgprs": table["sgprs"].fillna(0),
            "lds_bytes": shape["lds_bytes"].fillna(table["lds_bytes"]),
            "threads": shape["threads"],
        }
    ).dropna()
    found = {
        row: occupancy(arch, vgprs=vgprs, sgprs=sgprs, lds_bytes=lds_bytes, threads=int(threads))
        for row, arch, vgprs, sgprs, lds_bytes, threads in needed.itertuples()
        if arch in _LDS
    }
    waves = pd.Series({row: one.waves for row, one in found.items()}, table.index, "Int32")
    added = {
        "occupancy": waves,
        "occupancy_percent": 100 * waves / MAX_WAVES,
        "occupancy_limit": pd.Series(
            {r: one.limit for r, one in found.items()}, table.index, STRING
        ),
        "workgroup_size": shape["threads"].astype("Int32"),
    }
    return table.drop(columns="variant").assign(**added, variant=table["variant"])


def _halved(capture: Capture) -> NDArray[np.bool_]:
    """By identity. AMD's SDK counts gfx950's registers in fours, where they come in eights.

    It then reports no accumulation registers at all, for any kernel, filtered out or not. A kernel
    with known spills was read from its code object, and is right already.
    """
    symbols, gpus = capture["symbols"], capture["gpus"]
    processes = gpus.loc[gpus["arch"].str.startswith("gfx950", na=False), "process"]
    from_sdk = (symbols["process"].isin(processes) & symbols["spills"].isna()).to_numpy()
    counted_rightly = (symbols["agprs"] > 0) | (symbols["vgprs"] > _VGPRS // 2)
    halved = from_sdk & (not counted_rightly[from_sdk].any())
    return np.asarray(halved[identities(capture)["symbol_row"].to_numpy()])
