"""What the front end is sent. scripts/payload.py writes its TypeScript types from these.

Kernels go by their short, distinct labels.
"""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from rocnb.views.model.charts import Spec

VERSION = 2
PIECE_SPANS = 16_384
NAMED_KERNELS = 30  # of a lane, each with a bit in `holds`

Unit = Literal["ns", "cycles", "share"]


class Packed(TypedDict):
    """Pieces come with it, or from the kernel that answers at its `address`, or not at all."""

    version: int
    deflated: str
    address: NotRequired[str]
    pieces: NotRequired[dict[str, str]]


class Place(TypedDict):
    file: str
    line: int


class Heading(TypedDict):
    key: str
    label: str
    style: str
    help: str
    narrowed: NotRequired[Literal["time", "launches", "share", "mean", "blank"]]


class Cell(TypedDict):
    text: str
    value: NotRequired[float]
    bar: NotRequired[float]
    detail: NotRequired[str]


class Row(TypedDict):
    cells: list[Cell]
    kernel: str | None
    place: NotRequired[Place | None]
    jump: NotRequired[str]
    offset: NotRequired[int]


class Linked(TypedDict):
    """`rows` has the table's row for each group of launches. It knows only the `listed` first."""

    selects: Literal["kernel", "operator", "module"]
    rows: list[int]
    parents: list[int]
    listed: int


class Grid(TypedDict):
    caption: str
    columns: list[Heading]
    rows: list[Row]
    total: int
    shown: int
    followsKernel: bool
    linked: NotRequired[Linked]


class LaunchList(TypedDict):
    """Each `start` counts from the one before."""

    start: list[int]
    group: list[int]
    time: list[int]


class BreakdownData(TypedDict):
    """The `first` and `last` start in each step, and then the sums for each step and group."""

    first: list[int]
    last: list[int]
    step: list[int]
    group: list[int]
    calls: list[int]
    total: list[int]
    stored: LaunchList | None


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


class Loop(TypedDict):
    """From the instruction at `first` to that at `last`."""

    first: int
    last: int
    depth: int
    count: int
    text: str


class Annotated(TypedDict):
    """Each text comes with the index of its instruction or line."""

    label: str
    help: str
    column: bool
    instructions: list[tuple[int, str]]
    lines: list[tuple[int, str]]


class OtherForm(TypedDict):
    """Each row is its text, and the index of its source line."""

    title: str
    rows: list[tuple[str, int | None]]


class Listing(TypedDict):
    """One that is `partial` has a piece that holds all of it."""

    kernel: str
    samples: int
    unit: str  # of every count: "sample", or "cycle" in a thread trace
    lines: list[SourceLine]
    instructions: list[Instruction]
    loops: list[Loop]
    annotations: list[Annotated]
    others: list[OtherForm]
    partial: bool
    notes: list[str]


class SourceData(TypedDict):
    kind: Literal["source"]
    listings: list[Listing]
    absent: str


class Kind(TypedDict):
    name: str
    colour: int
    detail: NotRequired[str]
    kernel: NotRequired[str]
    offset: NotRequired[int]


class Spans(TypedDict):
    """Parallel arrays. Each `start` and `link` counts from the one before.

    A block of `count` spans has its largest one's kind or value, and `holds` their kernels as bits.
    A span's partner, its call or its work, is at place `link` of lane `linkLane`.
    """

    start: list[int]
    length: list[int]
    kind: list[int]
    kinds: list[Kind]
    value: NotRequired[list[float]]
    count: NotRequired[list[int]]
    busy: NotRequired[list[int]]
    holds: NotRequired[list[int]]
    linkLane: NotRequired[list[int]]
    link: NotRequired[list[int]]


class Scale(TypedDict):
    full: float
    unit: str


class Lane(TypedDict):
    """Only a track's first lane has a title, and only a lane of readings a scale."""

    title: str
    summary: Spans
    kernels: list[str]
    scale: NotRequired[Scale]


class Colour(TypedDict):
    label: str
    fill: str
    ink: str


class LanesData(TypedDict):
    kind: Literal["lanes"]
    unit: Unit
    length: int
    lanes: list[Lane]
    colours: list[Colour]
    legend: bool
    narrows: bool
    notes: list[str]


LiveData = SourceData | LanesData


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
    """Each of `names` is a kernel's label and its full name. There are `kernels` in all."""

    headline: list[str]
    facts: list[str]
    warnings: list[str]
    notes: list[str]
    simulated: bool
    names: list[tuple[str, str]]
    kernels: int
    breakdown: BreakdownData | None
    sections: list[SectionData]
