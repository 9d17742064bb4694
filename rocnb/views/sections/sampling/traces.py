"""What only a thread trace shows: each wave over time, and the iterations of its loops."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import cached
from rocnb.analysis.sampling.code import sampled_code
from rocnb.analysis.traces.cycles import is_traced
from rocnb.analysis.traces.iterations import KIND_COLUMNS, iterations
from rocnb.analysis.traces.places import code_cycles
from rocnb.analysis.traces.steps import steps
from rocnb.analysis.traces.waves import ENDING, STATES, stall_states, waves
from rocnb.capture import Capture
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.lanes import lane_section
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Column, Section, SpanTrack, Table, ViewSettings
from rocnb.views.sections.sampling.extras import Annotation

_STATE_COLOURS = dict(
    zip(
        map(str.capitalize, STATES),
        (charts.GREEN, charts.ORANGE, charts.PINK, charts.VERMILION, charts.GREY),
        strict=True,
    )
)
_KINDS = ("Matrix", "Vector", "Scalar", "LDS", "Memory", "Waits", "Barriers", "Other", "Idle")
_KIND_COLOURS = (
    *(charts.BLUE, charts.GREEN, charts.YELLOW, charts.SKY, charts.VERMILION, charts.ORANGE),
    *(charts.PINK, charts.GREY, "#cccccc"),
)
_KERNEL = ["kernel", "variant"]
_LOOP = [*_KERNEL, "loop"]
_LAUNCH = ["process", "dispatch_id", *_KERNEL]
_CHARTED_KERNELS, _MOST_BARS = 8, 64
_CYCLES = Column("cycles", "Cycles", formats.count, bar=True)


def wave_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["waves"].empty:
        if is_traced(capture):
            note = (
                "The stats CSV has no waves. Open its `ui_output_*` folder to see them and loops."
            )
            yield Section("waves", "Waves", notes=[note], collapsed=True)
        return
    table = _on_one_axis(waves(capture))
    shares = {"wait_cycles": "Waiting", "barrier_cycles": "At barriers", "idle_cycles": "Idle"}
    frame = table.assign(
        place=[_place(wave) for wave in table.itertuples()],
        **{name: 100 * table[name] / table["cycles"].clip(lower=1) for name in shares},
    )
    columns = [
        Column("place", "Wave"),
        _CYCLES,
        Column("hits", "Instructions", formats.count),
        *(Column(name, label, formats.percent, bar=100) for name, label in shares.items()),
    ]
    slowest = frame.sort_values(["begins", "cycles"], ascending=[True, False], kind="stable")
    notes = [
        "Zoom in to single instructions, and click one to find it in the source. Gaps are idle."
    ]
    if table["begins"].nunique() > 1:
        notes.append("Launches are drawn one after another.")
    yield lane_section(
        "waves",
        "Waves",
        functools.partial(_tracks, capture, frame),
        start=0,
        end=int((table["end_cycle"] + table["shift"]).max()),
        unit="cycles",
        pictured_lanes=8,
        colours=_STATE_COLOURS,
        notes=notes,
        tables=[Table(slowest, columns, 4, caption="The slowest waves of", follows_kernel=True)],
    )


def _place(wave: Any) -> str:
    return f"SE {wave.shader_engine}, CU {wave.compute_unit}, SIMD {wave.simd}, slot {wave.slot}"


def _on_one_axis(table: pd.DataFrame) -> pd.DataFrame:
    """Adds each wave's `shift`. The engines' clocks differ, so each starts with its first wave."""
    launch = table.groupby(_LAUNCH, dropna=False, sort=False, observed=True).ngroup()
    first = table.groupby([launch, "shader_engine"], observed=True)["start_cycle"].transform("min")
    lengths = (table["end_cycle"] - first).groupby(launch, observed=True).max()
    begins = launch.map(lengths.cumsum() - lengths)
    return table.assign(begins=begins, shift=begins - first)


def _tracks(capture: Capture, table: pd.DataFrame) -> Iterator[SpanTrack]:
    """A track for each slot, in which waves follow one another. A step is a stall and an issue."""
    code, ran, states = sampled_code(capture).code, steps(capture), stall_states(capture)
    texts = _categories([*code["instruction"].tolist(), "(unknown instruction)"])
    offsets = pd.array([*code["offset"], None], "Int64")
    labels, colours = (
        _categories(kernel_names(capture).labels(table)),
        _categories(list(_STATE_COLOURS)),
    )
    bounds = np.searchsorted(ran.wave, np.arange(len(table) + 1))
    slots = table.groupby(["shader_engine", "compute_unit", "simd", "slot"], observed=True)
    shifts, places = table["shift"].to_numpy(), table["place"].tolist()
    for _, own in sorted(slots.indices.items()):
        at = np.concatenate([np.arange(bounds[wave], bounds[wave + 1]) for wave in own])
        start = ran.cycle[at] + shifts[ran.wave[at]]
        held = np.where(states[at] == ENDING, ran.latency[at], ran.stall[at])
        edges = np.column_stack([start, start + held, start + ran.latency[at]])
        # An instruction that still runs when the next one starts is drawn up to there.
        edges[:-1] = np.minimum(edges[:-1], start[1:, None])
        kept = np.flatnonzero(edges[:, 1:] > edges[:, :-1])
        step, state = at[kept // 2], np.where(kept % 2, 0, states[at[kept // 2]])
        spans = {
            "start_ns": edges[:, :-1].ravel()[kept],
            "end_ns": edges[:, 1:].ravel()[kept],
            "name": texts.take(ran.row[step]),
            "category": colours.take(state),
            "kernel": labels.take(ran.wave[step]),
            "offset": offsets.take(ran.row[step]),
        }
        yield SpanTrack(places[own[0]], pd.DataFrame(spans, copy=False))


def _categories(texts: list[str]) -> "pd.Categorical[str]":
    """Of Python's own strings, since each lane reads them back."""
    numbers, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(numbers, pd.Index(distinct, dtype=object))


