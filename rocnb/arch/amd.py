"""What the instruction sets of all AMD's GPUs share: opcode classes, operands and branches."""

import functools
import re
from collections.abc import Mapping, Sequence

from rocnb.arch.model import Arch, Operation
from rocnb.arch.semantics.registers import register_set

AMD = Arch(vendor="amd", triton_target=lambda name: ("hip", name))
RUNTIME_KERNELS = "__amd_rocclr"  # begins the names of those with which HIP copies and fills
MASK = "active"  # stands for each lane's bit of `exec`

# How many counters each hardware block reads in one pass. Every other block has at least two.
COUNTER_REGISTERS = {"SQ": 8, "SPI": 6} | dict.fromkeys(
    ("TCP", "TCC", "TCA", "GDS", "GL1A", "GL1C", "GL2A", "GL2C"), 4
)
# The first pattern that matches the start of an opcode decides.
_CATEGORIES = {
    "s_wait_(alu|event)|s_waitcnt_depctr|s_delay_alu|s_clause|s_set_(inst|vgpr)|v_nop": "other",
    "s_waitcnt|s_wait_": "wait",
    "s_barrier": "barrier",
    "s_(c?branch|set_?pc|swap_?pc|call|endpgm)": "branch",
    "s_((buffer_|scratch_)?(load|store|atomic)|dcache|mem(real)?time|atc_probe)": "scalar memory",
    "s_(sendmsg|nop|sleep|setprio|trap|icache|code_end)|buffer_(inv|wb|gl)": "other",
    "ds_(nop|gws|ordered)|global_(inv|wb)": "other",
    "s_": "scalar arithmetic",
    "scratch_": "scratch memory",
    "flat_|global_|t?buffer_|image_|cluster_|tensor_": "global memory",
    "ds_": "LDS",
    "v_(s?mfma|s?wmma)": "matrix",
    "v_": "vector arithmetic",
    "": "other",
}
_READS = re.compile(r"load|read|atomic|_rtn|permute|swizzle|sample|time")
_ATOMIC = re.compile(r"\w*atomic|ds_(pk_)?(add|r?sub|inc|dec|min|max|and|x?or|cmpst|\w*xchg)")
_WIDTHS = (("dwordx(\\d+)", 4), ("pk_add_b?f(16)", 1 / 4), ("_[biuf](\\d+)(?:_|$)", 1 / 8))
_NAMED_WIDTHS = {"dword": 4, "short": 2, "byte": 1, "_x2": 8, "atomic": 4}
_SHAPE = re.compile(r"_(\d+)x(\d+)x(\d+)(?:_(\d+)b)?_?(\w*)")
_PRECISIONS = {"bf16": "bfloat16", "f16": "float16", "xf32": "tf32", "f32": "float32"}
_PRECISIONS |= {"f64": "float64", "i8": "int8", "iu8": "int8", "fp8": "float8", "bf8": "float8"}
_REGISTER = re.compile(r"\b(?:([vsa]|ttmp)(?:(\d+)\b|\[(\d+):(\d+)\])|(vcc|exec|m0|scc)(_..)?\b)")
_NO_RESULT = re.compile(
    r"s_(cmp|bitcmp|c?branch|set|wait|barrier)|\w*(store|ds_write|_lds|prefetch)|ds_(?!\w*(rtn|read"
    r"|load|permute|swizzle|append|consume))"
)
_RETURNS = re.compile(r"\b(glc|sc0|TH_ATOMIC\w*_RETURN)\b")
_TWO_RESULTS = re.compile(r"v_(?!mad_nc)\w*(_co_|mad_[iu]64|div_scale)|v_(permlane\d+_)?swap")
_ACCUMULATES = re.compile(r"v_(pk_|dual_)?f?mac|v_writelane|s_(addk|mulk|cmov|fmac|bitset)|\w*_d16")
# The registers that opcodes write and read without naming them.
_IMPLIED = {
    r"s_\w+_(save|wr)exec": (f"exec_lo exec_hi {MASK} scc", "exec_lo exec_hi"),
    "v_cmpx": (f"exec_lo exec_hi {MASK}", ""),
    "s_cbranch_exec": ("", "exec_lo exec_hi"),
    "s_cbranch_vcc": ("", "vcc_lo vcc_hi"),
    "s_(cbranch_scc|cselect|cmov)": ("", "scc"),
    "s_(addc|subb|(add|sub)_co_ci)": ("scc", "scc"),
    r"s_(cmp|bitcmp|(?!\w*(_nc_|_f\d))(add|sub|abs|min|max))": ("scc", ""),
    "s_(n?and|n?or|xn?or|not|lsh|ashr|bfe|bcnt)": ("scc", ""),
    "v_dual_cndmask": ("", "vcc_lo"),
    # Only these can hold a function's result. Any other that is read afterwards was kept.
    "s_(swap_?pc|call)": (" ".join(f"v{n}" for n in range(32)), ""),
    "": ("", ""),
}
_JUMP = re.compile(r"s_c?branch\w* (-?\d+)$")
_LONG_JUMP = re.compile(r"s_getpc_b64 .*\ns_add_u32 .*, (-?0x[0-9a-f]+|-?\d+)\ns_addc_u32 ")
_FIXED_SCRATCH = re.compile(r"scratch_(load\w+ [^,]+,|store\w+) off,|buffer_\w+ [^,]+, off,")
_LIMIT = re.compile(r"(vmcnt|lgkmcnt|expcnt)\((\d+)\)")
_OWN_LIMIT = re.compile(r"s_wait(?:cnt)?_(\w+cnt) (?:null, )?(\w+)")

