"""What a result is made of. A section is drawn alike as text, as HTML and by the front end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from numpy.typing import NDArray

from rocnb.views.model.charts import Drawing
from rocnb.views.model.formats import Format
from rocnb.views.model.messages import LiveData

# Detail that a notebook does not store, by name. Each is made when the front end asks for it.
Pieces = Mapping[str, Callable[[], Any]]


@dataclass(frozen=True)
class ViewSettings:
    sorting: str = "count"  # or "offset"
    rows: int = 10  # instructions to list; 0 lists all
    list_stats: bool = False
    show: tuple[str, ...] = ()  # sections to open and to print whole, or "all"


@dataclass(frozen=True)
class Column:
    """With a `format` a column is numeric, and sorts by value. A missing value shows as N/A.

    The column with the key "kernel" holds full names, which are shown short.
    """

    key: str
    label: str
    format: Format | None = None
    bar: bool | float = False  # a number is the value of a full bar; True takes the largest
    style: Literal["text", "code", "prose"] = "text"  # code keeps its spaces, prose wraps
    help: str = ""
    missing: str | None = None  # in place of N/A
    detail: str | None = None  # the key of prose that stands below, in a quieter style
    # In a table with `launches`: what it holds when only some launches count. A figure that is
    # true only of the whole is "blank".
    narrowed: Literal["time", "launches", "share", "mean", "blank"] | None = None


@dataclass(frozen=True, eq=False)
class Launches:
    """Links a table to the others that have this, and to the timeline's window.

    `rows` gives, for each raw dispatch, the position of its row in the frame, or -1.
    In a tree whose rows include their children, `parents` has each row's parent, or -1.
    """

    rows: Callable[[], NDArray[Any]]
    selects: Literal["kernel", "operator", "module"]  # the column that `p.selection` reports
    parents: Sequence[int] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """The first `rows` are printed, and the front end gets up to `limit`. Each says what it omits.

    Where the frame has a `kernel` column, shown or not, a click on a row selects that kernel,
    and a line if there are `file` and `line` columns, or `python_file` and `python_line`.
    With `follows_kernel` the front end shows one kernel's rows at a time: the selected one's.
    If its kernel is not among the columns, only the first kernel's rows are printed.
    `jumps` is the key of a column of sections' names, best first: a click goes to that section,
    and there to the instruction at the row's `offset`, if it has one.
    """

    frame: pd.DataFrame
    columns: Sequence[Column]
    rows: int = 10
    limit: int = 200
    caption: str = ""
    follows_kernel: bool = False
    launches: Launches | None = None
    jumps: str | None = None
    ranked: bool = True  # its first rows matter most, so text may cut it to fit a screen


@dataclass(frozen=True)
class Section:
    """In `notes` and `warnings`, backticks mark code.

    `chart` makes a drawing of at most 5,000 rows, and is not called for text. Give it no width
    and it fills the output. `p.charts.<name>()` returns it as an Altair chart.
    The front end sets a chart's parameter `selected_kernel`, if it has one, to the selected
    kernel's label (see `kernel_names`), and a click on a mark with the field `kernel` selects it.

    `live` gives the data of a view that the front end draws in its own way. Its argument is the
    share of the usual size that there is room for. `pieces` holds what that leaves out.
    """

    name: str
    title: str
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    chart: Callable[[], Drawing] | None = None
    warnings: Sequence[str] = ()
    collapsed: bool = False
    live: Callable[[float], LiveData] | None = None
    pieces: Callable[[], Pieces] | None = None
    asked: bool = False  # an option names it, so text prints it whole even past a screen


@dataclass(frozen=True, eq=False)
class SpanTrack:
    """A timeline track of `start_ns`, `end_ns`, `name` and, for nested spans, `depth`.

    Give every span: the timeline merges those that it has no room for. Spans may also have a
    `category` of their own, a `detail` for the tooltip, and a `kernel` label and `offset` that a
    click selects. Those with the same `call` number are a runtime call and the work it began.
    """

    name: str
    spans: pd.DataFrame
    category: str = "host"  # decides its colour
    note: str = ""  # what it leaves out


@dataclass(frozen=True, eq=False)
class ReadingTrack:
    """A timeline track of `time_ns` and `value`, in steps from zero to `maximum` or the largest."""

    name: str
    readings: pd.DataFrame
    unit: str = ""
    maximum: float | None = None


Track = SpanTrack | ReadingTrack
