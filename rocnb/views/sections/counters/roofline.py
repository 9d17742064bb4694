"""The roofline chart."""

import itertools
import json
import math
from typing import Any

import pandas as pd

from rocnb.analysis.counters.metrics.compute import ROOFLINE
from rocnb.analysis.counters.roofline import ceilings, points
from rocnb.analysis.counters.tables import every_metric, metrics
from rocnb.capture import Capture
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.names import kernel_names
from rocnb.views.sections.tuning.points import DECLARED, declared_ceilings, declared_dots

_COLOURS = {"HBM": charts.VERMILION, "L2": charts.BLUE, "L1": charts.GREEN}
MOST_POINTS = 30
_HEIGHT, _CAPTION_PIXELS = 340, 13
_KEYS = ["kernel", "variant"]
_ORIGINS = {
    "measured": "measured on this kind of GPU",
    "data sheet": "from the data sheet, and no real kernel quite reaches them. "
    "`rocnb.measure_ceilings()` finds this GPU's own",
}


def roofline_notes(capture: Capture) -> list[str]:
    if points(capture).empty:
        return [f"There is no chart, because {_why_empty(capture)}"]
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
    if placed > MOST_POINTS:
        notes.append(f"The chart has the {MOST_POINTS} largest of {placed:,} kernels.")
    return notes


def _why_empty(capture: Capture) -> str:
    table = every_metric(capture)
    plotted = table[table["metric_id"].str.startswith(f"{ROOFLINE}.2.", na=False)]
    totals = plotted.loc[plotted["unit"] == "GFLOP/s", "value"]
    if len(totals) and totals.notna().all() and not totals.any():
        return "no kernel did any float operations."
    reason = next(iter(plotted["reason"].dropna()), "Profile with `--block 4`.")
    return f"no kernel has both its float operations and its bytes. {reason}"


def roofline_chart(capture: Capture) -> Drawing:
    """Float operations a second against operations a byte, for the largest kernels."""
    dots = points(capture)
    dots = dots.assign(
        kernel=kernel_names(capture).labels(dots),
        rank=dots.groupby(_KEYS, dropna=False, sort=False, observed=True).ngroup(),
    )
    dots = dots.loc[dots["rank"] < MOST_POINTS, ["kernel", "level", "intensity", "gflops", "rank"]]
    declared = declared_dots(capture).head(MOST_POINTS)
    if declared.empty:
        return drawn_roofline(capture, dots, ceilings(capture))
    declared = declared.assign(rank=declared.index + len(dots))[dots.columns]
    if dots.empty:
        return drawn_roofline(capture, declared, declared_ceilings(capture))
    return drawn_roofline(capture, pd.concat([dots, declared]), ceilings(capture))


