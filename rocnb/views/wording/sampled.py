"""The wording of findings from PC samples, in the kernel's language and its vendor's terms."""

import math
from typing import Any

from rocnb.analysis.findings.kernel.waiting import WIDEST_LOAD
from rocnb.analysis.kernels.occupancy import most_waves
from rocnb.arch.reasons import HOST_TRAP_CAVEAT
from rocnb.views.model.formats import plural, short_duration
from rocnb.views.wording import counters
from rocnb.views.wording.kernels import Texts, Wording, limiting

SHARES_ARE_ESTIMATES = (
    "Where a wait has several causes, their shares are estimates: "
    "the hardware does not say which one was late."
)
_BASES = {
    "masks": "The lanes are counted in the samples' masks.",
    "code": "The lanes are worked out from the instructions.",
    "bound": "Not every branch or call could be followed, so that count is an upper bound.",
    "issue": "The condition depends on data. Both ways run as often as if every {wave} took both.",
}


def _at(location: str | None) -> str:
    return f"at {location or 'an unknown line'}"


def _texts(f: Any, message: str, advice: str, *evidence: str, in_triton: str = "") -> Texts:
    """The fields of `Terms`, such as `{wave}`, may stand in the advice and the evidence."""
    words = vars(f.terms)
    cost = f"{f.cost:,} of {f.kernel_samples:,} {f.unit}s"
    parts = [
        *(sentence.format_map(words) for sentence in evidence),
        f"The cost is {cost}; see {f.instruction or 'the instruction'} {_at(f.location)}.",
        f"Counters agree: {counters.measured(f.confirmed)}" if f.confirmed else "",
        SHARES_ARE_ESTIMATES if f.estimated else "",
        HOST_TRAP_CAVEAT if f.host_trap else "",
        ""
        if f.has_lines or f.library
        else f"For source lines, compile with {words['line_tables']}.",
    ]
    advice = (in_triton if f.triton and in_triton else advice).format_map(words)
    return message, advice, " ".join(filter(None, parts))


def _in(f: Any) -> str:
    return f" in {f.name}"


def _placed(f: Any, thing: str) -> str:
    """Such as "The load at Cell [3], line 8 in `k`"."""
    return f"One {thing} of {f.name}" if f.library else f"The {thing} {_at(f.location)}{_in(f)}"


def _awaited(f: Any, access: str) -> str:
    which = f"{access}s such as the one" if f.one_of_many else f"the {access}"
    return f"{which} {_at(f.location)}"


def _share(f: Any) -> str:
    whose = f"the {f.unit}s of {f.name}"
    return f"{f.cost / f.kernel_samples:.0%} of {whose}"


def _bytes(count: float) -> str:
    return plural(abs(round(count)), "byte")


def _poor_coalescing(f: Any) -> Texts:
    t = f.terms
    advice = (
        "Let neighbouring {lane}s touch neighbouring addresses: give threadIdx.x the innermost "
        "index, use a structure of arrays, or transpose a tile through {lds}."
    )
    in_triton = (
        "Give the block an axis with stride 1: make the tensor contiguous along the tl.arange, or "
        "take a 2D block that spans its contiguous axis."
    )
    if f.library:
        advice = in_triton = (
            "Its data is strided. Keep the tensors contiguous along the axis that it runs over, "
            "and avoid transposed or sliced views just before it."
        )
    return _texts(
        f,
        f"{_placed(f, f.access)} strides {_bytes(f.stride)} from {t.lane} to {t.lane}, and uses "
        f"{f.used / f.fetched:.0%} of the bytes that it moves.",
        advice,
        f"Each {{wave}} needs {f.units:.3g} fetches of {_bytes(f.fetched / f.units)}, where "
        f"{f.least_units:.3g} would do.",
        in_triton=in_triton,
    )


def _bank_conflicts(f: Any) -> Texts:
    return _texts(
        f,
        f"{_placed(f, f'{f.terms.lds} {f.access}')} has {f.degree:.3g}-way bank conflicts.",
        "Pad each row of the __shared__ array by one element, as in tile[32][33], or swizzle its "
        "index, so that neighbouring {lane}s use different banks.",
        f"Neighbouring {{lane}}s are {_bytes(f.stride)} apart.",
        in_triton="Triton moves the block through {lds} here. Try other block sizes or num_warps, "
        "or load the operand in the order in which it is used, without tl.trans.",
    )


def _spills(f: Any) -> Texts:
    scratch = f.terms.scratch
    if f.array:
        return _texts(
            f,
            f"{_share(f)} go to an array in {scratch}, indexed at run time {_at(f.location)}.",
            "Registers cannot be indexed. Unroll the loops over the array so that each index is a "
            "constant, or move it to __shared__.",
        )
    what = f"{f.spills:,.0f} spilled registers" if f.spills else "spilled registers"
    return _texts(
        f,
        f"{_share(f)} go to {what} in {scratch}, most {_at(f.location)}.",
        "Allow more registers, with fewer threads or a lower minimum in __launch_bounds__, or keep "
        "fewer values live.",
        f"It has {f.vgprs} {{vgprs}} for each {{lane}}." if hasattr(f, "vgprs") else "",
        in_triton="Use smaller blocks, more num_warps or fewer num_stages, and do not hold the "
        "registers down with {register_cap}.",
    )


