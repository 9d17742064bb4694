"""rocpd, the database of rocprofv3. What it has no column for goes into `extdata`."""

import itertools
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.common import rows_in
from rocnb.analysis.kernels.regions import launch_regions
from rocnb.analysis.model.operators import launch_inputs
from rocnb.arch.lookup import arch_named
from rocnb.capture import SCHEMA, Capture
from rocnb.capture.columns import cells
from rocnb.capture.compat import as_str
from rocnb.capture.names import is_simulated
from rocnb.formats.common.columns import Integers, pick
from rocnb.formats.common.writing.losses import not_held
from rocnb.formats.common.writing.sql import insert, json_objects, new_database
from rocnb.formats.rocpd.reader import CALLER, CORRECTED, EXPORTED, IN_MODEL, UNKNOWN
from rocnb.formats.rocprofv3.common import AGENT_FIELDS

_HELD = ("dispatches", "markers", "copies", "api_calls", "counters", "gpu_metrics")
_NODE = _CPU = 0
_MARKER = "MARKER_CORE_RANGE_API"
_INDEXED = {
    **dict.fromkeys(("kernel_dispatch", "region", "memory_copy"), "pid"),
    "sample": "track_id",
    "pmc_event": "event_id",
}

Numbering = defaultdict[tuple[Any, ...], int]


def write(capture: Capture, path: Path) -> tuple[str, ...]:
    metadata = capture.metadata
    facts = {
        "schema_version": "3",
        "uuid": EXPORTED,
        "rocnb_vendor": metadata.vendor or "",
        "rocnb_has_timeline": str(int(metadata.has_timeline)),
        CORRECTED: "1",
        "rocnb_filtered": str(int(_lacks_launches(capture))),
        **({"rocnb_partial": metadata.partial} if metadata.partial else {}),
        **({"SIMULATED": "No GPU ran this."} if metadata.simulated else {}),
    }
    with new_database(path, __package__) as connection:
        stored = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (name,) in stored.fetchall():
            connection.execute(f"CREATE VIEW {name.removesuffix(EXPORTED)} AS SELECT * FROM {name}")
        insert(
            connection, f"rocpd_metadata{EXPORTED}", {"tag": [*facts], "value": [*facts.values()]}
        )
        _Rows(connection, capture).write()
        # Readers ask for one process at a time, and would otherwise go through them all for each.
        for table, column in _INDEXED.items() if len(capture["processes"]) > 1 else ():
            connection.execute(f"CREATE INDEX by_{table} ON rocpd_{table}{EXPORTED} ({column})")
    return not_held(capture, "rocpd", _HELD)


def _lacks_launches(capture: Capture) -> bool:
    """Whether the file will have gaps in which the GPU was not idle."""
    metadata = capture.metadata
    untraced = not metadata.settings.traces("kernel_dispatch")
    paused = len(capture["pauses"]) and (metadata.skipped_launches or not metadata.is_live)
    return bool(metadata.filtered or untraced or paused or len(capture["overflow"]))


