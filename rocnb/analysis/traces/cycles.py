"""A thread trace in the form of PC samples, as if each wave were sampled in every cycle."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, codes, rows_in
from rocnb.arch.reasons import traced_reason
from rocnb.capture import Capture, conform
from rocnb.capture.schema import CYCLES


def is_traced(capture: Capture) -> bool:
    return len(capture["traced"]) > 0


def trace_notes(capture: Capture) -> Iterator[str]:
    if not is_traced(capture):
        return
    yield (
        "A thread trace covers one compute unit of each traced shader engine. Its hits and cycles "
        "are those of the waves that ran there, not of the whole launch."
    )
    if len(capture["samples"]):
        yield "The tables count the trace's cycles. To see the PC samples, open their file alone."


@cached
def listed_reasons(capture: Capture) -> Any:
    """For each row of the raw listing, and then for none, why that instruction would stall."""
    texts = capture["listing"]["instruction"]
    reasons = np.array([*map(traced_reason, texts.cat.categories), "NONE"], dtype=object)
    return reasons[np.append(codes(texts), -1)]


@cached
def as_samples(capture: Capture) -> pd.DataFrame:
    """Three rows for each instruction that ran: its cycles of issue, of stall and of idleness.

    The first of them also has the trace's own four totals.
    """
    traced = capture["traced"]
    size, latency = len(traced), traced["latency_cycles"].to_numpy()
    reasons = listed_reasons(capture)[rows_in(capture["listing"], traced, "instruction_id")]
    # The trace counts the end of a program as one long issue.
    stalls = np.where(reasons == "END_OF_PROGRAM", latency, traced["stall_cycles"])
    keys = traced.drop(columns=list(CYCLES)).iloc[np.tile(np.arange(size), 3)]
    states = {
        "issued": np.repeat([True, False, False], size),
        "reason": np.concatenate([[None] * size, reasons, ["IDLE"] * size]),
        "count": 0,
    }
    issuing = (latency - stalls).clip(min=0)
    return conform("samples", {**keys, **states}).assign(
        count=np.concatenate([issuing, stalls, traced["idle_cycles"]]),  # may pass 32 bits
        **{name: np.pad(traced[name].to_numpy(), (0, 2 * size)) for name in CYCLES},
    )


def cycle_columns(totals: pd.DataFrame) -> dict[str, Any]:
    """`hits` and the three kinds of cycles. They are missing for samples."""
    unknown = pd.array([pd.NA] * len(totals), "Int64")
    return {n: totals[n].astype("Int64").array if n in totals else unknown for n in CYCLES}
