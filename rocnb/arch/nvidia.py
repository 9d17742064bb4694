"""NVIDIA's GPUs, and their stall reasons under CUPTI's names.

Each reason takes its title and group from the AMD reason most like it, so that the two compare.
"""

import re

from rocnb.arch.model import Arch

NAME = re.compile(r"sm_\d+[a-z]?")
NVIDIA = Arch(
    vendor="nvidia",
    api_domain="CUDA_RUNTIME_API",
    lost_in_a_crash="its samples and its last thousand or so launches",
    blame_error=(
        "Blame needs AMD's instructions, and this profile is from an NVIDIA GPU.",
        "Use .lines, where a wait shows on the line that first uses the loaded value.",
    ),
)


def target(major: int, minor: int | None) -> str:
    """The target of a compute capability."""
    return f"sm_{major}{minor}"


# The AMD reason, what NVIDIA's means, and what to try.
NVIDIA_REASONS: dict[str, tuple[str, str, str]] = {
    "long_scoreboard": (
        "WAITCNT",
        "The instruction needs a value from global or local memory. The cause is that earlier "
        "load.",
        "Coalesce the access, issue it earlier, keep reused data in registers or shared memory, "
        "or raise occupancy.",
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
