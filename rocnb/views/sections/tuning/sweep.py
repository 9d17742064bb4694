"""The page of a sweep: its ranked table, and lines or a heat map."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from rocnb.analysis.tuning.results import Results
from rocnb.errors import OptionError
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.page import Charts, Page
from rocnb.views.sections.tuning.columns import RATES, RESOURCES, filled
from rocnb.views.wording.sweep import (
    configuration_name,
    short_error,
    sweep_verdict,
    sweep_warnings,
    tuned_axes,
)

_ROWS, _MOST_ROWS, _MOST_POINTS = 20, 1000, 5000
_MOST_LINES = len(charts.PALETTE)
_HEAT = {"scheme": "viridis", "reverse": True}


class SweepPage(Page):
    results: Results

    @property
    def charts(self) -> Charts:
        return Charts(
            self,
            lines=lambda x=None, y=None: lines(self.results, x, y),
            heat_map=lambda x=None, y=None: heat_map(self.results, x, y),
        )


def sweep_page(results: Results) -> Page:
    about, figures = results.about, results.figures
    fixed = results.axes.drop(columns=_varying(results))
    facts = [
        about.device or "Unknown device",
        *[configuration_name(fixed, 0)] * (not fixed.empty),
        formats.plural(len(figures), "configuration"),
        f"{formats.plural(int(figures['calls'].sum()), 'timed call')} in {about.seconds:.1f} s",
        *["cache flushed before each"] * about.flushed,
        *["outputs checked"] * about.checked,
    ]
    by_elapsed = about.ranked_by == "elapsed_ns" and figures["calls"].any()
    page = SweepPage(
        [sweep_verdict(results)],
        list(_sections(results)),
        facts=facts,
        warnings=list(sweep_warnings(results)),
        notes=["No call launched a kernel, so they are ranked by elapsed time."] * bool(by_elapsed),
        simulated=about.simulated,
    )
    page.results = results
    return page


def _sections(results: Results) -> Iterator[Section]:
    # An axis may have any name, and some keys mean something to a table.
    axes = [
        Column(f"axis{at}", str(name), str if own.dtype.kind in "iuf" else None, missing="None")
        for at, (name, own) in enumerate(results.axes[_varying(results)].items())
    ]
    frame = results.axes[_varying(results)].set_axis([axis.key for axis in axes], axis=1)
    frame = frame.join(results.figures)
    timed, failed = frame[frame["calls"] > 0], frame[frame["error"].notna()]
    if len(timed):
        yield Section("sweep", "Configurations", tables=[_ranking(results, timed, axes)])
    if len(failed):
        failed = failed.assign(row=failed.index, error=failed["error"].map(short_error))
        columns = [Column("row", "Row", str), *axes, Column("error", "Error", style="prose")]
        yield Section("errors", "Failed", tables=[Table(failed, columns, 5, _MOST_ROWS)])
    if len(timed) > 1 and _varying(results):
        draw = heat_map if len(tuned_axes(results)) > 1 and not _sizes(results) else lines
        yield Section("chart", "Chart", chart=lambda: draw(results))


def _ranking(results: Results, frame: pd.DataFrame, axes: list[Column]) -> Table:
    gaps = frame[["change_percent", "change_high_percent"]].astype(float).to_numpy().tolist()
    frame = frame.assign(
        row=frame.index,
        spread=100 * (frame["kernel_high_ns"] / frame["kernel_ns"] - 1),
        gap=[
            _gap(change, high, verdict)
            for (change, high), verdict in zip(gaps, frame["verdict"].fillna(""), strict=True)
        ],
    )
    paired = "Against the best of its size, round by round, so that a drifting clock cancels"
    times = (
        Column("kernel_ns", "Kernel time", formats.duration, bar=True, help="Of a typical call"),
        Column(
            "spread", "±", lambda share: f"{share:.1f}%", help="Its 95% interval, drift included"
        ),
        Column("elapsed_ns", "Elapsed", formats.duration, help="From the call to an idle GPU"),
    )
    columns = [
        Column("row", "Row", str),
        *axes,
        Column("verdict", "Verdict"),
        Column("gap", "Slower by", help=paired),
        *(replace(one, narrowed=None) for one in filled(frame, (*times, *RATES, *RESOURCES))),
    ]
    if not _sizes(results) or len(frame) <= _ROWS:
        return Table(frame, columns, _ROWS, _MOST_ROWS)
    # Every size's winner is printed before any size's runner-up.
    place = frame["verdict"].eq("best").fillna(False).cumsum()
    first = frame.groupby(place.to_numpy()).cumcount() < max(_ROWS // place.max(), 1)
    return Table(pd.concat([frame[first], frame[~first]]), columns, int(first.sum()), _MOST_ROWS)


def _gap(change: float, high: float, verdict: str) -> str:
    if verdict == "best":
        return ""
    return f"{change:.1f}%" + (f" ± {high - change:.1f}" if verdict else "")


def _sizes(results: Results) -> list[str]:
    return [size for size in results.about.sizes if results.axes[size].nunique(dropna=False) > 1]


def _varying(results: Results) -> list[str]:
    return [*_sizes(results), *tuned_axes(results)]


def _axis(results: Results, given: str | None, besides: str | None = None) -> str:
    if given is not None and given in results.axes:
        return given
    others = [name for name in _varying(results) if name != besides]
    if given is None and others:
        return others[0]
    raise OptionError(
        f"There is no axis {given}." if given else "Too few axes vary for this chart.",
        f"The axes are {', '.join(results.axes.columns) or 'not given'}.",
    )


def _points(results: Results, y: str | None) -> tuple[pd.DataFrame, str]:
    """Each timed row's `value`, by default its rate or else its time, and a title for that."""
    figures, time = results.figures, results.about.ranked_by
    timed = figures[figures[time].notna()].head(_MOST_POINTS)
    rates = (key for key in ("flops_per_s", "bytes_per_s") if timed[key].notna().all())
    y = y or next(rates, time)
    if y not in timed or timed[y].dtype.kind not in "iuf":
        raise OptionError(
            f"{y} is no column of numbers.", "Choose one of .table, such as kernel_ns."
        )
    scale, title = {"flops_per_s": (1e12, "TFLOP/s"), "bytes_per_s": (1e9, "GB/s")}.get(y, (1, y))
    if y.endswith("_ns"):
        scale, unit = formats.time_unit(max(timed[y].dropna(), default=0))
        title = f"{'Elapsed' if y == 'elapsed_ns' else 'Kernel'} time ({unit})"
    points = timed[["verdict", "change_percent"]].assign(
        value=timed[y] / scale,
        configuration=[configuration_name(results.axes, row) for row in timed.index],
    )
    return points, title