class _Rows:
    """Each table is written for all processes at once. A row's process decides its `guid`."""

    def __init__(self, connection: sqlite3.Connection, capture: Capture) -> None:
        self._connection, self._capture = connection, capture
        self._event_ids = itertools.count(1)
        self._guids: defaultdict[int, str] = defaultdict(lambda: str(uuid.uuid4()))
        # Each key starts with a process.
        self._strings, self._pmcs, self._tracks = _numbering(), _numbering(), _numbering()

    def write(self) -> None:
        about = self._capture["processes"]
        ids = about["process"]
        self._insert("info_node", ids, id=_NODE, hostname=about["host"])
        self._insert(
            "info_process",
            ids,
            id=ids,
            nid=_NODE,
            pid=about["pid"].fillna(ids),
            extdata=json_objects(about[["rank", "world_size"]]),
        )
        self._threads()
        self._agents()
        self._symbols()
        self._dispatches()
        self._copies()
        self._regions()
        self._readings()
        for add, table, numbered, columns in (
            (self._own, "track", self._tracks, {"tid": 1, "name_id": 2}),
            (self._own, "info_pmc", self._pmcs, {"agent_id": 1, "name": 2, "symbol": 2}),
            (self._insert, "string", self._strings, {"string": 1}),
        ):
            values = {name: [key[place] for key in numbered] for name, place in columns.items()}
            add(table, [key[0] for key in numbered], id=list(numbered.values()), **values)

    def _insert(self, table: str, processes: Any, /, **columns: Any) -> None:
        guids = np.array([self._guids[process] for process in cells(processes)], object)
        insert(self._connection, f"rocpd_{table}{EXPORTED}", {**columns, "guid": guids})

    def _own(self, table: str, processes: Any, /, **columns: Any) -> None:
        self._insert(table, processes, **columns, nid=_NODE, pid=processes)

    def _string_ids(self, processes: Any, texts: Any) -> Integers:
        given = [texts] * len(processes) if isinstance(texts, str) else cells(texts)
        return _numbers(self._strings, processes, [text or "" for text in given])

    def _events(self, category: str, rows: pd.DataFrame, **columns: Any) -> Integers:
        ids, processes = np.fromiter(self._event_ids, np.int64, len(rows)), rows["process"]
        columns |= {"category_id": self._string_ids(processes, category)}
        self._insert("event", processes, id=ids, stack_id=rows.get("correlation_id"), **columns)
        return ids

    def _distinct(self, column: str, tables: Iterable[str], always: int | None = None) -> Any:
        """Each process's values of the column in these tables, with `always` among them."""
        keys, every = ["process", column], self._capture["processes"][["process"]]
        parts = [self._capture[name][keys] for name in tables if column in SCHEMA[name]]
        parts += [] if always is None else [every.assign(**{column: always})]
        rows = pd.concat(part.dropna().drop_duplicates().astype(np.int64) for part in parts)
        return rows.drop_duplicates().sort_values(keys)

    def _threads(self) -> None:
        named = self._capture["threads"].drop_duplicates(["process", "thread"], keep="last")
        rows = self._distinct("thread", (*_HELD, "threads"), always=0)
        names = pick(named["name"], rows_in(named, rows, "thread"))
        self._own("info_thread", rows["process"], id=rows["thread"], tid=rows["thread"], name=names)

    def _agents(self) -> None:
        """Agent 0 is the CPU. Readers number GPUs by their order, so none may be skipped."""
        every, known = self._capture["processes"]["process"], self._capture["gpus"]
        last = self._distinct("gpu", (*_HELD, "gpus")).groupby("process")["gpu"].max()
        rows = pd.DataFrame({"process": last.index.repeat(last.clip(lower=-1) + 1)})
        rows["gpu"] = numbers = rows.groupby("process").cumcount()
        row = rows_in(known, rows, "gpu")
        details = pd.DataFrame(
            {field: pick(known[name], row) for name, field in AGENT_FIELDS.items()}
        )
        details["lds_size_in_kb"] = pick(known["lds_bytes"], row) // 1024
        products = cells(details["product_name"])
        if self._capture.metadata.simulated:
            products = [p if is_simulated(p) else f"{p or 'GPU'} (simulated)" for p in products]
        self._own("info_agent", every, id=UNKNOWN)
        self._own("info_agent", every, id=_CPU, type="CPU", absolute_index=_CPU)
        self._own(
            "info_agent",
            rows["process"],
            **dict.fromkeys(("id", "absolute_index", "logical_index"), numbers + 1),
            type="GPU",
            type_index=numbers,
            name=details["name"],
            product_name=products,
            extdata=json_objects(details),
        )

    def _symbols(self) -> None:
        symbols = self._capture["symbols"].drop_duplicates(["process", "symbol_id"])
        details = symbols[["allocated_vgprs"]].assign(
            code_hash=symbols["code_hash"].astype("string").fillna("")
        )
        objects = self._distinct("code_object_id", ["symbols"])
        self._own("info_code_object", objects["process"], id=objects["code_object_id"])
        self._own(
            "info_kernel_symbol",
            symbols["process"],
            id=symbols["symbol_id"],
            code_object_id=symbols["code_object_id"],
            kernel_name=symbols["name"],
            display_name=symbols["name"],
            group_segment_size=symbols["lds_bytes"],
            private_segment_size=symbols["scratch_bytes"],
            sgpr_count=symbols["sgprs"],
            arch_vgpr_count=symbols["vgprs"],
            accum_vgpr_count=symbols["agprs"],
            extdata=json_objects(details),
        )
        launched = self._capture["dispatches"][["process", "symbol_id"]].fillna(UNKNOWN)
        unlisted = launched[rows_in(symbols, launched, "symbol_id") < 0].drop_duplicates()
        self._own("info_kernel_symbol", unlisted["process"], id=unlisted["symbol_id"])

    def _dispatches(self) -> None:
        capture, counters = self._capture, self._capture["counters"]
        rows = capture["dispatches"].assign(**launch_inputs(capture))
        rows["queue"] = rows["queue"].fillna(UNKNOWN)
        events = self._events("KERNEL_DISPATCH", rows)
        for kind, own in (
            ("queue", rows[["process", "queue"]].drop_duplicates()),
            ("stream", self._distinct("stream", ["dispatches", "copies"])),
        ):
            names = [f"{kind.capitalize()} {number}" for number in own[kind]]
            self._own(f"info_{kind}", own["process"], id=own[kind], name=names)
        self._own(
            "kernel_dispatch",
            rows["process"],
            **_span(rows),
            **{f"{n}_size_{a}": rows[f"{n}_{a}"] for n in ("grid", "workgroup") for a in "xyz"},
            tid=rows["thread"].fillna(0),
            agent_id=_agent_ids(rows),
            kernel_id=rows["symbol_id"].fillna(UNKNOWN),
            dispatch_id=rows["dispatch_id"],
            queue_id=rows["queue"],
            stream_id=rows["stream"],
            private_segment_size=rows["scratch_bytes"],
            group_segment_size=rows["lds_bytes"],
            region_name_id=self._string_ids(rows["process"], launch_regions(capture)),
            event_id=events,
            extdata=json_objects(
                rows[["launch_ns", *CALLER, *IN_MODEL, "call", "shapes", "dtypes"]]
            ),
        )
        launch = rows_in(rows, counters, "dispatch_id")
        counters, launch = counters[launch >= 0], launch[launch >= 0]
        self._values(counters, events[launch], _agent_ids(rows).array[launch], "counter")

    def _copies(self) -> None:
        rows = self._capture["copies"]
        kind, gpu = as_str(rows["kind"]), _agent_ids(rows)
        self._own(
            "memory_copy",
            rows["process"],
            **_span(rows),
            name_id=self._string_ids(rows["process"], rows["name"]),
            src_agent_id=gpu.mask(kind.str.startswith("host", na=False), _CPU),
            dst_agent_id=gpu.mask(kind.str.endswith("host", na=False), _CPU),
            size=rows["bytes"],
            stream_id=rows["stream"],
            event_id=self._events("MEMORY_COPY", rows),
            extdata=json_objects(rows[["kind", "pageable"]]),
        )

    def _regions(self) -> None:
        calls, markers = self._capture["api_calls"], self._capture["markers"]
        runtime = arch_named(None, self._capture.metadata.vendor).api_domain
        details = markers[["name", "kind", "depth"]].rename(columns={"name": "message"})
        markers = markers.assign(
            event=self._events(_MARKER, markers, extdata=json_objects(details))
        )
        callers = json_objects(calls[list(CALLER)])
        calls = calls.assign(event=self._events(runtime, calls, extdata=callers))
        for rows in (calls, markers[markers["kind"] != "mark"]):
            self._own(
                "region",
                rows["process"],
                **_span(rows),
                tid=rows["thread"].fillna(0),
                name_id=self._string_ids(rows["process"], rows["name"]),
                event_id=rows["event"],
            )
        marks = markers[markers["kind"] == "mark"]
        self._samples(marks, marks["thread"].fillna(0), "name", "start_ns", marks["event"])

    def _readings(self) -> None:
        rows = self._capture["gpu_metrics"]
        events = self._events("amd_smi", rows)
        self._samples(rows, rows["process"] * 0, "metric", "time_ns", events)
        self._values(rows, events, _agent_ids(rows), "metric")

    def _samples(self, rows: pd.DataFrame, threads: Any, name: str, time: str, events: Any) -> None:
        processes = rows["process"]
        tracks = _numbers(self._tracks, processes, threads, self._string_ids(processes, rows[name]))
        self._insert("sample", processes, track_id=tracks, timestamp=rows[time], event_id=events)

    def _values(self, rows: pd.DataFrame, events: Any, agents: Any, name: str) -> None:
        pmcs = _numbers(self._pmcs, rows["process"], agents, rows[name])
        self._insert(
            "pmc_event", rows["process"], event_id=events, pmc_id=pmcs, value=rows["value"]
        )


def _numbering() -> Numbering:
    return defaultdict(itertools.count(1).__next__)


def _numbers(numbering: Numbering, *keys: Any) -> Integers:
    rows = zip(*map(cells, keys), strict=True)
    return np.fromiter(map(numbering.__getitem__, rows), np.int64)


def _span(rows: pd.DataFrame) -> dict[str, Any]:
    return {"start": rows["start_ns"], "end": rows["end_ns"]}


def _agent_ids(rows: pd.DataFrame) -> "pd.Series[int]":
    return (rows["gpu"] + 1).fillna(UNKNOWN)
