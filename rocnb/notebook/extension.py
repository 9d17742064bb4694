"""`%load_ext rocnb`. Unloading removes the magics; the collector stays, as ROCm requires."""

import sys
from collections.abc import Callable
from typing import Any

from IPython.core.magic import needs_local_scope, no_var_expand

from rocnb import progress
from rocnb.api import inspect
from rocnb.devices.arming import armed_device, current_device
from rocnb.errors import RocnbError
from rocnb.notebook import sidebar
from rocnb.notebook.cells import BEGIN, INNER, Rewriter, RunningCells
from rocnb.notebook.hip_magic import compile_cell
from rocnb.notebook.magics import Magics
from rocnb.notebook.progress import ProgressLine
from rocnb.notebook.runs import Runs
from rocnb.options import help_text

USAGE = """\
%%rocprof [options]             this cell
%rocprof [options] statement    one statement
%rocprof [options] -- ./app     a program
%rocprof --attach-pid PID       a running process
%rocprof --path PATH            a saved profile, or another tool's capture"""

_TRITON_KERNEL = "triton.compiler.compiler.CompiledKernel"

_cells = RunningCells()
_rewriter = Rewriter()
_runs = Runs()
_unloading: dict[Any, Callable[[object], None]] = {}  # by shell


def load(shell: Any) -> None:
    magics = Magics(shell, _cells, _runs)

    def rocprof(line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        return magics.rocprof(line, cell, local_ns)

    def hip(line: str, cell: str) -> None:
        compile_cell(shell, _cells, line, cell)

    rocprof.__doc__ = f"Profile GPU code.\n\n{USAGE}\n\n{help_text()}"
    hip.__doc__ = compile_cell.__doc__
    shell.register_magic_function(no_var_expand(needs_local_scope(rocprof)), "line_cell")
    shell.register_magic_function(no_var_expand(hip), "cell")
    shell.display_formatter.mimebundle_formatter.for_type(_TRITON_KERNEL, _unlaunched)
    setattr(shell, BEGIN, magics.begin_cell)
    setattr(shell, INNER, magics.inner_magic)
    shell.input_transformers_cleanup.append(_rewriter)
    progress.show_with(lambda: ProgressLine(in_terminal=not hasattr(shell, "kernel")))
    if late := _unloading.pop(shell, None):
        shell.events.unregister("post_run_cell", late)
    else:
        _follow_cells(shell)
    # A problem is no reason to refuse the magics: files still open, and a profile says it again.
    try:
        device = current_device()
    except RocnbError as error:
        print(f"rocnb: {error}", file=sys.stderr)
        return
    if untraced := device.why_untraced():
        print(f"rocnb: {untraced}", file=sys.stderr)


def _unlaunched(kernel: Any) -> Any:
    """A launch returns its kernel too, and a cell that ends with one has not asked to see it."""
    if kernel.module:
        return None
    kernel._rocnb_shown = inspect(kernel)  # its page asks it for details later
    return kernel._rocnb_shown._repr_mimebundle_()


def _after_cell(_: object) -> None:
    if device := armed_device():
        device.after_cell()


def unload(shell: Any) -> None:
    def late(_: object) -> None:
        if not _cells.profiled:
            shell.events.unregister("post_run_cell", _unloading.pop(shell))
            _leave_cells(shell)

    # A running profile still ends with its cell.
    if _cells.profiled or sidebar.is_recording(shell):
        shell.events.register("post_run_cell", _unloading.setdefault(shell, late))
    else:
        _leave_cells(shell)
    progress.show_with(None)
    shell.input_transformers_cleanup.remove(_rewriter)
    shell.display_formatter.mimebundle_formatter.pop(_TRITON_KERNEL, None)
    delattr(shell, BEGIN)
    delattr(shell, INNER)
    for kind, name in (("line", "rocprof"), ("cell", "rocprof"), ("cell", "hip")):
        shell.magics_manager.magics[kind].pop(name, None)


def _follow_cells(shell: Any) -> None:
    for event, handler in (*_cells.handlers(), ("post_run_cell", _after_cell)):
        shell.events.register(event, handler)
    sidebar.register(shell, _runs)


def _leave_cells(shell: Any) -> None:
    sidebar.unregister(shell)
    for event, handler in (*_cells.handlers(), ("post_run_cell", _after_cell)):
        shell.events.unregister(event, handler)
    _cells.forget()
