"""Each access's pattern, beside its instruction and its source line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.lanes.columns import lane_columns
from rocnb.analysis.lanes.patterns import STRIDED
from rocnb.capture import Capture
from rocnb.capture.columns import records_of
from rocnb.views.sections.sampling.extras import Annotation

_HELP = (
    "How the address varies from lane to lane, the share of the fetched bytes that it uses, and "
    "how many times as long bank conflicts make it take. A line shows its worst access."
)
_CONFLICT = 1.25  # times as long; less is a corner of a tile


def access_patterns(capture: Capture, code: pd.DataFrame) -> Iterator[Annotation]:
    table = lane_columns(capture, code["row"].to_numpy())
    at = np.flatnonzero(table["access_pattern"].notna())
    own = records_of(table.take(at))
    rows, files, numbers = (code[name].array[at].tolist() for name in ("row", "file", "line"))
    texts = list(map(_described, own))
    lines = {
        (files[one], numbers[one]): texts[one]
        for one in sorted(range(len(own)), key=lambda one: _waste(own[one]))
        if pd.notna(files[one]) and pd.notna(numbers[one])
    }
    if own:
        yield Annotation("Access", _HELP, dict(zip(rows, texts, strict=True)), lines)


def _waste(one: dict[Any, Any]) -> float:
    if one["access_pattern"] == "uniform":
        return 0
    return float(one["bank_conflict"] or 100 / (one["used_percent"] or 50))


def _described(one: dict[Any, Any]) -> str:
    pattern, conflict = one["access_pattern"], one["bank_conflict"]
    if conflict and conflict >= _CONFLICT:
        return f"{conflict:.3g}-way bank conflict"
    if pattern != STRIDED:
        return str(pattern)
    used = "no conflict" if conflict else f"{one['used_percent']:.0f}% used"
    return f"stride {one['stride_bytes']:,} B, {used}"
