"""What the instruction sets of all AMD's GPUs share: opcode classes, operands and branches."""

import functools
import re
from collections.abc import Sequence

from rocnb.arch.model import Arch, Operation

AMD = Arch(vendor="amd", smi_library="libamd_smi.so")
RUNTIME_KERNELS = "__amd_rocclr"  # begins the names of those with which HIP copies and fills

# How many counters each hardware block reads in one pass. Every other block has at least two.
COUNTER_REGISTERS = {"SQ": 8, "SPI": 6} | dict.fromkeys(
    ("TCP", "TCC", "TCA", "GDS", "GL1A", "GL1C", "GL2A", "GL2C"), 4
)
# The first pattern that matches the start of an opcode decides.
_CATEGORIES = {
    "s_waitcnt|s_wait_": "wait",
    "s_barrier": "barrier",
    "s_(c?branch|setpc|swappc|call|endpgm)": "branch",
    "s_((buffer_|scratch_)?(load|store|atomic)|dcache|mem(real)?time|atc_probe)": "scalar memory",
    "s_(sendmsg|nop|sleep|setprio|trap|icache|code_end)|buffer_(inv|wbinv)": "other",
    "ds_(nop|gws|ordered)": "other",
    "s_": "scalar arithmetic",
    "scratch_": "scratch memory",
    "flat_|global_|t?buffer_|image_": "global memory",
    "ds_": "LDS",
    "v_(s?mfma|s?wmma)": "matrix",
    "v_": "vector arithmetic",
    "": "other",
}
_READS = re.compile(r"load|read|atomic|_rtn|permute|swizzle|sample|time")
_WIDTHS = (("dwordx(\\d+)", 4), ("_[biu](\\d+)(?:_|$)", 1 / 8))
_NAMED_WIDTHS = {"dword": 4, "short": 2, "byte": 1}
_REGISTERS = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
_NO_RESULT = re.compile(r"s_(cmp|bitcmp|c?branch|setpc|setreg)|\w*(store|ds_write)")
_TWO_RESULTS = re.compile(r"v_\w*(_co_|mad_[iu]64|div_scale)")
_ACCUMULATES = re.compile(r"v_(pk_)?f?mac|v_writelane|s_(addk|mulk|cmov)|\w*_d16")
_JUMP = re.compile(r"s_c?branch\w* (-?\d+)$")
_LONG_JUMP = re.compile(r"s_getpc_b64 .*\ns_add_u32 .*, (-?0x[0-9a-f]+|-?\d+)\ns_addc_u32 ")


class AmdInstructions:
    """A family that can be blamed adds its wait counters, and says which operations they count."""

    wait_counters: tuple[str, ...] = ()

    def operation(self, text: str) -> Operation:
        return classify(text.partition(" ")[0])

    def wait_limits(self, text: str) -> dict[str, int]:
        """How many operations this lets stay outstanding, for each counter that it waits on."""
        return {}

    def registers(self, text: str) -> tuple[frozenset[str], frozenset[str]]:
        """The numbered registers that an instruction writes, and those that it reads."""
        return _registers(text)

    def falls_through(self, text: str) -> bool:
        return not text.startswith(("s_branch", "s_endpgm", "s_setpc"))

    def branch_target(self, offsets: Sequence[int], texts: Sequence[str], at: int) -> int | None:
        """The offset to which the instruction at position `at` jumps, if that is known."""
        if jump := _JUMP.match(texts[at]):
            return offsets[at] + 4 + 4 * _signed(int(jump[1]), 16)
        # Beyond 128 kB, the compiler adds the distance to the program counter.
        is_computed = texts[at].startswith("s_setpc") and at >= 3
        if is_computed and (jump := _LONG_JUMP.match("\n".join(texts[at - 3 : at]))):
            return offsets[at - 2] + _signed(int(jump[1], 16 if "x" in jump[1] else 10), 32)
        return None


@functools.lru_cache(maxsize=4096)
def classify(opcode: str) -> Operation:
    category = next(name for start, name in _CATEGORIES.items() if re.match(start, opcode))
    if not category.endswith(("memory", "LDS")):
        return Operation(category)
    return Operation(category, reads=bool(_READS.search(opcode)), width=_width(opcode))


def _width(opcode: str) -> int | None:
    for pattern, unit in _WIDTHS:
        if match := re.search(pattern, opcode):
            return int(int(match[1]) * unit)
    return next((size for name, size in _NAMED_WIDTHS.items() if name in opcode), None)


@functools.lru_cache(maxsize=4096)
def _registers(text: str) -> tuple[frozenset[str], frozenset[str]]:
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


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