def _placed(results: Results, axis: str, points: pd.DataFrame, key: str) -> dict[str, Any]:
    """An axis's labels as text, and their order."""
    own = results.axes[axis]
    order = pd.Series(pd.factorize(own, sort=True)[0])
    labels = own.astype(object).map(str).where(own.notna(), "None")
    return {key: labels[points.index], f"{key}_place": order}


def _along(key: str, title: str) -> charts.Spec:
    order = charts.by_place(f"{key}_place")
    return field(f"{key}:N", title=title, sort=order, axis={"labelAngle": 0, "labelOverlap": True})


def _tooltip(title: str) -> list[charts.Spec]:
    return [
        field("configuration:N"),
        field("value:Q", title=title, format=",.4r"),
        field("verdict:N"),
    ]


def lines(results: Results, x: str | None = None, y: str | None = None) -> Drawing:
    """A column of the table along one axis, with a line for each setting of the others."""
    x = _axis(results, x)
    points, title = _points(results, y)
    others = results.axes[[name for name in _varying(results) if name != x]]
    points = points.assign(
        line=[configuration_name(others, row) for row in points.index],
        **_placed(results, x, points, "x"),
    )
    # The closest to the best somewhere, and then on average.
    closeness = points.groupby("line")["change_percent"].agg(["min", "mean"])
    kept = closeness.sort_values(["min", "mean"]).index[:_MOST_LINES]
    some = f"The best {len(kept)} of {len(closeness):,}" if len(kept) < len(closeness) else None
    legend = {"labelLimit": 420, "title": some} if len(closeness) > 1 else None
    drawn = layer(
        "points",
        {"type": "line", "point": True},
        x=_along("x", x),
        y=field("value:Q", title=title),
        color=field("line:N", legend=legend),
        tooltip=_tooltip(title),
    )
    return Drawing(drawn | {"height": 260}, {"points": records(points[points["line"].isin(kept)])})


def heat_map(results: Results, x: str | None = None, y: str | None = None) -> Drawing:
    """Two axes, and in each cell the best over the others. Colour is the distance from the best."""
    x = _axis(results, x, y)
    y = _axis(results, y, x)
    points, title = _points(results, None)
    points = points.assign(**_placed(results, x, points, "x"), **_placed(results, y, points, "y"))
    points = points.sort_values("change_percent", kind="stable").drop_duplicates(["x", "y"])
    worst = min(max(float(max(points["change_percent"].dropna(), default=0)), 5), 100)
    points = points.assign(
        text=points["value"].map(formats.number, na_action="ignore"),
        dark=points["change_percent"] > 0.4 * worst,
    )
    place = {"x": _along("x", x), "y": _along("y", y), "tooltip": _tooltip(title)}
    scale = _HEAT | {"domain": [0, worst], "clamp": True}
    legend = {"labelExpr": "datum.value < 100 ? datum.label : '100 or more'"}
    colour = field("change_percent:Q", title="Slower by (%)", scale=scale, legend=legend)
    ink = {"condition": {"test": "datum.dark", "value": "white"}, "value": "black"}
    layers = [
        layer(
            "points",
            {"type": "rect", "stroke": charts.GREY, "strokeWidth": 0.5},
            **place,
            color=colour,
        ),
        layer("points", {"type": "text"}, **place, text=field("text:N"), color=ink),
    ]
    if hidden := [name for name in _varying(results) if name not in (x, y)]:
        title += f", at the best {', '.join(hidden)}"
    heading = {"text": title, "anchor": "start", "fontWeight": "normal"}
    height = min(34 * points["y"].nunique(), 600)
    return Drawing(
        {"layer": layers, "height": height, "title": heading}, {"points": records(points)}
    )
