"""The integer arithmetic, predicates, branches and addresses of NVIDIA's GPUs."""

import functools
import re
import struct
from collections.abc import Callable, Sequence

import numpy as np

from rocnb.arch.sass import Instruction, classify, parse, registers_in, sizes
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.waves import WORD, Lanes, NotDescribed, Waves, constant

Results = Sequence[Lanes]  # a value for each result, in order

_BANK = "bank"  # stands for the address of constant bank 0
_SIGN = 1 << 31
_CONSTANT = re.compile(r"c\[(\w+)\]\[(.*)\]")
_REGISTER = re.compile(r"U?R\d+|U?P\d")
_NUMBER = re.compile(r"-?0x[0-9a-f]+")
_FLOAT = re.compile(r"[+-]?(\d[\d.e+-]*|INF|QNAN) ?")
_FIXED = {"RZ": 0, "URZ": 0, "SRZ": 0, "PT": 1, "UPT": 1, "SR_CgaCtaId": 0, "SR_CGACTAID": 0}
_ROUNDINGS = {"TRUNC": np.trunc, "FLOOR": np.floor, "CEIL": np.ceil}
_JOINS = {"AND": np.bitwise_and, "OR": np.bitwise_or, "XOR": np.bitwise_xor}


class SassSemantics:
    def __init__(self, *places: int) -> None:
        """Where constant bank 0 has the workgroup's size, the grid's, and the arguments."""
        self._places = places

    def enter(self, waves: Waves) -> None:
        launch = waves.launch
        shapes = (struct.pack("<3I", *shape) for shape in (launch.workgroup, launch.workgroups))
        contents = list(zip(self._places, (*shapes, launch.arguments), strict=True))
        waves.write(_BANK, waves.constants(contents))

    def can_follow(self, texts: Sequence[str]) -> bool:
        return all(texts)

    def guard(self, text: str) -> tuple[str, bool] | None:
        if not text.startswith("@") or (guard := parse(text).guard) in ("PT", "UPT"):
            return None
        return guard.lstrip("!"), guard[0] != "!"

    def execute(self, waves: Waves, text: str) -> bool:
        one, rule, names = _plan(text)
        try:
            values = rule(waves, one)
        except (NotDescribed, TypeError, ValueError, IndexError):
            return False
        if not waves.needs_results:
            return True
        if names is None or any(names[len(values) :]):
            return False
        for own, value in zip(names, values, strict=False):
            for at, register in enumerate(own):
                waves.write(register, w.word(value, at))
        return True


@functools.lru_cache(maxsize=16384)
def _plan(text: str) -> tuple[Instruction, "Rule", list[tuple[str, ...]] | None]:
    """Its rule, and the registers of each result unless they are more than a pair."""
    one = parse(text)
    rule = _RULES.get(one.name) or _RULES.get(one.name.removeprefix("U"), _other)
    size = sizes(one.name, one.suffixes)[0]
    names = [registers_in(operand, size) for operand in one.results]
    return one, rule, None if size > 2 and names else names


def _read(waves: Waves, operand: str, size: int = 1) -> Lanes:
    """Negation gives the two's complement in one more bit, so that a sum's carries are right."""
    if (known := _literal(operand)) is not None:
        return known
    if operand[0] in "-~!":
        value = _read(waves, operand[1:], size)
        if operand[0] == "!":
            return value ^ 1
        return (~value if size > 1 else value ^ WORD) + (operand[0] == "-")
    if names := _plain_registers(operand, size):
        return waves.read(names[0]) if len(names) == 1 else waves.read_pair(*names)
    if place := _CONSTANT.fullmatch(operand):
        words = [_constant(waves, place, 4 * at) for at in range(size)]
        return words[0] if len(words) == 1 else w.joined(*words)
    if operand.startswith("SR_"):
        return _special(waves, operand)
    raise NotDescribed


@functools.lru_cache(maxsize=8192)
def _plain_registers(operand: str, size: int) -> tuple[str, ...]:
    return registers_in(operand, size) if _REGISTER.fullmatch(operand) else ()


@functools.lru_cache(maxsize=8192)
def _literal(operand: str) -> Lanes | None:
    if _NUMBER.fullmatch(operand):
        return constant(int(operand, 16) & WORD if len(operand) <= 11 else int(operand, 16))
    if _FLOAT.fullmatch(operand):
        return w.float_bits(np.full((1, 1, 1), float(operand.replace("Q", ""))))
    return constant(_FIXED[operand]) if operand in _FIXED else None


def _constant(waves: Waves, place: re.Match[str], offset: int = 0, size: int = 4) -> Lanes:
    address = _sum(waves, place[2]) + offset
    if int(place[1], 16):
        return waves.unknown(address + (int(place[1], 16) << 16))
    return waves.load(waves.read(_BANK) + address, size)


