"""What AMD's code objects and NVIDIA's cubins have in common."""

import abc
import bisect
import contextlib
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocnb.capture.frames import Frame
from rocnb.errors import RocnbError

Bytes = bytes | memoryview
Frames = tuple[Frame, ...]  # innermost first


SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL_TABLE = 2


class Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


def sections(image: Bytes) -> list[Section]:
    """Unpacked directly, since pyelftools takes seconds over a library's sections and tables."""
    start, count = struct.unpack_from("<Q12xH", image, 40)
    headers = SECTION.iter_unpack(image[start : start + count * SECTION.size])
    return [Section(*fields[:7]) for fields in headers]


def has_line_tables(image: Bytes, headers: Sequence[Section]) -> bool:
    names = headers[int.from_bytes(image[62:64], "little")]
    return b".debug_line\0" in bytes(image[names.offset : names.offset + names.size])


class CodeObjectError(RocnbError):
    """A code object cannot be read or disassembled."""


class Function(NamedTuple):
    """Offsets count from the start of the loaded image, as those of PC samples do."""

    name: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Listing:
    """One function's instructions. `offsets` count from its first one."""

    offsets: NDArray[np.int32]
    texts: Sequence[str | None]  # missing where there is no disassembler
    frames: Sequence[Frames]  # empty with no line tables
    checksums: Mapping[str, bytes] = field(default_factory=dict)  # each source file's MD5
    problem: str | None = None  # tells the user what is missing, and what to do

    @classmethod
    def failed(cls, error: CodeObjectError) -> "Listing":
        problem = f"Some kernels have no instructions. {error}"
        return cls(np.empty(0, np.int32), (), (), problem=problem)


@dataclass(frozen=True, eq=False)
class Excerpt:
    """One function, with all that is needed to decode it later.

    It holds the whole image only if decoding reads that, since a library's can be 50 MB.
    """

    function: Function
    code: bytes
    target: str
    header: bytes  # the image's ELF header
    image: "Image | None"
    has_lines: bool
    cost: int  # how long it takes to decode and analyse, in instructions

    @property
    def arch(self) -> str:
        return self.target.partition(":")[0]


class Image(abc.ABC):
    """The compiled code that a runtime loads."""

    image: Bytes
    target: str  # such as "gfx942:xnack-" or "sm_90"
    functions: list[Function]  # in order of offset

    def entry(self, function: Function) -> str | None:
        """For the column of this name in `symbols`."""
        return None

    def function_at(self, offset: int) -> Function | None:
        place = bisect.bisect_right(self.functions, offset, key=lambda f: f.start) - 1
        return self.functions[place] if place >= 0 and offset < self.functions[place].end else None

    @abc.abstractmethod
    def excerpt(self, function: Function) -> Excerpt: ...


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """pyelftools raises errors of many types on damaged input. This makes them one."""
    try:
        yield
    except RocnbError:
        raise
    except Exception as error:
        raise CodeObjectError(f"The code object is damaged ({error!r}).", "Rebuild it.") from error
