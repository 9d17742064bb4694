"""Declared work on the roofline, and each kernel's launches by size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocnb.analysis.common import distinct_rows
from rocnb.analysis.counters.roofline import points
from rocnb.analysis.kernels.ids import dispatch_kernel_ids
from rocnb.analysis.kernels.regions.declared import (
    USUAL_DTYPE,
    declares_work,
    entries,
)
from rocnb.analysis.kernels.summary import SHAPE, kernel_sizes, launch_sizes
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.sections.counters.roofline import roofline_chart
from rocnb.views.sections.tuning.columns import RATES, filled
from rocnb.views.sections.tuning.points import declared_dots, declared_table
from rocnb.views.wording.sweep import OVER_PEAK


def declared_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if not declares_work(capture):
        return
    ranges, frame = entries(capture), declared_table(capture)
    if frame.empty and ranges.empty:
        return
    rates = [replace(column, narrowed=None) for column in filled(frame, RATES)]
    columns = [Column("name", "Region or kernel"), *rates, Column("peak_of", "Peak of")]
    notes = ["The work is as declared, and not measured. Peaks are from the data sheet."]
    if (frame["flops_per_s"].notna() & frame["dtype"].isna()).any():
        notes.append(f"FLOPs with no `dtype` are held against the {USUAL_DTYPE} matrix peak.")
    if left_out := int((~ranges["whole"]).sum()):
        notes.append(
            f"Left out: {left_out:,} of {formats.plural(len(ranges), 'entry', 'entries')}, which "
            "launched no kernel, ran an autotuner, or may have lost launches to a filter or pause."
        )
    over = frame["peak_percent"].gt(100).any() and not capture.metadata.simulated
    # With counters, the points are on their roofline.
    drawn = len(declared_dots(capture)) and points(capture).empty
    yield Section(
        "declared",
        "Declared work",
        notes=notes,
        warnings=[OVER_PEAK] * bool(over),
        tables=[Table(frame, columns)] if len(frame) else [],
        chart=(lambda: roofline_chart(capture)) if drawn else None,
    )


def size_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    """Only the kernels that ran at several sizes."""
    ids = dispatch_kernel_ids(capture)[launch_sizes(capture)[1]]
    if len(set(ids.tolist())) == len(ids):
        return
    frame = kernel_sizes(capture)
    kernel = distinct_rows([frame["kernel"], frame["variant"]])[0]
    frame = frame.take(np.flatnonzero(np.bincount(kernel)[kernel] > 1))
    shapes = [frame[name].to_numpy(float, na_value=np.nan) for name in SHAPE]
    grid, workgroup = np.transpose(shapes[:3]), np.transpose(shapes[3:])
    frame = frame.assign(
        workgroups=_each(-(-grid // workgroup.clip(1))), workgroup=_each(workgroup)
    )
    columns = [
        Column("workgroups", "Workgroups"),
        Column("workgroup", "Workgroup size"),
        Column("calls", "Calls", formats.count),
        Column("median_ns", "Median", formats.duration),
        Column("total_ns", "Total", formats.duration, bar=True),
        *(replace(column, narrowed=None) for column in filled(frame, RATES)),
    ]
    table = Table(frame, [Column("kernel", "Kernel"), *columns], limit=400, follows_kernel=True)
    yield Section("sizes", "Kernels by size", tables=[table])


def _each(sizes: NDArray[np.float64]) -> NDArray[Any]:
    group, first = distinct_rows(sizes.T)
    return np.array([_by(own) for own in sizes[first].tolist()], object)[group]


def _by(lengths: Iterable[float]) -> str:
    known = list(lengths)
    while len(known) > 1 and not known[-1] > 1:
        known.pop()
    return formats.MISSING if math.isnan(sum(known)) else " × ".join(map(formats.count, known))
