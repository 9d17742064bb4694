"""Read a rocpd database, from rocprofv3 or from rocnb's own export."""

from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from rocnb.arch.registers import correct_registers
from rocnb.capture import Capture, Metadata
from rocnb.capture.merge import stack
from rocnb.capture.schema import Columns
from rocnb.formats.common import files
from rocnb.formats.common.allocations import memory_events
from rocnb.formats.common.assemble import Origin, assemble, left_out
from rocnb.formats.common.columns import as_text, either, rewrite, rows_of, strings_at
from rocnb.formats.common.database import Database, open_database
from rocnb.formats.common.repair.impossible import copy_kind
from rocnb.formats.rocprofv3.common import Gpus, call_family, marker_kind, symbol_table
from rocnb.formats.rocprofv3.records import GPU, Agent, CodeObject, Handle, Symbol

DISPATCHES = "rocpd_kernel_dispatch"
# What marks rocnb's own export: the ending of its tables, an id for what is not known, and more
# columns in `extdata`.
EXPORTED = "_rocnb"
UNKNOWN = -1
CORRECTED = "rocnb_registers_corrected"
CALLER = ("operator", "python_file", "python_line")
IN_MODEL = ("module", "phase", "graph")
_SCHEMA = 3
_RUNTIMES = ("HIP", "CUDA")


def _extra(column: str, name: str) -> str:
    is_filled = f"length({column}) > 2 AND json_valid({column})"  # most are "{}"
    return f"CASE WHEN {is_filled} THEN json_extract({column}, '$.{name}') END"


def _extras(table: str, *names: str) -> str:
    return ", ".join(f"{_extra(f'{table}.extdata', name)} AS {name}" for name in names)


def read(path: Path) -> list[Capture]:
    """Each run has its own set of tables, whose names end in its id."""
    with open_database(path) as database:
        suffixes = [
            name[len(DISPATCHES) :] for name in database.tables if name.startswith(DISPATCHES)
        ]
        captures = []
        for suffix in suffixes:
            _refuse_newer(database, suffix)
            # The columns are named one by one, since another holds the environment.
            processes = database.rows(
                f"SELECT guid, id, pid, nid, {_extras('P', 'rank', 'world_size')}"
                f" FROM {database.table('rocpd_info_process' + suffix)} P"
            )
            captures += [
                _Process(database, suffix, guid, key).read(*about)
                for guid, key, *about in processes
            ]
        return captures or [assemble(Metadata("rocpd", vendor="amd"))]


def _refuse_newer(database: Database, suffix: str) -> None:
    table = database.table(f"rocpd_metadata{suffix}")
    for (version,) in database.rows(f"SELECT value FROM {table} WHERE tag = 'schema_version'"):
        major = str(version).partition(".")[0]
        if major.isdecimal() and int(major) > _SCHEMA:
            raise files.NotRead.of(
                database.path,
                f"it has rocpd schema {version}, and this rocnb reads up to schema {_SCHEMA}.",
                "Upgrade rocnb, or run `rocpd convert -i FILE --output-format csv` and open that.",
            )