def _special(waves: Waves, name: str) -> Lanes:
    kind, _, axis = name.partition(".")
    if kind in ("SR_TID", "SR_CTAID") and axis:
        return (waves.thread_ids if kind == "SR_TID" else waves.workgroup_ids)["XYZ".index(axis)]
    if kind == "SR_LANEID":
        return waves.lane
    if kind.endswith("MASK"):
        raise NotDescribed
    return waves.unknown()


def _sum(waves: Waves, terms: str, wide: bool = False) -> Lanes:
    """An address such as R2.64+UR4+-0x10. With `wide`, a plain register begins a pair."""
    values = []
    for term in filter(None, terms.split("+")):
        name, _, suffix = term.partition(".")
        if _NUMBER.fullmatch(term):
            values.append(constant(int(term, 16)))
        else:
            value = _read(waves, name, 2 if suffix == "64" or (wide and not suffix) else 1)
            values.append(value * int(suffix[1:]) if suffix.startswith("X") else value)
    return functools.reduce(np.add, values) if values else constant(0)


def _sources(waves: Waves, one: Instruction) -> list[Lanes]:
    own = sizes(one.name, one.suffixes)[1]
    return [_read(waves, operand, size) for operand, size in zip(one.sources, own, strict=False)]


def _typed(one: Instruction, value: Lanes) -> Lanes:
    if "64" in one.suffixes or "U64" in one.suffixes or "S64" in one.suffixes:
        raise NotDescribed
    return value & WORD if "U32" in one.suffixes else w.signed(value)


def _with_carries(total: Lanes, one: Instruction) -> Results:
    return [total] if len(one.results) == 1 else [total, total >> 32 > 0, total >> 32 > 1]


def _add(waves: Waves, one: Instruction) -> Results:
    if one.name == "VIADD" and one.suffixes:
        raise NotDescribed
    return _with_carries(functools.reduce(np.add, _sources(waves, one)), one)


def _multiply_add(waves: Waves, one: Instruction) -> Results:
    a, b, *rest = _sources(waves, one)
    if "MOV" in one.suffixes:
        return rest
    product = _typed(one, a) * _typed(one, b)
    if "HI" in one.suffixes:
        return [((product + rest[0]) >> 32) + sum(rest[1:])]
    if "WIDE" in one.suffixes:
        total = product + sum(rest)
        return [total, total.view(np.uint64) < product.view(np.uint64)]
    return _with_carries((product & WORD) + sum(rest), one)


def _shift_add(waves: Waves, one: Instruction) -> Results:
    a, b, *rest = _sources(waves, one)
    if "HI" not in one.suffixes:
        return _with_carries((a << rest[0] & WORD) + b + sum(rest[1:]), one)
    if one.sources[0][0] in "-~":
        raise NotDescribed
    whole = w.signed(a) if "SX32" in one.suffixes else w.joined(a, rest.pop(0))
    return _with_carries((whole << rest[0] >> 32 & WORD) + b + sum(rest[1:]), one)


def _funnel_shift(waves: Waves, one: Instruction) -> Results:
    low, bits, high = _sources(waves, one)
    most = 63 if {"U64", "S64"} & set(one.suffixes) else 32
    bits = bits & (most - 1 | 1) if "W" in one.suffixes else np.minimum(bits, most)
    whole = w.joined(low, high)
    if "L" in one.suffixes:
        whole = whole << bits
    else:
        is_signed = "S32" in one.suffixes or "S64" in one.suffixes
        whole = whole >> bits if is_signed else w.shifted_right(whole, bits)
    return [whole >> 32 if "HI" in one.suffixes else whole]


def _logic(waves: Waves, one: Instruction) -> Results:
    a, b, c, table, *rest = _sources(waves, one)
    value = w.by_truth_table(table.item(), a, b, c) & WORD
    if len(one.results) == 1:
        return [value]
    return [waves.compare("ne", value, constant(0)) | rest[0], value]


def _predicate_logic(waves: Waves, one: Instruction) -> Results:
    a, b, c, *tables = _sources(waves, one)
    return [w.by_truth_table(table.item(), a, b, c) & 1 for table in tables]


