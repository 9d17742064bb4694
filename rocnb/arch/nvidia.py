"""NVIDIA's GPUs, and their stall reasons under CUPTI's names.

Each reason takes its title and group from the AMD reason most like it, so that the two compare.
"""

import functools
import re
from dataclasses import replace

from rocnb.arch.model import Arch, Limits, Memory, Terms
from rocnb.arch.sass import SassInstructions
from rocnb.arch.semantics.sass import SassSemantics

NAME = re.compile(r"sm_(\d+)[a-z]?")
NVIDIA = Arch(
    vendor="nvidia",
    triton_target=lambda name: ("cuda", int(name.removeprefix("sm_").rstrip("af"))),
    api_domain="CUDA_RUNTIME_API",
    lost_in_a_crash="its samples and its last thousand or so launches",
    instructions=SassInstructions(),
    memory=Memory(fetch_bytes=32),
    terms=Terms(
        language="CUDA",
        wave="warp",
        lane="thread",
        workgroup="block",
        lds="shared memory",
        scratch="local memory",
        simd="scheduler",
        compute_unit="SM",
        vgprs="registers",
        matrix_units="tensor cores",
        line_tables="-lineinfo",
        register_cap="maxnreg",
    ),
)
# By compute capability: the warps and blocks that an SM holds, and its kB of shared memory.
_SM_LIMITS = {
    70: (64, 32, 96),
    75: (32, 16, 64),
    80: (64, 32, 164),
    86: (48, 16, 100),
    87: (48, 16, 164),
    89: (48, 24, 100),
    90: (64, 32, 228),
    100: (64, 32, 228),
    103: (64, 32, 228),
    120: (48, 24, 100),
}


@functools.cache
def arch_of(name: str, capability: int) -> Arch:
    arguments = 0x210 if capability >= 90 else 0x160
    bank = (0x360, 0x370, 0x380) if capability >= 100 else (0, 0xC, arguments)
    arch = replace(NVIDIA, name=name, semantics=SassSemantics(*bank) if capability >= 70 else None)
    if capability not in _SM_LIMITS:
        return replace(arch, missing=f"Occupancy is missing for {name}, which rocnb does not know.")
    warps, blocks, kilobytes = _SM_LIMITS[capability]
    limits = Limits(
        wave_size=32,
        waves_per_simd=warps // 4,
        simds_per_cu=4,
        vgprs=512,
        vgpr_granule=8,
        sgprs=None,
        barriers=blocks,
        workgroups=blocks,
        lds_bytes=1024 * kilobytes,
        lds_granule=128 if capability >= 80 else 256,
        lds_reserved=1024 if capability >= 80 else 0,
    )
    return replace(arch, limits=limits)


def target(major: int, minor: int | None) -> str:
    """The target of a compute capability."""
    return f"sm_{major}{minor}"


# The AMD reason, what NVIDIA's means, and what to try.
NVIDIA_REASONS: dict[str, tuple[str, str, str]] = {
    "long_scoreboard": (
        "WAITCNT",
        "The instruction needs a value from global or local memory. The cause is that earlier "
        "load.",
        "See the findings, and the pattern of the access that the wait is charged to.",
    ),
    "short_scoreboard": (
        "WAITCNT",
        "The instruction needs a value from shared memory, or from a special function such as exp.",
        "Remove bank conflicts, keep reused values in registers, or call fewer special functions.",
    ),
    "drain": (
        "WAITCNT",
        "The warp has ended, and its stores have not.",
        "Coalesce the last stores, or spread them through the kernel.",
    ),
    "membar": (
        "WAITCNT",
        "A fence waits for the warp's earlier accesses.",
        "Use fewer fences, or ones of a smaller scope.",
    ),
    "imc_miss": (
        "WAITCNT",
        "A constant, such as a kernel's argument, is not in the constant cache.",
        "Usually nothing: every launch begins with these. Make very short kernels do more.",
    ),
    "wait": (
        "ALU_DEPENDENCY",
        "The instruction needs a value that an earlier one is still computing.",
        "Interleave independent work, for example with several accumulators.",
    ),
    **dict.fromkeys(
        ("warpgroup_arrive", "gmma"),
        (
            "ALU_DEPENDENCY",
            "The warp waits for its warp group's matrix instructions.",
            "This is healthy in a matrix product. Overlap loads with it, in more stages.",
        ),
    ),
    "barrier": (
        "BARRIER_WAIT",
        "Other warps of the block have not reached the barrier.",
        "Give the warps equal work, use fewer barriers, or make blocks smaller.",
    ),
    "not_selected": (
        "ARBITER_NOT_WIN",
        "The warp was ready, but the scheduler chose another. This is healthy.",
        "Nothing, unless fewer warps with more registers each would serve better.",
    ),
    "math_pipe_throttle": (
        "ARBITER_WIN_EX_STALL",
        "The arithmetic unit for this instruction is busy.",
        "Give it less: lower precision, fewer conversions and divisions, or tensor cores.",
    ),
    "lg_throttle": (
        "ARBITER_WIN_EX_STALL",
        "The queue for global and local accesses is full.",
        "Make fewer, wider and coalesced accesses, and avoid spills.",
    ),
    "mio_throttle": (
        "ARBITER_WIN_EX_STALL",
        "The queue for shared memory, special functions and indirect branches is full.",
        "Make fewer and wider accesses to shared memory, and remove bank conflicts.",
    ),
    "tex_throttle": (
        "ARBITER_WIN_EX_STALL",
        "The queue for textures, which on some GPUs also serves float64, is full.",
        "Fetch fewer textures, or use plain loads.",
    ),
    "dispatch_stall": (
        "ARBITER_WIN_EX_STALL",
        "The instruction was chosen, and then held back by a conflict, as over register ports.",
        "Usually nothing.",
    ),
    "no_instructions": (
        "NO_INSTRUCTION_AVAILABLE",
        "The next instruction has not arrived, after a branch or a miss in the instruction cache.",
        "Branch less in hot loops, shrink those that outgrow the cache, or lengthen short kernels.",
    ),
    "branch_resolving": (
        "NO_INSTRUCTION_AVAILABLE",
        "The target of a branch is still being worked out.",
        "Unroll short loops, and keep a warp's threads on one path.",
    ),
    "sleeping": (
        "SLEEP_WAIT",
        "All of the warp's threads sleep or have yielded, as in a loop that polls.",
        "Poll less, or split the kernel where it waits.",
    ),
    "misc": (
        "OTHER_WAIT",
        "The hardware gave no particular reason.",
        "Look at the instructions on which these samples fall.",
    ),
}
