"""`%%rocprof` and `%rocprof`."""

import ast
import functools
import os
import re
import shutil
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.display import display

from rocnb.errors import OptionError, RocnbError
from rocnb.job import Job
from rocnb.notebook.cells import (
    RunningCells,
    below_magic,
    cell_number,
    show_magic_as_comment,
    when_code_ends,
)
from rocnb.notebook.inner_magics import run_inner_magic
from rocnb.notebook.progress import ProgressLine
from rocnb.notebook.runs import Runs
from rocnb.notebook.showing import show
from rocnb.notebook.shown import ShownProfile
from rocnb.notebook.usage import as_usage_error, split_words
from rocnb.options import Mode, Options, flag_of, parse_line
from rocnb.progress import reporting_to

if TYPE_CHECKING:
    from rocnb.result import Profile

# Under `exec`, these see its globals but not its locals.
_SCOPES = {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda, ast.FunctionDef}


class Magics:
    def __init__(self, shell: Any, cells: RunningCells, runs: Runs) -> None:
        self._shell, self._cells, self._runs = shell, cells, runs

    def begin_cell(self, line: str) -> None:
        """What the first line of a `%%rocprof` cell is rewritten to."""
        filename = sys._getframe(1).f_code.co_filename
        show_magic_as_comment(filename, line)
        if not self._cells:
            raise UsageError("Run %load_ext rocnb in a cell of its own, before %%rocprof.")
        with as_usage_error():
            options = self._options("cell", self._cell_keywords(line))
            again = None
            if options.rerun:
                if (cell := self._cells.current) is None:
                    raise OptionError(
                        "--rerun needs a visible cell, and this one is not.", "Open it."
                    )
                again = self._runnable(below_magic(cell.raw_cell))[0]
            session = self._session(options, again, filename)
        depth = self._cells.depth

        def close(error: type[BaseException] | None) -> None:
            if self._cells.depth == depth:  # and not in a cell that this one runs
                session.close(error)

        undo = when_code_ends(self._shell, filename, close)
        self._cells.at_end(lambda _: undo())
        self._cells.at_end(functools.partial(self._end_cell, session))
        session.start()

    def inner_magic(self, text: str) -> Any:
        """What another cell magic below `%%rocprof` is rewritten to."""
        cell = sys._getframe(1)
        return run_inner_magic(self._shell, cell.f_code.co_filename, cell.f_lineno, text)

    def rocprof(self, line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        with as_usage_error():
            keywords, code = parse_line(line) if cell is None else (self._cell_keywords(line), cell)
            if cell is None and self._run_elsewhere(keywords, code):
                return None
            if not code.strip():
                raise OptionError(
                    "There is nothing to profile.",
                    "Give a statement, `-- ./app args`, --path or --attach-pid, or use %%rocprof "
                    "on a cell.",
                )
            if cell is None and self._is_command(code):
                raise OptionError("That is no Python statement.", f"To run it, write `-- {code}`.")
            options = self._options("cell", keywords)
            run, filename = self._runnable(code, local_ns)
            session = self._session(options, run, filename)
        try:
            session.start()
            value = run()
            session.finish(failed=False)
            return value
        except BaseException as error:
            session.close(type(error))
            raise
        finally:
            session.finish(failed=True)

    def _is_command(self, code: str) -> bool:
        """Whether this is a program's command line, typed without the `--` before it."""
        if re.match(r"[./~]+[A-Za-z_]", code):
            return True
        try:
            ast.parse(self._shell.transform_cell(code))
        except SyntaxError:
            return shutil.which(code.split()[0]) is not None
        return False

    def _run_elsewhere(self, keywords: dict[str, Any], rest: str) -> bool:
        """All that is not code for this kernel: a program, a process, a file, or the metrics."""
        launches = rest.split()[:1] == ["--"]
        other = next(
            (
                name
                for name in ("list_metrics", "list_counters", "attach_pid", "path")
                if name in keywords
            ),
            None,
        )
        if other and rest:
            raise OptionError(f"{flag_of(other)} runs nothing.", f"Leave out {rest!r}.")
        if other == "list_metrics":
            from rocnb.views.sections.counters.metrics import metric_list_page

            _show(metric_list_page(self._options("open", {"block": keywords.get("block")}).block))
        elif other == "list_counters":
            from rocnb.api import list_counters
            from rocnb.views.sections.counters.raw import counter_list_page

            _show(counter_list_page(list_counters()))
        elif other == "attach_pid":
            self._run_job(self._options("attach", keywords), Job.attach)
        elif other == "path":
            self._run_job(self._options("open", keywords), Job.open)
        elif launches:
            command = [os.path.expanduser(word) for word in split_words(rest, "The command")[1:]]
            self._run_job(self._options("launch", keywords), lambda job: job.launch(command))
        return bool(other or launches)

    def _run_job(self, options: Options, run: Callable[[Job], object]) -> None:
        job = Job(options)
        try:
            with self._progress_line() as line, reporting_to(line):
                run(job)
        finally:
            self._present(job.profile)

    def _options(self, mode: Mode, keywords: dict[str, Any]) -> Options:
        """A magic names its baseline and its cluster, where Python would give the objects."""
        variables = self._shell.user_ns
        if (name := keywords.get("cluster")) is not None:
            if name not in variables:
                raise OptionError(
                    f"There is no variable {name}.", "Give --cluster your Dask client's."
                )
            keywords["cluster"] = variables[name]
        if (name := keywords.get("baseline")) is not None:
            try:
                keywords["baseline"] = self._runs.find(name)
            except RocnbError:
                if name not in variables and not os.path.exists(os.path.expanduser(name)):
                    raise
                keywords["baseline"] = variables.get(name, name)
        return Options.from_keywords(mode, keywords, in_magic=True)

    def _cell_keywords(self, line: str) -> dict[str, Any]:
        keywords, rest = parse_line(line)
        if rest and not rest.startswith("#"):
            raise OptionError(
                f"%%rocprof does not understand {rest!r}.",
                "Lists take commas, and code goes on the lines below.",
            )
        return keywords

    def _runnable(self, code: str, local_ns: Any = None) -> tuple[Callable[[], Any], str]:
        """Gives a function that runs the statements and returns the last value, and their file."""
        shell = self._shell
        source = shell.transform_cell(code)
        filename = shell.compile.cache(source, shell.displayhook.prompt_count)
        if shell.should_run_async(code, transformed_cell=source):
            raise OptionError("Code with `await` needs %%rocprof on its cell, and no --rerun.")
        tree = shell.transform_ast(ast.parse(source, filename))
        kinds = set(map(type, ast.walk(tree)))
        in_function = local_ns is not None and local_ns is not shell.user_ns
        needs_locals = in_function and bool(kinds & _SCOPES) and ast.Global not in kinds
        last: ast.expr = ast.Constant(None)
        if tree.body and isinstance(tree.body[-1], ast.Expr):
            last = tree.body.pop().value
        body = shell.compile(tree, filename, "exec")
        value = shell.compile(ast.fix_missing_locations(ast.Expression(last)), filename, "eval")

        def run() -> Any:
            exec(body, shell.user_global_ns, local_ns)
            return eval(value, shell.user_global_ns, local_ns)

        def run_with_locals() -> Any:
            before = shell.user_global_ns | dict(local_ns)
            names = dict(before)
            try:
                exec(body, names)
                return eval(value, names)
            finally:
                for name, one in names.items():
                    if name not in before or before[name] is not one:
                        local_ns[name] = one

        return run_with_locals if needs_locals else run, filename

    def _progress_line(self) -> ProgressLine:
        return ProgressLine(in_terminal=not hasattr(self._shell, "kernel"))

    def _session(
        self, options: Options, again: Callable[[], Any] | None, file: str
    ) -> ShownProfile:
        return ShownProfile(options, again, file, self._progress_line(), self._present)

    def _end_cell(self, session: ShownProfile, result: Any) -> None:
        went_well = result is not None and result.success
        try:
            if result is not None and result.error_in_exec is not None:
                session.close(type(result.error_in_exec))
            session.finish(failed=not went_well)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            # IPython only logs what an event handler raises, and Run All would go on.
            if went_well:
                result.error_in_exec = error
            if went_well or not isinstance(error, KeyboardInterrupt):
                self._shell.showtraceback()

    def _present(self, profile: "Profile") -> None:
        if not profile.finished:
            return
        if profile.options.out:
            self._shell.user_ns[profile.options.out] = profile
        cell_id = getattr(self._cells.current, "cell_id", None)
        self._runs.add(profile, cell_number(self._shell), cell_id)
        if not profile.options.quiet:
            for result in filter(None, (profile.comparison, profile)):
                show(self._shell, result)


def _show(page: object) -> None:
    display(page)  # type: ignore[no-untyped-call]
