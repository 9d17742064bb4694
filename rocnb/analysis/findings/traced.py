"""Findings that need the timing of single instructions, which only a thread trace has."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.elapsed.saving import kernel_saving
from rocnb.analysis.findings.finding import Finding
from rocnb.analysis.kernels.ids import distinct_kernels
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.sampling.samples import kernel_samples
from rocnb.analysis.source import location
from rocnb.analysis.traces.cycles import is_traced
from rocnb.analysis.traces.distances import covered, distance
from rocnb.analysis.traces.iterations import loops
from rocnb.analysis.traces.places import code_cycles
from rocnb.analysis.traces.steps import steps
from rocnb.arch.semantics.registers import register_names
from rocnb.capture import Capture

_NOTABLE = 0.03  # of a kernel's cycles
_HELD = 32  # cycles; a wait that has nothing to wait for takes a few
_IN_FLIGHT = 24  # instructions, after which any matrix result is ready
_PADDING = "INTERNAL_INSTRUCTION"
_VECTOR = ("vector arithmetic", "matrix", "LDS", "global memory", "scratch memory")


def rule(capture: Capture) -> Iterator[Finding]:
    if is_traced(capture):
        yield from _late_prefetches(capture)
        yield from _matrix_dependencies(capture)


def without_repeats(found: list[Finding]) -> list[Finding]:
    """A late prefetch says more about its load than that it is waited for."""
    late = {(f.kernel, f.variant, f.file, f.line) for f in found if f.kind == "late_prefetch"}
    return [
        one
        for one in found
        if one.kind != "memory_latency"
        or one.line is None
        or (one.kernel, one.variant, one.file, one.line) not in late
    ]


def _late_prefetches(capture: Capture) -> Iterator[Finding]:
    """A load is a prefetch if it is for a later iteration, or if its loop has matrix work."""
    if not loops(capture):
        return
    code, ran, (access, wait) = sampled_code(capture).code, steps(capture), covered(capture)
    is_matrix = code["category"].eq("matrix").to_numpy(bool, na_value=False)
    operations = code["operation"].tolist()
    is_load = np.array([bool(o and o.category == "global memory" and o.reads) for o in operations])
    loop_of = np.full(len(code), -1)
    is_head, has_matrix = np.zeros((2, len(code) + 1), bool)
    for number, (head, body, _) in enumerate(loops(capture)):
        loop_of[body], has_matrix[body], is_head[head] = number, is_matrix[body].any(), True
    loads = is_load[ran.row[access]] & (ran.stall[wait] > _HELD)
    # Loads arrive in order, so the last one that a wait covers is the one that holds it.
    last = pd.Series(access[loads]).groupby(wait[loads], observed=True).max()
    access, wait, begun = last.to_numpy(), last.index.to_numpy(), np.cumsum(is_head[ran.row])
    held = pd.DataFrame({"row": ran.row[access], "stall": ran.stall[wait]})
    held = held.assign(loop=loop_of[held["row"]], ahead=distance(capture, access, wait))
    held = held[(held["loop"] >= 0) & ((begun[wait] > begun[access]) | has_matrix[held["row"]])]
    cycles = code_cycles(capture)
    for _, own in held.groupby("loop", observed=True):
        head, body = loops(capture)[own["loop"].iloc[0]][:2]
        # Loads that queue to issue are short of bandwidth, and would gain nothing by going sooner.
        if cycles["stall_cycles"].to_numpy()[body[is_load[body]]].sum() > own["stall"].sum():
            continue
        costs = own.groupby("row", observed=True)["stall"].sum()
        worst = own[own["row"] == costs.idxmax()]
        whole = cycles[["latency_cycles", "idle_cycles"]].to_numpy()[body].sum()
        yield from _if_notable(
            capture,
            "late_prefetch",
            costs,
            ahead=round(worst["ahead"].mean()),
            late=round(worst["stall"].mean()),
            iteration=round(whole / cycles["hits"].iat[head]),
        )


def _matrix_dependencies(capture: Capture) -> Iterator[Finding]:
    code, _, reasons = sampled_code(capture)
    ran = code.assign(padding=reasons.get(_PADDING, 0)).join(code_cycles(capture)).query("hits > 0")
    for _, own in ran.groupby("kernel_id", observed=True):
        if not own["category"].eq("matrix").any():
            continue
        costs: Counter[int] = Counter()
        sources = {}
        for row, source, cost in _early_uses(own):
            costs[row], sources[row] = cost, source
        if costs:
            [(row, cost)] = costs.most_common(1)
            yield from _if_notable(
                capture,
                "matrix_dependency",
                pd.Series(costs),
                matrix=code["instruction"].iat[sources[row]].partition(" ")[0],
                origin=_location(capture, sources[row]),
                late=round(cost / own["hits"][row]),
            )


def _early_uses(ran: pd.DataFrame) -> Iterator[tuple[int, int, int]]:
    """Each use of a result that is still in the matrix core, its source, and the cycles lost.

    The compiler puts no-ops before such a use. An accumulator passes from one matrix instruction
    to the next without any, and the stall there only shows that the core is busy.
    """
    isa, padding = ran["arch"].iloc[0].instructions, 0
    results: dict[str, tuple[int, int]] = {}  # by register: the source's row, and its place
    latest = -_IN_FLIGHT
    columns = (
        ran[name].tolist() for name in ("instruction", "category", "padding", "stall_cycles")
    )
    for place, (row, text, category, pads, stall) in enumerate(
        zip(ran.index, *columns, strict=True)
    ):
        padding += pads
        if category not in _VECTOR:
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


def _if_notable(
    capture: Capture, kind: str, costs: "pd.Series[int]", **facts: Any
) -> Iterator[Finding]:
    """`costs` are cycles by row of `code`, all in one kernel."""
    row, cost = int(costs.index[int(costs.argmax())]), int(costs.sum())
    worst = sampled_code(capture).code.iloc[row].dropna()
    whole = int(kernel_samples(capture)[worst["kernel_id"]])
    if cost < _NOTABLE * whole or worst["kernel_id"] < 0:
        return
    kernel, variant = distinct_kernels(capture).iloc[worst["kernel_id"]][["kernel", "variant"]]
    facts |= {"cost": cost, "kernel_samples": whole, "unit": "cycle"}
    facts |= {"instruction": worst["instruction"], "location": _location(capture, row)}
    saving = kernel_saving(capture, kernel, variant, cost / whole)
    place = worst.get("file"), worst.get("line")
    yield Finding(kind, saving, facts, kernel, variant, *place, cost, estimate_ns=saving)


def _location(capture: Capture, row: int) -> str:
    file, line, offset = sampled_code(capture).code.iloc[row][["file", "line", "offset"]]
    return f"offset {offset:#x}" if pd.isna(line) else location(capture, file, line)
