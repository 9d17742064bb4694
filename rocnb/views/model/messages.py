"""What the front end is sent. scripts/payload.py writes its TypeScript types from these.

Kernels go by their short, distinct labels.
"""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from rocnb.views.model.charts import Spec

MIME_TYPE = "application/vnd.rocnb.result+json"
VERSION = 1


class Packed(TypedDict):
    version: int
    deflated: str
    address: NotRequired[str]


class Place(TypedDict):
    file: str
    line: int


class Heading(TypedDict):
    key: str
    label: str
    style: str
    help: str


class Cell(TypedDict):
    text: str
    value: NotRequired[float]
    bar: NotRequired[float]
    detail: NotRequired[str]


class Row(TypedDict):
    cells: list[Cell]
    kernel: str | None
    place: NotRequired[Place | None]


class Grid(TypedDict):
    caption: str
    columns: list[Heading]
    rows: list[Row]
    total: int
    shown: int
    followsKernel: bool


class Windows(TypedDict):
    """Parallel arrays: what began in each `step` of time, for each row of the kernel table."""

    step: int
    start: list[int]
    row: list[int]
    calls: list[int]
    total: list[int]


class SourceLine(Place):
    """Each token is its kind and its text."""

    label: str
    tokens: list[tuple[str, str]]
    count: int
    caused: int
    skipped: int


class Instruction(TypedDict):
    """Each cause is the index of an instruction, and the samples charged to it."""

    offset: int | None
    text: str
    line: int | None
    count: int
    reason: str | None
    causes: list[tuple[int, int]]
    skipped: int


class Listing(TypedDict):
    kernel: str
    samples: int
    unit: str  # of every count: "sample", or "cycle" in a thread trace
    lines: list[SourceLine]
    instructions: list[Instruction]
    notes: list[str]


class KernelData(TypedDict):
    kind: Literal["kernels"]
    windows: Windows | None


class SourceData(TypedDict):
    kind: Literal["source"]
    listings: list[Listing]
    absent: str


class TimelineData(TypedDict):
    kind: Literal["timeline"]
    chart: Spec
    length: int
    notes: list[str]


LiveData = KernelData | SourceData | TimelineData


class SectionData(TypedDict):
    name: str
    title: str
    notes: list[str]
    warnings: list[str]
    collapsed: bool
    chart: Spec | None
    tables: list[Grid]
    live: LiveData | None


class Result(TypedDict):
    """Each of `names` is a kernel's label and its full name."""

    headline: list[str]
    facts: list[str]
    warnings: list[str]
    notes: list[str]
    simulated: bool
    names: list[tuple[str, str]]
    sections: list[SectionData]
