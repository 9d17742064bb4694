"""Every format, and how a file's format is told from its contents."""

import dataclasses
import importlib
import re
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Raw

from rocnb.formats import unread
from rocnb.formats.common import database, files
from rocnb.formats.common.sheets import find_header
from rocnb.formats.format import Claim, Clues, Format, Refusal

# Each of these packages has `FORMATS`. The first format that claims a file or a suffix has it.
_PACKAGES = (
    "archive",
    "rocprofv3",
    "thread_trace",
    "perfetto",
    "rocpd",
    "rocprof_v1",
    "compute",
    "compute_db",
    "rpd",
    "kineto",
    "html",
    "csv_folder",
)
_FORMATS: list[Format] = [
    format
    for package in _PACKAGES
    for format in importlib.import_module(f"rocnb.formats.{package}").FORMATS
]
READERS = {format.name: format.reader for format in _FORMATS if format.reader}
WRITERS = {format.writer.name: format.writer for format in _FORMATS if format.writer}

Detected = tuple[str, Claim]  # with the format's name


def detect(path: Path) -> Detected | Refusal:
    start = files.head(path)
    text = start.removeprefix(files.BYTE_ORDER_MARK).lstrip()
    clues = Clues(path, start)
    if not text:
        return Refusal("it is empty.", files.CUT, "damaged")
    if pointer := unread.pointer(clues):
        return pointer
    if start.startswith(files.ZIP):
        packed = "it is a zip file or a workbook.", "Unpack it, or save it as CSV."
        return _ask(clues) or unread.wrapped(clues, *packed)
    if start.startswith(database.MAGIC):
        with database.open_database(path) as opened:
            clues = dataclasses.replace(clues, tables=opened.tables)
        return _ask(clues) or _no_capture(clues, "a SQLite database, but not", "other")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[1:8:2] == bytes(4):
        return unread.wrapped(clues, "its text is UTF-16, not UTF-8.", "Save it as UTF-8.")
    if not re.match(rb'\{\s*(["}]|$)', text):
        clues = dataclasses.replace(clues, header=find_header(start))
        return _ask(clues) or _no_capture(clues, "not", "other" if text[:1] == b"[" else "unknown")
    if found := _ask(dataclasses.replace(clues, json=text)):
        return found
    # The telling key may come after megabytes of others.
    try:
        keys = files.decode_json(path, dict[str, Raw])
    except (DecodeError, ValueError) as error:
        # Python writes NaN, and some programs a JSON object on each line.
        kind: Any = "damaged" if "truncated" in str(error) else "other"
        return Refusal(f"its JSON is cut short or damaged ({error}).", files.CUT, kind)
    return _ask(dataclasses.replace(clues, keys=keys)) or _no_capture(
        clues, "JSON, but not", "other"
    )


def _ask(clues: Clues) -> Detected | Refusal | None:
    """Any format's claim outweighs another's refusal."""
    refusal = None
    for name, reader in READERS.items():
        if isinstance(answer := reader.claim(clues), Claim):
            return name, answer
        refusal = refusal or answer
    return refusal


def _no_capture(clues: Clues, what: str, kind: Any) -> Refusal:
    *tools, last = dict.fromkeys(reader.tool for reader in READERS.values())
    remedy = f"rocnb opens the files of {', '.join(tools)} and {last}."
    return unread.recognise(clues) or Refusal(f"it is {what} a capture.", remedy, kind)
