"""Each run's kernel time, launches, copies and synchronising calls."""

import pandas as pd

from rocnb.analysis.common import STRING
from rocnb.capture import Capture

_SYNCHRONISING = r"^(?:hip|cuda|cu)(?:Device|Stream|Event|Ctx|Thread)Synchronize"
_ITEM = "aten::_local_scalar_dense"  # what Tensor.item() and bool(tensor) call
_SPAN = ["start_ns", "end_ns"]
_COPIES = {"device_to_host": "copies_to_host", "host_to_device": "copies_to_device"}


def run_totals(before: Capture, after: Capture) -> pd.DataFrame:
    """One row for each `quantity`. What a run did not trace is missing."""
    old, new = _totals(before), _totals(after)
    table = pd.DataFrame(
        {
            "quantity": pd.array(list(old), dtype=STRING),
            "before": pd.array(list(old.values()), dtype="Int64"),
            "after": pd.array(list(new.values()), dtype="Int64"),
        }
    )
    return table.assign(change=table["after"] - table["before"])


def _totals(capture: Capture) -> dict[str, int | None]:
    raw, overflow, copies, calls = (
        capture[name] for name in ("dispatches", "overflow", "copies", "api_calls")
    )
    found: dict[str, int | None] = {
        "kernel_ns": _time(raw) + int(overflow["total_ns"].sum()),
        "launches": len(raw) + int(overflow["calls"].sum()),
    }
    for kind, name in _COPIES.items():
        own = copies[copies["kind"] == kind]
        if kind == "device_to_host":
            own = pd.concat([own[_SPAN], _unreported_reads(calls, own)[_SPAN]])
        traced = _traced_copies(capture)
        found |= {name: len(own) if traced else None, f"{name}_ns": _time(own) if traced else None}
    waits = calls[calls["name"].str.contains(_SYNCHRONISING, na=False)]
    return found | {
        "synchronisations": len(waits) if len(calls) else None,
        "synchronisations_ns": _time(waits) if len(calls) else None,
    }


def _unreported_reads(calls: pd.DataFrame, reported: pd.DataFrame) -> pd.DataFrame:
    """ROCm may run a small copy as a kernel, with no direction. Some calls give it away."""
    names = calls["name"]
    of_item = (calls["operator"] == _ITEM) & names.str.contains("Memcpy", na=False)
    reads = calls[of_item | names.str.contains("MemcpyDtoH", na=False)]
    keys = ["process", "correlation_id"]
    known = pd.MultiIndex.from_frame(reported[keys].dropna())
    return reads[~pd.MultiIndex.from_frame(reads[keys]).isin(known)]


def _time(table: pd.DataFrame) -> int:
    return int((table["end_ns"] - table["start_ns"]).sum())


def _traced_copies(capture: Capture) -> bool:
    """Most files do not say what was traced, so one with no copy may have missed them."""
    metadata, copies = capture.metadata, capture["copies"]
    if len(capture["overflow"]) or copies["kind"].isna().any():
        return False
    if metadata.is_live:
        return metadata.settings.traces("memory_copy")
    return metadata.origin == "kineto" or len(copies) > 0
