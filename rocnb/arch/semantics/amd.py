"""The integer arithmetic, masks and branches of AMD's GPUs, from gfx90a to gfx1250."""

import functools
import operator
import re
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rocnb.arch.amd import MASK, classify, is_masked
from rocnb.arch.semantics import amd_memory
from rocnb.arch.semantics import waves as w
from rocnb.arch.semantics.amd_operands import Instruction, lane_bits, parse, read, write
from rocnb.arch.semantics.waves import WORD, Lanes, NotDescribed, Waves, constant

Function = Callable[..., Lanes]


def _field(a: Lanes, start: Lanes, bits: Lanes, is_signed: bool) -> Lanes:
    return (w.signed if is_signed else w.low)(a >> (start & 31), bits & 31)


def _permuted(a: Lanes, b: Lanes, choices: Lanes) -> Lanes:
    """Each byte of `choices` picks a byte, the sign of a half, zeros or ones."""
    both, total = w.joined(b, a), constant(0)
    for at in range(0, 32, 8):
        choice = choices >> at & 255
        sign = both >> 16 * (choice & 3) + 15 & 1
        filled = 255 * np.where(choice < 12, sign, choice > 12)
        total = total | np.where(choice < 8, both >> 8 * (choice & 7) & 255, filled) << at
    return total


# By the opcode's name, without its unit and types. Operands come extended as their type says.
_INTEGER: dict[str, Function] = {
    **dict.fromkeys(("mov", "accvgpr_read", "accvgpr_write", "accvgpr_mov"), lambda a: a),
    **dict.fromkeys(("movk", "sext"), lambda a: a),
    **dict.fromkeys(("add", "addk"), operator.add),
    **dict.fromkeys(("mul", "mul_lo", "mulk"), operator.mul),
    **dict.fromkeys(("andn2", "and_not1"), lambda a, b: a & ~b),
    **dict.fromkeys(("orn2", "or_not1"), lambda a, b: a | ~b),
    **dict.fromkeys(("andn1", "and_not0"), lambda a, b: ~a & b),
    **{f"lshl{n}_add": functools.partial(lambda n, a, b: (a << n) + b, n) for n in range(1, 5)},
    "sub": operator.sub,
    "subrev": lambda a, b: b - a,
    "mul_hi": lambda a, b: a * b >> 32,
    "mad": lambda a, b, c: a * b + c,
    "mad_legacy": lambda a, b, c: a * b + c,
    "add3": lambda a, b, c: a + b + c,
    "xad": lambda a, b, c: (a ^ b) + c,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "nor": lambda a, b: ~(a | b),
    "nand": lambda a, b: ~(a & b),
    "xnor": lambda a, b: ~(a ^ b),
    "or3": lambda a, b, c: a | b | c,
    "xor3": lambda a, b, c: a ^ b ^ c,
    "and_or": lambda a, b, c: a & b | c,
    "bfi": lambda a, b, c: a & b | ~a & c,
    "bfm": lambda a, b: ((1 << (a & 31)) - 1) << (b & 31),
    "alignbit": lambda a, b, c: w.joined(b, a) >> (c & 31),
    "lshl_add": lambda a, b, c: (a << (b & 31)) + c,
    "lshl_or": lambda a, b, c: a << (b & 31) | c,
    "add_lshl": lambda a, b, c: (a + b) << (c & 31),
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "min3": lambda a, b, c: np.minimum(np.minimum(a, b), c),
    "max3": lambda a, b, c: np.maximum(np.maximum(a, b), c),
    "med3": lambda a, b, c: np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)),
    "bcnt1": w.bit_count,
    "bcnt": lambda a, b: w.bit_count(a) + b,
    **dict.fromkeys(("ff1", "ffbl", "ctz"), lambda a: np.where(a, w.bit_count((a & -a) - 1), -1)),
    **dict.fromkeys(("brev", "bfrev"), w.reversed_bits),
    "pack_ll": lambda a, b: w.low(a, 16) | b << 16,
    "pack_lh": lambda a, b: w.low(a, 16) | b & 0xFFFF0000,
    "pack_hh": lambda a, b: a >> 16 | b & 0xFFFF0000,
    "perm": _permuted,
}
_SHIFTS: dict[str, Function] = {"lshl": operator.lshift, "lshr": w.shifted_right}
_SHIFTS["ashr"] = operator.rshift
_FLOAT: dict[str, Function] = {
    **dict.fromkeys(("rcp", "rcp_iflag", "s_rcp"), np.reciprocal),
    **dict.fromkeys(
        ("fma", "mad", "fmac", "mac", "fmaak", "fmamk", "madak", "madmk"), lambda a, b, c: a * b + c
    ),
    "mul": operator.mul,
    "add": operator.add,
    "sub": operator.sub,
    "subrev": lambda a, b: b - a,
    "trunc": np.trunc,
    "floor": np.floor,
    "ceil": np.ceil,
    "rndne": np.rint,
    **dict.fromkeys(("min", "min_num"), np.fmin),
    **dict.fromkeys(("max", "max_num"), np.fmax),
    "div_fixup": lambda divisor, dividend: dividend / divisor,
}
_CARRIES: dict[str, Function] = {
    **dict.fromkeys(("add", "addc", "add_ci"), lambda a, b, c=0: a + b + c),
    **dict.fromkeys(("sub", "subb", "sub_ci"), lambda a, b, c=0: a - b - c),
    **dict.fromkeys(("subrev", "subbrev", "subrev_ci"), lambda a, b, c=0: b - a - c),
}
_LOGICAL = re.compile(r"(n?and|n?or|xn?or|not|lsh[lr]$|ashr|bfe|abs|bcnt)")
_OPCODE = re.compile(r"([vs])_(?:dual_)?(\w+?)((?:_[biuf]\d+|_ubyte\d)*)(?:_e32|_e64|_sdwa)?")
_PARTS = {f"BYTE_{n}": (8 * n, 8) for n in range(4)} | {"WORD_0": (0, 16), "WORD_1": (16, 16)}
_CONDITIONS = {
    f"s_cbranch_{register}{suffix}": (register, bool(if_set))
    for register, suffixes in (("scc", "01"), ("vcc", ("z", "nz")), ("exec", ("z", "nz")))
    for if_set, suffix in enumerate(suffixes)
}
# What was not decoded, and what makes an operand stand for another register.
_OBSCURE = (".", "<", "s_set_vgpr_msb", "s_set_gpr_idx", "v_movrel", "s_movrel")
_UNDERSTOOD = {"bitop3", "dst_sel", "dst_unused", "src0_sel", "src1_sel"}


