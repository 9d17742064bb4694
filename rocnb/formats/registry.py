"""Every format, and how a file's format is told from its contents."""

import dataclasses
import importlib
from pathlib import Path

from msgspec import Raw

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
        return Refusal("it is empty.", files.CUT)
    if start.startswith(files.ZIP):
        other = Refusal("it is a zip file or a workbook.", "Unpack it, or save it as CSV.")
        return _ask(clues) or other
    if start.startswith(database.MAGIC):
        with database.open_database(path) as opened:
            clues = dataclasses.replace(clues, tables=opened.tables)
        return _ask(clues) or _no_capture("a SQLite database, but not")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[1:8:2] == bytes(4):
        return Refusal("its text is UTF-16, not UTF-8.", "Save it as UTF-8.")
    if not text.startswith(b"{"):
        return _ask(dataclasses.replace(clues, header=find_header(start))) or _no_capture("not")
    if found := _ask(dataclasses.replace(clues, json=text)):
        return found
    # The telling key may come after megabytes of others.
    try:
        keys = files.decode_json(path, dict[str, Raw])
    except ValueError as error:
        return Refusal(f"its JSON is cut short or damaged ({error}).", files.CUT)
    return _ask(dataclasses.replace(clues, keys=keys)) or _no_capture("JSON, but not")


def _ask(clues: Clues) -> Detected | Refusal | None:
    """Any format's claim outweighs another's refusal."""
    refusal = None
    for name, reader in READERS.items():
        if isinstance(answer := reader.claim(clues), Claim):
            return name, answer
        refusal = refusal or answer
    return refusal


def _no_capture(what: str) -> Refusal:
    *tools, last = dict.fromkeys(reader.tool for reader in READERS.values())
    remedy = f"rocnb opens the files of {', '.join(tools)} and {last}."
    return Refusal(f"it is {what} a capture.", remedy)
