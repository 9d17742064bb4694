"""Block 18, with a row for each L2 channel and a chart of how evenly they are used."""

import pandas as pd

from rocnb.capture import Capture
from rocnb.views.model import charts, formats
from rocnb.views.model.charts import Drawing, field, layer, records
from rocnb.views.model.names import kernel_names
from rocnb.views.model.parts import Column, Table

_KERNELS_SENT = 8
_KEYS = ["kernel", "variant", "device", "channel"]
REQUESTS = "L2 Requests"


def by_channel(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of the largest kernels' `rows` that have a value for one channel, with its number."""
    largest = rows.groupby(_KEYS[:2], dropna=False, sort=False, observed=True).ngroup()
    rows = rows.assign(rank=largest)[largest < _KERNELS_SENT].dropna(subset="value")
    channel = rows["metric_id"].str.extract(r"^\d+\.\d+\.\d+\.(\d+)$")[0].astype("Int64")
    return rows.assign(channel=channel).dropna(subset="channel")


def channel_table(rows: pd.DataFrame) -> Table:
    """The busiest channels first. A metric that is zero on all of them has no column."""
    grouped = rows.groupby(["rank", *_KEYS, "metric"], dropna=False, sort=False, observed=True)
    wide = grouped["value"].first().unstack("metric")
    units = dict(zip(rows["metric"], rows["unit"], strict=True))
    names = [name for name in units if wide[name].fillna(0).any()]
    order = ["rank", *([REQUESTS] if REQUESTS in wide else [])]
    frame = wide.reset_index().sort_values(
        order, ascending=[True, False][: len(order)], kind="stable"
    )
    columns = [
        Column(name, name.removeprefix("L2").lstrip(" -"), formats.number, help=units[name])
        for name in names
    ]
    return Table(
        frame,
        [Column("channel", "Channel", str), *columns],
        rows=8,
        limit=len(frame),
        caption="18.2 to 18.12 Each channel, with counts per wave, for",
        follows_kernel=True,
    )


def channel_chart(capture: Capture, rows: pd.DataFrame) -> Drawing:
    rows = rows[rows["metric"] == REQUESTS]
    data = rows[["channel", "value", "rank"]].assign(of=kernel_names(capture).labels(rows))
    bars = layer(
        "channels",
        {"type": "bar"},
        {"filter": "selected_kernel ? datum.of == selected_kernel : datum.rank == 0"},
        x=field("channel:N", title="L2 channel", axis={"labelOverlap": True, "labelAngle": 0}),
        y=field("value:Q", title="Requests per wave"),
        tooltip=[field("of:N", title="kernel"), field("channel:N"), field("value:Q", format=".3r")],
    )
    return Drawing(bars | {"height": 140, "params": charts.PARAMETERS}, {"channels": records(data)})