class _Opcode(NamedTuple):
    vector: bool
    name: str
    result: str  # a type, such as "u32"
    source: str
    carries: bool


@functools.lru_cache(maxsize=4096)
def _opcode(opcode: str) -> _Opcode:
    match = _OPCODE.fullmatch(opcode)
    if not match or "dpp" in opcode:
        raise NotDescribed
    types = match[3].split("_")[1:] or ["b32"]
    name = re.sub(r"_(nc|co)(?=_|$)", "", match[2])
    carries = "_co" in match[2] if match[1] == "v" else types[0] == "u32"
    return _Opcode(match[1] == "v", name, types[0], types[-1], carries and name in _CARRIES)


def _typed(value: Lanes, kind: str) -> Lanes:
    bits = int(kind[1:])
    return value if bits == 64 else w.signed(value, bits) if kind[0] == "i" else w.low(value, bits)


class AmdSemantics:
    def __init__(self, packs_thread_ids: bool = True, ids_in_ttmp: bool = False) -> None:
        self._packs_thread_ids, self._ids_in_ttmp = packs_thread_ids, ids_in_ttmp

    def enter(self, waves: Waves) -> None:
        entry = {name: int(at) for name, at in re.findall(r"(\w+)=(\d+)", waves.launch.entry)}
        # An axis that a kernel does not ask for reads as zero, and the compiler relies on that.
        axes = entry.get("thread_axes", 3)
        x, y, z = (own if at < axes else constant(0) for at, own in enumerate(waves.thread_ids))
        ids = [x | y << 10 | z << 20] if self._packs_thread_ids else [x, y, z]
        for number, value in enumerate(ids):
            waves.write(f"v{number}", value)
        x, y, z = waves.workgroup_ids
        if self._ids_in_ttmp:  # ttmp6 describes a cluster of one workgroup
            z = z if "workgroup_z" in entry or not entry else constant(0)
            own = {9: x, 7: y | z << 16, 8: waves.wave_id << 25, 6: constant(0)}
            for number, value in own.items():
                waves.write(f"ttmp{number}", value)
        else:
            for axis, value in zip("xyz", waves.workgroup_ids, strict=True):
                if f"workgroup_{axis}" in entry:
                    waves.write(f"s{entry[f'workgroup_{axis}']}", value)
        launch = waves.launch
        sizes = struct.pack("<3H", *launch.workgroup)
        grid = [min(a * b, WORD) for a, b in zip(launch.workgroups, launch.workgroup, strict=True)]
        arguments = [(0, launch.arguments)]
        if "hidden" in entry:  # what the runtime adds: counts, sizes, remainders and offsets
            counts = struct.pack("<3I", *launch.workgroups)
            arguments += [(entry["hidden"], counts + sizes + bytes(46))]
        tables = {"arguments": arguments, "packet": [(4, sizes), (12, struct.pack("<3I", *grid))]}
        for name, contents in tables.items():
            if name in entry:
                write(waves, f"s[{entry[name]}:{entry[name] + 1}]", waves.constants(contents))
        write(waves, "exec", waves.ballot(waves.active))

    def can_follow(self, texts: Sequence[str]) -> bool:
        return not any(text.startswith(_OBSCURE) for text in texts)

    def guard(self, text: str) -> tuple[str, bool] | None:
        return (MASK, True) if is_masked(text.partition(" ")[0]) else None

    def execute(self, waves: Waves, text: str) -> bool:
        try:
            # The two halves of a dual instruction both read before either writes.
            first, _, second = text.partition(" :: ")
            results = _run(waves, parse(first))
            if second:
                results += _run(waves, parse(second))
        except (NotDescribed, TypeError, ValueError, IndexError):
            return False
        for operand, value in results:
            write(waves, operand, value)
        return True


