"""The roofline chart."""

import json
import math
from typing import Any

import pandas as pd

from rocnb.analysis import Capture
from rocnb.analysis.metrics import metrics
from rocnb.analysis.metrics.compute import ROOFLINE
from rocnb.analysis.metrics.roofline import ceilings, points
from rocnb.views import charts, formats
from rocnb.views.names import kernel_names

_COLOURS = {"HBM": charts.VERMILION, "L2": charts.BLUE, "L1": charts.GREEN}
_MOST_KERNELS = 30
_KEYS = ["kernel", "variant"]
_ORIGINS = {
    "measured": "measured on this machine by rocprof-compute",
    "data sheet": "from the data sheet, and no real kernel quite reaches them",
}


def roofline_notes(capture: Capture) -> list[str]:
    kinds = ceilings(capture)["peak_kind"].unique()
    some = "Ceilings" if len(kinds) == 1 else "Some ceilings"
    notes = [f"{some} are {_ORIGINS[kind]}." for kind in kinds]
    table = metrics(capture)
    every = len(table.loc[table["block"] == ROOFLINE, _KEYS].drop_duplicates())
    placed = len(points(capture)[_KEYS].drop_duplicates())
    if placed < every:
        notes.append(
            f"No point is drawn for {formats.plural(every - placed, 'kernel')} with no float "
            "operations, or without the counters for them."
        )
    if placed > _MOST_KERNELS:
        notes.append(f"The chart has the {_MOST_KERNELS} largest of {placed:,} kernels.")
    return notes


def roofline_chart(capture: Capture) -> Any:
    """Float operations a second against operations a byte, for the largest kernels."""
    import altair as alt

    dots, roofs = points(capture), ceilings(capture)
    levels = {level: _level_label(level, roofs) for level in _COLOURS}
    dots = dots.assign(
        kernel=kernel_names(capture).labels(dots),
        rank=dots.groupby(_KEYS, dropna=False, sort=False).ngroup(),
    )
    dots = dots.loc[
        dots["rank"] < _MOST_KERNELS, ["kernel", "level", "intensity", "gflops", "rank"]
    ]
    ridges = [
        flat / slope
        for flat in roofs.loc[~roofs["memory"], "peak"]
        for slope in roofs.loc[roofs["memory"], "peak"]
    ]
    left, right = _decades([0.1, 100, *dots["intensity"], *ridges])
    lines = _lines(roofs, left, right)
    bottom, top = _decades([1000, *dots["gflops"], *lines["gflops"], *lines["to_gflops"] * 1.3])
    x = alt.X("intensity:Q", title="Arithmetic intensity (FLOPs/byte)")
    x = x.scale(type="log", domain=[left, right]).axis(values=_powers(left, right), format=",~g")
    y = alt.Y("gflops:Q", title="GFLOP/s")
    y = y.scale(type="log", domain=[bottom, top]).axis(values=_powers(bottom, top), format=",~r")
    colour = alt.Color("level:N", title=None)
    colour = colour.legend(orient="top", labelExpr=f"{json.dumps(levels)}[datum.value]")
    colour = colour.scale(domain=list(_COLOURS), range=list(_COLOURS.values()))
    roof = alt.Chart(charts.inline(lines)).encode(x=x, y=y, tooltip="label:N")
    rule = roof.mark_rule(strokeWidth=1.5, color=charts.GREY).encode(
        x2="to_intensity:Q", y2="to_gflops:Q"
    )
    chosen = "!selected_kernel || datum.kernel == selected_kernel"
    dot = alt.Chart(charts.inline(dots)).encode(x=x, y=y)
    marks = dot.mark_circle(size=80).encode(
        color=colour,
        opacity={"condition": {"test": chosen, "value": 0.95}, "value": 0.25},
        tooltip=[
            "kernel:N",
            "level:N",
            alt.Tooltip("intensity:Q", title="FLOPs/byte", format=",.3r"),
            alt.Tooltip("gflops:Q", title="GFLOP/s", format=",.3r"),
        ],
    )
    named = "selected_kernel ? datum.kernel == selected_kernel : datum.rank == 0"
    kinds = " and ".join(sorted(set(roofs["peak_kind"]))) or "unknown"
    simulated = "SIMULATED. " if capture.metadata.simulated else ""
    return alt.layer(
        rule.transform_filter("!datum.level"),
        rule.transform_filter("datum.level").encode(color=colour),
        roof.transform_filter("datum.caption")
        .mark_text(align="right", baseline="bottom", dx=-2, dy=-2)
        .encode(x="to_intensity:Q", text="caption:N"),
        marks,
        dot.transform_filter(f"datum.level == 'HBM' && ({named})")
        .mark_text(baseline="top", dy=8, limit=240)
        .encode(text="kernel:N"),
        height=340,
        title=alt.Title(f"{simulated}Ceilings: {kinds}", anchor="end", fontWeight="normal"),
    ).add_params(*charts.parameters())


def _level_label(level: str, roofs: pd.DataFrame) -> str:
    peaks = [formats.number(peak / 1000) for peak in roofs.loc[roofs["limit"] == level, "peak"]]
    return f"{level} {' or '.join(peaks)} TB/s" if peaks else level


def _lines(roofs: pd.DataFrame, left: float, right: float) -> pd.DataFrame:
    """A slope ends at the highest flat, and a flat starts at the steepest slope."""
    lines: list[tuple[Any, ...]] = []
    for device, own in roofs.groupby("device", dropna=False):
        of = f"{device} " if roofs["device"].nunique() > 1 else ""
        slopes, flats = own[own["memory"]], own[~own["memory"]].sort_values("peak")
        for name, peak in zip(slopes["limit"], slopes["peak"], strict=True):
            end = max(flats["peak"], default=peak * right) / peak
            label = f"{of}{name} {formats.number(peak / 1000)} TB/s"
            lines.append((name, label, None, left, peak * left, end, peak * end))
        near: list[str] = []
        above = [*flats["peak"], math.inf][1:]
        for name, peak, higher in zip(flats["limit"], flats["peak"], above, strict=True):
            start = max(peak / max(slopes["peak"], default=math.inf), left)
            label = f"{of}{name} {formats.number(peak / 1000)} TFLOP/s"
            # Captions of ceilings that lie close together would overprint, so the top one has all.
            near.append(label)
            caption, near = (None, near) if higher < 1.9 * peak else (", ".join(near), [])
            lines.append((None, label, caption, start, peak, right, peak))
    columns = ["level", "label", "caption", "intensity", "gflops", "to_intensity", "to_gflops"]
    return pd.DataFrame(lines, columns=columns)


def _decades(values: list[float]) -> tuple[float, float]:
    return 10.0 ** math.floor(math.log10(min(values))), 10.0 ** math.ceil(math.log10(max(values)))


def _powers(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(round(math.log10(low)), round(math.log10(high)) + 1)]
