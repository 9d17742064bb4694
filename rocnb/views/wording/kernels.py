"""The wording of findings about a kernel's launches."""

from collections.abc import Callable
from typing import Any

from rocnb.analysis.findings.program.host import TINY_NS
from rocnb.analysis.kernels.occupancy import most_waves
from rocnb.views.model.formats import short_duration

Texts = tuple[str, str, str]
Wording = dict[str, Callable[[Any], Texts]]

SPILL_ADVICE = (
    "Keep fewer values live, index local arrays by constants, or allow more registers "
    "with a smaller __launch_bounds__ or num_warps."
)
_FUSING = {"pytorch": "Fuse them with torch.compile", "jax": "Put them under one jax.jit"}
OCCUPANCY_ADVICE = {
    "VGPRs": "Keep fewer values live: smaller tiles, less unrolling, __launch_bounds__ in C++, or "
    "more num_warps in Triton.",
    "SGPRs": "Pass fewer arguments, or keep fewer uniform values live.",
    "LDS": "Use less LDS in each workgroup, or share it among more threads.",
    "workgroup size": "Use workgroups of 256 threads.",
}


def such_launches(f: Any) -> str:
    return f"Such launches took {short_duration(f.total_ns)} ({f.calls:,} of them)."


def _resources(f: Any) -> str:
    registers = f"{f.vgprs + (f.agprs or 0)} vector registers and " if f.vgprs else ""
    return (
        f"It takes {short_duration(f.total_ns)}, with {registers}{f.lds_bytes} bytes of LDS. "
        "PC samples (--block 21) show the cost."
    )


def _tiny_time(f: Any) -> str:
    """Idle time that is unknown counts as none, so none is not claimed."""
    idle = f", and the GPU idles {short_duration(f.idle_ns)} just before them, as recorded"
    return f"They run for {short_duration(f.busy_ns)}{idle * bool(f.idle_ns)}."


WORDING: Wording = {
    "small_grid": lambda f: (
        f"The grid of {f.name} fills only {f.workgroups:,.0f} of the GPU's {f.compute_units} "
        "compute units.",
        "Give each call more work, as with a larger batch, or run others beside it on streams."
        if f.library
        else "Split the work into more workgroups, with smaller tiles or a split reduction, "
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
        _FUSING.get(f.framework, "Fuse them") + ", or give each more work.",
        _tiny_time(f),
    ),
    "spills": lambda f: (f"{f.name} spills {f.spills:,} registers.", SPILL_ADVICE, _resources(f)),
    "low_occupancy": lambda f: (
        f"Only {f.occupancy} of {most_waves(vars(f))} waves of {f.name} fit on each SIMD. "
        f"The limit is its {f.occupancy_limit}.",
        OCCUPANCY_ADVICE[f.occupancy_limit],
        _resources(f),
    ),
}
