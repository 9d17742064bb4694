"""Gives each access of a clause its own source line.

On RDNA the compiler joins neighbouring accesses in a clause, and gives all of them the first one's
line. The instructions that computed their addresses still have the right ones.
"""

from collections.abc import Sequence

from rocnb.arch.isa.image import Frames
from rocnb.arch.rdna import GFX12

_REACH = 400  # instructions


def with_own_lines(texts: Sequence[str], frames: Sequence[Frames]) -> Sequence[Frames]:
    clauses = [at for at, text in enumerate(texts) if text.startswith("s_clause")]
    if not clauses or not any(frames):
        return frames
    placed = list(frames)
    for start in clauses:
        members = range(
            start + 1, min(start + 2 + int(texts[start].split()[1], 0) % 64, len(texts))
        )
        origins = _origins(texts, frames, members)
        for at in members[1:]:
            # Addresses from one line, such as that of a loop, say nothing of where they are used.
            if at in origins and origins[at] != origins.get(members[0]):
                placed[at] = origins[at]
    return placed


def _origins(texts: Sequence[str], frames: Sequence[Frames], members: range) -> dict[int, Frames]:
    """For each access, the place of the last instruction that has one and wrote its address."""
    isa = GFX12.instructions
    assert isa
    wanted = {
        at: isa.address_registers(texts[at]) & isa.vector_registers
        for at in members
        if isa.operation(texts[at]).category == "global memory"
    }
    found = {}
    for before in range(members.start - 2, max(members.start - _REACH, -1), -1):
        if not wanted:
            break
        written = isa.registers(texts[before])[0]
        for at in [at for at, registers in wanted.items() if registers & written]:
            if frames[before] and frames[before][0][1]:
                found[at] = frames[before]
                del wanted[at]
    return found