class _Process:
    """Queries for one process. In them, `{name}` is a table, ?1 the run and ?2 the process."""

    def __init__(self, database: Database, suffix: str, guid: str, key: int) -> None:
        self._database, self._suffix, self._keys = database, suffix, (guid, key)
        self._strings = self._query("SELECT id, string FROM {string} WHERE guid = ?1")
        self._gpus = Gpus(self._agents())

    def __getitem__(self, table: str) -> str:
        return self._database.table(f"rocpd_{table}{self._suffix}")

    def read(self, pid: int, node: int, rank: int | None, world_size: int | None) -> Capture:
        dispatches = self._dispatches()
        counters = self._counters()
        regions, unread = self._regions()
        facts = dict(self._rows("SELECT tag, value FROM {metadata}"))
        hosts = dict(self._rows("SELECT id, hostname FROM {info_node} WHERE guid = ?1"))
        unread |= {"PC samples": self._has("pc_sampl")}
        metadata = Metadata(
            "rocpd",
            vendor=facts.get("rocnb_vendor", "amd") or None,
            simulated="SIMULATED" in facts,
            has_timeline=facts.get("rocnb_has_timeline") != "0",
            partial=facts.get("rocnb_partial"),
            filtered=facts.get("rocnb_filtered") == "1",
            machine=self._gpus.machine(dispatches["gpu"]) if len(counters) else {},
            notes=left_out(unread),
        )
        capture = assemble(
            metadata,
            Origin(pid, rank, hosts.get(node), world_size),
            gpus=self._gpus.table(),
            threads=self._query(
                "SELECT tid AS thread, name FROM {info_thread}"
                " WHERE guid = ?1 AND pid = ?2 AND name IS NOT NULL"
            ),
            symbols=self._symbols(),
            dispatches=dispatches,
            counters=counters,
            copies=self._copies(),
            gpu_metrics=self._readings(),
            memory_events=self._allocations() if self._has("memory_allocate") else {},
            **regions,
        )
        return capture if CORRECTED in facts else correct_registers(capture)

    def _has(self, word: str) -> bool:
        """Whether a table with this in its name has rows."""
        tables = (self._database.table(name) for name in self._database.tables if word in name)
        return any(self._database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)

    def _bound(self, query: str) -> tuple[Any, ...]:
        used = 2 if "?2" in query else 1 if "?1" in query else 0
        return (query.format_map(self), *self._keys[:used])

    def _query(self, query: str) -> dict[str, Any]:
        return self._database.arrays(*self._bound(query))

    def _rows(self, query: str) -> list[Any]:
        return self._database.rows(*self._bound(query))

    def _records(self, table: str, *columns: str) -> dict[str, Any]:
        """A launch shares its call's `stack_id`; the column `correlation_id` is something else."""
        return self._query(
            'SELECT R.start AS start_ns, R."end" AS end_ns, E.stack_id AS correlation_id,'
            f" {', '.join(columns)}"
            f" FROM {{{table}}} R"
            " LEFT JOIN {event} E ON E.id = R.event_id AND E.guid = R.guid"
            " LEFT JOIN {info_thread} T ON T.id = R.tid AND T.guid = R.guid"
            " WHERE R.guid = ?1 AND R.pid = ?2"
        )

    def _agents(self) -> list[Agent]:
        rows = self._rows(
            "SELECT id, absolute_index, name, product_name, extdata FROM {info_agent}"
            " WHERE guid = ?1 AND pid = ?2 AND type = 'GPU'"
        )
        return [
            msgspec.structs.replace(
                msgspec.json.decode(details or "{}", type=Agent),
                id=Handle(key),
                type=GPU,
                node_id=node or 0,
                name=arch,
                product_name=product,
            )
            for key, node, arch, product, details in rows
        ]

    def _symbols(self) -> Columns:
        rows = self._rows(
            "SELECT id, code_object_id, coalesce(kernel_name, ''), coalesce(display_name, ''),"
            f" {_extra('extdata', 'kernel_address.handle')}, {_extra('extdata', 'code_hash')},"
            f" {_extra('extdata', 'allocated_vgprs')},"
            " arch_vgpr_count, accum_vgpr_count, sgpr_count, group_segment_size,"
            " private_segment_size FROM {info_kernel_symbol} WHERE guid = ?1 AND id IN"
            " (SELECT kernel_id FROM {kernel_dispatch} WHERE guid = ?1 AND pid = ?2)"
        )
        objects = self._rows(
            "SELECT id, load_base, load_size FROM {info_code_object} WHERE guid = ?1"
        )
        table = symbol_table(
            [Symbol(row[0], row[1], row[2], row[3], Handle(row[4]), *row[7:]) for row in rows],
            {row[0]: CodeObject(*row) for row in objects},
        )
        exported = (row[5] for row in rows)
        hashes = zip(exported, table["code_hash"], strict=True)
        return {
            **table,
            "allocated_vgprs": [row[6] for row in rows],
            "code_hash": as_text(derived if own is None else own for own, derived in hashes),
        }

    def _dispatches(self) -> dict[str, Any]:
        sizes = (f"R.{n}_size_{a} AS {n}_{a}" for n in ("grid", "workgroup") for a in "xyz")
        table = self._records(
            "kernel_dispatch",
            "R.dispatch_id, R.agent_id AS gpu, nullif(T.tid, 0) AS thread, R.stream_id AS stream",
            f"nullif(R.kernel_id, {UNKNOWN}) AS symbol_id, nullif(R.queue_id, {UNKNOWN}) AS queue",
            "R.group_segment_size AS lds_bytes, R.private_segment_size AS scratch_bytes",
            *sizes,
            _extras("R", "launch_ns", *CALLER, *IN_MODEL),
        )
        return table | {"gpu": self._gpus.of(table["gpu"])}

    def _regions(self) -> tuple[dict[str, Columns], dict[str, bool]]:
        about = "E.category_id AS category, nullif(T.tid, 0) AS thread, "
        about += _extras("E", "message", "kind", "depth", *CALLER)
        regions = self._records("region", about, "R.name_id AS name")
        marks = self._query(
            "SELECT S.timestamp AS start_ns, S.timestamp AS end_ns, E.stack_id AS correlation_id,"
            f" {about} FROM {{sample}} S"
            " JOIN {event} E ON E.id = S.event_id AND E.guid = S.guid"
            " JOIN {track} K ON K.id = S.track_id AND K.guid = S.guid"
            " LEFT JOIN {info_thread} T ON T.id = K.tid AND T.guid = S.guid"
            " WHERE S.guid = ?1 AND K.pid = ?2"
        )
        of_mark, family = (
            rewrite(strings_at(self._strings, own["category"]), call_family)
            for own in (marks, regions)
        )
        regions["name"] = strings_at(self._strings, regions["name"])
        marks, ranges = rows_of(marks, of_mark == "MARKER"), rows_of(regions, family == "MARKER")
        # rocprofv3 names a range after the call, and rocprof-sys after the user's text.
        kind = rewrite(
            ranges["name"], lambda name: marker_kind(name) if name[:5] == "roctx" else "push_pop"
        )
        ranges["kind"] = either(ranges["kind"], kind)
        ranges["name"] = either(ranges["message"], ranges["name"])
        marks["kind"] = as_text(["mark"] * len(marks["message"]))
        marks["name"] = rewrite(marks["message"], str)
        timed = ["name", "thread", "correlation_id", "start_ns", "end_ns"]
        markers = stack([rows_of(ranges, ~ranges["kind"].isna(), *timed, "kind", "depth"), marks])
        tables: dict[str, Columns] = {
            "markers": markers | {name: rewrite(markers[name], str) for name in ("name", "kind")},
            "api_calls": rows_of(regions, family.isin(_RUNTIMES), *timed, *CALLER),
        }
        known = (*_RUNTIMES, "MARKER")
        return tables, {f"{name} calls": name not in known for name in family.categories}

    def _copies(self) -> dict[str, Any]:
        table = self._records(
            "memory_copy",
            "R.name_id AS name, R.src_agent_id, R.dst_agent_id, R.stream_id AS stream",
            "R.size AS bytes",
            _extras("R", "kind", "pageable"),
        )
        gpu = self._gpus.of_copies(table.pop("src_agent_id"), table.pop("dst_agent_id"))
        name = strings_at(self._strings, table["name"])
        kind = either(table["kind"], rewrite(name, copy_kind))
        return table | {"gpu": gpu, "name": name, "kind": kind}

    def _allocations(self) -> Columns:
        size = "CASE R.type WHEN 'ALLOC' THEN R.size END AS size"
        blocks = self._records("memory_allocate", "R.agent_id, R.address", size)
        gpu = self._gpus.of(blocks["agent_id"])
        return memory_events(blocks["end_ns"], gpu, blocks["address"], blocks["size"])

    def _counters(self) -> Columns:
        """Summed over hardware instances, for each pass that read them."""
        totals = self._query(
            "SELECT K.dispatch_id, I.name AS counter, total(P.value) AS value, P.event_id,"
            " P.pmc_id, count(*) AS size, max(P.id) - min(P.id) + 1 AS span FROM {pmc_event} P"
            " JOIN {kernel_dispatch} K ON K.event_id = P.event_id AND K.guid = P.guid"
            " JOIN {info_pmc} I ON I.id = P.pmc_id AND I.guid = P.guid"
            " WHERE K.guid = ?1 AND K.pid = ?2 GROUP BY K.dispatch_id, I.name, K.id"
        )
        if not len(totals["value"]):
            return {}
        table = pd.DataFrame(totals)
        apart = (table["span"] > table["size"]).fillna(False)
        if apart.any() and not apart.all():
            # A replay's passes may all be filed under the first. Each wrote one run of rows.
            passes = self._query(
                "SELECT event_id, pmc_id, count(*) AS passes FROM (SELECT event_id, pmc_id,"
                " count(*) AS size FROM (SELECT event_id, pmc_id, id - row_number() OVER"
                " (PARTITION BY event_id, pmc_id ORDER BY id) AS run FROM {pmc_event}"
                " WHERE guid = ?1) GROUP BY event_id, pmc_id, run)"
                " GROUP BY event_id, pmc_id HAVING min(size) = max(size)"
            )
            table["value"] /= table.merge(pd.DataFrame(passes), how="left")["passes"].fillna(1)
        return table[["dispatch_id", "counter", "value"]]

    def _readings(self) -> dict[str, Any]:
        """Values that belong to a moment and a GPU, not to a dispatch: amd-smi's."""
        table = self._query(
            "SELECT I.agent_id AS gpu, S.timestamp AS time_ns, I.name AS metric, P.value"
            " FROM {sample} S JOIN {pmc_event} P ON P.event_id = S.event_id AND P.guid = S.guid"
            " JOIN {info_pmc} I ON I.id = P.pmc_id AND I.guid = P.guid"
            " WHERE I.guid = ?1 AND I.pid = ?2 AND I.target_arch = 'GPU' AND P.value IS NOT NULL"
            " ORDER BY S.id"
        )
        return table | {"gpu": self._gpus.of(table["gpu"])}
