"""Register counts from AMD's profilers, corrected as they come in.

The profilers read a kernel descriptor, which holds the size of a wave's allocation and the offset
at which its AGPRs begin. They report the offset as VGPRs and the rest as AGPRs, with three faults:

- They read five of the offset's six bits, so 144 VGPRs show as 16 VGPRs and 128 AGPRs.
- Rounding, and the padding with which the compiler holds occupancy down, show as AGPRs.
- On gfx950, releases before May 2026 report half of the allocation as VGPRs, and no AGPRs.

docs/from-amd-tools.md says what is kept. A code object's own counts replace all of these.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rocnb.capture import Capture
from rocnb.capture.columns import cells

# VGPRs and AGPRs share one register file on these targets.
_UNIFIED = re.compile(r"gfx9(0a|[4-9])")
_ONCE_HALVED = "gfx95"
_HALVED_BEFORE_ROCM = (7, 13)
_LOST_BIT = 128  # registers
_MOST_OF_A_KIND = 256
_ROUNDING = 4  # the offset counts in fours, and the allocation in eights
# The smallest allocations that hold a SIMD to 7, 6, ... 1 waves.
_PADDED = (72, 80, 88, 104, 136, 176, 264)
_RDNA_SGPRS = 128  # what the profilers report from gfx10 on, and more than gfx9 has


class Registers(NamedTuple):
    """Columns of `symbols`. None is a count that cannot be told."""

    vgprs: int | None = None
    agprs: int | None = None
    allocated_vgprs: int | None = None


def correct_registers(capture: Capture, rocm_version: str | None = None) -> Capture:
    """For one process whose counts come from AMD's profilers. Call it once, before any filter."""
    symbols = capture.arrays["symbols"]
    if capture.metadata.vendor != "amd" or symbols["vgprs"].isna().all():
        return capture
    given = (cells(symbols[name]) for name in ("vgprs", "agprs", "sgprs"))
    reported: list[Any] = list(zip(_targets(capture), *given, strict=True))
    pairs = {
        (vgprs, agprs)
        for target, vgprs, agprs, _ in reported
        if vgprs is not None and (not target or target.startswith(_ONCE_HALVED))
    }
    halved = _was_halved(pairs, rocm_version)
    columns = zip(*(_corrected(*row, halved) for row in reported), strict=True)
    return capture.assign("symbols", **dict(zip(Registers._fields, columns, strict=True)))


def with_compiled_registers(capture: Capture, compiled: Sequence[Mapping[str, int]]) -> Capture:
    """For one process. Each record has a `symbol_id`, and the counts of its code object."""
    if not compiled:
        return capture
    symbols = capture.arrays["symbols"]
    first = {record["symbol_id"]: record for record in reversed(compiled)}
    own = [name for name in compiled[0] if name not in ("symbol_id", "vgpr_count")]
    columns = {name: cells(symbols[name]) for name in ("vgprs", *own)}
    for row, target in enumerate(_targets(capture)):
        if counts := first.get(symbols["symbol_id"][row]):
            for name in own:
                columns[name][row] = counts[name]
            # The count is the sum of both kinds, but on gfx908 the larger of the two.
            of_agprs = 0 if target.startswith("gfx908") else counts["agprs"]
            columns["vgprs"][row] = counts["vgpr_count"] - of_agprs
    return capture.assign("symbols", **columns)


def split_allocation(vgprs: int, agprs: int) -> Registers:
    """What a reported pair tells, on a target with one register file for both kinds."""
    total = vgprs + agprs
    if agprs <= _ROUNDING:
        return Registers(vgprs, None if agprs else 0, total)
    may_have_lost_bit = vgprs <= _LOST_BIT <= agprs
    if total in _PADDED:
        return Registers(None if may_have_lost_bit else vgprs, None, total)
    if not may_have_lost_bit:
        return Registers(vgprs, agprs, total)
    if agprs > _MOST_OF_A_KIND:
        return Registers(vgprs + _LOST_BIT, agprs - _LOST_BIT, total)
    return Registers(total, None, total)


@functools.lru_cache(maxsize=4096)
def _corrected(
    target: str, vgprs: int | None, agprs: int | None, sgprs: int | None, halved: bool | None
) -> Registers:
    if vgprs is None:
        return Registers()
    if target.startswith("gfx908"):  # both counts are the larger of the two
        return Registers(vgprs, None, vgprs)
    if not _UNIFIED.match(target) if target else sgprs == _RDNA_SGPRS:
        return Registers(vgprs, agprs, vgprs)
    if target.startswith(_ONCE_HALVED) and halved:
        return Registers(2 * vgprs, None, 2 * vgprs)
    may_be_halved = halved is not False and (not target or target.startswith(_ONCE_HALVED))
    # With no count of AGPRs, nothing shows whether the offset lost a bit.
    return Registers() if agprs is None or may_be_halved else split_allocation(vgprs, agprs)


def _was_halved(pairs: set[tuple[int, int | None]], rocm_version: str | None) -> bool | None:
    """Few files name their tool's version, but most hold a count that only one kind can write."""
    if any(agprs for _, agprs in pairs):
        return False
    # A mended release would have shown the rest of these allocations as AGPRs.
    if any(agprs == 0 and (vgprs % 8 or vgprs > _LOST_BIT) for vgprs, agprs in pairs):
        return True
    release = tuple(map(int, re.findall(r"\d+", rocm_version or "")[:2]))
    return True if len(release) == 2 and release < _HALVED_BEFORE_ROCM else None


def _targets(capture: Capture) -> list[str]:
    """For each symbol, the target of the GPU that it ran on, or "" if that is unknown."""
    gpus, symbols = capture.arrays["gpus"], capture.arrays["symbols"]
    known = ~gpus["arch"].isna()
    targets: dict[Any, str] = dict(zip(gpus["gpu"][known], gpus["arch"][known], strict=True))
    if len(set(targets.values())) <= 1:
        return [next(iter(targets.values()), "")] * len(symbols)
    ran_on: dict[int, int] = {}
    for name in ("overflow", "dispatches"):
        launches = capture[name][["symbol_id", "gpu"]].dropna().drop_duplicates()
        ran_on |= dict(zip(launches["symbol_id"], launches["gpu"], strict=True))
    return [targets.get(ran_on.get(symbol), "") for symbol in symbols["symbol_id"]]
