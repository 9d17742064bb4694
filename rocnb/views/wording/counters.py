"""The wording of findings from counters, and the advice for a kernel that is at a limit."""

import math
from types import SimpleNamespace
from typing import Any

from rocnb.analysis.counters.roofline import LEVELS
from rocnb.analysis.findings.finding import Finding
from rocnb.arch.model import Terms
from rocnb.views.model.formats import short_duration
from rocnb.views.wording.kernels import Texts, Wording

_ARITHMETIC = (
    "Do less arithmetic, use narrower or packed types, or move products to {matrix_units}."
)
_MATRIX = "Only fewer operations or a narrower type, such as BF16 or FP8, will gain much."
_ADVICE = {
    "HBM": "Move fewer bytes: fuse it with its neighbours, use narrower types, or tile for reuse.",
    "L2": "Reuse data in {lds} or registers, with larger tiles.",
    "L1": "Keep reused values in registers or {lds}, and load 16 bytes at a time.",
    "LDS": "Keep more of each tile in registers, so that it is read from {lds} less often.",
    **dict.fromkeys(("VALU", "issue"), _ARITHMETIC),
    **dict.fromkeys(("MFMA", "matrix"), _MATRIX),
}
_FOR_CALLERS = "Only less work will help: use narrower types, or fuse it with its neighbours."
_UNITS = {"VALU": "vector ALUs", "MFMA": "matrix cores"}


def limit_advice(limit: str, terms: Terms, library: bool) -> str:
    if library and _ADVICE[limit] != _MATRIX:
        return _FOR_CALLERS
    return _ADVICE[limit].format_map(vars(terms))


def measured(finding: Finding) -> str:
    """What the counters behind a finding say."""
    return WORDING[finding.kind](SimpleNamespace(**finding.facts, name="it"))[2]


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


def _closest(f: Any) -> str:
    nearest = f"The nearest ceiling is that of {_UNITS.get(f.limit, f.limit)}, at {f.percent:.0f}%."
    return _counted(f, nearest)


def _too_small(f: Any) -> Texts:
    size = f"it runs for {short_duration(f.mean_ns)}"
    if f.waves_per_simd < 1:
        size = f"it has {f.waves:,.0f} waves for {f.waves / f.waves_per_simd:,.0f} SIMDs"
    return (
        f"The launch of {f.name} is too small to reach any limit of the GPU: {size}.",
        "Give each launch more work, or fuse it with its neighbours.",
        _closest(f),
    )


def _advice(f: Any, own: str) -> str:
    return (
        "Try other sizes, or contiguous tensors, so that its library picks another kernel."
        if f.library
        else own
    )


WORDING: Wording = {
    "small_grid": _too_small,
    "memory_latency": lambda f: (
        f"{f.name} is bound by latency: its waves wait, and it nears no ceiling.",
        _advice(f, "PC samples (--block 21) show what they wait for, and on which line."),
        _closest(f),
    ),
    "bank_conflicts": lambda f: (
        f"LDS bank conflicts make the accesses of {f.name} take {f.conflicts + 1:.3g} times "
        "as long."
        if f.conflicts
        else f"LDS bank conflicts take {min(f.lost, 1):.0%} of the cycles of {f.name}.",
        _advice(
            f,
            "Pad each row of the shared array, as in tile[32][33], or swizzle its index, so that "
            "neighbouring lanes use different banks.",
        ),
        _counted(f, _conflicts(f)),
    ),
    "poor_coalescing": lambda f: (
        f"The memory accesses of {f.name} are scattered: an instruction needs {f.lookups:.0f} "
        "L1 lookups.",
        _advice(
            f,
            "Let neighbouring lanes touch neighbouring, aligned addresses: swap the indices, use a "
            "structure of arrays, or transpose through LDS.",
        ),
        _counted(
            f, f"A contiguous one needs 4 to 16, by its width. Coalescing is {f.coalescing:.0f}%."
        ),
    ),
    "bandwidth_bound": lambda f: (
        f"{f.name} is bound by {f.limit} bandwidth, at {f.percent:.0f}% of the ceiling.",
        limit_advice(f.limit, Terms(), f.library),
        _counted(f, _nearness(f)),
    ),
    "compute_bound": lambda f: (
        f"{f.name} is bound by compute: the {_UNITS[f.limit]} are at {f.percent:.0f}% "
        "of what they can do.",
        limit_advice(f.limit, Terms(), f.library),
        _counted(f, _nearness(f)),
    ),
}
