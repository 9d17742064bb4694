"""What other analyses can add to the source view. `listings.py` lists the functions that do.

Each is given one kernel's rows of `listing(capture)`, and is called only for kernels that show.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Annotation:
    """Text for instructions, by their `row`, and for lines, by file and number.

    It stands after the code, or with `column` in a narrow column before it.
    """

    label: str
    help: str = ""
    instructions: Mapping[int, str] = field(default_factory=dict)
    lines: Mapping[tuple[str, int], str] = field(default_factory=dict)
    column: bool = False


@dataclass(frozen=True, eq=False)
class OtherListing:
    """Another form of the kernel, such as an IR. Each row is its text, source file and line."""

    title: str
    rows: Callable[[], Sequence[tuple[str, str | None, int | None]]]
