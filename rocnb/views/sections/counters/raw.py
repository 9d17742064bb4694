"""Counters that were picked by name, the user's own metrics, and the list of a GPU's counters."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.counters import coverage
from rocnb.analysis.counters.metrics.definitions import OWN
from rocnb.analysis.counters.tables import counted_metrics, counters, metrics, shown_blocks
from rocnb.analysis.kernels.tables import kernels
from rocnb.capture import Capture
from rocnb.views.model import formats
from rocnb.views.model.parts import Column, Section, Table
from rocnb.views.page import Page

_FEW_COUNTERS = 64
_SIDE_BY_SIDE = 6
_KERNELS_SENT = 20
_KEYS = ["kernel", "variant"]
_READ = Column("read", "Launches", formats.count, help="Those on which it was read")


def counter_sections(capture: Capture) -> Iterator[Section]:
    """Such counters need not belong to any metric."""
    read, picked = capture["counters"]["counter"].unique().tolist(), capture.metadata.settings.pmc
    by_hand = not shown_blocks(capture) and (bool(picked) or len(read) <= _FEW_COUNTERS)
    names = [name for name in picked or (read if by_hand else ()) if name in read]
    table = metrics(capture)
    own = table[table["metric_id"].str.startswith(OWN, na=False)]
    tables = []
    if len(own):
        tables.append(_for_each_kernel(own.rename(columns={"metric": "name"}), "Your metrics"))
    if names:
        tables.append(_for_each_kernel(_means(capture, names), "Mean of a launch"))
    if by_hand and len(given := counted_metrics(capture).query("block != 3")):
        columns = (
            Column("metric_id", "ID"),
            Column("metric", "Metric"),
            Column("value", "Value", formats.number),
            Column("unit", "Unit"),
        )
        caption = "Metrics that these counters give, for"
        tables.append(Table(given, columns, 20, 2000, caption, follows_kernel=True))
    lacking = own.dropna(subset="reason").drop_duplicates("metric")
    notes = [f"Where `{row.metric}` is N/A: {row.reason}" for row in lacking.itertuples()]
    warnings = coverage.unsupported(capture)
    if tables or warnings:
        asked = bool(picked or len(own))
        yield Section("counters", "Counters", notes, tables, warnings=warnings, asked=asked)


def _means(capture: Capture, names: list[str]) -> pd.DataFrame:
    read = counters(capture)
    read = read[read["counter"].isin(names)].rename(columns={"counter": "name"})
    means = read.groupby([*_KEYS, "name"], dropna=False, as_index=False, observed=True)["value"]
    order = pd.DataFrame({"name": names}, dtype=read["name"].dtype)
    return (
        kernels(capture)[_KEYS]
        .merge(order, how="cross")
        .merge(means.agg(value="mean", read="size"))
    )


def _for_each_kernel(rows: pd.DataFrame, caption: str) -> Table:
    """A column for each `name` where they are few, and else the selected kernel's list."""
    names = rows["name"].unique().tolist()
    if len(names) > _SIDE_BY_SIDE:
        listed = [Column("name", "Name"), Column("value", "Value", formats.number)]
        listed += [_READ] if "read" in rows else []
        return Table(rows, listed, len(names), len(names) * _KERNELS_SENT, f"{caption}, for", True)
    frame, columns = rows[_KEYS].drop_duplicates(), [Column("kernel", "Kernel")]
    for place, name in enumerate(names):
        own = rows.loc[rows["name"] == name, [*_KEYS, "value"]].drop_duplicates(_KEYS)
        frame = frame.merge(own.rename(columns={"value": f"value_{place}"}), how="left")
        columns.append(Column(f"value_{place}", formats.printable(name), formats.number, bar=True))
    if "read" in rows:
        rarest = rows.groupby(_KEYS, dropna=False, as_index=False, observed=True)[["read"]].min()
        frame, columns = frame.merge(rarest), [*columns, _READ]
    return Table(frame, columns, caption=caption)


def counter_list_page(listed: pd.DataFrame) -> Page:
    """What `--list-counters` shows."""
    columns = (Column("counter", "Counter"), Column("meaning", "Meaning", style="prose"))
    sections = [
        Section(
            f"counters_{block}",
            str(block),
            tables=[Table(own, columns, len(own), len(own))],
            asked=True,
        )
        for block, own in listed.groupby(listed["block"].fillna("Derived"), observed=True)
    ]
    return Page(
        [f"{formats.plural(len(listed), 'counter')} on {listed.attrs['arch']}."],
        sections,
        notes=["Collect them with `--pmc NAME,NAME`, or use them in `--metric NAME=FORMULA`."],
        simulated=listed.attrs["simulated"],
    )
