"""Get at a file's bytes within limits, and turn whatever goes wrong into a `FileError`."""

import contextlib
import gzip
import io
import mmap
import re
import sqlite3
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
import pyarrow as pa

from rocnb.errors import FileError

T = TypeVar("T")
Contents = bytes | bytearray | mmap.mmap

MAX_UNPACKED_BYTES = 16 << 30
MAX_EXPANSION = 500  # real captures unpack to 20 to 60 times their size; gzip can reach 1,032
_FREE_EXPANSION_BYTES = 64 << 20
_IN_MEMORY_BYTES = 512 << 20  # larger files are mapped, so that the system can page them out
_CHUNK_BYTES = 1 << 18  # the system would clear fresh pages for each larger one
_ODD_BYTE = re.compile("[\udc80-\udcff]")
_GZIP = b"\x1f\x8b"
_MALFORMED = (pa.ArrowException, ValueError, TypeError, LookupError, OverflowError, AttributeError)
ZIP = b"PK\3\4"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
CUT = "Copy it again, once the program that writes it has ended."
BAD_HEADER = "its header row is missing, cut short or lacks a column.", "Copy it again."
ONLY_A_SUMMARY = "it is a summary, with no records.", "Open the folder that it is in."


class NotRead(FileError):
    """A whole file of a kind that rocnb does not read. It does not spoil its folder."""

    note = ""

    @classmethod
    def of(cls, path: Path, cause: str, remedy: str) -> "NotRead":
        error = cls(f"Cannot read {path}: {cause}", remedy)
        error.note = f"Not read: {path.name}, as {cause} {remedy}"
        return error


def unreadable(path: Path | str, cause: str, remedy: str = "") -> FileError:
    return FileError(f"Cannot read {path}: {cause}", remedy)


@contextlib.contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Name `path` and the cause in any failure to make sense of it."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise unreadable(path, f"it is cut short or damaged ({error}).", CUT) from error
    except FileNotFoundError as error:
        raise unreadable(path, "there is no such file or folder.", "Check the path.") from error
    except PermissionError as error:
        raise unreadable(path, "permission denied.", "Ask its owner for read access.") from error
    except OSError as error:
        raise unreadable(path, f"{error.strerror or error}.") from error
    except sqlite3.Error as error:
        if "locked" not in str(error):
            raise unreadable(
                path, f"the database is cut short or damaged ({error}).", CUT
            ) from error
        remedy = "Let that program end, or close it there."
        raise unreadable(path, "it is locked by another program.", remedy) from error
    except RecursionError as error:
        cause = f"its nesting passes the limit of {sys.getrecursionlimit():,} levels."
        raise unreadable(path, cause, "No profiler writes that.") from error
    except MemoryError as error:
        raise unreadable(path, "it does not fit in memory.", "Profile a shorter run.") from error
    except UnicodeDecodeError as error:
        raise unreadable(path, "its text is not UTF-8.", "Save it as UTF-8.") from error
    except msgspec.ValidationError as error:
        raise _unexpected(path, error) from error
    except msgspec.DecodeError as error:
        raise unreadable(path, f"its JSON is cut short or damaged ({error}).", CUT) from error
    except _MALFORMED as error:
        raise _unexpected(path, error) from error


def _unexpected(path: Path | str, error: Exception) -> FileError:
    return unreadable(
        path,
        f"it holds something that its format does not allow ({error}).",
        "If no one edited it, please report this with the profiler's version.",
    )


def head(path: Path, size: int = 1 << 18) -> bytes:
    """The first bytes, unpacked."""
    with _opened(path) as (_, file):
        return file.read(size)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[tuple[io.BufferedIOBase, io.BufferedIOBase]]:
    """The file as it is stored, and unpacked."""
    with path.open("rb") as packed:
        yield packed, gzip.GzipFile(fileobj=packed) if packed.peek(2)[:2] == _GZIP else packed


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == _GZIP


def plain_name(path: Path) -> str:
    """Without ".gz", and with its suffix in lower case."""
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem + plain.suffix.lower()


def contents(path: Path) -> Contents:
    """All the bytes, unpacked."""
    if is_gzipped(path):
        return _unpack(path)
    size = path.stat().st_size
    check_size(path, size, size)
    if size <= _IN_MEMORY_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def decode_json(path: Path, shape: type[T]) -> T:
    return decode_text(contents(path), shape)


def decode_text(text: Contents, shape: type[T], mend: Callable[[bytes], bytes] = bytes) -> T:
    """Only the fields of `shape` become objects, so a recorded environment is never loaded.

    `mend` escapes what the file's writer did not, and is called only if that is needed.
    """
    data = memoryview(text)
    data = data[3:] if data[:3] == BYTE_ORDER_MARK else data
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        if mend is bytes and "utf-8" not in str(error).lower():
            raise
    mended = mend(bytes(data)).decode(errors="surrogateescape")
    mended = _ODD_BYTE.sub(lambda odd: rf"\\x{ord(odd[0]) & 255:02x}", mended)
    return msgspec.json.decode(mended, type=shape, strict=False)


def text_of(raw: bytes) -> str:
    r"""Names are any bytes to the tools that record them. One that is not UTF-8 reads as \xe9."""
    return raw.decode(errors="backslashreplace")


def escaped_for_json(raw: bytes) -> bytes:
    return msgspec.json.encode(text_of(raw))[1:-1]


def check_size(path: Path | str, unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise unreadable(
            path, f"it passes the limit of {limit} unpacked.", "Profile a shorter run."
        )
    if unpacked > max(_FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise unreadable(
            path,
            f"it unpacks to more than the limit of {MAX_EXPANSION} times its size.",
            "If you trust it, unpack it yourself and open the result.",
        )


def _unpack(path: Path) -> Contents:
    rest = chunks(path)
    data = bytearray()
    for chunk in rest:
        data += chunk
        if len(data) > _IN_MEMORY_BYTES:
            break
    else:
        return data
    with tempfile.TemporaryFile() as spill:
        spill.write(data)
        del data
        spill.writelines(rest)
        spill.flush()
        return mmap.mmap(spill.fileno(), 0, access=mmap.ACCESS_READ)


def chunks(path: Path) -> Iterator[bytes]:
    """All the bytes, unpacked, a chunk at a time."""
    size = path.stat().st_size
    check_size(path, size, size)
    with _opened(path) as (packed, file):
        while chunk := file.read(_CHUNK_BYTES):
            check_size(path, file.tell(), packed.tell())
            yield chunk
