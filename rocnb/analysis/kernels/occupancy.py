"""How many waves of each kernel fit on a SIMD at once, and what stops there being more."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, distinct_rows, rows_in, sums, take
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.tables import kernel_totals, launch_durations
from rocnb.arch.lookup import arch_named
from rocnb.arch.model import Limits
from rocnb.arch.semantics.waves import stated_wave_size
from rocnb.capture import Capture

_SHAPE = (
    "process",
    "gpu",
    "lds_bytes",
    *(f"{of}_{axis}" for of in ("grid", "workgroup") for axis in "xyz"),
)
_NEEDS = {"VGPRs": "vgprs", "SGPRs": "sgprs", "LDS": "lds_bytes"}


class Occupancy(NamedTuple):
    waves: int  # on the fullest SIMD
    limit: str  # "VGPRs", "SGPRs", "LDS", "workgroup size" or "none"
    percent: float  # of the most waves that a SIMD can hold


class Room(NamedTuple):
    """With `amount` of a resource in place of what it has `now`, a SIMD holds so many `waves`."""

    limit: str
    now: int
    amount: int
    waves: int


def occupancy(limits: Limits, *, vgprs: int, sgprs: int, lds_bytes: int, threads: int) -> Occupancy:
    """`vgprs` includes the accumulation registers. Only whole workgroups are resident."""
    group, simds = _divide_up(threads, limits.wave_size), limits.simds_per_cu
    by_registers = {"VGPRs": limits.vgprs // _round_up(max(vgprs, 1), limits.vgpr_granule)}
    if limits.sgprs:
        by_registers["SGPRs"] = limits.sgprs // max(sgprs, 1)
    slots = min(limits.waves_per_simd * simds // group, limits.workgroups or 1 << 30)
    lds = _round_up(lds_bytes + limits.lds_reserved, limits.lds_granule)
    unit = 1 if threads <= limits.small_workgroup else group
    resident = {
        "workgroup size": group * (slots if group == 1 else min(slots, limits.barriers)),
        **{name: waves * simds // unit * unit for name, waves in by_registers.items()},
        "LDS": group * (limits.lds_bytes // lds if lds else slots),
    }
    limit = min(resident, key=resident.__getitem__)
    waves = _divide_up(max(resident[limit], group), simds)
    percent = 100 * waves / limits.waves_per_simd
    return Occupancy(waves, "none" if percent == 100 else limit, percent)


def most_waves(kernel: Mapping[Any, Any]) -> int:
    """How many waves a SIMD can hold, from a row of the kernel table that has an occupancy."""
    return round(100 * int(kernel["occupancy"]) / float(kernel["occupancy_percent"]))


def _round_up(amount: int, unit: int) -> int:
    return unit * _divide_up(amount, unit)


def _divide_up(amount: int, unit: int) -> int:
    return -(-amount // unit)


@cached
def launch_shapes(capture: Capture) -> pd.DataFrame:
    """Launches summed by `kernel_id`, GPU model, `threads`, `workgroups` and `lds_bytes`."""
    every, gpus, kernel_id = capture["dispatches"], capture["gpus"], dispatch_kernel_ids(capture)
    columns = {name: every[name].array for name in _SHAPE}
    group, first = distinct_rows([kernel_id, *columns.values()])
    raw = {name: column[first] for name, column in columns.items()}
    size, grid = (
        np.array([raw[f"{name}_{axis}"].to_numpy(float, na_value=np.nan) for axis in "xyz"])
        for name in ("workgroup", "grid")
    )
    size = np.where(size > 0, size, np.nan)
    keys = {
        "kernel_id": kernel_id[first],
        "threads": size.prod(axis=0),
        "workgroups": np.ceil(grid / size).prod(axis=0),
        "lds_bytes": raw["lds_bytes"],
    }
    gpu_rows = rows_in(gpus, pd.DataFrame({name: raw[name] for name in ("process", "gpu")}), "gpu")
    shape, kept = distinct_rows([gpu_rows, *keys.values()])
    total_ns = sums(shape[group], len(kept), launch_durations(capture))
    order = np.argsort(-total_ns, kind="stable")
    rows = kept[order]
    facts = ("arch", "compute_units", "wave_size")
    return pd.DataFrame(
        {
            **{name: values[rows] for name, values in keys.items()},
            "calls": np.bincount(shape[group], minlength=len(kept))[order],
            "total_ns": total_ns[order],
            **{name: take(gpus[name], gpu_rows[rows]) for name in facts},
        },
        copy=False,
    )


@cached
def kernels_with_occupancy(capture: Capture) -> pd.DataFrame:
    """One row for each kernel, the largest total first. `occupancy` is how many waves fit on a
    SIMD, for the launch shape that took most time."""
    table, every = kernel_totals(capture)[1], _needs(capture)
    distinct = {id(one): one for one in every.values()}  # kernels that need the same share one
    fits = {
        key: occupancy(limits, **needs) if limits else None
        for key, (limits, needs) in distinct.items()
    }
    found = [fits[id(one)] for one in every.values()]
    columns = {
        **table,
        "occupancy": pd.Series([one and one.waves for one in found], dtype="Int32"),
        "occupancy_percent": pd.array([one and one.percent for one in found], "Float64"),
        "occupancy_limit": pd.array([one and one.limit for one in found], STRING),
        "workgroup_size": pd.array([needs["threads"] for _, needs in every.values()], "Int32"),
    }
    columns["variant"] = columns.pop("variant")
    return pd.DataFrame(columns, copy=False)


def room_for_more(capture: Capture, kernel_id: int) -> Room | None:
    """How much of the resource that limits a kernel it would have to give up.

    Registers are cut as far as the next step. Of the others, twice the waves are asked.
    """
    limits, needs = _needs(capture).get(kernel_id, (None, {}))
    if not limits or (now := occupancy(limits, **needs)).limit == "none":
        return None
    name = _NEEDS.get(now.limit, "threads")
    step = {"vgprs": limits.vgpr_granule, "sgprs": 1, "lds_bytes": limits.lds_granule}.get(name)
    amounts = range((needs[name] - 1) // step * step, 0, -step) if step else [256]
    tried = [(amount, occupancy(limits, **needs | {name: amount}).waves) for amount in amounts]
    best = max((waves for _, waves in tried), default=0)
    wanted = now.waves + 1 if name.endswith("gprs") else min(4 * now.waves, best)
    rooms = (Room(now.limit, needs[name], *one) for one in tried if one[1] >= wanted)
    return next(rooms, None) if best > now.waves else None


def equal_limit(capture: Capture, kernel_id: int) -> str | None:
    """Another resource that allows no more waves than the one that limits a kernel."""
    limits, needs = _needs(capture).get(kernel_id, (None, {}))
    if not limits or (now := occupancy(limits, **needs)).limit not in _NEEDS:
        return None
    freed = occupancy(limits, **needs | {_NEEDS[now.limit]: 0})
    return freed.limit if freed.waves == now.waves and freed.limit != now.limit else None


@cached
def _needs(capture: Capture) -> dict[int, tuple[Limits | None, dict[str, Any]]]:
    """By kernel id, in the order of `kernel_totals`: its GPU's limits, and what it takes."""
    rows, table = kernel_totals(capture)
    shapes = launch_shapes(capture)
    # Shapes come longest first. Launches that were only totalled have none.
    ids, first = np.unique(shapes["kernel_id"], return_index=True)
    main = np.append(first, -1)[pd.Index(ids).get_indexer(pd.Index(rows))]
    symbol_rows = np.append(distinct_kernels(capture)["symbol_row"].to_numpy(), -1)[rows]
    columns = (
        take(shapes["arch"], main),
        take(shapes["threads"], main).astype("Int32"),
        pd.Series(take(shapes["lds_bytes"], main)).fillna(pd.Series(table["lds_bytes"])),
        *(table[name] for name in ("vgprs", "agprs", "sgprs")),
        *(take(capture["symbols"][name], symbol_rows) for name in ("allocated_vgprs", "entry")),
    )
    group, first = distinct_rows(columns)
    distinct = list(map(limits_and_needs, *(column.take(first).tolist() for column in columns)))
    found = (distinct[number] for number in group.tolist())
    return dict(zip(np.asarray(rows).tolist(), found, strict=True))


def limits_and_needs(
    target: Any, threads: Any, lds_bytes: Any, *registers: Any
) -> tuple[Limits | None, dict[str, Any]]:
    """The compiler may pad an allocation up to another limit, which is then the one to name."""
    vgprs, agprs, sgprs, allocated, entry = registers
    limits, used = arch_named(target).limits, vgprs if pd.isna(agprs) else vgprs + agprs
    needs = {"sgprs": 0 if pd.isna(sgprs) else sgprs, "lds_bytes": lds_bytes, "threads": threads}
    if (
        not limits
        or pd.isna(threads)
        or pd.isna(lds_bytes)
        or (pd.isna(used) and pd.isna(allocated))
    ):
        return None, needs
    limits = limits.for_waves_of(stated_wave_size(entry) or limits.wave_size)
    if pd.isna(allocated):
        return limits, needs | {"vgprs": used}
    options = [needs | {"vgprs": count} for count in (0 if pd.isna(agprs) else used, allocated)]
    return limits, min(options, key=lambda own: occupancy(limits, **own).waves)
