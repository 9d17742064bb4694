"""Faults that show in the timing of single instructions, which only a thread trace has."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.findings.kernel.subject import Fault, Subject
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.traces.cycles import is_traced
from rocnb.analysis.traces.distances import covered, distance
from rocnb.analysis.traces.iterations import loops
from rocnb.analysis.traces.places import code_cycles
from rocnb.analysis.traces.steps import steps
from rocnb.arch.model import Arch
from rocnb.arch.semantics.registers import register_names
from rocnb.capture import Capture

KINDS = ("late_prefetch", "matrix_dependency")
_NOTABLE = 0.03  # of a kernel's cycles; these are counted, not sampled
_HELD = 32  # cycles; a wait that has nothing to wait for takes a few
_IN_FLIGHT = 24  # instructions, after which any matrix result is ready
_PADDING = "INTERNAL_INSTRUCTION"
_VECTOR = ("vector arithmetic", "matrix", "LDS", "global memory", "scratch memory")


def late_prefetches(kernel: Subject) -> Iterator[Fault]:
    capture, code = kernel.capture, kernel.code
    if capture["wave_steps"].empty or not loops(capture):
        return
    held, cycles = _held_by_prefetches(capture), code_cycles(capture)
    for _, own in held[held["row"].isin(code.index)].groupby("loop", observed=True):
        head, body = loops(capture)[own["loop"].iloc[0]][:2]
        costs = code["memory"][own["row"].unique()]
        # Loads that queue to issue are short of bandwidth, and would gain nothing by going sooner.
        if kernel.share(costs) < _NOTABLE or code["pipe"][costs.index].sum() > costs.sum():
            continue
        # Loads arrive in order, so the last one that a wait covers is the one that holds it.
        last = own[own["access"] == own.groupby("wait", observed=True)["access"].transform("max")]
        row = kernel.costliest(last.groupby("row", observed=True)["stall"].sum())
        facts = {key: round(last[key][last["row"] == row].mean()) for key in ("ahead", "stall")}
        whole = cycles[["latency_cycles", "idle_cycles"]].to_numpy()[body].sum()
        facts["iteration"] = round(whole / cycles["hits"].iat[head])
        yield Fault("late_prefetch", costs, kernel.share(costs), facts, row)


@cached
def _held_by_prefetches(capture: Capture) -> pd.DataFrame:
    """Each step of a prefetch whose wait stalled, with its `row` and `loop`.

    A load is a prefetch if it is for a later iteration, or if its loop has matrix work.
    """
    code, ran, (access, wait) = sampled_code(capture).code, steps(capture), covered(capture)
    is_matrix = code["category"].eq("matrix").to_numpy(bool, na_value=False)
    operations = code["operation"].tolist()
    is_load = np.array([bool(o and o.category == "global memory" and o.reads) for o in operations])
    loop_of = np.full(len(code), -1)
    is_head, has_matrix = np.zeros((2, len(code) + 1), bool)
    for number, (head, body, _) in enumerate(loops(capture)):
        loop_of[body], has_matrix[body], is_head[head] = number, is_matrix[body].any(), True
    row, begun = ran.row[access], np.cumsum(is_head[ran.row])
    is_prefetch = (is_load & (loop_of >= 0))[row] & (
        has_matrix[row] | (begun[wait] > begun[access])
    )
    held = is_prefetch & (ran.stall[wait] > _HELD)
    access, wait, row = access[held], wait[held], row[held]
    timing = {"ahead": distance(capture, access, wait), "stall": ran.stall[wait]}
    return pd.DataFrame(
        {"access": access, "wait": wait, "row": row, "loop": loop_of[row], **timing}
    )


def matrix_dependencies(kernel: Subject) -> Iterator[Fault]:
    capture = kernel.capture
    if not is_traced(capture) or kernel.of("matrix").empty:
        return
    cycles = code_cycles(capture).assign(padding=sampled_code(capture).reasons.get(_PADDING, 0))
    ran = kernel.code[["instruction", "category", "arch"]].join(cycles)
    ran = ran[ran["hits"] > 0]
    uses = pd.DataFrame(_early_uses(ran), columns=["row", "source", "cost"]).set_index("row")
    if kernel.share(costs := uses["cost"]) >= _NOTABLE:
        row = kernel.costliest(costs)
        source = uses["source"][row]
        facts = {
            "matrix": ran["instruction"][source].partition(" ")[0],
            "origin": kernel.location(source),
            "stall": round(costs[row] / ran["hits"][row]),
        }
        yield Fault("matrix_dependency", costs, kernel.share(costs), facts, row)


def _early_uses(ran: pd.DataFrame) -> Iterator[tuple[int, int, int]]:
    """Each use of a result that is still in the matrix core, its source, and the cycles lost.

    The compiler puts no-ops before such a use. An accumulator passes from one matrix instruction
    to the next without any, and the stall there only shows that the core is busy.
    """
    isa, padding = next(iter(ran["arch"]), Arch()).instructions, 0
    results: dict[str, tuple[int, int]] = {}  # by register: the source's row, and its place
    latest = -_IN_FLIGHT
    columns = (
        ran[name].tolist() for name in ("instruction", "category", "padding", "stall_cycles")
    )
    for place, (row, text, category, pads, stall) in enumerate(
        zip(ran.index, *columns, strict=True)
    ):
        padding += pads
        if isa is None or category not in _VECTOR:
            continue
        if category == "matrix" or place - latest <= _IN_FLIGHT:
            written, read = (
                register_names(own & isa.vector_registers) for own in isa.registers(text)
            )
            recent = [
                results[r] for r in read if r in results and place - results[r][1] <= _IN_FLIGHT
            ]
            if recent and (cost := padding + stall * (category == "vector arithmetic")):
                yield row, max(recent)[0], cost
            for register in results.keys() & written:
                del results[register]
            if category == "matrix":
                results, latest = results | dict.fromkeys(written, (row, place)), place
        padding = 0
