"""NVIDIA's instructions, from Volta on: opcode classes, operands and branches."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from rocnb.arch.model import Operation
from rocnb.arch.semantics.registers import register_set

LONG, SHORT, DRAIN = "long_scoreboard", "short_scoreboard", "drain"
# For the first pattern that matches an opcode's first word: its category, and the stall reasons of
# what waits for it.
_CATEGORIES = {
    "LDL|STL": ("scratch memory", (LONG,)),
    "LDGDEPBAR|DEPBAR": ("wait", ()),
    "STG?|REDG?|SUST|UTMASTG": ("global memory", (LONG, DRAIN)),
    "LDG?|LDGSTS|ATOMG?|TEX|TLD4?|SULD|UTMALDG|UBLKCP": ("global memory", (LONG,)),
    "LDSM?|STSM?|ATOMS|SHFL": ("LDS", (SHORT,)),
    "U?LDCU?": ("scalar memory", (SHORT,)),
    "BAR|UCGABAR_WAIT": ("barrier", ()),
    "SYNCS": ("barrier", (LONG, SHORT)),
    "BRA|BRXU?|JM[PX]|CALL|RET|EXIT|KILL": ("branch", ()),
    r"\w*MMA": ("matrix", ()),
    "MUFU|F2[FI]|I2F|FRND|POPC|FLO|BREV|D(ADD|MUL|FMA|SETP)|MATCH": ("vector arithmetic", (SHORT,)),
    "S2U?R|REDUX": ("other", (SHORT,)),
    r"NOP|B(SSY|SYNC|REAK|MOV)|WARP\w+|YIELD|MEMBAR|FENCE|ERRBAR|CCTL|NANOSLEEP": ("other", ()),
    r"U\w+": ("scalar arithmetic", ()),
    r"\w*": ("vector arithmetic", ()),
}
_FLOWS = {"CALL": "call", "RET": "return", "EXIT": "end", "KILL": "end"}
_WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "F64": 8, "F32x2": 8, "F16x4": 8}
_WIDTHS |= {"128": 16, "F32x4": 16, "F16x8": 16, "256": 32}
_NO_RESULT = re.compile(
    r"(ST|RED(?!UX)|BAR|BR[AX]|JM|CALL|RET|EXIT|LDGSTS|UTMA|UBLK|WARP|NANO|SUST)\w*"
)
_PREDICATES_ALONE = re.compile(r"\w*(SETP\d?|PLOP3|FCHK)")
_PREDICATES = frozenset(f"{bank}{number}" for bank in ("P", "UP") for number in "T0123456789")
_REGISTER = re.compile(r"\b(U?[RP])(\d+)(\.64)?")
_DISTANCE = re.compile(r"\.([+-]0x[0-9a-f]+)")
_SHAPE = re.compile(r"(\d+)x(\d+)x(\d+)|(16|8)(8)(\d+)")
_PRECISIONS = {"BF16": "bfloat16", "TF32": "tf32", "E4M3": "float8", "E5M2": "float8"}
_PRECISIONS_BY_UNIT = {"H": "float16", "I": "int8", "D": "float64", "Q": "float8"}
_WAVES_IN_A_WARP_GROUP = 4


class Instruction(NamedTuple):
    guard: str  # such as "!P0"; empty if all lanes run it
    name: str  # the opcode's first word
    suffixes: tuple[str, ...]
    results: tuple[str, ...]
    sources: tuple[str, ...]


@functools.lru_cache(maxsize=32768)
def parse(text: str) -> Instruction:
    guard, _, text = text[1:].partition(" ") if text.startswith("@") else ("", "", text)
    opcode, _, rest = text.replace(".reuse", "").partition(" ")
    name, *suffixes = opcode.split(".")
    operands = tuple(rest.split(", ")) if rest else ()
    count = _result_count(name, operands)
    return Instruction(guard, name, tuple(suffixes), operands[:count], operands[count:])


def _result_count(name: str, operands: tuple[str, ...]) -> int:
    """Results come first: predicates, one register, and then its carries."""
    if (count := _fixed_result_count(name)) is not None:
        return count
    if name.startswith("VOTE"):
        return max(len(operands) - 1, 0)
    count, registers = 0, 0
    for operand in operands:
        registers += operand not in _PREDICATES
        if registers > 1 or "[" in operand:
            break
        count += 1
    return count


@functools.lru_cache(maxsize=1024)
def _fixed_result_count(name: str) -> int | None:
    if _PREDICATES_ALONE.fullmatch(name):
        return 1 if name == "FCHK" else 2
    return 0 if _NO_RESULT.fullmatch(name) else None


class SassInstructions:
    wait_counters: tuple[str, ...] = ()
    scoreboards: tuple[str, ...] = (LONG, SHORT, DRAIN)
    loads_arguments = False
    waves_mask = 0
    vector_registers = register_set(f"R{number}" for number in range(255))

    def operation(self, text: str) -> Operation:
        words = text.split(" ", 2)
        return classify(words[text[:1] == "@" and len(words) > 1])

    def wait_limits(self, text: str) -> dict[str, int]:
        return {}

    def registers(self, text: str) -> tuple[int, int]:
        return _registers(text)

    def sources_of(self, text: str, results: int) -> int:
        return _registers(text)[1]

    def address_registers(self, text: str) -> int:
        one = parse(text)
        size = 2 if self.operation(text).category == "global memory" else 1
        # A shuffle has no address, and a copy may end with a predicate.
        own = [operand for operand in (one.guard, *one.sources) if "[" in operand or "P" in operand]
        return functools.reduce(int.__or__, (_set_of(operand, size) for operand in own), 0)

    def overwrites(self, text: str) -> bool:
        return not text.startswith("@")

    def indexes_scratch(self, text: str) -> bool:
        return not re.search(r"\[R1(\+-?0x\w+)?\]", text)

    def falls_through(self, text: str) -> bool:
        one = parse(text)
        is_conditional = one.guard or (one.name == "BRA" and len(one.sources) > 1)
        return bool(is_conditional) or self.operation(text).flow in (None, "call")

    def rejoins_at(self, texts: Sequence[str], at: int) -> int | None:
        """BSSY opens a stretch in which a warp may part, and the matching BSYNC ends it."""
        opened = set()
        for place, one in enumerate(map(parse, texts)):
            if one.name == "BSSY" and place < at:
                opened.add(one.results[0])
            elif one.name == "BSYNC" and one.results[0] in opened:
                opened.remove(one.results[0])
                if place > at and not opened:
                    return place
        return None

    def branch_targets(self, offsets: Sequence[int], texts: Sequence[str], at: int) -> list[int]:
        if parse(texts[at]).name == "RET":
            return []
        return [offsets[at] + int(distance, 16) for distance in _DISTANCE.findall(texts[at])]


@functools.lru_cache(maxsize=32768)
def _registers(text: str) -> tuple[int, int]:
    one = parse(text)
    result, sources = sizes(one.name, one.suffixes)
    written, read = 0, _set_of(one.guard, 1) if one.guard else 0
    for operand in one.results:
        written |= _set_of(operand, result)
    for operand, size in zip(one.sources, sources, strict=False):
        if "[" in operand:
            size = 2 if classify(one.name).category == "global memory" else 1
        read |= _set_of(operand, size)
    return written, read


@functools.lru_cache(maxsize=4096)
def classify(opcode: str) -> Operation:
    name, *suffixes = opcode.split(".")
    rules = (rule for names, rule in _CATEGORIES.items() if re.fullmatch(names, name))
    category, reasons = next(rules, ("other", ()))
    found = Operation(category, reasons)
    if category == "branch":
        return found._replace(flow=_FLOWS.get(name, "jump"))
    if category == "matrix" and suffixes and (shape := _SHAPE.fullmatch(suffixes[0])):
        m, n, k = map(int, filter(None, shape.groups()))
        named = (_PRECISIONS[suffix] for suffix in suffixes if suffix in _PRECISIONS)
        flops = 2 * m * n * k // (_WAVES_IN_A_WARP_GROUP if shape[1] else 1)
        return found._replace(flops=flops, precision=next(named, _PRECISIONS_BY_UNIT.get(name[0])))
    if not category.endswith(("memory", "LDS")):
        return found
    width = next((_WIDTHS[suffix] for suffix in suffixes if suffix in _WIDTHS), 4)
    return found._replace(
        reads=not re.match("ST|SUST|UTMAST", name),
        width=None if name.startswith("U") else 16 if name.endswith("SM") else width,
        atomic=name.startswith(("ATOM", "RED")),
        exchange=name == "SHFL",
    )


@functools.lru_cache(maxsize=4096)
def sizes(name: str, suffixes: tuple[str, ...]) -> tuple[int, tuple[int, ...]]:
    """How many registers an opcode's result takes, and each of its sources."""
    found = classify(".".join((name, *suffixes)))
    result = sources = 1
    if name.endswith("IMAD") and ("WIDE" in suffixes or "HI" in suffixes):
        return 1 + ("WIDE" in suffixes), (1, 1, 2, 1)
    if name in ("LDSM", "STSM"):
        result = sources = int(suffixes[-1]) if suffixes[-1].isdigit() else 1
    elif found.category == "matrix":  # a warp group's accumulators, or a warp's
        shape = _SHAPE.fullmatch(suffixes[0]) if suffixes else None
        result, sources = int(shape[2]) // 2 if shape and shape[2] else 4, 2
        return result, (4, 2, result, 1, 1, 1)
    elif found.category.endswith(("memory", "LDS")):
        result = sources = max(
            next((_WIDTHS[one] for one in suffixes if one in _WIDTHS), 4) // 4, 1
        )
    elif "64" in suffixes or re.fullmatch("D(ADD|MUL|FMA|SETP)", name):
        result = sources = 2
    elif name in ("F2F", "F2I", "I2F") and {"F64", "S64", "U64"} & set(suffixes):
        first = next(one for one in suffixes if one[1:].isdigit())
        result = (
            2
            if first.endswith("64") and (name == "F2F" or (first[0] == "F") == (name == "I2F"))
            else 1
        )
        sources = 2
    elif name == "CS2R" and "32" not in suffixes:
        result = 2
    return result, (sources,) * 8


@functools.lru_cache(maxsize=16384)
def registers_in(operand: str, size: int = 1) -> tuple[str, ...]:
    if operand == "PR":
        return tuple(f"P{number}" for number in range(7))
    own = operand.partition("]")[2] if operand.startswith("desc[") else operand
    return tuple(
        f"{bank}{int(first) + step}"
        for bank, first, pair in _REGISTER.findall(own)
        for step in range(1 if "P" in bank else 2 if pair else size)
    )


@functools.lru_cache(maxsize=16384)
def _set_of(operand: str, size: int) -> int:
    return register_set(registers_in(operand, size))
