"""The kernels that torch.compile generated."""

import pandas as pd

from rocnb.analysis.common import STRING, cached, text
from rocnb.analysis.kernels.ids import dispatch_kernel_ids, distinct_kernels
from rocnb.analysis.kernels.tables import launch_durations
from rocnb.analysis.source import location
from rocnb.capture import Capture
from rocnb.pytorch.generated import NAME, operators_in_name


@cached
def generated_kernels(capture: Capture) -> pd.DataFrame:
    """Each kernel from torch.compile: the operators that it fuses, their lines, and its source."""
    raw, known = capture["dispatches"], capture["generated"]
    names = distinct_kernels(capture)["kernel"].tolist()
    ids = dispatch_kernel_ids(capture)
    own = pd.Series(ids).isin([row for row, name in enumerate(names) if NAME.fullmatch(name)])
    launches = pd.DataFrame(
        {
            "kernel": pd.array(names, STRING).take(ids[own]),
            "library_file": text(raw["library_file"][own]),
            "launches": 1,
            "kernel_ns": launch_durations(capture)[own],
        }
    )
    # Two compiled graphs may each have a kernel of one name.
    keys = ["kernel", "library_file"]
    table = launches.groupby(keys, dropna=False, as_index=False, observed=True).sum()
    places = zip(known["python_file"], known["python_line"], strict=True)
    details = pd.DataFrame(
        {
            "kernel": text(known["name"]),
            **{name: text(known[name]) for name in ("library_file", "operators", "source")},
            "lines": pd.array(
                [None if pd.isna(p[0]) else location(capture, *p) for p in places], STRING
            ),
        }
    )
    details = details.groupby(keys, dropna=False, as_index=False, observed=True).agg(
        operators=("operators", "first"),
        lines=("lines", lambda lines: "; ".join(lines.dropna().unique()) or None),
        source=("source", "first"),
    )
    table = table.merge(details, how="left")
    from_names = pd.Series([operators_in_name(name) for name in table["kernel"]], dtype=STRING)
    table = table.assign(operators=table["operators"].fillna(from_names)).astype({"lines": STRING})
    table = table.drop(columns="library_file")
    return table.sort_values("kernel_ns", ascending=False, kind="stable", ignore_index=True)
