"""Each access's pattern, beside its instruction and its source line."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rocnb.analysis.lanes.columns import lane_columns
from rocnb.analysis.lanes.patterns import STRIDED
from rocnb.capture import Capture
from rocnb.views.sections.sampling.extras import Annotation

_HELP = (
    "How the address varies from lane to lane, the share of the fetched bytes that it uses, and "
    "how many times as long bank conflicts make it take. A line shows its worst access."
)
_CONFLICT = 1.25  # times as long; less is a corner of a tile


def access_patterns(capture: Capture, code: pd.DataFrame) -> Iterator[Annotation]:
    own = lane_columns(capture, code["row"].to_numpy()).dropna(subset="access_pattern")
    if own.empty:
        return
    texts: dict[Any, str] = {row: _described(one) for row, one in own.to_dict("index").items()}
    waste = own["bank_conflict"].fillna(100 / own["used_percent"]).fillna(2)
    waste = waste.mask(own["access_pattern"] == "uniform", 0)
    places = code.set_index("row").loc[waste.sort_values(kind="stable").index, ["file", "line"]]
    lines = {(file, line): texts[row] for row, file, line in places.dropna().itertuples()}
    yield Annotation("Access", _HELP, texts, lines)


def _described(one: dict[Any, Any]) -> str:
    pattern, conflict = one["access_pattern"], one["bank_conflict"]
    if conflict and conflict >= _CONFLICT:
        return f"{conflict:.3g}-way bank conflict"
    if pattern != STRIDED:
        return str(pattern)
    used = "no conflict" if conflict else f"{one['used_percent']:.0f}% used"
    return f"stride {one['stride_bytes']:,} B, {used}"