def _atomic_contention(f: Any) -> Texts:
    t = f.terms
    if f.addresses:
        where = "one address" if f.addresses <= 1 else f"at most {f.addresses:,.0f} addresses"
        crowd = f"makes {f.updates:,.0f} updates to {where} in each launch"
    elif f.sharing >= 2:
        crowd = f"has {f.sharing:.0f} {t.lane}s of a {t.wave} update each address"
    else:
        crowd = f"takes {f.cost / f.kernel_samples:.0%} of the {f.unit}s, at addresses from data"
    advice = (
        "Sum in registers and then across the {wave} first, so that one {lane} makes each update."
        if f.in_lds
        else "Sum in {lds} first, so that each {workgroup} updates an address once."
    )
    in_triton = "Accumulate in the block, reduce with tl.sum, and make one atomic for each program."
    if f.library:
        advice = in_triton = (
            "If many indices are equal, sort them and reduce each run, as a segmented sum does."
        )
    return _texts(f, f"{_placed(f, 'atomic')} {crowd}.", advice, in_triton=in_triton)


def _dependent_loads(f: Any) -> Texts:
    origin = "another load on that line" if f.origin == f.location else f"the load {_at(f.origin)}"
    origin = "its own last result" if f.from_itself else origin
    advice = "The loads cannot overlap. " + (
        "Follow several chains at once in each {lane}, or lay the data out so that addresses can "
        "be computed."
        if f.from_itself
        else "Load the indices a step ahead, take several in each {lane}, or compute them."
    )
    if f.gather and not f.from_itself:
        advice += " Sorted indices also let neighbours share a fetch."
    return _texts(
        f,
        f"{_share(f)} wait for {_awaited(f, 'load')}, whose address comes from {origin}.",
        advice,
    )


def _divergence(f: Any) -> Texts:
    t = f.terms
    lanes = f"{'at most ' * (f.basis == 'bound')}{f.lanes:.2g} of {f.launched:.0f} {t.lane}s"
    message = f"Few {t.lane}s are active {_at(f.location)}{_in(f)}: {lanes}."
    if f.branch_known:
        message = f"{_placed(f, 'branch')} leaves {lanes} of a {t.wave} active."
    return _texts(
        f,
        message,
        "Give all {lane}s of a {wave} the same path and the same number of trips: branch on the "
        "{wave}'s or the {workgroup}'s index, or sort the work by its kind.",
        _BASES[f.basis],
        f"The time goes to the code {_at(f.work)}.".replace("{", "{{").replace("}", "}}"),
        in_triton="Give all of a block's elements the same work, or use a mask or tl.where.",
    )


def _barriers(f: Any) -> Texts:
    t = f.terms
    if f.working:
        return _texts(
            f,
            f"{_placed(f, 'work')} falls to {f.working} of the {f.waves} {t.wave}s of a "
            f"{t.workgroup}, while the others wait at a barrier.",
            "Spread that work over all of a {workgroup}'s threads, or make {workgroup}s smaller.",
            in_triton="Use fewer num_warps, or larger blocks.",
        )
    return _texts(
        f,
        f"{_share(f)} wait at barriers, most {_at(f.location)}.",
        ("" if f.even else "Give the {wave}s equal work. ")
        + "Do more between barriers, use two buffers to need fewer, or make {workgroup}s smaller.",
        in_triton="Reduce once after the loop and not in it, or use fewer num_warps.",
    )


def _low_occupancy(f: Any) -> Texts:
    t, room = f.terms, f.room
    gain = f"{room.waves} {{wave}}s would fit with"
    advice, in_triton = {
        "VGPRs": (
            f"{gain} {room.amount} {{vgprs}}, {room.now - room.amount} fewer. Ask for that with "
            "__launch_bounds__, or use smaller tiles and less unrolling.",
            f"{gain} {room.amount} {{vgprs}}, {room.now - room.amount} fewer. Set {t.register_cap}="
            f"{room.waves if 'waves' in t.register_cap else room.amount}, or use smaller blocks or "
            "more num_warps.",
        ),
        "SGPRs": (f"{gain} {room.amount} SGPRs. Keep fewer uniform values live.", ""),
        "LDS": tuple(
            f"{gain} {room.amount:,} bytes of {{lds}}, {room.now - room.amount:,} fewer. {how}"
            for how in (
                "Make the __shared__ arrays smaller, or share them among more threads.",
                "Use fewer num_stages or smaller blocks, or more num_warps.",
            )
        ),
        "workgroup size": (
            f"{gain} {room.amount} threads in a {{workgroup}}.",
            f"{gain} {room.amount} threads in a program: change num_warps.",
        ),
    }[room.limit]
    return _texts(
        f,
        f"{_share(f)} wait, with only {f.occupancy} of {most_waves(vars(f))} {t.wave}s on each "
        f"{t.simd} to hide it. The limit is its {limiting(f, room.limit)}.",
        advice,
        in_triton=in_triton,
    )


