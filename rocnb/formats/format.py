"""`Format`: all that rocnb knows about one kind of file."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Raw

from rocnb.capture import Capture
from rocnb.formats.common.sheets import Header


@dataclass(frozen=True)
class Clues:
    """What a file's format is told from."""

    path: Path
    start: bytes  # its first bytes, unpacked
    header: Header | None = None  # of a CSV file
    tables: Collection[str] = ()  # of a SQLite database
    json: bytes = b""  # the start again, if it is that of a JSON object
    keys: Mapping[str, Raw] = field(default_factory=dict)  # once that start has told nothing


class Claim(NamedTuple):
    """A format's answer to a file that it reads."""

    table: str = ""  # which of the format's tables the file holds
    group: Hashable = None  # files of one group are read together
    # A tool may write one run in several formats. Only the one with the lowest rank is read.
    run: Hashable = None
    rank: int = 0
    # 0 for what a profiler recorded, and more for what was made from that, the fullest first.
    # Only the lowest in a folder are read.
    remoteness: int = 0


class Refusal(NamedTuple):
    """Why a file that is recognised cannot be read."""

    cause: str
    remedy: str = ""
    # What a folder's search makes of it. A "damaged" capture and one of an "unread" format get a
    # note, and a sound file of some "other" program none. Of an "unknown" one, only its name tells.
    kind: Literal["damaged", "unread", "other", "unknown"] = "unknown"


@dataclass
class Part:
    """The files that one call of a reader takes."""

    format: str
    files: dict[Path, Claim]
    chosen: bool = False  # named by the user, not found in a folder

    @property
    def path(self) -> Path:
        return next(iter(self.files))


@dataclass(frozen=True)
class Reader:
    tool: str  # the program that writes such files
    claim: Callable[[Clues], Claim | Refusal | None]
    read: Callable[[Part], Sequence[Any]]  # a capture for each process, or what `finish` takes
    # Turns what was read from all parts into a capture each, where one part depends on the others.
    finish: Callable[[list[Any]], list[Capture]] | None = None
    # In a folder, a file whose name matches must be readable, or a process would be lost.
    names: str | None = None
    side_files: Collection[str] = ()  # opening one of these opens its folder
    companions: Callable[[Path], Iterable[Path]] = lambda _: ()  # opened with a named file
    # Of the files that any format claims, those that only repeat this format's own.
    hides: Callable[[Mapping[Path, str]], Iterable[Path]] = lambda _: ()


@dataclass(frozen=True)
class Writer:
    name: str  # for `Profile.export` and `--output-format`
    write: Callable[[Capture, Path], Sequence[str]]  # gives sentences on what it cannot hold
    suffixes: tuple[str, ...] = ()  # the usual one first; none for a folder


@dataclass(frozen=True)
class Format:
    name: str  # the `origin` of what is read
    reader: Reader | None = None
    writer: Writer | None = None
