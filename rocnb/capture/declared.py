"""Moves declared work from its marks to the ranges that they follow."""

import numpy as np
import pandas as pd

from rocnb.capture.compat import categories
from rocnb.capture.model import Capture
from rocnb.work import PREFIX

# pandas 2 cannot extract a group that is named dtype.
_MARK = f"(?s)^{PREFIX}" + r"(?P<flops>\S*) (?P<bytes>\S*) (?P<type>\S*) (?P<name>.*)"


def with_declared_work(capture: Capture) -> Capture:
    """For one process. The marks themselves are removed."""
    if not any(name.startswith(PREFIX) for name in categories(capture.arrays["markers"]["name"])):
        return capture
    markers = capture["markers"].reset_index(drop=True)
    names = markers["name"].cat.categories
    parts = pd.Series(names, dtype=object).str.extract(_MARK)
    parts = parts.assign(
        flops=pd.to_numeric(parts["flops"], errors="coerce"),
        bytes=pd.to_numeric(parts["bytes"], errors="coerce"),
        dtype=parts["type"].mask(parts["type"] == ""),
        code=names.get_indexer(pd.Index(parts["name"])),
    )
    places = pd.DataFrame(
        {
            "code": markers["name"].cat.codes.to_numpy(np.int64),
            "thread": markers["thread"].to_numpy(np.int64, na_value=-1),
            "start_ns": markers["start_ns"],
        }
    ).sort_values("start_ns", kind="stable")
    is_work = places["code"].isin(parts.index[parts["name"].notna()])
    work = places[is_work].rename(columns={"code": "own"}).join(parts, on="own")
    ranges = places[markers["kind"].ne("mark")[places.index]].reset_index(names="row")
    found = pd.merge_asof(
        work.astype({"code": np.int64}), ranges, "start_ns", by=["thread", "code"]
    )
    found = found.dropna(subset="row").astype({"row": np.int64}).drop_duplicates("row")
    columns = found.set_index("row")[["flops", "bytes", "dtype"]].reindex(markers.index)
    kept = markers.assign(**columns).drop(index=work.index)
    return capture.replace(markers=kept.assign(name=kept["name"].cat.remove_unused_categories()))
