"""`results.json`: a Chrome trace whose arguments hold the true times, as text."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct, field

from rocnb.formats.common import files
from rocnb.formats.common.assemble import left_out
from rocnb.formats.common.columns import integer_columns, pick, positions, rewrite, texts
from rocnb.formats.common.repair.impossible import copy_kind

# The trace's pids stand for sections. Each GPU has one, and from 518 on one for its barriers.
_MARKERS, _COPIES, _HIP, _HSA, _FIRST_GPU, _BARRIERS = 0, 1, 2, 3, 6, 518
_OF_AGENT = {
    "compute_units": "ComputeUnit",
    "simds_per_cu": "SIMDsperCU",
    "wave_size": "WavefrontSize",
    "clock_mhz": "MaxClockFreq.(MHz)",
    "shader_engines": "ShaderEngines",
}
_NAME = re.compile(
    rb'(?m)(?:(?<=^,\{"ph":"X","name":")(.*)(?=","pid":"\d+","tid")'
    rb'|(?<=^    ")(?:Name|roctx-range|args|Data)":"(.*)(?=",?$))'
)


class _Arguments(Struct, frozen=True, gc=False):
    begin: int | None = field(name="BeginNs", default=None)
    end: int | None = field(name="EndNs", default=None)
    pid: int | None = None
    tid: int | None = None
    device: int | None = field(name="dev-id", default=None)
    queue: int | None = field(name="queue-id", default=None)
    stream: int | None = field(name="stream-id", default=None)
    kernel: str | None = field(name="KernelName", default=None)


class _Event(Struct, gc=False):
    ph: str = ""
    name: str = ""
    id: int = 0
    pid: int = -1
    tid: int = 0
    ts: float = 0
    args: _Arguments = _Arguments()


class _File(Struct):
    events: list[_Event] = field(name="traceEvents")
    rocminfo: dict[str, Any] = field(name="otherData", default_factory=dict)


class Trace(NamedTuple):
    tables: dict[str, pd.DataFrame]  # each with a column `pid`
    gpus: dict[int, dict[str, Any]]  # by agent
    notes: tuple[str, ...]


def read_trace(path: Path) -> Trace:
    document = files.decode_text(files.contents(path), _File, mend=_with_quotes_escaped)
    sections: defaultdict[int, list[_Event]] = defaultdict(list)
    for event in document.events:
        if event.ph == "X" and event.pid < _BARRIERS and "<barrier packet>" not in event.name:
            sections[min(event.pid, _FIRST_GPU)].append(event)
    kernels = sections[_FIRST_GPU]
    # With both HSA and HIP traced, each of them reports every kernel.
    kernels = [event for event in kernels if event.args.kernel] or kernels
    copies, hip = sections[_COPIES], sections[_HIP]
    calls, markers = _table(hip, thread="args.tid"), _table(sections[_MARKERS], thread="args.tid")
    calls["correlation_id"] = np.arange(1, len(calls) + 1)
    flows = _flows(document.events, hip)
    launches = _table(kernels, gpu="pid", queue="args.queue", stream="args.stream")
    moved = _table(copies, gpu="args.device", stream="args.stream")
    # A mark is written as a range of one nanosecond.
    instant = (markers["end_ns"] - markers["start_ns"] <= 1).to_numpy(bool)
    tables = {
        "launches": launches.assign(
            gpu=launches["gpu"] - _FIRST_GPU,
            dispatch_id=launches["start_ns"].rank(method="first").astype(np.int64),
            correlation_id=_callers(kernels, flows),
        ),
        "copies": moved.assign(
            kind=rewrite(moved["name"], copy_kind), correlation_id=_callers(copies, flows)
        ),
        "api_calls": calls,
        "markers": markers.assign(
            kind=np.where(instant, "mark", "push_pop"), end_ns=markers["end_ns"] - instant
        ),
    }
    return Trace(tables, _gpus(document.rocminfo), left_out({"HSA calls": sections[_HSA]}))


def _with_quotes_escaped(text: bytes) -> bytes:
    def escaped(found: re.Match[bytes]) -> bytes:
        raw = found[found.lastindex or 0]
        return found[0].removesuffix(raw) + files.escaped_for_json(raw)

    return _NAME.sub(escaped, text)


def _table(events: list[_Event], **more: str) -> pd.DataFrame:
    fields = {"pid": "args.pid", "start_ns": "args.begin", "end_ns": "args.end", **more}
    return pd.DataFrame({"name": texts(events, "name"), **integer_columns(events, **fields)})


def _flows(events: list[_Event], calls: list[_Event]) -> pd.DataFrame:
    """An arrow leads from within a call to the start of its work: `section`, `ts` and `call`."""
    tails = [(e.id, e.tid, int(e.ts)) for e in events if e.ph == "s" and e.pid == _HIP]
    heads = [(e.id, e.pid, int(e.ts)) for e in events if e.ph == "t"]
    submits = re.compile("Launch|Memcpy|Memset").search
    begun = [(n, e.tid, int(e.ts)) for n, e in enumerate(calls, start=1) if submits(e.name)]
    leaving, submitting = (
        pd.DataFrame(rows, columns=[name, "thread", "from"], dtype=np.int64).sort_values("from")
        for name, rows in (("id", tails), ("call", begun))
    )
    linked = pd.merge_asof(leaving, submitting, on="from", by="thread").dropna()
    return linked.merge(pd.DataFrame(heads, columns=["id", "section", "ts"], dtype=np.int64))


def _callers(events: list[_Event], flows: pd.DataFrame) -> Any:
    places = [int(event.ts) * _BARRIERS + event.pid for event in events]
    row = positions(flows["ts"] * _BARRIERS + flows["section"], places)
    return pick(flows["call"].to_numpy(np.int64), row)


def _gpus(rocminfo: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """rocminfo's facts, from which the blanks were removed."""
    gpus = {}
    for key, value in rocminfo.items():
        if value == "GPU" and (agent := re.fullmatch(r"(Agent(\d+)\.)DeviceType", key)):
            name = str(rocminfo.get(f"{agent[1]}MarketingName", ""))
            counts = {
                column: re.match(r"\d+", str(rocminfo.get(agent[1] + fact)))
                for column, fact in _OF_AGENT.items()
            }
            gpus[int(agent[2]) - 1] = {
                "name": re.sub(r"(AMD|Instinct|Radeon)", r"\1 ", name).strip() or None,
                "arch": rocminfo.get(f"{agent[1]}Name"),
                **{column: int(count[0]) for column, count in counts.items() if count},
            }
    return gpus
