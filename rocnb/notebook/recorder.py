"""Profiles that the sidebar starts: of the next run of a cell, or of the cell that is running."""

import ast
import asyncio
import contextlib
import shlex
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError

from rocnb import job
from rocnb.errors import RocnbError
from rocnb.interrupts import interrupted_by, postponed_interrupt
from rocnb.notebook.cells import BEGIN, cell_number, when_code_ends
from rocnb.notebook.runs import Run, Runs
from rocnb.notebook.showing import show
from rocnb.options import Options, flag_of
from rocnb.progress import working

if TYPE_CHECKING:
    from rocnb.result import Profile


class Recorder(ast.NodeTransformer):
    """A recording ends with its cell at the latest, and its result then stands under that cell."""

    def __init__(self, shell: Any, runs: Runs) -> None:
        self._shell, self._runs = shell, runs
        self._lock = threading.RLock()
        self._next: tuple[str, str] | None = None  # a line of options, and the cell's id
        self._begin: str | None = None  # code to put at the top of the cell that is starting
        self._open: job.Profiling | None = None
        self._interrupted = threading.Event()  # for a request that waits for the GPU
        # The message that started the latest cell. The one that loads rocnb may itself run long.
        self._request: Any = getattr(shell, "parent_header", None) or {}
        self._cell_id: str | None = self._request.get("metadata", {}).get("cellId")
        self.running: bool = self._request.get("content", {}).get("store_history", False)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        shell.ast_transformers.append(self)
        job.listeners.append(self._list)

    @property
    def recording(self) -> bool:
        return self._open is not None

    def close(self) -> None:
        self._shell.events.unregister("pre_run_cell", self._before_cell)
        self._shell.events.unregister("post_run_cell", self._after_cell)
        self._shell.ast_transformers.remove(self)
        job.listeners.remove(self._list)
        if self.recording:
            self.stop()

    def profile_next(self, options: dict[str, Any], cell_id: str) -> None:
        words = []
        for name, value in options.items():
            words += [flag_of(name)] if value is True else [flag_of(name), ",".join(value)]
        self._next = shlex.join(words), cell_id

    def cancel_next(self, cell_id: str) -> None:
        with self._lock:
            if self._next and self._next[1] == cell_id:
                self._next = None

    def start(self, options: dict[str, Any]) -> None:
        with self._lock, interrupted_by(self._interrupted):
            if not self.running:
                raise RocnbError("No cell is running.", "Run one, or profile the selected cell.")
            profiling = job.Profiling(Options.from_keywords("cell", options))
            profiling.__enter__()
            self._open = profiling
            self._undo = when_code_ends(self._shell, None, profiling.close)

    def stop(self) -> Run:
        with self._lock, interrupted_by(self._interrupted):
            if self._open is None:
                raise RocnbError("Nothing is being recorded.", "The cell may have ended already.")
            return self._list(self._finish(self._open, None))

    def _finish(self, profiling: job.Profiling, error: BaseException | None) -> "Profile":
        self._open = None
        self._undo()
        try:
            profiling.__exit__(error and type(error), error, None)
        except KeyboardInterrupt:  # it has only ended the wait for the GPU
            profiling.finish(failed=True)
        if not profiling.profile.finished:
            raise RocnbError("The recording was interrupted as it was read.", "Record it again.")
        return profiling.profile

    def _list(self, profile: "Profile") -> Run:
        return self._runs.add(profile, cell_number(self._shell), self._cell_id)

    @contextlib.contextmanager
    def unnoticed(self) -> Iterator[None]:
        """Undoes what a request on a subshell does to the cell.

        The kernel sends the output of threads and of native code to its newest request, where
        nobody sees it. Afterwards it reports itself idle, and a server may cull it then.
        """

        def report_busy() -> None:
            with self._lock:
                if self.running:
                    kernel = self._shell.kernel
                    status = {"execution_state": "busy"}
                    kernel.session.send(kernel.iopub_socket, "status", status, self._request)

        with self._lock:
            if request := self._request:
                self._shell.set_parent(request)
        yield
        if request:
            asyncio.get_running_loop().call_soon(report_busy)

    def visit_Module(self, node: ast.Module) -> ast.Module:
        """What `%%rocprof` does, with the cell's text and line numbers left alone."""
        begin, self._begin = self._begin, None
        if begin:
            node.body[:0] = ast.parse(begin).body
        return node

    def _before_cell(self, info: Any) -> None:
        if not info.store_history:
            return
        with self._lock:
            self.running, self._cell_id = True, info.cell_id
            self._interrupted.clear()
            self._request = getattr(self._shell, "parent_header", {})
            if self._request:
                # A request of the sidebar's may have arrived since the cell's own.
                self._shell.set_parent(self._request)
            if self._next and self._next[1] == info.cell_id:
                self._begin = f"get_ipython().{BEGIN}({self._next[0]!r})"
                self._next = None

    def _after_cell(self, result: Any) -> None:
        if result and not result.info.store_history:
            return
        error = result and result.error_in_exec
        if result is None or isinstance(error, KeyboardInterrupt):
            self._interrupted.set()
        # IPython would print an interrupt that left this handler, with its own frames.
        with (
            contextlib.suppress(KeyboardInterrupt),
            interrupted_by(self._interrupted),
            postponed_interrupt(),
            self._lock,  # a request of the sidebar's keeps it for as long as it waits for the GPU
        ):
            self.running, self._begin = False, None
        with contextlib.suppress(KeyboardInterrupt), self._lock:
            try:
                if self._open:
                    with working("Waiting for the GPU"):
                        run = self._list(self._finish(self._open, error))
                    show(self._shell, run.profile)
            except RocnbError as failure:
                self._shell.show_usage_error(UsageError(str(failure)))
