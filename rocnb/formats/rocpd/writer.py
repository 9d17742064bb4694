"""rocpd, the database of rocprofv3. What it has no column for goes into `extdata`."""

import itertools
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rocnb.analysis.kernels.regions import launch_regions
from rocnb.analysis.model.operators import launch_inputs
from rocnb.arch.lookup import arch_named
from rocnb.capture import Capture
from rocnb.capture.compat import as_str
from rocnb.capture.names import is_simulated
from rocnb.formats.common.columns import pick, positions
from rocnb.formats.common.losses import not_held
from rocnb.formats.common.sql import by_process, cells, insert, json_objects, new_database
from rocnb.formats.rocpd.reader import CALLER, CORRECTED, EXPORTED, IN_MODEL, UNKNOWN
from rocnb.formats.rocprofv3.common import AGENT_FIELDS

_HELD = ("dispatches", "markers", "copies", "api_calls", "counters", "gpu_metrics")
_NODE = _CPU = 0
_MARKER = "MARKER_CORE_RANGE_API"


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
    tables = {name: capture[name] for name in (*_HELD, "threads", "gpus", "symbols")}
    tables["dispatches"] = tables["dispatches"].assign(
        region=launch_regions(capture), **launch_inputs(capture)
    )
    with new_database(path, __package__) as connection:
        stored = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (name,) in stored.fetchall():
            connection.execute(f"CREATE VIEW {name.removesuffix(EXPORTED)} AS SELECT * FROM {name}")
        insert(
            connection, f"rocpd_metadata{EXPORTED}", {"tag": [*facts], "value": [*facts.values()]}
        )
        events, tables_of = itertools.count(1), by_process(tables)
        for _, about in capture["processes"].astype(object).iterrows():
            _Process(connection, capture, tables_of(about["process"]), events).write(about)
    return not_held(capture, "rocpd", _HELD)


def _lacks_launches(capture: Capture) -> bool:
    """Whether the file will have gaps in which the GPU was not idle."""
    metadata = capture.metadata
    untraced = not metadata.settings.traces("kernel_dispatch")
    paused = len(capture["pauses"]) and (metadata.skipped_launches or not metadata.is_live)
    return bool(metadata.filtered or untraced or paused or len(capture["overflow"]))