# For a pattern of opcodes: their wait counters, and whether they complete in order. An atomic that
# returns nothing is matched as a store.
Counted = Mapping[str, tuple[tuple[str, ...], bool]]


class AmdInstructions:
    """Each family says which operations its wait counters count."""

    scoreboards: tuple[str, ...] = ()
    loads_arguments = True
    waves_mask = register_set([MASK])
    vector_registers = register_set(f"{bank}{number}" for bank in "va" for number in range(256))

    def __init__(self, counted: Counted) -> None:
        self._counted = counted
        self.wait_counters = tuple(dict.fromkeys(c for own, _ in counted.values() for c in own))
        self._by_opcode = functools.lru_cache(maxsize=4096)(self._operation)

    def operation(self, text: str) -> Operation:
        opcode = text.partition(" ")[0]
        return self._by_opcode(opcode, "atomic" in opcode and not _RETURNS.search(text))

    def _operation(self, opcode: str, as_store: bool) -> Operation:
        name = opcode.replace("atomic", "store") if as_store else opcode
        rules = (rule for start, rule in self._counted.items() if re.match(start, name))
        counters, in_order = next(rules, ((), True))
        return classify(opcode)._replace(counters=counters, in_order=in_order)

    def wait_limits(self, text: str) -> dict[str, int]:
        """How many operations this lets stay outstanding, for each counter that it waits on."""
        # A called function waits for everything as it starts, so a call counts as a wait.
        if text in ("s_waitcnt 0", "s_wait_idle") or text.startswith(("s_swap", "s_call")):
            return dict.fromkeys(self.wait_counters, 0)
        if own := _OWN_LIMIT.match(text):  # each of several counters has a byte
            counters = enumerate(reversed(own[1].split("_")))
            return {counter: int(own[2], 0) >> 8 * at & 63 for at, counter in counters}
        return {counter: int(limit) for counter, limit in _LIMIT.findall(text)}

    def registers(self, text: str) -> tuple[int, int]:
        return _registers(text)

    def sources_of(self, text: str, results: int) -> int:
        halves = map(_registers, text.split(" :: "))
        return functools.reduce(int.__or__, (read for own, read in halves if own & results), 0)

    def address_registers(self, text: str) -> int:
        opcode, operands, results = _split(text)
        sources = operands[results:]
        if "buffer" in opcode:
            sources = operands[-3:]
        elif "_to_lds" not in opcode:  # the data comes between the address and its base
            sources[1:] = [operand for operand in sources[1:] if operand.startswith(("s", "vcc"))]
        return functools.reduce(int.__or__, map(_set_of, sources), 0)

    def overwrites(self, text: str) -> bool:
        return True

    def indexes_scratch(self, text: str) -> bool:
        return not _FIXED_SCRATCH.match(text)

    def falls_through(self, text: str) -> bool:
        return not text.startswith(("s_branch", "s_endpgm", "s_setpc", "s_set_pc"))

    def rejoins_at(self, texts: Sequence[str], at: int) -> int | None:
        return None  # a wave jumps as one

    def branch_targets(self, offsets: Sequence[int], texts: Sequence[str], at: int) -> list[int]:
        if jump := _JUMP.match(texts[at]):
            return [offsets[at] + 4 + 4 * _signed(int(jump[1]), 16)]
        # Beyond 128 kB, the compiler adds the distance to the program counter.
        is_computed = texts[at].startswith("s_setpc") and at >= 3
        if is_computed and (jump := _LONG_JUMP.match("\n".join(texts[at - 3 : at]))):
            return [offsets[at - 2] + _signed(int(jump[1], 16 if "x" in jump[1] else 10), 32)]
        return []


