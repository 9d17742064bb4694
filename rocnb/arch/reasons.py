"""Stall reasons in plain words."""

import re
from typing import Literal, NamedTuple

from rocnb.arch.nvidia import NVIDIA_REASONS

Group = Literal["memory", "dependency", "barrier", "pipe", "fetch", "other"]

HOST_TRAP_CAVEAT = (
    "Host-trap samples carry no stall reasons and can land an instruction or two late, "
    "so they are charged by the instruction that they landed on."
)


class Reason(NamedTuple):
    title: str
    meaning: str
    next_step: str
    group: Group


REASONS: dict[str, Reason] = {
    "WAITCNT": Reason(
        "Waiting for memory",
        "An earlier load or store has not finished. The cause is that access, not the wait.",
        "See the findings, and the pattern of the access that the wait is charged to.",
        "memory",
    ),
    "ALU_DEPENDENCY": Reason(
        "Waiting for a result",
        "The instruction needs a value that an earlier one is still computing.",
        "Interleave independent work, for example with several accumulators.",
        "dependency",
    ),
    "BARRIER_WAIT": Reason(
        "Waiting at a barrier",
        "Other waves of the workgroup have not reached the barrier.",
        "Give the waves equal work, use fewer barriers, or make workgroups smaller.",
        "barrier",
    ),
    "ARBITER_NOT_WIN": Reason(
        "Another wave went first",
        "The wave was ready, but another was given the pipe. This is often healthy.",
        "If one pipe is always busy, give it fewer instructions.",
        "pipe",
    ),
    "ARBITER_WIN_EX_STALL": Reason(
        "The pipe is full",
        "The wave was chosen, but the unit that runs the instruction could take no more.",
        "Make fewer and wider accesses, remove LDS bank conflicts, or space out slow operations.",
        "pipe",
    ),
    "NO_INSTRUCTION_AVAILABLE": Reason(
        "Fetching code",
        "The next instruction has not arrived, after a branch or a miss in the instruction cache.",
        "Branch less in hot loops: unroll short ones, and shrink those that outgrow the cache.",
        "fetch",
    ),
    "INTERNAL_INSTRUCTION": Reason(
        "Housekeeping",
        "The wave is in an instruction that needs no pipe, such as a no-op.",
        "Usually nothing. Many no-ops mean that dependent matrix instructions are too close.",
        "other",
    ),
    "OTHER_WAIT": Reason(
        "Another wait",
        "The wave waits for something else, such as the retry of a page fault.",
        "Keep the data in device memory, or prefetch managed memory.",
        "other",
    ),
    "SLEEP_WAIT": Reason(
        "Asleep",
        "The wave put itself to sleep, as in a loop that polls.",
        "Poll less, or split the kernel where it waits.",
        "other",
    ),
    "IDLE": Reason(
        "Between instructions",
        "The wave offered nothing: it fetched code, lacked a register, or another wave went first.",
        "After a jump, this is the instruction cache. Elsewhere, interleave independent work.",
        "other",
    ),
    "END_OF_PROGRAM": Reason(
        "Ending",
        "The wave has run its last instruction, and stays until its stores are done.",
        "Make the last stores wider, or start them sooner.",
        "other",
    ),
    "NONE": Reason(
        "No reason recorded",
        "The wave did not issue, and the hardware gave no reason.",
        "Look at the instructions on which these samples fall.",
        "other",
    ),
}


# A thread trace says how long an instruction stalled, and its opcode says why.
_TRACED = {
    "s_(wait_alu|waitcnt_depctr|delay_alu)": "ALU_DEPENDENCY",
    "s_waitcnt|s_wait_": "WAITCNT",
    "s_barrier": "BARRIER_WAIT",
    "s_endpgm": "END_OF_PROGRAM",
    "s_sleep": "SLEEP_WAIT",
    "[sv]_nop|s_setprio": "INTERNAL_INSTRUCTION",
}
_TRACED_OPCODE = re.compile("|".join(f"(?P<{name}>{start})" for start, name in _TRACED.items()))


def traced_reason(instruction: str) -> str:
    match = _TRACED_OPCODE.match(instruction)
    return (match and match.lastgroup) or "ARBITER_WIN_EX_STALL"


def explain(reason: str) -> Reason:
    """A reason that this version does not know keeps its own name."""
    if reason in NVIDIA_REASONS:
        alike, meaning, next_step = NVIDIA_REASONS[reason]
        return REASONS[alike]._replace(meaning=meaning, next_step=next_step)
    return REASONS.get(reason) or Reason(
        reason,
        "This version of rocnb does not know this reason.",
        "Look it up in the GPU vendor's documentation.",
        "other",
    )