def _run(waves: Waves, one: Instruction) -> list[tuple[str, Lanes]]:
    """Each operand that the instruction writes, and its value."""
    category = classify(one.opcode).category
    if category.endswith(("memory", "LDS")):
        return amd_memory.run(waves, one, category)
    if category == "branch":
        return _branch(waves, one.opcode)
    opcode = _opcode(one.opcode)
    saturates = opcode.name in ("add", "sub") and opcode.result == "u32" and not opcode.carries
    if not _UNDERSTOOD.issuperset(one.modifiers) and not (saturates and "clamp" in one.modifiers):
        raise NotDescribed
    if opcode.name.startswith(("cmp", "bitcmp")):
        return _comparison(waves, one, opcode)
    if opcode.carries:
        return _with_carry(waves, one, opcode)
    target, *operands = one.operands
    if opcode.name.endswith("_saveexec"):
        mask = "exec" if opcode.result == "b64" else "exec_lo"
        old = read(waves, mask)
        new = _INTEGER[opcode.name.removesuffix("_saveexec")](read(waves, operands[0]), old)
        return [(target, old), (mask, new), ("scc", _typed(new, opcode.result) != 0)]
    if opcode.name == "mad" and len(operands) == 4:  # its carry is seldom used
        carry, *operands = operands
        value = _value(waves, one, opcode, operands)
        return [(target, value), *([] if carry == "null" else [(carry, waves.unknown())])]
    if opcode.name in ("addk", "mulk", "fmac", "mac", "writelane"):
        operands.append(target)
    value = _value(waves, one, opcode, operands)
    if "clamp" in one.modifiers:
        value = value.clip(0, WORD)
    if part := _PARTS.get(one.modifiers.get("dst_sel", "")):
        if one.modifiers["dst_unused"] != "UNUSED_PAD":
            raise NotDescribed
        value = w.low(value, part[1]) << part[0]
    if opcode.result.endswith("16"):
        value = w.low(value, 16)
    if not opcode.vector and _LOGICAL.match(opcode.name):
        return [(target, value), ("scc", _typed(value, opcode.result) != 0)]
    return [(target, value)]


def _sources(waves: Waves, one: Instruction, operands: list[str]) -> list[Lanes]:
    values = [read(waves, operand) for operand in operands]
    for at, operand in enumerate(operands[:2] if one.modifiers else ()):
        if part := _PARTS.get(one.modifiers.get(f"src{at}_sel", "")):
            start, bits = map(constant, part)
            values[at] = _field(values[at], start, bits, operand.startswith("sext"))
    return values


def _value(waves: Waves, one: Instruction, opcode: _Opcode, operands: list[str]) -> Lanes:
    name, kind = opcode.name, opcode.source
    if name == "getreg":  # only the question whether the launch has clusters
        return constant(0) if "IB_STS2" in operands[0] else waves.unknown()
    # The last step of a division is given its operands again, so the others need no rules.
    values = _sources(waves, one, operands[name == "div_fixup" :])
    if name in ("ffbh", "flbit", "clz") and kind in ("u32", "b32"):
        return np.where(values[0] & WORD, 31 - w.highest_bit(values[0]), -1)
    if name == "cvt":
        return _converted(waves, values[0], opcode)
    if kind[0] == "f":
        if kind != "f32" or name not in _FLOAT:
            raise NotDescribed
        return w.in_floats(waves, _FLOAT[name], *values)
    if name in ("cndmask", "cselect"):
        if name == "cselect":
            return np.where(waves.read("scc") != 0, *values)
        mask = values[2] if len(values) > 2 else read(waves, "vcc_lo")
        return np.where(lane_bits(waves, mask), values[1], values[0])
    if "lane" in name or name.startswith("mbcnt"):
        return _across_lanes(waves, name, values)
    if name in ("movk", "addk", "mulk"):
        values[0] = w.signed(values[0], 16)
    if name[:4] in _SHIFTS and name[4:] in ("", "rev"):
        value, bits = values[::-1] if name.endswith("rev") else values
        return _SHIFTS[name[:4]](_typed(value, kind), bits & (int(kind[1:]) - 1))
    if name == "bfe" and kind.endswith("32"):
        start, bits = values[1:] if opcode.vector else (values[1], values[1] >> 16)
        return _field(values[0], start, bits, kind[0] == "i")
    if name.startswith("bitop"):
        table = int(one.modifiers.get("bitop3", "0"), 0)
        return w.by_truth_table(table, *(*values, constant(0))[:3])
    if name not in _INTEGER:
        raise NotDescribed
    typed = 2 if name == "mad" else len(values)
    return _INTEGER[name](*(_typed(value, kind) for value in values[:typed]), *values[typed:])