@functools.lru_cache(maxsize=4096)
def classify(opcode: str) -> Operation:
    category = next(name for start, name in _CATEGORIES.items() if re.match(start, opcode))
    if category == "branch":
        calls, ends = opcode.startswith(("s_swap", "s_call")), opcode.startswith("s_endpgm")
        return Operation(category, flow="call" if calls else "end" if ends else "jump")
    if category == "matrix" and (shape := _SHAPE.search(opcode)):
        flops = 2 * int(shape[1]) * int(shape[2]) * int(shape[3]) * int(shape[4] or 1)
        return Operation(category, flops=flops, precision=_PRECISIONS.get(shape[5].split("_")[0]))
    if not category.endswith(("memory", "LDS")):
        return Operation(category)
    reads, atomic = bool(_READS.search(opcode)), bool(_ATOMIC.match(opcode))
    exchange = "permute" in opcode or "swizzle" in opcode
    return Operation(category, reads=reads, width=_width(opcode), atomic=atomic, exchange=exchange)


def _width(opcode: str) -> int | None:
    for pattern, unit in _WIDTHS:
        if match := re.search(pattern, opcode):
            return int(int(match[1]) * unit)
    return next((size for name, size in _NAMED_WIDTHS.items() if name in opcode), None)


@functools.lru_cache(maxsize=4096)
def is_masked(opcode: str) -> bool:
    """Whether only the lanes of `exec` run it."""
    return not opcode.startswith(("s_", "v_readlane", "v_writelane"))


def result_count(opcode: str, modifiers: str) -> int:
    """How many of its first operands an instruction writes."""
    if "atomic" in opcode:
        return 1 if _RETURNS.search(modifiers) else 0
    return 0 if "lds" in modifiers else _of_opcode(opcode)[0]


@functools.lru_cache(maxsize=4096)
def _of_opcode(opcode: str) -> tuple[int, bool, int, int]:
    """Its results, whether it also reads them, and the implied registers written and read."""
    results = 0 if _NO_RESULT.match(opcode) else 2 if _TWO_RESULTS.match(opcode) else 1
    written, read = next(pair for start, pair in _IMPLIED.items() if re.match(start, opcode))
    accumulates = bool(_ACCUMULATES.match(opcode))
    return results, accumulates, register_set(written.split()), register_set(read.split())


def _split(text: str) -> tuple[str, list[str], int]:
    """The opcode, the operands, and how many of them are results."""
    opcode, _, rest = text.partition(" ")
    operands = rest.split(", ")
    operands[-1], _, modifiers = operands[-1].partition(" ")
    if opcode.startswith("v_cmpx"):
        return opcode, operands, len(operands) - 2
    return opcode, operands, result_count(opcode, modifiers)


def _registers(text: str) -> tuple[int, int]:
    if " :: " in text:
        first, second = map(_registers, text.split(" :: ", 1))
        return first[0] | second[0], first[1] | second[1]
    opcode, operands, results = _split(text)
    _, accumulates, written, read = _of_opcode(opcode)
    for operand in operands[:results]:
        written |= _set_of(operand)
        if operand.startswith("exec"):
            written |= AmdInstructions.waves_mask
        accumulates = accumulates or "." in operand
    for operand in operands if accumulates else operands[results:]:
        read |= _set_of(operand)
    return written, read


@functools.lru_cache(maxsize=8192)
def _set_of(operand: str) -> int:
    return 0 if operand[:1].isdigit() else register_set(registers_in(operand))


@functools.lru_cache(maxsize=8192)
def registers_in(operand: str) -> tuple[str, ...]:
    """The 32-bit registers that an operand names, the lowest first."""
    match = _REGISTER.search(operand)
    if not match:
        return ()
    bank, only, first, last, special, half = match.groups()
    if special:
        is_pair = special in ("vcc", "exec") and not half
        return (f"{special}_lo", f"{special}_hi") if is_pair else (match[0],)
    return tuple(f"{bank}{n}" for n in range(int(only or first), min(int(only or last), 1023) + 1))


def _signed(value: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
