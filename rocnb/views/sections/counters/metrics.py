"""The counter blocks, the machine, and the list of metrics."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from rocnb.analysis.counters import coverage
from rocnb.analysis.counters.machine import CONSTANTS, machines, of_gpus
from rocnb.analysis.counters.memory import MEMORY_CHART, memory_levels
from rocnb.analysis.counters.metrics.compute import ROOFLINE
from rocnb.analysis.counters.metrics.definitions import (
    CHANNELS,
    TITLES,
    WITHOUT_METRICS,
    architectures,
    list_metrics,
    within,
)
from rocnb.analysis.counters.roofline import points
from rocnb.analysis.counters.tables import asks_for_counters, counted_metrics, metrics, shown_blocks
from rocnb.analysis.kernels.tables import kernels
from rocnb.capture import Capture
from rocnb.options import BLOCKS
from rocnb.views.model import formats
from rocnb.views.model.charts import Drawing
from rocnb.views.model.parts import Column, Section, Table, ViewSettings
from rocnb.views.page import Page
from rocnb.views.sections.counters.channels import (
    REQUESTS,
    by_channel,
    channel_chart,
    channel_table,
)
from rocnb.views.sections.counters.memory_chart import memory_chart, memory_notes
from rocnb.views.sections.counters.raw import counter_sections
from rocnb.views.sections.counters.roofline import roofline_chart, roofline_notes
from rocnb.views.sections.kernels import dispatch_sections

_KERNELS_SENT = 20
_NAMES = {MEMORY_CHART: "memory_chart", ROOFLINE: "roofline"}
_RECORDED = {
    "compute_partition": "Compute partition",
    "memory_partition": "Memory partition",
    "gpu_l1": "L1 cache (KiB)",
    "gpu_l2": "L2 cache (KiB)",
    "max_mclk": "Peak memory clock (MHz)",
}
_NAME = (Column("metric_id", "ID"), Column("metric", "Metric"))
_VALUE = (Column("value", "Value", formats.number), Column("unit", "Unit", missing=""))
_OPTIONAL = (
    Column("peak", "Peak", formats.number, missing=""),
    Column("percent", "Of peak", formats.percent, bar=100, missing=""),
    Column("ceiling", "Peak is", missing=""),
    Column("rests_on", "Launches", missing="", help="Those on which its counters were read"),
    Column("note", "Note", style="prose", missing="", help="Why it is N/A, or a caution"),
)


def block_sections(capture: Capture, settings: ViewSettings) -> Iterator[Section]:
    """Blocks 0 and 1 where they were asked for, then every block of metrics."""
    blocks = capture.metadata.blocks
    # The other half of block 0, the top kernels, is in every result.
    if within("0.2", blocks):
        yield from dispatch_sections(capture, settings)
    if within("1.1", blocks):
        yield _system_section(capture)
    has_values = len(capture["counters"]) or len(capture["stored_metrics"])
    if not (has_values or capture.metadata.formulas or asks_for_counters(capture)):
        return
    picked = list(counter_sections(capture))
    yield from picked
    asked, counted = bool(shown_blocks(capture)), set(counted_metrics(capture)["block"])
    counted -= set() if memory_levels(capture) else {MEMORY_CHART}
    for block, rows in metrics(capture).groupby("block", observed=True):
        if asked or block in counted:
            section = _block_section(capture, int(str(block)), rows, asked)
            # What a few counters give is listed beside them.
            yield replace(section, collapsed=True) if picked and not asked else section


def _block_section(capture: Capture, block: int, rows: pd.DataFrame, asked: bool) -> Section:
    rows = _described(capture, rows)
    channels = by_channel(rows) if block == int(CHANNELS) else rows[:0]
    places = rows["metric_id"].str.rpartition(".")[0]
    tables = [
        _table(str(place), part)
        for place, part in rows.groupby(places, sort=False, observed=True)
        if channels.empty or place == f"{CHANNELS}.1"
        if asked or part["value"].notna().any()
    ]
    notes = [*coverage.partial(rows)]
    chart: Callable[[], Drawing] | None = None
    if block == ROOFLINE:
        notes += roofline_notes(capture)
        chart = functools.partial(roofline_chart, capture) if len(points(capture)) else None
    elif block == MEMORY_CHART:
        notes += memory_notes(capture)
        chart = functools.partial(memory_chart, capture) if memory_levels(capture) else None
        # The chart has what these say. Its tables are for those who asked for the block.
        tables = tables if asked or not chart else []
    elif len(channels):
        tables.append(channel_table(channels))
        if (channels["metric"] == REQUESTS).any():
            chart = functools.partial(channel_chart, capture, channels)
    if (count := len(rows[["kernel", "variant"]].drop_duplicates())) > 1:
        notes.append(f"One of {count:,} kernels shows. Select another, or give `--kernel`.")
    return Section(
        _NAMES.get(block, f"block_{block}"),
        f"{block}. {TITLES.get(str(block), 'Stored metrics')}",
        notes=notes,
        warnings=[note for machine, _ in machines(capture) for note in machine.notes],
        tables=tables,
        chart=chart,
        collapsed=not asked and block != MEMORY_CHART,
        asked=asked,
    )


def _described(capture: Capture, rows: pd.DataFrame) -> pd.DataFrame:
    keys = ["kernel", "variant"]
    rows = rows.merge(kernels(capture)[[*keys, "calls"]], how="left", on=keys)
    rests_on = rows["launches"].astype("str") + " of " + rows["calls"].astype("str")
    rests_on += rows["combined"].map({True: "*"}).fillna("").astype("str")
    partly = (rows["launches"] > 0) & ((rows["launches"] < rows["calls"]) | rows["combined"])
    return rows.assign(
        rests_on=rests_on.where(rows["value"].notna() & bool(partly.any())),
        note=rows["reason"].astype(object).where(rows["reason"].notna(), rows["caution"]),
        ceiling=rows["peak_kind"].where(rows["block"] == ROOFLINE),
    )


def _table(place: str, rows: pd.DataFrame) -> Table:
    each = int(rows.groupby(["kernel", "variant"], dropna=False, observed=True).size().max())
    device = [Column("device", "Device")] if rows["device"].nunique() > 1 else []
    known = [column for column in _OPTIONAL if rows[column.key].notna().any()]
    caption = f"{place} {rows['table'].fillna('').iloc[0]}, for"
    columns = (*_NAME, *device, *_VALUE, *known)
    return Table(rows, columns, each, each * _KERNELS_SENT, caption, follows_kernel=True)


def _system_section(capture: Capture) -> Section:
    described, tables = of_gpus(capture), []
    recorded = capture.metadata.machine
    for place, machine in enumerate(described):
        if machine in described[:place]:
            continue
        own = recorded if recorded.get("gpu_arch") == machine.arch.name else {}
        facts = {
            "Model": machine.name,
            "Architecture": machine.arch.name,
            **{label: machine.constants.get(name) for name, label in CONSTANTS.items()},
            **{label: own[name] for name, label in _RECORDED.items() if name in own},
        }
        values = [f"{fact:,g}" if isinstance(fact, float) else fact for fact in facts.values()]
        alike = capture["gpus"].loc[[one == machine for one in described], "gpu"].unique()
        frame = pd.DataFrame({"fact": list(facts), "value": values})
        columns = (Column("fact", "Fact"), Column("value", "Value"))
        tables.append(
            Table(frame, columns, len(frame), caption=f"GPU {', '.join(map(str, alike))}")
        )
    notes = list(dict.fromkeys(note for machine in described for note in machine.notes))
    empty = [] if tables else ["This profile records no GPU."]
    return Section("system", f"1. {TITLES['1']}", notes=[*notes, *empty], tables=tables)


def metric_list_page(blocks: Sequence[str] = (), arch: str | None = None) -> Page:
    """What `--list-metrics` shows. It needs no capture and no GPU."""
    listed = list_metrics(blocks, arch).dropna(subset="formula")
    keys = ["block", "metric_id", "table", "metric", "unit", "meaning"]
    listed = (
        listed.groupby(keys, sort=False, observed=True)["architectures"].agg(" ".join).reset_index()
    )
    archs = listed["architectures"].map(lambda words: " ".join(sorted(words.split())))
    listed["only_on"] = archs.where(archs != (arch or " ".join(architectures())))
    sections = []
    for block, alias in BLOCKS.items():
        rows = listed[listed["block"] == int(block)]
        columns = [*_NAME, Column("unit", "Unit"), Column("meaning", "Meaning", style="prose")]
        if rows["only_on"].notna().any():
            columns.append(Column("only_on", "Only on", missing=""))
        places = rows["metric_id"].map(lambda metric_id: metric_id.rpartition(".")[0])
        tables = [
            Table(part, columns, len(part), caption=f"{place} {TITLES[str(place)]}")
            for place, part in rows.groupby(places, sort=False, observed=True)
        ]
        wanted = not blocks or any(within(each, [block]) for each in blocks)
        notes = ["This block needs no counters."] if block in WITHOUT_METRICS else []
        if wanted:
            title = f"{block}. {TITLES[block]} [{alias}]"
            sections.append(Section(f"block_{block}", title, notes=notes, tables=tables))
    count = formats.plural(listed["metric_id"].nunique(), "metric")
    return Page(
        [f"{count} for {arch or ', '.join(architectures())}."],
        sections,
        notes=["`--block` takes a block's number or alias, or a dotted id such as `12.1.3`."],
    )
