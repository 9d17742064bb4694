"""When the GPU had nothing to do, and why."""

import numpy as np
import pandas as pd

from rocnb.analysis.common import STRING, cached, take, totals_by
from rocnb.analysis.gaps import known_gaps
from rocnb.analysis.host.causes import GapCauses, gap_causes
from rocnb.analysis.host.events import CAUSES, events
from rocnb.analysis.source import locations
from rocnb.capture import Capture

_CALL_SITE = ["python_file", "python_line", "operator"]
_NO_GAPS = dict.fromkeys(
    ("start_ns", "end_ns", "late_ns", "time_ns", "cause", "call_site"), np.int64
)


@cached
def gpu_usage(capture: Capture) -> pd.DataFrame:
    """`busy_ns` and `idle_ns` of each GPU, as each process saw it. A pause is not idle time."""
    rows = [
        (own.process, own.gpu, own.busy_ns, own.gaps.lengths.sum()) for own in known_gaps(capture)
    ]
    types = {"process": "int32", "gpu": "Int16", "busy_ns": "int64", "idle_ns": "int64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


@cached
def may_share_a_gpu(capture: Capture) -> bool:
    """Whether rows of `gpu_usage` may be one GPU, so that they count processes and not GPUs."""
    rows = (
        gpu_usage(capture)
        .merge(capture["processes"][["process", "host"]], how="left")
        .merge(
            capture["gpus"][["process", "gpu", "bus_address"]].drop_duplicates(["process", "gpu"]),
            how="left",
        )
    )
    # Each process numbers the GPUs that it sees.
    key = "bus_address" if rows["bus_address"].notna().all() else "gpu"
    return bool(rows.drop_duplicates(["process", key]).duplicated(["host", key]).any())


@cached
def idle(capture: Capture) -> pd.DataFrame:
    """Each cause's share of the idle time of all GPUs, largest first."""
    return _shares(capture, ["cause"]).astype({"cause": STRING})


@cached
def idle_lines(capture: Capture) -> pd.DataFrame:
    """Idle time for each cause, line and operator, largest first."""
    table = _shares(capture, ["cause", *_CALL_SITE])
    return table.assign(location=python_locations(capture, table))


def _shares(capture: Capture, keys: list[str]) -> pd.DataFrame:
    table = totals_by(idle_parts(capture), keys, ["time_ns"])
    table = table.sort_values("time_ns", ascending=False, kind="stable", ignore_index=True)
    return table.assign(percent=100 * table["time_ns"] / max(table["time_ns"].sum(), 1))


@cached
def idle_parts(capture: Capture) -> pd.DataFrame:
    """`between` is false before a GPU's first work and after its last."""
    parts = _stacked([own.parts for own in _causes(capture)])
    call_sites = events(capture).call_sites
    keys = {name: call_sites[name].array.take(parts["call_site"].to_numpy()) for name in _CALL_SITE}
    named = pd.DataFrame(
        {**keys, **{name: parts[name] for name in ("cause", "between", "time_ns")}}
    )
    totals = totals_by(named, [*_CALL_SITE, "cause", "between"], ["time_ns"])
    return totals.assign(cause=_named(totals["cause"])).astype(
        dict.fromkeys(("python_file", "operator"), STRING)
    )


@cached
def raw_gaps(capture: Capture) -> pd.DataFrame:
    stacked = _stacked([own.gaps for own in _causes(capture)])
    return stacked.reindex(columns=[*stacked.columns.union(["process", "gpu"])])


@cached
def gaps(capture: Capture) -> pd.DataFrame:
    """Each stretch of idle time, longest first, with its main cause and where that was."""
    raw, call_sites = raw_gaps(capture), events(capture).call_sites
    table = pd.DataFrame(
        {
            "gpu": raw["gpu"].astype("Int16"),
            "start_ns": raw["start_ns"],
            "end_ns": raw["end_ns"],
            "duration_ns": raw["end_ns"] - raw["start_ns"],
            "cause": _named(raw["cause"]),
            **{name: take(call_sites[name], raw["call_site"].to_numpy()) for name in _CALL_SITE},
            "process": raw["process"].astype("int32"),
        }
    )
    return table.sort_values("duration_ns", ascending=False, kind="stable", ignore_index=True)


def python_locations(capture: Capture, table: pd.DataFrame) -> "pd.Series[str]":
    """Each row's Python line as text, or missing if it has none."""
    lines = pd.DataFrame({"file": table["python_file"], "line": table["python_line"]})
    return pd.Series(locations(capture, lines), table.index).where(lines["file"].notna())


def _named(causes: "pd.Series[int]") -> pd.api.extensions.ExtensionArray:
    return pd.array(list(CAUSES), dtype=STRING).take(causes.to_numpy())


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    empty = pd.DataFrame(columns=[*_NO_GAPS, "between"]).astype({**_NO_GAPS, "between": bool})
    return pd.concat(tables, ignore_index=True) if tables else empty


@cached
def _causes(capture: Capture) -> list[GapCauses]:
    return [gap_causes(own, events(capture), capture.metadata) for own in known_gaps(capture)]
