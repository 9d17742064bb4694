"""The wording of findings from PC samples."""

from typing import Any

from rocnb.analysis.findings.sampled import WIDEST_LOAD
from rocnb.analysis.kernels.occupancy import most_waves
from rocnb.arch.reasons import HOST_TRAP_CAVEAT, explain
from rocnb.views.wording.kernels import OCCUPANCY_ADVICE, SPILL_ADVICE, Texts, Wording

SHARES_ARE_ESTIMATES = (
    "Where a wait has several causes, their shares are estimates: "
    "the hardware does not say which one was late."
)
_ACCESSES = {"unknown": "an earlier access that is not known,", "other": "memory"}


def _at(location: str | None) -> str:
    return f"at {location or 'an unknown line'}"


def _texts(f: Any, predicate: str, advice: str) -> Texts:
    """Each message begins with the share of the kernel's samples, and `predicate` ends it."""
    samples = f"its {f.unit}s" if f.just_named else f"the {f.unit}s of {f.name}"
    evidence = [
        f"{f.cost:,} of {f.kernel_samples:,} {f.unit}s, most for "
        f"{f.instruction or 'an instruction'} {_at(f.location)}.",
        SHARES_ARE_ESTIMATES if f.estimated else "",
        HOST_TRAP_CAVEAT if f.host_trap else "",
    ]
    message = f"{f.cost / f.kernel_samples:.0%} of {samples} {predicate}."
    return message, advice, " ".join(filter(None, evidence))


def _waits(f: Any) -> str:
    if f.access is None:
        return f"wait for memory, over many accesses; the costliest is {_at(f.location)}"
    return f"wait for {_ACCESSES.get(f.access, f'the {f.access}')} {_at(f.location)}"


def _spilled(f: Any) -> str:
    what = f"{f.spills:,.0f} spilled registers" if f.spills else "spilled registers or local arrays"
    return f"go to {what} in scratch memory, most {_at(f.location)}"


WORDING: Wording = {
    "memory_latency": lambda f: _texts(f, _waits(f), explain("WAITCNT").next_step),
    "dependent_loads": lambda f: _texts(
        f,
        f"{_waits(f)}, whose address comes from "
        + ("its own last result" if f.from_itself else f"the load {_at(f.origin)}"),
        "The loads cannot overlap. Follow several chains in each thread, load the indices "
        "earlier, or lay the data out so that addresses can be computed.",
    ),
    "narrow_loads": lambda f: _texts(
        f,
        f"go to narrow loads, such as the {f.width}-byte one {_at(f.location)}",
        f"Where a thread can take neighbouring elements, load {WIDEST_LOAD} bytes at once: "
        "float4 in HIP; in Triton, contiguous and aligned offsets.",
    ),
    "barriers": lambda f: _texts(
        f, f"wait at barriers, most {_at(f.location)}", explain("BARRIER_WAIT").next_step
    ),
    "lds_pressure": lambda f: _texts(
        f,
        f"wait for LDS, most for the access {_at(f.location)}",
        "Pad or swizzle rows against bank conflicts (--block 12 counts them), make accesses "
        "wider, and keep reused values in registers.",
    ),
    "spills": lambda f: _texts(f, _spilled(f), SPILL_ADVICE),
    "low_occupancy": lambda f: _texts(
        f,
        f"wait for memory, with only {f.occupancy} of {most_waves(vars(f))} waves on each SIMD to "
        f"hide it. The limit is its {f.occupancy_limit}",
        OCCUPANCY_ADVICE[f.occupancy_limit],
    ),
}