def _set_predicates(waves: Waves, one: Instruction) -> Results:
    relation, join = one.suffixes[0].lower(), next(s for s in one.suffixes if s in _JOINS)
    if one.name.endswith("ISETP"):
        a, b, other, *lower = _sources(waves, one)
        a, b = _typed(one, a), _typed(one, b)
        # With .EX these are the high words, and the low ones decide a tie.
        if lower and w.is_known(w.settled(a - b)):
            waves.forget_reads()  # a counter's steps show in its low word
            other, tie = (_read(waves, operand) for operand in one.sources[2:])
            holds = np.where(a[:1] == b[:1], tie, w.RELATIONS[relation](a[:1], b[:1]))
        else:
            holds = waves.compare(relation, a, b)
            holds = np.where(a == b, lower[0], holds) if lower else holds
    else:
        read = [name for operand in one.sources[:2] for name in registers_in(operand)]
        outcome = waves.unknown(*map(waves.read, read))
        if one.name == "FSETP" and relation[:2] in w.RELATIONS:
            outcome = w.in_floats(waves, w.RELATIONS[relation[:2]], *_floats(waves, one)[:2])
        holds = waves.compare("ne", outcome.astype(np.int64), constant(0))
        other = _read(waves, one.sources[-1])
    holds = holds.astype(np.int64)
    return [_JOINS[join](holds, other), _JOINS[join](holds ^ 1, other)]


def _select(waves: Waves, one: Instruction) -> Results:
    a, b, first = _sources(waves, one)
    return [np.where(first, a, b)]


def _extreme(waves: Waves, one: Instruction) -> Results:
    *values, least = _sources(waves, one)
    if set(one.results[1:]) - {"PT"} or set(one.suffixes) - {"U32", "S32"}:
        raise NotDescribed
    if "ADD" in one.name:
        values = [values[0] + values[1], values[2]]
    values = [_typed(one, value) for value in values]
    return [np.where(least, *(functools.reduce(f, values) for f in (np.minimum, np.maximum)))]


def _permute(waves: Waves, one: Instruction) -> Results:
    a, choices, b = _sources(waves, one)
    if one.suffixes:
        raise NotDescribed
    both, total = w.joined(a, b), constant(0)
    for at in range(4):
        choice = choices >> 4 * at
        byte = both >> 8 * (choice & 7) & 255
        total = total | np.where(choice & 8, (byte >> 7) * 255, byte) << 8 * at
    return [total]


def _floats(waves: Waves, one: Instruction) -> list[Lanes]:
    values = []
    for operand in one.sources:
        if (value := _literal(operand)) is None:
            value = _read(waves, operand.lstrip("-").strip("|"))
            value = value & (_SIGN - 1) if "|" in operand else value
            value = value ^ _SIGN if operand[0] == "-" else value
        values.append(value)
    return values


def _float_rule(function: Callable[..., Lanes], *allowed: str) -> "Rule":
    def rule(waves: Waves, one: Instruction) -> Results:
        if not {"FTZ", *allowed}.issuperset(one.suffixes):
            raise NotDescribed
        return [w.in_floats(waves, function, *_floats(waves, one))]

    return rule


def _to_integer(waves: Waves, one: Instruction) -> Results:
    whole = next((_ROUNDINGS[name] for name in one.suffixes if name in _ROUNDINGS), np.rint)

    def convert(number: Lanes) -> Lanes:
        return w.truncated(whole(number), "U32" not in one.suffixes)

    return _float_rule(convert, "U32", "NTZ", *_ROUNDINGS)(waves, one)


def _highest_bit(waves: Waves, one: Instruction) -> Results:
    if one.suffixes != ("U32",):
        raise NotDescribed
    return [w.highest_bit(*_sources(waves, one))]


def _select_float(waves: Waves, one: Instruction) -> Results:
    a, b = _floats(waves, one._replace(sources=one.sources[:2]))
    return [np.where(_read(waves, one.sources[2]), a, b)]


def _check_division(waves: Waves, one: Instruction) -> Results:
    """Whether it needs the slow way, which only extreme numbers do."""
    outcome = w.in_floats(waves, lambda a, b: ~np.isfinite(a / b), *_floats(waves, one))
    return [waves.compare("ne", outcome.astype(np.int64), constant(0))]


def _to_float(waves: Waves, one: Instruction) -> Results:
    if not {"F32", "S32", "U32", "U16", "RP", "RZ"}.issuperset(one.suffixes):
        raise NotDescribed
    (value,) = _sources(waves, one)
    value = w.low(value, 16) if "U16" in one.suffixes else _typed(one, value)
    bits = w.float_bits(value)
    if "RZ" in one.suffixes:
        return [bits - (np.abs(w.as_float(bits)) > np.abs(value))]
    return [bits + ((w.as_float(bits) < value) & (value > 0)) if "RP" in one.suffixes else bits]


def _halves(waves: Waves, one: Instruction) -> Results:
    """The compiler loads a constant as the sum of zero and two float16s."""
    a, b, high, low = one.sources
    if a.lstrip("-") != "RZ" or b != "RZ":
        raise NotDescribed
    return [constant(int.from_bytes(struct.pack("<2e", float(low), float(high)), "little"))]


