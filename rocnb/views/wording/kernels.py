"""The wording of findings about a kernel's launches and counters."""

import math
from collections.abc import Callable
from typing import Any

from rocnb.analysis.counters.roofline import LEVELS
from rocnb.analysis.findings.launches import TINY_NS
from rocnb.analysis.kernels.occupancy import most_waves
from rocnb.views.model.formats import short_duration

Texts = tuple[str, str, str]
Wording = dict[str, Callable[[Any], Texts]]

SPILL_ADVICE = (
    "Keep fewer values live, index local arrays by constants, or allow more registers "
    "with a smaller __launch_bounds__ or num_warps."
)
OCCUPANCY_ADVICE = {
    "VGPRs": "Keep fewer values live: smaller tiles, less unrolling, or __launch_bounds__.",
    "SGPRs": "Pass fewer arguments, or keep fewer uniform values live.",
    "LDS": "Use less LDS in each workgroup, or share it among more threads.",
    "workgroup size": "Use workgroups of 256 threads.",
}
_BANDWIDTH_ADVICE = {
    "HBM": "Move fewer bytes: fuse it with its neighbours, use narrower types, or tile for reuse.",
    "L2": "Reuse data in LDS or registers, with larger tiles.",
    "L1": "Keep reused values in registers or LDS, and load 16 bytes at a time.",
    "LDS": "Keep more of each tile in registers, so that each value is read from LDS less often.",
}
_COMPUTE_ADVICE = {
    "VALU": "Do less arithmetic, use narrower or packed types, or move products to matrix cores.",
    "MFMA": "Only fewer operations or a narrower type, such as BF16 or FP8, will gain much.",
}
_UNITS = {"VALU": "vector ALUs", "MFMA": "matrix cores"}


def such_launches(f: Any) -> str:
    return f"Such launches took {short_duration(f.total_ns)} ({f.calls:,} of them)."


def _resources(f: Any) -> str:
    registers = f"{f.vgprs + (f.agprs or 0)} vector registers and " if f.vgprs else ""
    return (
        f"It takes {short_duration(f.total_ns)}, with {registers}{f.lds_bytes} bytes of LDS. "
        "PC samples (--block 21) show the cost."
    )


def _counted(f: Any, evidence: str) -> str:
    return f"{evidence} It takes {short_duration(f.total_ns)} under counters."


def _conflicts(f: Any) -> str:
    if not f.conflicts:
        each = "" if math.isnan(f.extra) else f"They add {f.extra:.3g} cycles to an instruction. "
        return f"{each}SQ_LDS_IDX_ACTIVE would give their degree."
    cost = "" if math.isnan(f.lost) else f", or {f.lost:.0%} of all the cycles of a compute unit"
    return f"{f.conflicts:.3g} conflicts for each access: {f.wasted:.0%} of the LDS's cycles{cost}."


def _nearness(f: Any) -> str:
    if not f.rate:
        return f"{f.limit} Utilization is {f.percent:.0f}%."
    name, value, peak, kind = (f.rate[key] for key in ("metric", "value", "peak", "peak_kind"))
    unit = "GB/s" if name in LEVELS else "GIOP/s" if "IOPs" in name else "GFLOP/s"
    text = f"{name} is {value:,.0f} {unit}, against a {kind} ceiling of {peak:,.0f}."
    if f.limit == "HBM":
        text += " That is all traffic beyond L2, with what any Infinity Cache answers."
    return text


WORDING: Wording = {
    "small_grid": lambda f: (
        f"The grid of {f.name} fills only {f.workgroups:,.0f} of the GPU's {f.compute_units} "
        "compute units.",
        "Split the work into more workgroups, with smaller tiles or a split reduction, "
        "or run other kernels beside it on streams.",
        such_launches(f),
    ),
    "partial_waves": lambda f: (
        f"The workgroup size of {f.name}, {f.threads:.0f}, leaves {f.unused:.0%} of the lanes of "
        "its waves empty.",
        f"Use a multiple of {f.wave_size} threads.",
        such_launches(f),
    ),
    "tiny_kernels": lambda f: (
        f"{f.tiny:,} of {f.calls:,} launches run for under {short_duration(TINY_NS)}, "
        f"most often {f.name}.",
        "Fuse them, give each more work, or replay them as a graph.",
        f"They run for {short_duration(f.busy_ns)}, and the GPU idles {short_duration(f.idle_ns)} "
        "just before them. Tracing makes each launch slower, so part of that is the profiler's.",
    ),
    "spills": lambda f: (f"{f.name} spills {f.spills:,} registers.", SPILL_ADVICE, _resources(f)),
    "low_occupancy": lambda f: (
        f"Only {f.occupancy} of {most_waves(vars(f))} waves of {f.name} fit on each SIMD. "
        f"The limit is its {f.occupancy_limit}.",
        OCCUPANCY_ADVICE[f.occupancy_limit],
        _resources(f),
    ),
    "bank_conflicts": lambda f: (
        f"LDS bank conflicts make the accesses of {f.name} take {f.conflicts + 1:.3g} times "
        "as long."
        if f.conflicts
        else f"LDS bank conflicts take {min(f.lost, 1):.0%} of the cycles of {f.name}.",
        "Pad each row of the shared array, as in tile[32][33], or swizzle its index, so that "
        "neighbouring lanes use different banks.",
        _counted(f, _conflicts(f)),
    ),
    "poor_coalescing": lambda f: (
        f"The memory accesses of {f.name} are scattered: an instruction needs {f.lookups:.0f} "
        "L1 lookups.",
        "Let neighbouring lanes touch neighbouring, aligned addresses: swap the indices, use a "
        "structure of arrays, or transpose through LDS.",
        _counted(
            f, f"A contiguous one needs 4 to 16, by its width. Coalescing is {f.coalescing:.0f}%."
        ),
    ),
    "bandwidth_bound": lambda f: (
        f"{f.name} is bound by {f.limit} bandwidth, at {f.percent:.0f}% of the ceiling.",
        _BANDWIDTH_ADVICE[f.limit],
        _counted(f, _nearness(f)),
    ),
    "compute_bound": lambda f: (
        f"{f.name} is bound by compute: the {_UNITS[f.limit]} are at {f.percent:.0f}% "
        "of what they can do.",
        _COMPUTE_ADVICE[f.limit],
        _counted(f, _nearness(f)),
    ),
}
