"""Which section bears a finding out."""

from typing import Any

import pandas as pd

# Where a kind's evidence is not found by its kernel or its line.
_BY_KIND = {
    "straggler": ("ranks",),
    "exposed_communication": ("communication", "ranks", "timeline"),
    "lock_contention": ("calls", "stacks"),
    "launch_bound": ("idle",),
    "tiny_kernels": ("kernels",),
    "warm_up": ("timeline",),
    "autotuning": ("timeline",),
    "bandwidth_bound": ("roofline", "block_2"),
    "compute_bound": ("roofline", "block_2"),
    "bank_conflicts": ("block_12", "block_2"),
    "poor_coalescing": ("block_16", "block_2"),
    "matrix_units_unused": ("operators",),
    "unaligned_shapes": ("operators",),
    "unfused_chain": ("operators",),
    "lost_time": ("lines",),
    "extra_copies_to_host": ("totals",),
    "extra_copies_to_device": ("totals",),
    "extra_synchronisations": ("totals",),
}


def evidence_sections(findings: pd.DataFrame) -> "pd.Series[Any]":
    """For each finding, names of sections, best first. The first that the page has is used."""
    columns = (findings[name].tolist() for name in ("kind", "kernel", "line", "samples"))
    return pd.Series(list(map(_sections, *columns)), findings.index, object)


def _sections(kind: str, kernel: Any, line: Any, samples: Any) -> tuple[str, ...]:
    own = _BY_KIND.get(kind, ())
    # A thread trace's findings have no samples, but a line in their kernel.
    in_code = pd.notna(samples) or (pd.notna(kernel) and not own)
    if in_code and pd.notna(line):
        return ("source", *own, "kernels")
    if pd.notna(kernel):
        return (*own, "source", "kernels") if pd.notna(samples) else (*own, "kernels", "source")
    on_line = ("python_lines",) if pd.notna(line) else ()
    return (*own, *on_line, "idle", "stacks", "timeline", "kernels")
