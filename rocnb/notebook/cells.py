"""`%%rocprof` without running the cell ourselves.

The magic's line becomes a call that starts the profile, and the end of the cell stops it. IPython
runs the rest as any other cell, so results, errors, `await` and line numbers are unchanged.
"""

import contextlib
import itertools
import linecache
import re
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

BEGIN, INNER = "__rocprof__", "__rocprof_inner__"
_MAGIC_LINE = re.compile(r"%%rocprof(?:\s+(.*))?")


class Rewriter:
    # Makes a terminal wait for the whole cell, as for any cell magic.
    has_side_effects = True

    def __call__(self, lines: list[str]) -> list[str]:
        above = list(itertools.takewhile(_is_comment, lines))
        return [*above, *self._rewritten(lines[len(above) :])]

    def _rewritten(self, lines: list[str]) -> list[str]:
        if len(lines) > 1 and lines[0].rstrip() == "%%time" and lines[1].startswith("%%rocprof"):
            lines = [lines[1], lines[0], *lines[2:]]  # only a magic below ours keeps the lines
        magic = _MAGIC_LINE.fullmatch(lines[0].rstrip()) if lines else None
        if not magic:
            return lines
        begin = f"get_ipython().{BEGIN}({magic[1] or ''!r})\n"
        body = "".join(lines[1:]).lstrip("\n")
        if not body.startswith("%%"):
            return [begin, *lines[1:]]
        # Another cell magic must be first in its cell, so it becomes a call too.
        blank = len(lines) - 1 - len(body.splitlines())
        return [begin, *["\n"] * blank, f"get_ipython().{INNER}({body!r})\n"]


def _is_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def below_magic(cell: str) -> str:
    """The code of a `%%rocprof` cell, on the same lines."""
    lines = cell.splitlines(keepends=True)
    above = len(list(itertools.takewhile(_is_comment, lines)))
    text = "".join(lines[above:]).lstrip()
    if not _MAGIC_LINE.match(text):
        return cell
    return "".join(["\n" * (above + 1), *Rewriter()(text.splitlines(keepends=True))[1:]])


def cell_number(shell: Any) -> int:
    """Of the cell that runs or has just ended. Releases differ on when the shell's count moves."""
    return len(shell.history_manager.input_hist_raw) - 1


def show_magic_as_comment(filename: str, line: str) -> None:
    """Source views and tracebacks then show what the user wrote, not our call."""
    match linecache.cache.get(filename):
        case (_, None, [*_] as lines, _):
            at = len(list(itertools.takewhile(_is_comment, lines)))
            if at < len(lines) and BEGIN in lines[at]:
                lines[at] = f"# %%rocprof {line}".rstrip() + "\n"


def when_code_ends(
    shell: Any, filename: str | None, action: Callable[[type[BaseException] | None], None]
) -> Callable[[], None]:
    """Acts before IPython formats the cell's traceback or draws its figures. Returns the undo.

    No event comes that early, so this stands in for `showtraceback` while the cell runs. With no
    `filename` it acts only at an error, in whichever cell.
    """
    show, own, thread = shell.showtraceback, vars(shell).get("showtraceback"), threading.get_ident()

    def showtraceback(*arguments: Any, **keywords: Any) -> Any:
        kind, _, trace = sys.exc_info()
        # Code in the cell, such as %run, may show a traceback and go on.
        below = trace.tb_next if trace and trace.tb_frame.f_code.co_name == "run_code" else None
        if below and filename in (None, below.tb_frame.f_code.co_filename):
            action(kind)
        return show(*arguments, **keywords)

    def post_execute() -> None:
        # An empty cell that this one runs has an end and no beginning.
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        if threading.get_ident() == thread and filename and filename not in files:
            action(None)

    def undo() -> None:
        with contextlib.suppress(ValueError):  # a second call
            shell.events.callbacks["post_execute"].remove(post_execute)
        if vars(shell).get("showtraceback") is showtraceback:
            del shell.showtraceback
            vars(shell).update({"showtraceback": own} if own else {})

    shell.showtraceback = showtraceback
    shell.events.callbacks["post_execute"].insert(0, post_execute)
    return undo


@dataclass(eq=False)
class _Cell:
    info: Any = None  # IPython gives none for a silent cell, as under `%run`
    endings: list[Callable[[Any], None]] = field(default_factory=list)


class RunningCells:
    """Cells nest, as under `%%capture`, and a profile ends with the one that began it."""

    def __init__(self) -> None:
        # A comm's message counts as a cell too, and a subshell's thread takes it at any moment.
        self._stacks: dict[int, list[_Cell]] = defaultdict(list)

    @property
    def _stack(self) -> list[_Cell]:
        return self._stacks[threading.get_ident()]

    def __bool__(self) -> bool:
        return bool(self._stack)

    @property
    def current(self) -> Any:
        return self._stack[-1].info if self._stack else None

    @property
    def depth(self) -> int:
        return len(self._stack)

    @property
    def profiled(self) -> bool:
        """Whether the end of a running cell is to end a profile."""
        return any(cell.endings for stack in list(self._stacks.values()) for cell in stack)

    def handlers(self) -> list[tuple[str, Callable[..., None]]]:
        events = ("pre_execute", "pre_run_cell", "post_execute", "post_run_cell")
        return [
            *((event, getattr(self, event)) for event in events),
            ("post_run_cell", self.post_run_cell_again),
        ]

    def at_end(self, action: Callable[[Any], None]) -> None:
        self._stack[-1].endings.append(action)

    def pre_execute(self) -> None:
        self._stack.append(_Cell())

    def pre_run_cell(self, info: Any) -> None:
        if self._stack:
            self._stack[-1].info = info

    def post_execute(self) -> None:
        if self._stack and self._stack[-1].info is None:
            self._end(self._stack, self._stack[-1], None)

    def post_run_cell(self, result: Any) -> None:
        if cell := self._cell_of(result):
            for action in cell.endings:
                action(result)

    def post_run_cell_again(self, result: Any) -> None:
        """One interrupt can cut short only one of the two."""
        if cell := self._cell_of(result):
            self._end(self._stack, cell, result)

    def forget(self) -> None:
        """The events that would end them have been taken away."""
        self._stacks.clear()

    def _cell_of(self, result: Any) -> _Cell | None:
        # An empty cell ends without having begun, and a cancelled one has no result.
        ended = (
            cell for cell in reversed(self._stack) if result is None or result.info is cell.info
        )
        return next(ended, None)

    def _end(self, stack: list[_Cell], cell: _Cell, result: Any) -> None:
        try:
            for action in cell.endings:
                action(result)
        finally:
            stack.remove(cell)
