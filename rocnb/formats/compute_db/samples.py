"""The analysis database's PC samples, in the layouts of schemas 1 and 2."""

from typing import Any

import msgspec
import numpy as np
import pandas as pd

from rocnb.capture.frames import Frame, format_frames
from rocnb.capture.schema import Columns
from rocnb.formats.common.assemble import source_columns
from rocnb.formats.common.columns import rewrite
from rocnb.formats.common.database import Database
from rocnb.formats.common.sources import source_table
from rocnb.formats.rocprofv3.common import instruction_type, stall_reason

STATES = "compute_pc_sample_state"
_LINES = "compute_instruction_line"
_FRAMES = "compute_instruction_source_line"
_SUMMED = "compute_pcsampling"
_COLUMNS = ("instruction_id", "symbol_id", "issued", "reason", "instruction_type", "count")

Counts = dict[str, int]


def sample_tables(database: Database, workload: int) -> dict[str, Columns]:
    if STATES in database.tables:
        lines = _lines(database, workload)
        states = database.frame(
            "SELECT pc_sample_state_uuid AS state, instruction_uuid AS instruction_id,"
            f" total_count, issue_count, stall_count FROM {STATES}"
        ).merge(lines[["instruction_id", "symbol_id"]])
        reasons = _counts(database, "pc_sample_stall_reason")
        types = _counts(database, "instruction_sample")
        # Unless a kernel has lines that no sample fell on, nothing says that it is listed whole.
        unsampled = lines.loc[~lines["instruction_id"].isin(states["instruction_id"]), "symbol_id"]
        lines["symbol_id"] = lines["symbol_id"].where(lines["symbol_id"].isin(unsampled))
    elif _SUMMED in database.tables:
        summed = database.frame(
            "SELECT pc_sampling_uuid AS instruction_id, pc_sampling_uuid AS state,"
            " source AS comment,"
            ' kernel_uuid AS symbol_id, instruction, "offset", count AS total_count, stall_reason,'
            f" count_issue AS issue_count, count_stall AS stall_count FROM {_SUMMED}"
            f" JOIN {database.table('compute_kernel')} USING (kernel_uuid) WHERE workload_id = ?",
            workload,
        )
        lines, states = summed[["instruction_id", "instruction", "offset", "comment"]], summed
        reasons = dict(zip(summed["state"], map(_parse, summed["stall_reason"]), strict=True))
        types = {}
    else:
        return {}
    rows = [
        (state.instruction_id, state.symbol_id, *part)
        for state in states.itertuples()
        for part in _parts(state, reasons.get(state.state, {}), types.get(state.state, {}))
    ]
    return {
        "listing": lines.drop(columns="comment").assign(
            instruction=rewrite(lines["instruction"], str),
            **source_columns(rewrite(lines["comment"], str)),
        ),
        "sources": _sources(database, workload),
        "samples": {name: [row[index] for row in rows] for index, name in enumerate(_COLUMNS)},
    }


def _lines(database: Database, workload: int) -> pd.DataFrame:
    """Later builds moved a line's kernel, and then its source, to tables of their own."""
    columns = database.columns(_LINES)
    symbol = ""
    if "kernel_symbol_uuid" in columns:
        symbol = f"JOIN {database.table('compute_kernel_symbol')} USING (kernel_symbol_uuid)"
    comment = next((f"L.{name}" for name in ("comment", "source") if name in columns), "NULL")
    lines = database.frame(
        "SELECT instruction_uuid AS instruction_id, kernel_uuid AS symbol_id, code_object_id,"
        f' L.code_object_offset AS "offset", instruction, {comment} AS comment'
        f" FROM {database.table(_LINES)} L {symbol}"
        f" JOIN {database.table('compute_code_object_store')} USING (code_object_uuid)"
        " WHERE workload_id = ? ORDER BY code_object_uuid, L.code_object_offset",
        workload,
    )
    if _FRAMES not in database.tables:
        return lines
    frames: dict[int, list[Frame]] = {}
    for line, file, number in database.rows(
        f"SELECT instruction_uuid, file_path, line_number FROM {_FRAMES}"
        f" JOIN {database.table('compute_source_line')} USING (source_line_uuid)"
        f" JOIN {database.table('compute_source_file')} USING (source_file_uuid)"
        " ORDER BY frame_index"
    ):
        frames.setdefault(line, []).append((file, number))
    return lines.assign(comment=[format_frames(frames.get(n, [])) for n in lines["instruction_id"]])


def _sources(database: Database, workload: int) -> Columns:
    if _FRAMES not in database.tables:
        return {}
    texts: dict[str, dict[int, str]] = {}
    for file, number, content in database.rows(
        f"SELECT file_path, line_number, content FROM {database.table('compute_source_line')}"
        f" JOIN {database.table('compute_source_file')} USING (source_file_uuid)"
        " WHERE workload_id = ? AND content IS NOT NULL AND line_number BETWEEN 1 AND 1000000",
        workload,
    ):
        texts.setdefault(file, {})[number] = content.rstrip("\r\n")
    return source_table(
        {
            file: "".join(f"{lines.get(n + 1, '')}\n" for n in range(max(lines)))
            for file, lines in texts.items()
        }
    )


def _counts(database: Database, name: str) -> dict[Any, Counts]:
    """For each state, a count by name."""
    suffix = "lookup" if f"compute_{name}_lookup" in database.tables else "type"
    counts: dict[Any, Counts] = {}
    for state, text, count in database.rows(
        f"SELECT pc_sample_state_uuid, text, count FROM {database.table(f'compute_{name}')}"
        f" JOIN {database.table(f'compute_{name}_{suffix}')} USING ({name}_{suffix}_uuid)"
    ):
        counts.setdefault(state, {})[text] = count
    return counts


def _parse(text: Any) -> Counts:
    """Schema 1 holds JSON pairs of a reason and its count."""
    pairs = msgspec.json.decode(text) if isinstance(text, str) else None
    return dict(pairs or {})


def _parts(state: Any, reasons: Counts, types: Counts) -> list[tuple[Any, ...]]:
    """Rows of (issued, reason, type, count) that add up to both of a state's breakdowns."""
    issued, stalled = (0 if pd.isna(n) else int(n) for n in (state.issue_count, state.stall_count))
    # The tool also counts the reason that an issued sample carries, which is OTHER_WAIT or NONE.
    real_first = sorted(reasons, key=lambda name: name.endswith(("OTHER_WAIT", "NONE")))
    by_reason = _capped([(stall_reason(name), reasons[name]) for name in real_first], stalled)
    total = int(state.total_count)
    outcomes = _capped(
        [((True, None), issued), *(((False, name), count) for name, count in by_reason)], total
    )
    # A stalled sample has no instruction, so the other types go to those that issued.
    issuing_first = sorted(types, key=lambda name: (name or "").endswith("NO_INST"))
    kinds = _capped([(instruction_type(name), types[name]) for name in issuing_first], total)
    ends = [np.cumsum([count for _, count in split]) for split in (outcomes, kinds)]
    edges = np.union1d(*ends)
    return [
        (
            *(outcomes[np.searchsorted(ends[0], edge)][0] or (None, None)),
            kinds[np.searchsorted(ends[1], edge)][0],
            count,
        )
        for edge, count in zip(edges, np.diff(edges, prepend=0), strict=True)
    ]


def _capped(counts: list[tuple[Any, int]], total: int) -> list[tuple[Any, int]]:
    """Counts that add up to `total`: cut where they pass it, with None for what they lack."""
    kept = []
    for name, count in [*counts, (None, total)]:
        if count := min(count, total):
            kept.append((name, count))
            total -= count
    return kept
