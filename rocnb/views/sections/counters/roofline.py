"""The roofline chart."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from rocnb.analysis.common import cells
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


class _Roof(NamedTuple):
    limit: str
    peak: float
    memory: bool
    device: str | None


class _Line(NamedTuple):
    level: str | None  # of memory, for a slope
    label: str
    intensity: float
    gflops: float
    to_intensity: float
    to_gflops: float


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
    limits = list(map(_Roof, *(cells(roofs[name]) for name in _Roof._fields)))
    levels = {level: _level_label(level, limits) for level in colours}
    name_field = "operator" if modelled else "kernel"
    ridges = [a.peak / b.peak for a in limits if not a.memory for b in limits if b.memory]
    left, right = _decades([0.1, 100, *dots["intensity"], *ridges])
    lines = list(_lines(limits, left, right))
    heights = [height for one in lines for height in (one.gflops, one.to_gflops * 1.3)]
    bottom, top = _decades([1000, *dots["gflops"].to_numpy() / 3, *heights])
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
            "roofs": [line._asdict() for line in lines],
            "dots": records(dots),
            "captions": _captions(lines, bottom, top),
        },
    )


def _log_axis(shorthand: str, title: str, low: float, high: float, format: str) -> charts.Spec:
    powers = range(round(math.log10(low)), round(math.log10(high)) + 1)
    axis = {"values": [10.0**power for power in powers], "format": format}
    return field(shorthand, title=title, scale={"type": "log", "domain": [low, high]}, axis=axis)


def _level_label(level: str, roofs: list[_Roof]) -> str:
    peaks = [formats.number(one.peak / 1000) for one in roofs if one.limit == level]
    return f"{level} {' or '.join(peaks)} TB/s" if peaks else level


def _lines(roofs: list[_Roof], left: float, right: float) -> Iterator[_Line]:
    """A slope ends at the highest flat, and a flat starts at the steepest slope."""
    devices = sorted({one.device for one in roofs}, key=str)
    for device in devices:
        of, own = f"{device} " * (len(devices) > 1), [one for one in roofs if one.device == device]
        slopes = [one for one in own if one.memory]
        flats = sorted((one for one in own if not one.memory), key=lambda one: one.peak)
        for name, peak, *_ in slopes:
            end = (flats[-1].peak if flats else peak * right) / peak
            label = f"{of}{name} {formats.number(peak / 1000)} TB/s"
            yield _Line(name, label, left, peak * left, end, peak * end)
        for name, peak, *_ in flats:
            start = max(peak / max((one.peak for one in slopes), default=math.inf), left)
            label = f"{of}{name} {formats.number(peak / 1000)} TFLOP/s"
            yield _Line(None, label, start, peak, right, peak)


def _captions(lines: list[_Line], bottom: float, top: float) -> list[dict[str, Any]]:
    """One for each flat ceiling, moved down from it as far as keeps them apart."""
    captions, line_of_text, height = [], (top / bottom) ** (_CAPTION_PIXELS / _HEIGHT), math.inf
    for flat in sorted((one for one in lines if not one.level), key=lambda one: -one.gflops):
        height = min(flat.gflops, height / line_of_text)
        ends = {"to_intensity": flat.to_intensity, "to_gflops": flat.to_gflops}
        captions.append({"label": flat.label, **ends, "gflops": height})
    return captions


def _decades(values: list[float]) -> tuple[float, float]:
    return 10.0 ** math.floor(math.log10(min(values))), 10.0 ** math.ceil(math.log10(max(values)))
