"""`%%rocprof`, `%rocprof` and `%%hip`."""

import ast
import contextlib
import functools
import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.display import display

from rocnb import api
from rocnb.errors import OptionError, RocnbError
from rocnb.notebook.cells import RunningCells, show_magic_as_comment
from rocnb.notebook.progress import ProgressLine
from rocnb.notebook.runs import Runs
from rocnb.options import Options, parse_line
from rocnb.progress import reporting_to

if TYPE_CHECKING:
    from rocnb.result import Profile


@contextlib.contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except RocnbError as error:
        raise UsageError(str(error)) from None


class Magics:
    def __init__(self, shell: Any, cells: RunningCells, runs: Runs) -> None:
        self._shell, self._cells, self._runs = shell, cells, runs

    def begin_cell(self, line: str) -> None:
        """What the first line of a `%%rocprof` cell is rewritten to."""
        show_magic_as_comment(sys._getframe(1).f_code.co_filename, line)
        if self._cells.current is None:
            raise UsageError("%%rocprof needs a visible cell. Here, use `with rocnb.profile():`.")
        with _as_usage_error():
            profiling, progress = self._start(self._cell_keywords(line))
        self._cells.at_end(functools.partial(self._end_cell, profiling, progress))

    def rocprof(self, line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        with _as_usage_error():
            if cell is not None:
                keywords, code = self._cell_keywords(line), cell
            else:
                keywords, code = parse_line(line)
            if not code.strip():
                raise OptionError(
                    "There is nothing to profile. Give a statement, or use %%rocprof on a cell."
                )
        body, last = self._compile(code)
        with _as_usage_error():
            profiling, progress = self._start(keywords)
        try:
            exec(body, self._shell.user_global_ns, local_ns)
            return eval(last, self._shell.user_global_ns, local_ns)
        finally:
            with _as_usage_error():
                self._finish(profiling, progress)

    def hip(self, line: str, cell: str) -> None:
        """Compile the cell's HIP kernels into a variable: `%%hip NAME [compiler flags]`."""
        from rocnb.hip import compile

        name, _, flags = line.strip().partition(" ")
        if not name.isidentifier():
            raise UsageError("%%hip needs the name of a variable for its kernels: %%hip kernels")
        try:
            words = shlex.split(flags)
        except ValueError as error:
            raise UsageError(f"The compiler flags do not parse: {error}.") from None
        # As typed, with any blank lines above the magic, so that line numbers are the editor's.
        typed = getattr(self._cells.current, "raw_cell", "")
        above = (
            typed[: len(typed) - len(typed.lstrip())] if typed.lstrip().startswith("%%hip") else ""
        )
        whole = f"{above}%%hip {line}\n{cell}"
        number = self._shell.displayhook.prompt_count
        filename = self._shell.compile.cache(whole, number, raw_code=typed if above else whole)
        try:
            self._shell.user_ns[name] = compile(
                cell, flags=words, filename=filename, first_line=above.count("\n") + 2
            )
        except RocnbError as error:
            raise UsageError(str(error).replace(filename, f"Cell [{number}]")) from None

    def _cell_keywords(self, line: str) -> dict[str, Any]:
        keywords, rest = parse_line(line)
        if rest and not rest.startswith("#"):
            raise OptionError(
                f"%%rocprof does not understand {rest!r}. Lists take commas, and code goes on "
                "the lines below."
            )
        return keywords

    def _compile(self, code: str) -> tuple[Any, Any]:
        """The statements, and the last one apart if it has a value."""
        source = self._shell.transform_cell(code)
        filename = self._shell.compile.cache(source, self._shell.displayhook.prompt_count)
        tree = self._shell.transform_ast(ast.parse(source, filename))
        last: ast.expr = ast.Constant(None)
        if tree.body and isinstance(tree.body[-1], ast.Expr):
            last = tree.body.pop().value
        value = ast.fix_missing_locations(ast.Expression(last))
        return self._shell.compile(tree, filename, "exec"), self._shell.compile(
            value, filename, "eval"
        )

    def _start(self, keywords: dict[str, Any]) -> tuple[api.Profiling, ProgressLine]:
        options = Options.from_keywords("cell", keywords, in_magic=True)
        progress = ProgressLine(in_terminal=not hasattr(self._shell, "kernel"))
        with reporting_to(progress):
            profiling = api.Profiling(options)
        progress.restart()
        try:
            profiling.__enter__()
        finally:
            progress.clear()
        return profiling, progress

    def _finish(self, profiling: api.Profiling, progress: ProgressLine) -> None:
        progress.restart()
        try:
            profiling.__exit__(None, None, None)
        finally:
            progress.clear()
            if profiling.profile.finished:
                self._present(profiling.profile)

    def _end_cell(self, profiling: api.Profiling, progress: ProgressLine, result: Any) -> None:
        try:
            with _as_usage_error():
                self._finish(profiling, progress)
        except (UsageError, KeyboardInterrupt) as error:
            # IPython only logs what an event handler raises, and Run All would go on.
            if result is not None and result.success:
                result.error_in_exec = error
                self._shell.showtraceback()
            elif isinstance(error, UsageError):
                self._shell.show_usage_error(error)

    def _present(self, profile: "Profile") -> None:
        if profile.options.out:
            self._shell.user_ns[profile.options.out] = profile
        cell_id = getattr(self._cells.current, "cell_id", None)
        self._runs.add(profile, self._shell.displayhook.prompt_count, cell_id)
        if not profile.options.quiet:
            display(profile)  # type: ignore[no-untyped-call]