def _converted(waves: Waves, value: Lanes, opcode: _Opcode) -> Lanes:
    if opcode.source == "f32" and opcode.result in ("u32", "i32"):
        is_signed = opcode.result == "i32"
        return w.in_floats(waves, lambda number: w.truncated(number, is_signed), value)
    if opcode.result == "f32" and opcode.source.startswith("ubyte"):
        return w.float_bits(value >> 8 * int(opcode.source[-1]) & 255)
    if opcode.result == "f32" and opcode.source in ("u32", "i32"):
        return w.float_bits(_typed(value, opcode.source))
    raise NotDescribed


def _across_lanes(waves: Waves, name: str, values: list[Lanes]) -> Lanes:
    if name == "readfirstlane":
        return w.of_lane(values[0], waves.active.argmax(axis=2)[..., None])[..., :1]
    if name == "readlane":
        return w.of_lane(*values)[..., :1]
    if name == "writelane":
        return np.where(waves.lane == values[1], values[0], values[2])
    if name not in ("mbcnt_lo", "mbcnt_hi"):
        raise NotDescribed
    below = np.clip(waves.lane - 32 * (name == "mbcnt_hi"), 0, 32)
    return w.bit_count(w.low(values[0], below)) + values[1]


def _with_carry(waves: Waves, one: Instruction, opcode: _Opcode) -> list[tuple[str, Lanes]]:
    target, *operands = one.operands
    carry = operands.pop(0) if opcode.vector else "scc"
    a, b, *rest = _sources(waves, one, operands)
    if opcode.vector:
        rest = [lane_bits(waves, mask) for mask in rest]
    elif opcode.name not in ("add", "sub"):
        rest = [waves.read("scc")]
    total = _CARRIES[opcode.name](a & WORD, b & WORD, *rest)
    if carry == "null":
        return [(target, total)]
    out = total >> 32 != 0
    return [(target, total), (carry, waves.ballot(out) if opcode.vector else out)]


def _comparison(waves: Waves, one: Instruction, opcode: _Opcode) -> list[tuple[str, Lanes]]:
    family, _, relation = opcode.name.partition("_")
    a, b = _sources(waves, one, list(one.operands[-2:]))
    relation, kind = relation.replace("lg", "ne"), opcode.source
    if family.startswith("bitcmp"):
        holds = waves.compare("eq", a >> (b & 63) & 1, constant(int(family[-1])))
    elif relation not in w.RELATIONS or (kind[0] == "f" and kind != "f32"):
        holds = waves.compare("ne", waves.unknown(a, b), constant(0))
    elif kind == "f32":
        outcome = w.in_floats(waves, w.RELATIONS[relation], a, b).astype(np.int64)
        holds = waves.compare("ne", outcome, constant(0))
    else:
        a, b = _typed(a, kind), _typed(b, kind[0] + "16" if family == "cmpk" else kind)
        if kind == "u64":
            a, b = a ^ constant(1 << 63), b ^ constant(1 << 63)
        holds = waves.compare(relation, a, b)
    if not opcode.vector:
        return [("scc", holds)]
    mask = waves.ballot(holds)
    return [(name, mask) for name in (*one.operands[:-2], *["exec"] * (family == "cmpx"))]


def _branch(waves: Waves, opcode: str) -> list[tuple[str, Lanes]]:
    if opcode in _CONDITIONS:
        register, if_set = _CONDITIONS[opcode]
        if register != "scc" and waves.launch.wave_size == 32:
            register += "_lo"
        waves.branch(read(waves, register) != 0 if if_set else read(waves, register) == 0)
    elif not opcode.startswith(("s_branch", "s_setpc", "s_set_pc", "s_endpgm")):
        raise NotDescribed
    return []
