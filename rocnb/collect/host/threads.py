"""The names of a notebook's threads, and which of them are the notebook's own."""

import functools
import threading
from collections.abc import Callable

_TOOLS = ("ipykernel", "IPython", "debugpy", "pydevd", "_pydev", "rocnb.")


class PythonThreads:
    """Python's names are unknown to the kernel, and gone once a thread has ended."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.of_tools: set[int] = set()
        self._restore: Callable[[], None] = lambda: None

    def watch(self) -> None:
        self._note_all()
        original, watching = threading.Thread.start, True

        @functools.wraps(original)
        def start(thread: threading.Thread) -> None:
            of_tool = _is_tools(thread)
            original(thread)
            if watching:
                self._note(thread, of_tool)

        def restore() -> None:
            nonlocal watching
            watching = False
            if threading.Thread.start is start:
                threading.Thread.start = original  # type: ignore[method-assign]

        threading.Thread.start = start  # type: ignore[method-assign, assignment]
        self._restore = restore

    def stop(self) -> None:
        self._restore()
        self._note_all()

    def _note_all(self) -> None:
        for thread in threading.enumerate():
            self._note(thread, _is_tools(thread))

    def _note(self, thread: threading.Thread, of_tool: bool) -> None:
        if thread.native_id is not None:
            self.names[thread.native_id] = thread.name.encode(errors="backslashreplace").decode()
            if of_tool:
                self.of_tools.add(thread.native_id)


def _is_tools(thread: threading.Thread) -> bool:
    target = getattr(thread, "_target", None)
    modules = type(thread).__module__, getattr(target, "__module__", None) or ""
    # A subshell runs the user's cells.
    return any(module.startswith(_TOOLS) and "subshell" not in module for module in modules)