def _memory_latency(f: Any) -> Texts:
    what = _awaited(f, f.access)
    if f.access == "unknown":
        what = f"an earlier access that is not known, {_at(f.location)}"
    elif f.spread:
        what = f"memory, over many accesses; the costliest is {_at(f.location)}"
    elif f.distance is not None:
        what += f", whose wait comes {plural(f.distance + 1, 'instruction')} later"
    elif f.next_trip:
        what += ", whose wait comes on the loop's next trip"
    between = getattr(f, "loads_between", 0)
    others = plural(between, "more load") if between else "no other load"
    more = " Launch more {workgroup}s, too: there is room for them." if f.few_waves else ""
    advice = "Keep more loads in flight: unroll the loop, or load several values before using any."
    in_triton = "Keep more loads in flight: use larger blocks, or more num_stages."
    if f.access in ("store", "atomic"):
        advice = in_triton = f"Make fewer and wider {f.access}s, or put other work after them."
    return _texts(
        f,
        f"{_share(f)} wait for {what}.",
        advice + more,
        "Its addresses are contiguous." if f.pattern == "contiguous" else "",
        f"Between it and its wait, the {{wave}} starts {others}." if f.distance else "",
        "" if math.isnan(f.resident) else f"Each {{simd}} has {f.resident:.2g} {{wave}}s.",
        in_triton=in_triton + more,
    )


def _narrow_loads(f: Any) -> Texts:
    return _texts(
        f,
        f"{_share(f)} go to narrow loads, such as the {f.width}-byte one {_at(f.location)}.",
        f"Let each {{lane}} load {WIDEST_LOAD} neighbouring bytes at once, as a float4 or an int4.",
        in_triton=f"Let each {{lane}} load {WIDEST_LOAD} bytes at once: use larger blocks or fewer "
        "num_warps, and show that offsets are aligned with tl.multiple_of.",
    )


def _lds_pressure(f: Any) -> Texts:
    advice = "Make the accesses wider, and keep reused values in registers."
    if math.isnan(f.degree) and not f.exchange:
        advice += " Its addresses are not known, so it may also have bank conflicts."
    in_triton = "Reduce or transpose less often, or use fewer num_warps."
    what = f"exchanges between {f.terms.lane}s" if f.exchange else f.terms.lds
    return _texts(
        f,
        f"{_share(f)} wait for {what}, most {_at(f.location)}.",
        "Combine more values in each {lane} before exchanging them." if f.exchange else advice,
        "It has no bank conflict." if f.degree == 1 else "",
        in_triton=in_triton,
    )


def _limit(f: Any) -> Texts:
    t, name = f.terms, f.name[0].upper() + f.name[1:]
    units = {"matrix": t.matrix_units, "issue": f"{t.simd}s", "LDS": t.lds, "L1": "L1 cache"}
    advice = counters.limit_advice(f.limit, t, f.library)
    if f.load is None:
        held = f"{f.cost / f.kernel_samples:.0%} of its {f.unit}s"
        part = t.matrix_units if f.limit == "matrix" else "vector ALUs"
        message = f"{name} is bound by compute: {held} are at work in the {part} or wait for them."
        return message, advice, f"That is {f.cost:,} of {f.kernel_samples:,} {f.unit}s."
    load = f"{'' if f.counted else 'about '}{f.load:.0%}"
    basis = "instructions and its launch" if f.counted else f"instructions and its {f.unit}s"
    evidence = f"That is worked out from its {basis}."
    if f.limit == "HBM":
        evidence = (
            f"A launch moves {f.traffic / 1e6:,.1f} MB in {short_duration(f.seconds * 1e9)}, and "
            f"the peak is {f.peak / 1e9:,.0f} GB/s. {evidence}"
        )
        return f"{name} is bound by memory bandwidth, at {load} of the peak.", advice, evidence
    bound = "compute" if f.kind == "compute_bound" else f"{units[f.limit]} bandwidth"
    part = f"it keeps the {units[f.limit]} busy for {load} of the time"
    return f"{name} is bound by {bound}: {part}.", advice, evidence


WORDING: Wording = {
    "poor_coalescing": _poor_coalescing,
    "bank_conflicts": _bank_conflicts,
    "spills": _spills,
    "atomic_contention": _atomic_contention,
    "dependent_loads": _dependent_loads,
    "divergence": _divergence,
    "barriers": _barriers,
    "low_occupancy": _low_occupancy,
    "memory_latency": _memory_latency,
    "narrow_loads": _narrow_loads,
    "lds_pressure": _lds_pressure,
    "bandwidth_bound": _limit,
    "compute_bound": _limit,
}
