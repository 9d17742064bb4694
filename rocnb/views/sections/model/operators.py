"""Operators with their modelled work, as a table and on the roofline."""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached, integers
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.model import roofline
from rocnb.analysis.model.operators import launch_operator_rows, operator_details
from rocnb.arch.peaks import gpu_peaks
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.charts import Drawing
from rocnb.views.model.parts import Column, Launches, Section, Table, ViewSettings
from rocnb.views.sections.counters.roofline import MOST_POINTS, drawn_roofline
from rocnb.views.sections.model.labels import inputs, operator_label

_PRINTED, _LISTED = 8, 200
_WIDEST_RATIO = 1e5
_NAMES = (
    Column("label", "Operator"),
    Column("inputs", "Inputs", help="The shapes of its first tensors, and their types"),
)
SHARE = Column(
    "percent", "Share", formats.percent, bar=True, help="Of all kernel time", narrowed="share"
)
KERNEL_TIME = Column("kernel_ns", "Kernels", formats.duration, narrowed="time")
CPU_TIME = Column(
    "host_ns", "CPU", formats.duration, bar=True, help="In operators that computed on the CPU"
)
_CALLS = Column("calls", "Calls", formats.count, narrowed="blank")
_MODELLED = tuple(
    Column(key, label, format, bar, help=f"Modelled: {meaning}", missing="", narrowed="blank")
    for key, label, format, bar, meaning in (
        ("flops_per_s", "FLOP/s", formats.flop_rate, False, "its FLOPs over its time"),
        ("bytes_per_s", "Bytes/s", formats.byte_rate, False, "the least bytes that it must move"),
        ("peak_percent", "Of peak", formats.percent, 100, "against the peak that bounds it"),
        ("bound", "Bound", None, False, "which peak would limit it first"),
    )
)


def operator_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    named = len(capture["operator_calls"]) or capture["dispatches"]["operator"].count()
    if not named or (frame := operator_details(capture))["operator"].isna().all():
        if notes := _unknown_graphs(capture) if _is_pytorch(capture) else []:
            yield Section("operators", "Operators", notes)
        return
    on_gpu = bool(frame["launches"].any())
    if on_gpu:
        frame = frame[frame["launches"] > 0]
    else:
        seconds = frame["host_ns"].where(frame["host_ns"] > 0) / 1e9
        frame = frame.assign(flops_per_s=frame["flops"] / seconds)
    top = frame.head(_LISTED)
    frame = frame.assign(
        flops_per_s=frame["flops_per_s"].mask(
            frame["flops_per_s"].to_numpy(float, na_value=0) == 0
        ),
        label=top["operator"].map(operator_label),
        inputs=pd.Series(map(inputs, top["shapes"], top["dtypes"]), top.index),
    )
    modelled = [column for column in _MODELLED if frame[column.key].notna().any()]
    names = _NAMES if frame["shapes"].notna().any() else _NAMES[:1]
    times = (SHARE, KERNEL_TIME) if on_gpu else (CPU_TIME,)
    launches = Launches(lambda: launch_operator_rows(capture), "operator") if on_gpu else None
    table = Table(frame, (*names, *times, _CALLS, *modelled), _PRINTED, _LISTED, launches=launches)
    notes = [*_model_notes(capture, frame, modelled), *_unknown_graphs(capture)]
    yield Section("operators", "Operators", notes, [table])


def _model_notes(capture: Capture, frame: pd.DataFrame, modelled: list[Column]) -> list[str]:
    if frame["shapes"].isna().all() and capture.metadata.origin == "kineto":
        return ["This trace has no shapes, and so no FLOPs. Record with `record_shapes=True`."]
    if not modelled:
        return []
    note = "FLOPs and bytes are modelled from shapes, not counted."
    if frame["peak_percent"].notna().any():
        models = " and ".join(sorted({peaks.model for peaks in gpu_peaks(capture) if peaks}))
        note += f" Peaks are from the {models}'s data sheet."
        if (frame["peak_percent"].head(_PRINTED) > 100).any():
            note += " Over 100% means that data came from a cache, or that work was skipped."
    elif frame["launches"].any():
        note += " This GPU's peaks are not known."
    return [note]


def _is_pytorch(capture: Capture) -> bool:
    names = capture["symbols"]["name"].cat.categories
    return capture.metadata.origin == "kineto" or any("at::native" in name for name in names)


def _unknown_graphs(capture: Capture) -> list[str]:
    raw, lengths = capture["dispatches"], launch_durations(capture)
    unknown = (integers(raw["graph"], 0) > 0) & raw["operator_call"].array.isna()
    if not lengths[unknown].sum():
        return []
    share = formats.percent(100 * lengths[unknown].sum() / lengths.sum())
    remedy = (
        "Capture the graph inside a profile once: this one, or an earlier one of this process."
        if capture.metadata.is_live
        else "Put a trace of its capture, with shapes, in a folder `capture_traces` beside this."
    )
    return [f"{share} of kernel time is in a graph whose operators are not known. {remedy}"]


def roofline_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if len(capture["operator_calls"]) and len(points := roofline.points(capture)):
        largest = f"the {MOST_POINTS} largest " if len(points) > MOST_POINTS else ""
        chart = functools.partial(operator_roofline, capture)
        below = min(len(points), MOST_POINTS) - len(_charted(capture))
        notes = [
            f"Left out: {formats.plural(below, 'operator')} with almost no arithmetic."
        ] * bool(below)
        yield Section("operator_roofline", f"Roofline of {largest}operators", notes, chart=chart)


@cached
def _charted(capture: Capture) -> pd.DataFrame:
    """One far below the others would squeeze them into a corner."""
    top = roofline.points(capture).head(MOST_POINTS)
    return top.loc[top["gflops"].ge(top["gflops"].max() / _WIDEST_RATIO)]


def operator_roofline(capture: Capture) -> Drawing:
    """Modelled float operations a second against operations a byte, for the largest operators."""
    top = _charted(capture)
    names, shapes, dtypes = (top[name].tolist() for name in ("operator", "shapes", "dtypes"))
    labels = list(map("{} {}".format, names, map(inputs, shapes, dtypes)))
    dots = pd.DataFrame(
        {name: top[name].to_numpy() for name in ("intensity", "gflops")}
        | {"operator": labels, "level": "HBM", "rank": np.arange(len(top))}
    )
    return drawn_roofline(capture, dots, roofline.ceilings(capture), modelled=True)
