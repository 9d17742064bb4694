"""The wording of findings about a kernel's launches."""

import re
from collections.abc import Callable
from typing import Any

from rocnb.analysis.findings.program.host import TINY_NS
from rocnb.analysis.kernels.occupancy import most_waves
from rocnb.capture.names import follows_its_caller
from rocnb.views.model.formats import short_duration

Texts = tuple[str, str, str]
Wording = dict[str, Callable[[Any], Texts]]

_FUSING = {"pytorch": "Fuse them with torch.compile", "jax": "Put them under one jax.jit"}
_FUSING["cupy"] = "Fuse them with cupy.fuse"
_CHANGES_LAYOUT = re.compile("batched_transpose|nchwToNhwc|nhwcToNchw")


def spill_advice(triton: bool | None = None) -> str:
    return _in_its_language(
        triton,
        "Keep fewer values live, index local arrays by constants, or allow more registers with a "
        "smaller __launch_bounds__.",
        "Use smaller blocks, more num_warps or fewer num_stages.",
    )


def _in_its_language(triton: bool | None, in_cpp: str, in_triton: str) -> str:
    if triton is None and in_cpp != in_triton:
        return f"{in_cpp} In Triton, {in_triton[0].lower()}{in_triton[1:]}"
    return in_triton if triton else in_cpp


def limiting(f: Any, limit: str) -> str:
    """An `occupancy_limit` in the vendor's own terms."""
    t = f.terms
    words = {"VGPRs": t.vgprs, "LDS": t.lds, "workgroup size": f"{t.workgroup} size"}
    return str(words.get(limit, limit))


def such_launches(f: Any) -> str:
    return f"Such launches took {short_duration(f.total_ns)} ({f.calls:,} of them)."


def _resources(f: Any) -> str:
    registers = f"{f.vgprs + (f.agprs or 0)} {f.terms.vgprs} and " if f.vgprs else ""
    return (
        f"It takes {short_duration(f.total_ns)}, with {registers}{f.lds_bytes:,} bytes of "
        f"{f.terms.lds}. PC samples (--block 21) show the cost."
    )


def _fusing(f: Any) -> str:
    """A compiler fuses only its framework's own kernels, and only those that it has not met."""
    name = f.kernel or ""
    if f.framework == "pytorch" and _CHANGES_LAYOUT.search(name):
        return "That one changes a tensor's layout: put the model and its input in channels_last."
    if f.graphed or name.startswith("triton_") or (f.library and not follows_its_caller(name)):
        already = "They are in a graph already. " * bool(f.graphed)
        fused = "use fused kernels where their library has them" if f.library else "fuse them"
        return f"{already}Give each more work, as with a larger batch, or {fused}."
    return _FUSING.get(f.framework, "Fuse them") + ", or give each more work."


def _tiny_time(f: Any) -> str:
    """Idle time that is unknown counts as none, so none is not claimed."""
    idle = f", and the GPU idles {short_duration(f.idle_ns)} just before them, as recorded"
    return f"They run for {short_duration(f.busy_ns)}{idle * bool(f.idle_ns)}."


def _low_occupancy(f: Any) -> Texts:
    t = f.terms
    advice = {
        "VGPRs": (
            "Keep fewer values live, with smaller tiles or less unrolling, or cap the registers "
            "with __launch_bounds__.",
            f"Use smaller blocks or more num_warps, or cap the registers with {t.register_cap}.",
        ),
        "SGPRs": ("Pass fewer arguments, or keep fewer uniform values live.",) * 2,
        "LDS": (
            f"Use less {t.lds} in each {t.workgroup}, or share it among more threads.",
            "Use fewer num_stages or smaller blocks, or more num_warps.",
        ),
        "workgroup size": (f"Use {t.workgroup}s of 256 threads.", "Change num_warps."),
    }
    limit, ways = limiting(f, f.occupancy_limit), advice[f.occupancy_limit]
    if f.equal_limit:
        limit += f", and equally its {limiting(f, f.equal_limit)}"
        ways = ("More fit only if it needs less of both, as with smaller tiles.",) * 2
    return (
        f"Only {f.occupancy} of {most_waves(vars(f))} {t.wave}s of {f.name} fit on each {t.simd}. "
        f"The limit is its {limit}.",
        _in_its_language(f.triton, *ways),
        _resources(f),
    )


WORDING: Wording = {
    "small_grid": lambda f: (
        f"The grid of {f.name} fills only {f.workgroups:,.0f} of the GPU's {f.compute_units} "
        f"{f.terms.compute_unit}s.",
        "Give each call more work, as with a larger batch, or run others beside it on streams."
        if f.library
        else f"Split the work into more {f.terms.workgroup}s, with smaller tiles or a split "
        "reduction, or run other kernels beside it on streams.",
        such_launches(f),
    ),
    "partial_waves": lambda f: (
        f"The {f.terms.workgroup} size of {f.name}, {f.threads:.0f}, leaves {f.unused:.0%} of the "
        f"lanes of its {f.terms.wave}s empty.",
        f"Use a multiple of {f.wave_size} threads.",
        such_launches(f),
    ),
    "tiny_kernels": lambda f: (
        f"{f.tiny:,} of {f.calls:,} launches run for under {short_duration(TINY_NS)}, "
        f"most often {f.name}.",
        _fusing(f),
        _tiny_time(f),
    ),
    "spills": lambda f: (
        f"{f.name} spills {f.spills:,} registers.",
        spill_advice(f.triton),
        _resources(f),
    ),
    "low_occupancy": _low_occupancy,
}