class _Process:
    def __init__(
        self,
        connection: sqlite3.Connection,
        capture: Capture,
        tables: dict[str, pd.DataFrame],
        events: Iterator[int],
    ) -> None:
        self._connection, self._metadata = connection, capture.metadata
        self._tables, self._event_ids = tables, events
        self._guid = str(uuid.uuid4())
        self._owner = {"nid": _NODE, "pid": 0}
        self._strings: defaultdict[str, int] = defaultdict(itertools.count(1).__next__)
        self._pmcs: defaultdict[tuple[Any, ...], int] = defaultdict(itertools.count(1).__next__)
        self._tracks: defaultdict[tuple[Any, ...], int] = defaultdict(itertools.count(1).__next__)

    def write(self, about: "pd.Series[Any]") -> None:
        self._owner["pid"] = about["process"]
        self._insert("info_node", id=[_NODE], hostname=about["host"])
        self._insert(
            "info_process",
            id=[about["process"]],
            nid=_NODE,
            pid=about["process"] if pd.isna(about["pid"]) else about["pid"],
            extdata=json_objects(pd.DataFrame([about[["rank", "world_size"]]])),
        )
        self._threads()
        self._agents()
        self._symbols()
        self._dispatches()
        self._copies()
        self._regions()
        self._readings()
        for table, ids, columns in (
            ("track", self._tracks, {"tid": 0, "name_id": 1}),
            ("info_pmc", self._pmcs, {"agent_id": 0, "name": 1, "symbol": 1}),
        ):
            values = {name: [key[place] for key in ids] for name, place in columns.items()}
            self._own(table, id=list(ids.values()), **values)
        self._insert("string", id=list(self._strings.values()), string=list(self._strings))

    def _insert(self, table: str, /, **columns: Any) -> None:
        insert(self._connection, f"rocpd_{table}{EXPORTED}", {**columns, "guid": self._guid})

    def _own(self, table: str, /, **columns: Any) -> None:
        self._insert(table, **columns, **self._owner)

    def _string_ids(self, texts: "pd.Series[Any]") -> list[int]:
        return [self._strings[text or ""] for text in cells(texts)]

    def _events(self, category: str, rows: pd.DataFrame, **columns: Any) -> list[int]:
        ids = list(itertools.islice(self._event_ids, len(rows)))
        stack = rows.get("correlation_id")
        self._insert(
            "event", id=ids, category_id=self._strings[category], stack_id=stack, **columns
        )
        return ids

    def _distinct(self, column: str) -> set[int]:
        filled = (rows[column] for rows in self._tables.values() if len(rows) and column in rows)
        return {value for own in filled for value in cells(own.unique())} - {None}

    def _threads(self) -> None:
        named = self._tables["threads"].drop_duplicates("thread", keep="last")
        ids = sorted({0, *self._distinct("thread")})
        names = pick(named["name"], positions(named["thread"], ids))
        self._own("info_thread", id=ids, tid=ids, name=names)

    def _agents(self) -> None:
        """Agent 0 is the CPU. Readers number GPUs by their order, so none may be skipped."""
        numbers = np.arange(max(self._distinct("gpu"), default=-1) + 1)
        known = self._tables["gpus"]
        row = positions(known["gpu"], numbers)
        details = pd.DataFrame(
            {field: pick(known[name], row) for name, field in AGENT_FIELDS.items()}
        )
        details["lds_size_in_kb"] = pick(known["lds_bytes"], row) // 1024
        products = cells(details["product_name"])
        if self._metadata.simulated:
            products = [p if is_simulated(p) else f"{p or 'GPU'} (simulated)" for p in products]
        self._own("info_agent", id=[UNKNOWN, _CPU], type=[None, "CPU"], absolute_index=[None, _CPU])
        self._own(
            "info_agent",
            **dict.fromkeys(("id", "absolute_index", "logical_index"), numbers + 1),
            type="GPU",
            type_index=numbers,
            name=details["name"],
            product_name=products,
            extdata=json_objects(details),
        )

    def _symbols(self) -> None:
        symbols = self._tables["symbols"].drop_duplicates("symbol_id")
        details = symbols[["allocated_vgprs"]].assign(
            code_hash=symbols["code_hash"].astype("string").fillna("")
        )
        self._own("info_code_object", id=symbols["code_object_id"].dropna().unique())
        self._own(
            "info_kernel_symbol",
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
        launched = self._tables["dispatches"]["symbol_id"].fillna(UNKNOWN).unique().tolist()
        self._own("info_kernel_symbol", id=sorted(set(launched) - set(symbols["symbol_id"])))

    def _dispatches(self) -> None:
        rows, counters = self._tables["dispatches"], self._tables["counters"]
        events = self._events("KERNEL_DISPATCH", rows)
        queues = rows["queue"].fillna(UNKNOWN)
        streams = pd.concat([rows["stream"], self._tables["copies"]["stream"]]).dropna()
        for kind, ids in (("queue", queues.unique()), ("stream", streams.unique())):
            self._own(f"info_{kind}", id=ids, name=[f"{kind.capitalize()} {n}" for n in ids])
        self._own(
            "kernel_dispatch",
            **_span(rows),
            **{f"{n}_size_{a}": rows[f"{n}_{a}"] for n in ("grid", "workgroup") for a in "xyz"},
            tid=rows["thread"].fillna(0),
            agent_id=_agent_ids(rows),
            kernel_id=rows["symbol_id"].fillna(UNKNOWN),
            dispatch_id=rows["dispatch_id"],
            queue_id=queues,
            stream_id=rows["stream"],
            private_segment_size=rows["scratch_bytes"],
            group_segment_size=rows["lds_bytes"],
            region_name_id=self._string_ids(rows["region"]),
            event_id=events,
            extdata=json_objects(
                rows[["launch_ns", *CALLER, *IN_MODEL, "call", "shapes", "dtypes"]]
            ),
        )
        if counters.empty:
            return
        launch = positions(rows["dispatch_id"], counters["dispatch_id"])
        agents = _agent_ids(rows).to_numpy(np.int64)
        counters, launch = counters[launch >= 0], launch[launch >= 0]
        measured = zip(agents[launch].tolist(), cells(counters["counter"]), strict=True)
        self._insert(
            "pmc_event",
            event_id=np.array(events, dtype=np.int64)[launch],
            pmc_id=list(map(self._pmcs.__getitem__, measured)),
            value=counters["value"],
        )

    def _copies(self) -> None:
        if (rows := self._tables["copies"]).empty:
            return
        kind, gpu = as_str(rows["kind"]), _agent_ids(rows)
        self._own(
            "memory_copy",
            **_span(rows),
            name_id=self._string_ids(rows["name"]),
            src_agent_id=gpu.mask(kind.str.startswith("host", na=False), _CPU),
            dst_agent_id=gpu.mask(kind.str.endswith("host", na=False), _CPU),
            size=rows["bytes"],
            stream_id=rows["stream"],
            event_id=self._events("MEMORY_COPY", rows),
            extdata=json_objects(rows[["kind", "pageable"]]),
        )

    def _regions(self) -> None:
        calls, markers = self._tables["api_calls"], self._tables["markers"]
        if calls.empty and markers.empty:
            return
        runtime = arch_named(None, self._metadata.vendor).api_domain
        details = markers[["name", "kind", "depth"]].rename(columns={"name": "message"})
        markers = markers.assign(
            event=self._events(_MARKER, markers, extdata=json_objects(details))
        )
        callers = json_objects(calls[list(CALLER)])
        calls = calls.assign(event=self._events(runtime, calls, extdata=callers))
        for rows in (calls, markers[markers["kind"] != "mark"]):
            self._own(
                "region",
                **_span(rows),
                tid=rows["thread"].fillna(0),
                name_id=self._string_ids(rows["name"]),
                event_id=rows["event"],
            )
        marks = markers[markers["kind"] == "mark"]
        self._samples(marks["thread"].fillna(0), marks["name"], marks["start_ns"], marks["event"])

    def _readings(self) -> None:
        if (rows := self._tables["gpu_metrics"]).empty:
            return
        events = self._events("amd_smi", rows)
        self._samples(rows["process"] * 0, rows["metric"], rows["time_ns"], events)
        measured = zip(cells(_agent_ids(rows)), cells(rows["metric"]), strict=True)
        pmcs = list(map(self._pmcs.__getitem__, measured))
        self._insert("pmc_event", event_id=events, pmc_id=pmcs, value=rows["value"])

    def _samples(self, threads: Any, names: Any, times: Any, events: Any) -> None:
        tracks = map(
            self._tracks.__getitem__, zip(cells(threads), self._string_ids(names), strict=True)
        )
        self._insert("sample", track_id=list(tracks), timestamp=times, event_id=events)


def _span(rows: pd.DataFrame) -> dict[str, Any]:
    return {"start": rows["start_ns"], "end": rows["end_ns"]}


def _agent_ids(rows: pd.DataFrame) -> "pd.Series[int]":
    return (rows["gpu"] + 1).fillna(UNKNOWN)