def _shuffle(waves: Waves, one: Instruction) -> Results:
    value, other, bounds = _sources(waves, one)
    group, lane = bounds >> 8 & 31, waves.lane
    if one.suffixes[0] not in ("IDX", "BFLY") or one.results[0] != "PT":
        raise NotDescribed
    source = lane ^ other if one.suffixes[0] == "BFLY" else lane & group | other & ~group & 31
    return [constant(1), w.of_lane(value, source)]


def _vote(waves: Waves, one: Instruction) -> Results:
    holds = (_read(waves, one.sources[0]) != 0) & waves.active
    agree = (holds == waves.active).all if "ALL" in one.suffixes else holds.any
    mask = [waves.ballot(holds)] * (len(one.results) - 1)
    return [*mask, agree(axis=2, keepdims=True)]


def _from_first_lane(waves: Waves, one: Instruction) -> Results:
    first = waves.active.argmax(axis=2)[..., None]
    value = w.of_lane(_read(waves, one.sources[0]), first)[..., :1]
    return [*[constant(0)] * (len(one.results) - 1), value]


def _load_constant(waves: Waves, one: Instruction) -> Results:
    width = next((int(s[1:]) // 8 for s in one.suffixes if s[0] in "US"), None)
    if width and (place := _CONSTANT.fullmatch(one.sources[0])):
        value = _constant(waves, place, size=width)
        return [w.signed(value, 8 * width) if one.suffixes[0][0] == "S" else value]
    return _sources(waves, one)


def _branch(waves: Waves, one: Instruction) -> Results:
    if "DIV" in one.suffixes or "CONV" in one.suffixes:  # they ask whether the warp is together
        waves.branch(constant("CONV" in one.suffixes) != 0)
    elif len(one.sources) > 1:
        waves.branch(_read(waves, one.sources[0]) != 0)
    return []


def _other(waves: Waves, one: Instruction) -> Results:
    found = classify(".".join((one.name, *one.suffixes)))
    if found.flow in ("end", "return"):
        return []
    places = [operand for operand in one.sources if operand.endswith("]")]
    if found.category not in ("global memory", "LDS") or not places or found.width is None:
        raise NotDescribed
    first, _, rest = places[-1].rpartition("[")[2][:-1].partition("+")
    part, shift = (_sum(waves, terms, found.category != "LDS") for terms in (first, rest))
    only = None
    if one.name in ("LDSM", "STSM"):  # each of these lanes names one row of a matrix
        only = waves.lane < 8 * sizes(one.name, one.suffixes)[0]
    elif one.name == "LDGSTS" and not one.sources[-1].endswith("]"):
        only = _read(waves, one.sources[-1]) != 0
    waves.access(part, shift, found.width, only)
    if not (one.results and waves.needs_results):
        return []
    address = part + shift
    value = waves.load(address, min(found.width, 4))
    if found.atomic:
        raise NotDescribed
    return [w.joined(value, waves.load(address + 4)) if found.width == 8 else value]


def _unary(function: Callable[[Lanes], Lanes]) -> "Rule":
    return lambda waves, one: [function(_sources(waves, one)[0])]


Rule = Callable[[Waves, Instruction], Results]
# By the opcode's first word. One for uniform registers has a U before it.
_RULES: dict[str, Rule] = {
    **dict.fromkeys(("MOV", "S2R", "S2UR", "CS2R"), _unary(lambda a: a)),
    **dict.fromkeys(("IADD3", "IADD", "VIADD"), _add),
    **dict.fromkeys(("ISETP", "FSETP", "DSETP", "HSETP2"), _set_predicates),
    **dict.fromkeys(("IMNMX", "VIMNMX", "VIMNMX3", "VIADDMNMX"), _extreme),
    **dict.fromkeys(("LDC", "LDCU"), _load_constant),
    **dict.fromkeys(("I2F", "I2FP"), _to_float),
    **dict.fromkeys(("VOTE", "VOTEU"), _vote),
    "IMAD": _multiply_add,
    "LEA": _shift_add,
    "SHF": _funnel_shift,
    "LOP3": _logic,
    "PLOP3": _predicate_logic,
    "SEL": _select,
    "PRMT": _permute,
    "SGXT": lambda waves, one: [
        (w.low if "U32" in one.suffixes else w.signed)(*_sources(waves, one))
    ],
    "IABS": _unary(lambda a: np.abs(w.signed(a))),
    "POPC": _unary(w.bit_count),
    "BREV": _unary(w.reversed_bits),
    "F2I": _to_integer,
    "MUFU": _float_rule(np.reciprocal, "RCP"),
    "FMUL": _float_rule(np.multiply),
    "FADD": _float_rule(np.add),
    "FFMA": _float_rule(lambda a, b, c: a * b + c),
    "FSEL": _select_float,
    "FCHK": _check_division,
    "FLO": _highest_bit,
    "HFMA2": _halves,
    "SHFL": _shuffle,
    "R2UR": _from_first_lane,
    "BRA": _branch,
}
