"""Two runs as wholes: their times and totals, how their set-ups differ, and what each lacks."""

from collections.abc import Iterator

import pandas as pd

from rocnb.analysis.common import STRING, durations
from rocnb.analysis.completeness import completeness
from rocnb.analysis.elapsed.summary import PARTS, elapsed, time_split
from rocnb.analysis.gaps import is_reduced
from rocnb.analysis.ranks.members import numbers, present_ranks
from rocnb.arch.lookup import vendors
from rocnb.capture import Capture, Settings
from rocnb.options import flag_of

_SYNCHRONISING = r"^(?:hip|cuda|cu)(?:Device|Stream|Event|Ctx|Thread)Synchronize"
_ITEM = "aten::_local_scalar_dense"  # what Tensor.item() and bool(tensor) call
_SPAN = ["start_ns", "end_ns"]
_COPIES = {"device_to_host": "copies_to_host", "host_to_device": "copies_to_device"}


def elapsed_changes(before: Capture, after: Capture) -> pd.DataFrame:
    """The row `elapsed`, with no profiler, and then the parts that add up to it."""
    names = ["elapsed", *PARTS]
    table = pd.DataFrame({"part": pd.array(names, dtype=STRING)})
    for side, capture in (("before", before), ("after", after)):
        times = {"elapsed": elapsed(capture).unprofiled_ns, **(time_split(capture) or {})}
        table[f"{side}_ns"] = pd.array([times.get(name) for name in names], dtype="Int64")
    return table.assign(change_ns=table["after_ns"] - table["before_ns"])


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
    return int(durations(table).sum())


def _traced_copies(capture: Capture) -> bool:
    """Most files do not say what was traced, so one with no copy may have missed them."""
    metadata, copies = capture.metadata, capture["copies"]
    if len(capture["overflow"]) or copies["kind"].isna().any():
        return False
    if metadata.is_live:
        return metadata.settings.traces("memory_copy")
    return metadata.origin == "kineto" or len(copies) > 0


def device_difference(before: Capture, after: Capture) -> str | None:
    """Facts that only one run recorded are no difference, except the device's name."""
    old, new = _device(before), _device(after)
    for fact in old:
        both_known = old[fact] and new[fact]
        if old[fact] != new[fact] and (both_known or fact == "device"):
            return _differs(fact, old[fact], new[fact], "unknown")
    return None


def _device(capture: Capture) -> dict[str, str]:
    def listed(column: str) -> str:
        return " + ".join(sorted(map(str, capture["gpus"][column].dropna().unique())))

    metadata = capture.metadata
    return {
        "device": " + ".join(sorted((metadata.device or "").split(" + "))),
        "vendor": " + ".join(sorted(vendors(capture))),
        "kind of device": "simulated" if metadata.simulated else "physical",
        "architecture": listed("arch"),
        # A partitioned GPU keeps its name.
        "number of compute units": listed("compute_units"),
    }


def differences(before: Capture, after: Capture) -> list[str]:
    """A sentence for each way in which the runs were not measured alike."""
    old, new = _settings(before), _settings(after)
    changed = [
        _differs(name, old.get(name), new.get(name), "none")
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    return list(filter(None, [device_difference(before, after), *changed]))


def _settings(capture: Capture) -> dict[str, str]:
    metadata = capture.metadata
    working = pd.concat([capture["dispatches"]["process"], capture["overflow"]["process"]])
    interval = metadata.sampling_interval
    sampling = (metadata.sampling_method or "") + (f" every {interval:,}" if interval else "")
    return {
        "recording tool": "rocnb" if metadata.is_live else metadata.origin,
        "number of processes": str(max(working.nunique(), 1)),
        "PC sampling": sampling,
        "collection of counters": "on" if len(capture["counters"]) else "",
        **_options(metadata.settings),
    }


def _options(settings: Settings) -> dict[str, str]:
    """The options that were given, as a user would type them."""
    typed = {
        name: ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in vars(settings).items()
        if value != getattr(Settings, name) and name != "from_environment"
    }
    typed |= {name: "on" for name in typed if getattr(settings, name) is True}
    if settings.dispatch:
        typed["dispatch"] = ",".join(f"{first}:{last}" for first, last in settings.dispatch)
    typed |= {name: f"${variable}" for name, variable in settings.from_environment}
    return {f"option {flag_of(name)}": value for name, value in typed.items()}


def _differs(what: str, old: str | None, new: str | None, absent: str) -> str:
    return f"The {what} differs: {old or absent} before, {new or absent} after."


def losses(before: Capture, after: Capture) -> list[str]:
    """A sentence for each gap in either run's record."""
    return [loss for loss, _ in losses_and_remedies(before, after)]


def losses_and_remedies(before: Capture, after: Capture) -> Iterator[tuple[str, str]]:
    ranks, again = present_ranks(before) | present_ranks(after), "Record it again."
    for side, capture in (("before", before), ("after", after)):
        counts, run = completeness(capture), f"The run {side}"
        if counts.partial:
            yield f"{run} is partial: {capture.metadata.partial}.", again
        if counts.dropped:
            yield f"{run} lost {counts.dropped:,} of its launches.", again
        if counts.dropped_records:
            yield f"{run} lost {counts.dropped_records:,} of its other records.", again
        if is_reduced(capture):
            yield f"{run} was reduced on a cluster to totals.", "Open it without the client."
        elif counts.totalled:
            yield f"{run} has only totals for {counts.totalled:,} of its launches.", again
        own = present_ranks(capture)
        if own and len(own) < len(ranks):
            yield f"{run} lacks {numbers('rank', ranks - own)}, which the other has.", again
