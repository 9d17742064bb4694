"""Why waves stall, what they run, and which pipe is full."""

import math
from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.sampling.mix import instruction_mix, pipes
from rocnb.analysis.sampling.samples import stalls
from rocnb.analysis.sampling.tally import observations, unit
from rocnb.arch.reasons import HOST_TRAP_CAVEAT, REASONS, explain
from rocnb.capture import Capture
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Column, Section, Table, ViewSettings

_OTHER = "Other"
_COLOURS = dict(
    zip(
        [reason.title for reason in REASONS.values() if reason.group != "other"],
        (charts.ORANGE, charts.BLUE, charts.PINK, charts.SKY, charts.VERMILION, charts.GREEN),
        strict=False,
    )
) | {_OTHER: charts.GREY}


def stall_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if observations(capture).empty or (frame := stalls(capture)).empty:
        if note := _why_no_stalls(capture):
            yield Section("stalls", "Stalls", notes=[note])
        return
    reasons = [explain(reason) for reason in frame["reason"]]
    frame = frame.assign(
        title=[reason.title for reason in reasons],
        advice=[f"{reason.meaning} {reason.next_step}" for reason in reasons],
    )
    columns = (
        Column("title", "Reason", detail="reason"),
        Column("percent_of_samples", f"Of its {unit(capture)}s", formats.percent, bar=100),
        Column("count", f"{unit(capture).title()}s", formats.count),
        Column("advice", "What it means, and what to try", style="prose"),
    )
    table = Table(frame, columns, rows=4, limit=1000, follows_kernel=True)
    yield Section("stalls", "Stalls", tables=[table], chart=lambda: stall_chart(capture))


def mix_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    if observations(capture).empty:
        return
    mix = (
        Column("category", "Kind of instruction"),
        Column("percent", "Of issued", formats.percent, bar=100),
        Column("count", f"{unit(capture).title()}s", formats.count),
        Column("instructions", "In the code", formats.count),
    )
    arbiter = (
        Column("title", "Pipe"),
        Column("issuing_percent", "Issuing", formats.percent, bar=100),
        Column("stalled_percent", "Refusing", formats.percent, bar=100),
        Column("state", "State"),
    )
    place = {label: n for n, label in enumerate(kernel_names(capture).labels(stalls(capture)))}
    tables = []
    for frame, columns in ((instruction_mix(capture), mix), (pipes(capture), arbiter)):
        order = [place.get(label, math.inf) for label in kernel_names(capture).labels(frame)]
        if len(frame):
            ordered = frame.assign(order=order).sort_values("order", kind="stable")
            tables.append(Table(ordered, columns, limit=1000, follows_kernel=True))
    if tables:
        yield Section("mix", "Instruction mix and pipes", tables=tables, collapsed=True)


def stall_chart(capture: Capture, kernels: int = 8) -> Drawing:
    """The stalls of the most sampled `kernels`. The rest of a bar is samples that issued."""
    frame = stalls(capture)
    frame = frame.assign(kernel=kernel_names(capture).labels(frame))
    labels = frame["kernel"].unique().tolist()
    frame = frame[frame["kernel"].isin(labels[:kernels])]
    titles = [explain(reason).title for reason in frame["reason"]]
    causes = [title if title in _COLOURS else _OTHER for title in titles]
    data = frame[["kernel", "reason", "count"]].assign(
        share=frame["percent_of_samples"] / 100,
        place=pd.factorize(frame["kernel"])[0],
        cause=causes,
        order=[list(_COLOURS).index(cause) for cause in causes],
    )
    legend = {"orient": "top", "values": [cause for cause in _COLOURS if cause in causes]}
    of = f"each of the {kernels} hottest kernels" if len(labels) > kernels else "each kernel"
    label_pixels = {"expr": "title_pixels < 100 ? 60 : 340"}
    bars = layer(
        "stalls",
        {"type": "bar"},
        x=field(
            "share:Q",
            title=f"Stalled share of the {unit(capture)}s of {of}",
            scale={"domain": [0, 1]},
            axis={"format": "%", "tickCount": 5},
        ),
        y=field(
            "kernel:N",
            title=None,
            sort=charts.by_place("place"),
            scale={"paddingInner": 0.25},
            axis={"labelLimit": label_pixels, "ticks": False, "labelPadding": 6},
        ),
        color=field(
            "cause:N",
            title=None,
            scale=charts.colour_scale(_COLOURS),
            legend=legend | {"columns": {"expr": "title_pixels < 100 ? 2 : 4"}},
        ),
        order=field("order:Q"),
        opacity={"condition": {"test": charts.IS_SELECTED, "value": 1}, "value": 0.35},
        tooltip=[
            field("kernel:N"),
            field("reason:N"),
            field("share:Q", format=".1%"),
            field("count:Q"),
        ],
    )
    height = 22 * max(len(labels[:kernels]), 1)
    return Drawing(
        bars | {"height": height, "params": charts.PARAMETERS}, {"stalls": records(data)}
    )


def _why_no_stalls(capture: Capture) -> str | None:
    if capture["samples"]["issued"].notna().any():
        return "No sample has a stall reason."
    if len(capture["samples"]):
        return HOST_TRAP_CAVEAT
    if capture.metadata.sampling_method:
        return "No samples arrived: no recorded kernel was running when the GPU took one."
    if "21" in capture.metadata.blocks:
        return "This capture has no PC samples. Profile again with `--block 21`."
    return None