def loop_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if capture["waves"].empty or iterations(capture).empty:
        return
    table = _loops(capture)
    used = [
        (name, kind) for name, kind in zip(KIND_COLUMNS, _KINDS, strict=True) if table[name].any()
    ]
    columns = [
        Column("loop", "Loop at", formats.offset, detail="location"),
        Column("share", "Of kernel", formats.percent, bar=100, help="With the loops in it"),
        Column("trips", "Iterations", formats.number, help="Each time that a wave enters it"),
        Column("cycles", "Cycles each", formats.count),
        *(Column(name, kind, formats.count) for name, kind in used),
    ]
    caption = "Mean cycles of an iteration, by kind of instruction, for"
    tables = [Table(table, columns, 5, caption=caption, follows_kernel=True)]
    yield Section("loops", "Loops", tables=tables, chart=functools.partial(_loop_chart, capture))


@cached
def _loops(capture: Capture) -> pd.DataFrame:
    """One row for each loop, the costliest first."""
    table = iterations(capture)
    by_loop = table.assign(entries=table["iteration"] == 0).groupby(
        _LOOP, dropna=False, observed=True
    )
    found = by_loop[["cycles", *KIND_COLUMNS]].mean()
    found = found.assign(
        total=by_loop["cycles"].sum(),
        trips=by_loop.size() / by_loop["entries"].sum(),
        location=by_loop["location"].first(),
    ).reset_index()
    own = waves(capture).assign(whole=lambda own: own["latency_cycles"] + own["idle_cycles"])
    found = found.merge(
        own.groupby(_KERNEL, dropna=False, observed=True)["whole"].sum().reset_index()
    )
    found = found.assign(share=100 * found["total"] / found["whole"])
    return found.sort_values("total", ascending=False, kind="stable")


def _loop_chart(capture: Capture) -> Drawing:
    """The iterations of each kernel's costliest loop, as the mean over its waves."""
    hottest = _loops(capture).drop_duplicates(_KERNEL).head(_CHARTED_KERNELS)
    table = hottest[_LOOP].assign(rank=range(len(hottest))).merge(iterations(capture), on=_LOOP)
    each = table.groupby("rank", observed=True)["iteration"].transform("max") // _MOST_BARS + 1
    table = table.assign(first=table["iteration"] // each * each)
    means = table.groupby(["rank", "first"], observed=True)[KIND_COLUMNS].mean()
    data = (
        means.set_axis(list(_KINDS), axis=1).reset_index().melt(["rank", "first"], var_name="kind")
    )
    data = data[data["value"] > 0]
    data = data.assign(
        of=np.array(kernel_names(capture).labels(hottest))[data["rank"]],
        order=data["kind"].map(_KINDS.index),
    )
    colours = charts.colour_scale(dict(zip(_KINDS, _KIND_COLOURS, strict=True)))
    bars = layer(
        "iterations",
        {"type": "bar"},
        {"filter": "selected_kernel ? datum.of == selected_kernel : datum.rank == 0"},
        x=field(
            "first:N",
            title="Iteration of the costliest loop (mean of waves)",
            axis={"labelOverlap": True, "labelAngle": 0},
        ),
        y=field("value:Q", title="Cycles"),
        color=field("kind:N", title=None, scale=colours, legend=charts.legend_on_top(3)),
        order=field("order:Q"),
        tooltip=[field("kind:N"), field("value:Q", title="cycles", format=",.0f")],
    )
    return Drawing(
        bars | {"height": 180, "params": charts.PARAMETERS}, {"iterations": records(data)}
    )


def hit_annotations(capture: Capture, code: pd.DataFrame) -> Iterator[Annotation]:
    if is_traced(capture):
        hits = code_cycles(capture)["hits"].iloc[code["row"]]
        texts = {row: formats.count(n) for row, n in zip(code["row"], hits, strict=True) if n}
        yield Annotation("Hits", "How often the traced waves ran it", texts, column=True)
