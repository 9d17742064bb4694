"""What a page says, apart from how it is drawn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from rocnb.views.model.breakdown import Breakdown
from rocnb.views.model.charts import Spec, specification
from rocnb.views.model.formats import clip, printable
from rocnb.views.model.grid import grid
from rocnb.views.model.messages import Grid
from rocnb.views.model.names import KernelNames, keys_of
from rocnb.views.model.parts import Section, Table


@dataclass(eq=False, repr=False)
class Document:
    headline: Sequence[str]
    sections: Sequence[Section]
    _: KW_ONLY
    facts: Sequence[str] = ()  # short phrases on one line, such as the device and the counts
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    simulated: bool = False
    kernel_names: KernelNames | None = None  # if not given, those of the kernels in the tables
    origin_ns: int = 0  # the time from which the timeline counts
    # Each launch's start, counted from there, and its duration. Linked tables need them.
    launch_times: Callable[[], tuple[NDArray[Any], NDArray[Any]]] | None = None

    def __post_init__(self) -> None:
        self.sections = list(self.sections)
        self._specs: dict[str, Spec] = {}
        # By the identity of a frame and of its columns, which the table beside it keeps alive.
        self._grids: dict[tuple[int, int, str], tuple[Table, Grid]] = {}

    @cached_property
    def names(self) -> KernelNames:
        frames = [table.frame for section in self.sections for table in section.tables]
        keys = (key for frame in frames if "kernel" in frame for key in keys_of(frame))
        return self.kernel_names or KernelNames(keys)

    def spec(self, section: Section) -> Spec:
        """A section's chart, made once for the picture and the front end."""
        assert section.chart
        if section.name not in self._specs:
            self._specs[section.name] = specification(section.chart())
        return self._specs[section.name]

    def grid(self, table: Table, rows: int) -> Grid:
        """A table's first rows, whose cells are made once for the front end, text and HTML."""
        key = id(table.frame), id(table.columns), table.caption
        _, made = self._grids.get(key, (table, None))
        if made is None or len(made["rows"]) < min(rows, made["total"]):
            self._grids[key] = table, (made := grid(table, self.names, rows))
        return {**made, "rows": made["rows"][:rows], "shown": table.rows}

    def printed(self, table: Table) -> Grid:
        """For text and static HTML. Rows that do not name their kernel must all be of one."""
        made = self.grid(table, table.rows)
        named = any(column.key == "kernel" for column in table.columns)
        if table.follows_kernel and not named and made["rows"]:
            first = made["rows"][0]["kernel"]
            made["rows"] = [row for row in made["rows"] if row["kernel"] == first]
            made["caption"] = f"{made['caption']} {first}".strip()
        return made

    @cached_property
    def linked_tables(self) -> list[Table]:
        return [table for part in self.sections for table in part.tables if table.launches]

    @cached_property
    def breakdown(self) -> Breakdown | None:
        if not (self.launch_times and self.linked_tables):
            return None
        return Breakdown(self.linked_tables, *self.launch_times())

    def jumps(self, table: Table) -> list[str | None]:
        """The section that each row leads to."""
        here = {section.name for section in self.sections}
        wanted = table.frame[table.jumps] if table.jumps else ()
        return [next((name for name in names if name in here), None) for names in wanted]

    def sentences(self, texts: Iterable[str]) -> list[str]:
        return [printable(clip(self.names.shorten(text), 1000)) for text in texts]

    def full_name(self, label: str, limit: int) -> str:
        name, _ = self.names.keys.get(label, (None, 0))
        return printable(clip(name or label, limit))
