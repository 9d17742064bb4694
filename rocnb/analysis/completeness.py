"""How much of what happened is in the tables."""

from dataclasses import dataclass

from rocnb.analysis.common import cached
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.traces.cycles import is_traced, trace_notes
from rocnb.arch.lookup import gpu_archs, gpus_with_archs
from rocnb.arch.model import Arch
from rocnb.capture import Capture


@dataclass(frozen=True)
class Completeness:
    """`launched` is `recorded` plus `totalled` plus `dropped`."""

    launched: int  # selected launches
    recorded: int  # with a row in `dispatches`
    totalled: int  # only in `kernels`: past the memory budget, or from a file of statistics
    dropped: int  # never reported as finished, or with no usable record in a file
    skipped: int  # left out by regions, pause or a filter
    samples: int
    unattributed_samples: int  # with no kernel or no instruction
    samples_left_out: int  # with no instruction, so not in `instructions`
    invalid_samples: int  # rejected by the hardware, and not among `samples`
    dropped_records: int  # samples, calls, copies and markers known to be lost
    notes: tuple[str, ...]
    repaired: int = 0  # records of a file that could not be true as they stood
    partial: bool = False  # the code or the program failed, or was interrupted


@cached
def completeness(capture: Capture) -> Completeness:
    metadata, samples = capture.metadata, capture["samples"]
    recorded = len(capture["dispatches"])
    totalled = int(capture["overflow"]["calls"].sum())
    no_instruction = samples["instruction_id"].isna()
    return Completeness(
        launched=recorded + totalled + metadata.dropped_launches,
        recorded=recorded,
        totalled=totalled,
        dropped=metadata.dropped_launches,
        skipped=metadata.skipped_launches,
        samples=int(samples["count"].sum()),
        unattributed_samples=int(
            samples.loc[no_instruction | samples["symbol_id"].isna(), "count"].sum()
        ),
        samples_left_out=int(samples.loc[no_instruction, "count"].sum()),
        invalid_samples=metadata.invalid_samples,
        dropped_records=metadata.dropped_records,
        notes=(
            *filter(None, [why_partial(capture)]),
            *metadata.notes,
            *_missing_rules(capture),
            *trace_notes(capture),
        ),
        repaired=metadata.repaired_records,
        partial=bool(metadata.partial),
    )


def why_partial(capture: Capture) -> str | None:
    return capture.metadata.partial and f"This profile is partial: {capture.metadata.partial}."


def _missing_rules(capture: Capture) -> list[str]:
    """Why results are missing on some of the GPUs that ran kernels."""
    archs: list[Arch] = []
    if any(arch.missing for arch in gpu_archs(capture)):
        used = capture["dispatches"][["process", "gpu"]].drop_duplicates()
        archs += gpus_with_archs(capture).merge(used)["arch"].tolist()
    if len(capture["samples"]) or is_traced(capture):
        archs += sampled_code(capture).code["arch"].tolist()
    return sorted({arch.missing for arch in archs if arch.missing})
