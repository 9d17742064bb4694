"""What an instruction of gfx90a, gfx942 or gfx950 does, from its text."""

import functools
import re
from typing import NamedTuple

COUNTERS = ("vmcnt", "lgkmcnt", "expcnt")


class Operation(NamedTuple):
    category: str
    counters: tuple[str, ...] = ()  # that count it until it completes
    in_order: bool = True  # whether it completes after all that its counter counted before
    reads: bool = False  # whether it brings data back
    width: int | None = None  # in bytes for each lane


# The first pattern that matches the start of an opcode decides.
_OPERATIONS = (
    ("s_waitcnt|s_wait_", Operation("wait")),
    ("s_barrier", Operation("barrier")),
    ("s_(c?branch|setpc|swappc|call|endpgm)", Operation("branch")),
    (
        "s_(buffer_|scratch_)?(load|store|atomic)|s_dcache|s_mem(real)?time|s_atc_probe",
        Operation("scalar memory", ("lgkmcnt",), in_order=False),
    ),
    ("s_sendmsg", Operation("other", ("lgkmcnt",), in_order=False)),
    ("s_(nop|sleep|setprio|trap|icache|code_end)|buffer_(inv|wbinv)|ds_nop", Operation("other")),
    ("s_", Operation("scalar arithmetic")),
    # A flat address may lie in LDS or in global memory.
    ("flat_", Operation("global memory", ("vmcnt", "lgkmcnt"), in_order=False)),
    ("scratch_", Operation("scratch memory", ("vmcnt",))),
    ("global_|t?buffer_|image_", Operation("global memory", ("vmcnt",))),
    ("ds_gws|ds_ordered", Operation("other", ("lgkmcnt", "expcnt"), in_order=False)),
    ("ds_", Operation("LDS", ("lgkmcnt",))),
    ("exp$", Operation("other", ("expcnt",))),
    ("v_(s?mfma|s?wmma)", Operation("matrix")),
    ("v_", Operation("vector arithmetic")),
)
_READS = re.compile(r"load|read|atomic|_rtn|permute|swizzle|sample|time")
_WIDTHS = (("dwordx(\\d+)", 4), ("_[biu](\\d+)(?:_|$)", 1 / 8))
_NAMED_WIDTHS = {"dword": 4, "short": 2, "byte": 1}
_LIMIT = re.compile(r"(vmcnt|lgkmcnt|expcnt)\((\d+)\)")
# On gfx90a, scratch is a buffer whose descriptor is in the first four scalar registers.
_SCRATCH_BUFFER = re.compile(r"buffer_\w+ [^,]+, (off|v\d+), s\[0:3\], (0|s3[23])\b")
_REGISTERS = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
_NO_RESULT = re.compile(r"s_(cmp|bitcmp|c?branch|setpc|setreg)|\w*(store|ds_write)")
_TWO_RESULTS = re.compile(r"v_\w*(_co_|mad_[iu]64|div_scale)")
_ACCUMULATES = re.compile(r"v_(pk_)?f?mac|v_writelane|s_(addk|mulk|cmov)|\w*_d16")


def operation(text: str, scratch_in_buffer: bool = False) -> Operation:
    found = _by_opcode(text.partition(" ")[0])
    if scratch_in_buffer and _SCRATCH_BUFFER.match(text):
        return found._replace(category="scratch memory")
    return found


@functools.lru_cache(maxsize=4096)
def _by_opcode(opcode: str) -> Operation:
    found = next((op for start, op in _OPERATIONS if re.match(start, opcode)), Operation("other"))
    if not found.counters:
        return found
    return found._replace(reads=bool(_READS.search(opcode)), width=_width(opcode))


def _width(opcode: str) -> int | None:
    for pattern, unit in _WIDTHS:
        if match := re.search(pattern, opcode):
            return int(int(match[1]) * unit)
    return next((size for name, size in _NAMED_WIDTHS.items() if name in opcode), None)


def wait_limits(text: str) -> dict[str, int]:
    """How many operations a wait lets stay outstanding, for each counter that it names."""
    if text == "s_waitcnt 0":
        return dict.fromkeys(COUNTERS, 0)
    return {counter: int(limit) for counter, limit in _LIMIT.findall(text)}


@functools.lru_cache(maxsize=4096)
def registers(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The numbered registers that an instruction writes, and those that it reads."""
    opcode, _, rest = text.partition(" ")
    operands = rest.split(",")
    no_result = (
        _NO_RESULT.match(opcode)
        or "_lds_" in opcode
        or text.endswith(" lds")
        or ("atomic" in opcode and not re.search(r"\b(glc|sc0)\b", rest))
    )
    results = 0 if no_result else 2 if _TWO_RESULTS.match(opcode) else 1
    read = operands if _ACCUMULATES.match(opcode) else operands[results:]
    return _named(operands[:results]), _named(read)


def _named(operands: list[str]) -> frozenset[str]:
    return frozenset(
        f"{bank}{number}"
        for bank, only, first, last in _REGISTERS.findall(",".join(operands))
        for number in range(int(only or first), min(int(only or last), 511) + 1)
    )