def drawn_roofline(
    capture: Capture, dots: pd.DataFrame, roofs: pd.DataFrame, *, modelled: bool = False
) -> Drawing:
    """Modelled points are operators, which know only the HBM and which no kernel selects."""
    declared = dots["level"].eq(DECLARED)
    counted = not modelled and not (declared.any() and declared.all())
    colours = _COLOURS if counted else {"HBM": _COLOURS["HBM"]}
    colours = colours | {DECLARED: charts.PINK} if declared.any() else colours
    levels = {level: _level_label(level, roofs) for level in colours}
    name_field = "operator" if modelled else "kernel"
    ridges = [
        flat / slope
        for flat in roofs.loc[~roofs["memory"], "peak"]
        for slope in roofs.loc[roofs["memory"], "peak"]
    ]
    left, right = _decades([0.1, 100, *dots["intensity"], *ridges])
    lines = _lines(roofs, left, right)
    bottom, top = _decades([1000, *dots["gflops"] / 3, *lines["gflops"], *lines["to_gflops"] * 1.3])
    x = _log_axis("intensity:Q", "Arithmetic intensity (FLOPs/byte)", left, right, ",~g")
    y = _log_axis("gflops:Q", "GFLOP/s", bottom, top, ",~r")
    colour = field(
        "level:N",
        title=None,
        legend=charts.legend_on_top(2) | {"labelExpr": f"{json.dumps(levels)}[datum.value]"},
        scale=charts.colour_scale(colours),
    )
    rule = {"type": "rule", "strokeWidth": 1.5, "color": charts.GREY}
    roof = {"y": y, "tooltip": field("label:N")}
    ends = {"x": x, "x2": {"field": "to_intensity"}, "y2": {"field": "to_gflops"}}
    named = "selected_kernel ? datum.kernel == selected_kernel : datum.rank == 0"
    named, chosen = ("datum.rank == 0", "true") if modelled else (named, charts.IS_SELECTED)
    of_named = {"filter": f"indexof(['HBM', '{DECLARED}'], datum.level) >= 0 && ({named})"}
    leader = {"type": "rule", "color": charts.GREY, "strokeDash": [2, 2]}
    side = {"expr": f"datum.intensity > {math.sqrt(left * right)} ? 'right' : 'left'"}
    name = {"type": "text", "baseline": "bottom", "align": side, "limit": {"expr": "title_pixels"}}
    layers = [
        layer("roofs", rule, {"filter": "!datum.level"}, **roof, **ends),
        layer("roofs", rule, {"filter": "datum.level"}, **roof, **ends, color=colour),
        # Beside the plot, where no point can lie.
        layer(
            "captions",
            {"type": "text", "align": "left", "dx": 6, "limit": {"expr": "title_pixels"}},
            **roof,
            x=field("to_intensity:Q"),
            text=field("label:N"),
        ),
        layer(
            "dots",
            {"type": "circle", "size": 80},
            x=x,
            y=y,
            color=colour,
            opacity={"condition": {"test": chosen, "value": 0.95}, "value": 0.25},
            tooltip=[
                field(f"{name_field}:N"),
                field("level:N"),
                field("intensity:Q", title="FLOPs/byte", format=",.3r"),
                field("gflops:Q", title="GFLOP/s", format=",.3r"),
            ],
        ),
        # A kernel's name stands below all points, on a line from its own.
        layer("dots", leader, of_named, x=x, y=y, y2={"value": _HEIGHT - _CAPTION_PIXELS - 2}),
        layer("dots", name, of_named, x=x, y={"value": _HEIGHT - 3}, text=field(f"{name_field}:N")),
    ]
    kinds = " and ".join(sorted(set(roofs["peak_kind"]))) or "unknown"
    simulated = "SIMULATED. " if capture.metadata.simulated else ""
    simulated += "Modelled, not counted. " if modelled else ""
    title = {"text": f"{simulated}Ceilings: {kinds}", "anchor": "end", "fontWeight": "normal"}
    return Drawing(
        {"layer": layers, "height": _HEIGHT, "title": title, "params": charts.PARAMETERS},
        {
            "roofs": records(lines),
            "dots": records(dots),
            "captions": records(_captions(lines, bottom, top)),
        },
    )


def _log_axis(shorthand: str, title: str, low: float, high: float, format: str) -> charts.Spec:
    powers = range(round(math.log10(low)), round(math.log10(high)) + 1)
    axis = {"values": [10.0**power for power in powers], "format": format}
    return field(shorthand, title=title, scale={"type": "log", "domain": [low, high]}, axis=axis)


def _level_label(level: str, roofs: pd.DataFrame) -> str:
    peaks = [formats.number(peak / 1000) for peak in roofs.loc[roofs["limit"] == level, "peak"]]
    return f"{level} {' or '.join(peaks)} TB/s" if peaks else level


def _lines(roofs: pd.DataFrame, left: float, right: float) -> pd.DataFrame:
    """A slope ends at the highest flat, and a flat starts at the steepest slope."""
    lines: list[tuple[Any, ...]] = []
    for device, own in roofs.groupby("device", dropna=False, observed=True):
        of = f"{device} " if roofs["device"].nunique() > 1 else ""
        slopes, flats = own[own["memory"]], own[~own["memory"]].sort_values("peak")
        for name, peak in zip(slopes["limit"], slopes["peak"], strict=True):
            end = max(flats["peak"], default=peak * right) / peak
            label = f"{of}{name} {formats.number(peak / 1000)} TB/s"
            lines.append((name, label, left, peak * left, end, peak * end))
        for name, peak in zip(flats["limit"], flats["peak"], strict=True):
            start = max(peak / max(slopes["peak"], default=math.inf), left)
            label = f"{of}{name} {formats.number(peak / 1000)} TFLOP/s"
            lines.append((None, label, start, peak, right, peak))
    columns = ["level", "label", "intensity", "gflops", "to_intensity", "to_gflops"]
    return pd.DataFrame(lines, columns=columns)


def _captions(lines: pd.DataFrame, bottom: float, top: float) -> pd.DataFrame:
    """One for each flat ceiling, moved down from it as far as keeps them apart."""
    flats = lines[lines["level"].isna()].sort_values("gflops", ascending=False)
    line_of_text = (top / bottom) ** (_CAPTION_PIXELS / _HEIGHT)
    heights = itertools.accumulate(flats["gflops"], lambda last, own: min(own, last / line_of_text))
    return flats[["label", "to_intensity", "to_gflops"]].assign(gflops=list(heights))


def _decades(values: list[float]) -> tuple[float, float]:
    return 10.0 ** math.floor(math.log10(min(values))), 10.0 ** math.ceil(math.log10(max(values)))
