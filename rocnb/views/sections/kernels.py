"""The kernel table, the dispatch list and the regions."""

from collections.abc import Iterator

import numpy as np

from rocnb.analysis.common import Rows
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.regions.declared import regions_with_rates
from rocnb.analysis.kernels.summary import kernel_summary
from rocnb.analysis.kernels.tables import dispatches, kernel_totals, kernels
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.charts import BLUE, Drawing, field, layer, records
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Column, Launches, Section, Table, ViewSettings
from rocnb.views.sections.model.labels import main_operators
from rocnb.views.sections.tuning.columns import RATES, RESOURCES, filled

LISTED_KERNELS = 200

_KERNEL = Column("kernel", "Kernel")
_OPERATOR = Column(
    "operator", "Operator", help="The one with most of its time", missing="", narrowed="blank"
)
_TIMES = (
    Column(
        "percent", "Share", formats.percent, bar=True, help="Of all kernel time", narrowed="share"
    ),
    Column("total_ns", "Total", formats.duration, narrowed="time"),
    Column("calls", "Calls", formats.count, narrowed="launches"),
    Column("mean_ns", "Mean", formats.duration, narrowed="mean"),
)
_DETAILS = (
    Column("max_ns", "Max", formats.duration, narrowed="blank"),
    *RATES,
    *(column for column in RESOURCES if column.key not in ("agprs", "spills")),
)


def kernel_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    frame = kernel_summary(capture)
    if frame.empty:
        return
    known = filled(frame, _DETAILS)
    rows = LISTED_KERNELS if settings.list_stats else 10
    launches = Launches(lambda: _launch_rows(capture), "kernel")
    if len(capture["operator_calls"]) and capture["dispatches"]["operator_call"].count():
        frame = frame.assign(operator=main_operators(capture, launches.rows(), len(frame)))
        known.append(_OPERATOR)
    table = Table(frame, (_KERNEL, *_TIMES, *known), rows, LISTED_KERNELS, launches=launches)
    yield Section("kernels", "Kernels", tables=[table], asked=settings.list_stats)


def dispatch_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    frame = dispatches(capture)
    columns = (
        Column("dispatch_id", "Dispatch", str),
        _KERNEL,
        Column("gpu", "GPU", str),
        Column("stream", "Stream", str),
        Column("duration_ns", "Duration", formats.duration, bar=True),
    )
    if not frame.empty:
        table = Table(frame, columns, min(settings.rows or 1000, 1000), 1000)
        yield Section("dispatches", "Dispatches", tables=[table], asked=True)


def region_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["markers"].empty:
        return
    frame = regions_with_rates(capture)
    columns = [
        Column("name", "Region"),
        Column("total_ns", "Host time", formats.duration, bar=True),
        Column("count", "Count", formats.count),
    ]
    if not kernels(capture).empty:
        launched_here = "Of the kernels launched inside it, nested ranges included"
        columns += [
            Column("kernel_ns", "Kernel time", formats.duration, bar=True, help=launched_here),
            Column("launches", "Launches", formats.count),
            *filled(frame, RATES),
        ]
    if not frame.empty:
        yield Section("regions", "Regions", tables=[Table(frame, columns)])


def kernel_chart(capture: Capture, rows: int = 20) -> Drawing:
    """The total time of the `rows` largest kernels."""
    top = kernels(capture).head(rows)
    scale, unit = formats.time_unit(max(top["total_ns"], default=0))
    data = top[["calls", "percent"]].assign(
        kernel=kernel_names(capture).labels(top), total=top["total_ns"] / scale
    )
    bars = layer(
        "kernels",
        {"type": "bar", "color": BLUE},
        x=field("total:Q", title=f"Total time ({unit})"),
        y=field("kernel:N", sort=None, title=None, axis={"labelLimit": 360}),
        tooltip=[field("kernel:N"), field("calls:Q"), field("percent:Q", format=".1f")],
    )
    return Drawing(bars, {"kernels": records(data)})


def _launch_rows(capture: Capture) -> Rows:
    """Each launch's row of the kernel table."""
    ids, rows = kernel_totals(capture)[0], np.full(len(distinct_kernels(capture)) + 1, -1)
    rows[ids] = np.arange(len(ids))
    return rows[dispatch_kernel_ids(capture)]
