"""Tell a file's format from its contents."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw

from rocnb.formats import archive, database, files, rpd
from rocnb.formats.compute import analysis_db, workload
from rocnb.formats.rocprofv3 import csv_set, rocpd
from rocnb.formats.sheets import find_header

EXPORT = "export"
_READS = (
    "rocnb opens its own files, those of rocprofv3, rocprof-compute and rocmProfileData, "
    "and PyTorch traces."
)
_KINETO = re.compile(rb'"traceEvents"\s*:\s*\[|"deviceProperties"\s*:|"distributedInfo"\s*:')
_ROCPROFV3 = re.compile(rb'"rocprofiler-sdk-tool"\s*:')


class Kind(NamedTuple):
    """`detail` is a rocprofv3 CSV file's table, `EXPORT` for our rocpd, or why it has no format."""

    format: str | None
    detail: str = ""


def detect(path: Path) -> Kind:
    start = files.head(path)
    text = start.removeprefix(files.BYTE_ORDER_MARK).lstrip()
    if not text:
        return Kind(None, f"it is empty. {files.CUT}")
    if start.startswith(archive.MAGIC):
        if archive.MANIFEST.encode() in start or path.suffix == ".rocnb":
            return Kind("rocnb")
        return Kind(None, "it is a zip file or a workbook. Unpack it, or save it as CSV.")
    if start.startswith(database.MAGIC):
        return _detect_database(path)
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[1:8:2] == bytes(4):
        return Kind(None, "its text is UTF-16, not UTF-8. Save it as UTF-8.")
    if text.startswith(b"{"):
        return _detect_json(path, text)
    if header := find_header(start):
        if table := csv_set.table_of(header):
            return Kind("rocprofv3-csv", table)
        if workload.is_counter_file(header):
            return Kind("rocprof-compute")
        if header.has("Calls", "TotalDurationNs") or header.has("Kernel_Name", "Count"):
            return Kind(None, "it is a summary, with no records. Open the folder that it is in.")
    name = files.plain_name(path)
    if csv_set.TABLE_NAME.fullmatch(name) or name == workload.MERGED:
        return Kind(None, "its header row is missing, cut short or lacks a column. Copy it again.")
    return Kind(None, f"it is not a capture. {_READS}")


def _detect_database(path: Path) -> Kind:
    with database.open_database(path) as opened:
        tables = opened.tables
    if any(name.startswith(rocpd.DISPATCHES) for name in tables):
        return Kind("rocpd", EXPORT if rocpd.DISPATCHES + rocpd.EXPORTED in tables else "")
    if rpd.OPERATIONS in tables:
        return Kind("rpd")
    if analysis_db.DISPATCHES in tables:
        return Kind("rocprof-compute-db")
    return Kind(None, f"it is a SQLite database, but not a capture. {_READS}")


def _detect_json(path: Path, start: bytes) -> Kind:
    if _ROCPROFV3.search(start):
        return Kind("rocprofv3-json")
    if _KINETO.search(start):
        return Kind("kineto")
    # The telling key may come after megabytes of others.
    try:
        keys = files.decode_json(path, dict[str, Raw])
    except ValueError as error:
        return Kind(None, f"its JSON is cut short or damaged ({error}). {files.CUT}")
    if "rocprofiler-sdk-tool" in keys:
        return Kind("rocprofv3-json")
    if "traceEvents" in keys:
        return Kind("kineto")
    if {"code", "header"} <= keys.keys():
        if b"PC_Issued" in bytes(keys["header"]):
            return Kind("rocprofv3-viewer")
        return Kind(None, "it holds a thread trace and no PC samples. Use AMD's viewer for it.")
    return Kind(None, f"it is JSON, but not a capture. {_READS}")
