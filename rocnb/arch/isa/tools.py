"""Finds the vendors' compilers and disassemblers, and runs them."""

import contextlib
import importlib.util
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

from rocnb import _native
from rocnb.processes import unprofiled_environment

Command = Sequence[str | Path]
# Called often during slow work. It shows progress, and raises KeyboardInterrupt to stop the work.
Tick = Callable[[], None]

_TIMEOUT_SECONDS = 120


def llvm_tool(rocm: Path, name: str) -> Path | None:
    places = (rocm / folder / name for folder in ("lib/llvm/bin", "llvm/bin"))
    return next((place for place in places if os.access(place, os.X_OK)), None)


def rocm_roots() -> list[Path]:
    """The ROCm installations, best first: the loaded runtime's has the matching compiler."""
    names = ("libamdhip64.so", "libhsa-runtime64.so", "librocprofiler-sdk.so")
    roots = [Path(path).parents[1] for name in names for path in _native.loaded_libraries(name)]
    roots += [Path(named) for named in [os.environ.get("ROCM_PATH")] if named]
    return list(dict.fromkeys([*roots, *package_folders("_rocm_sdk_core"), Path("/opt/rocm")]))


def package_folders(name: str) -> list[Path]:
    """Where a Python package is installed, found without importing it."""
    found = importlib.util.find_spec(name)
    return [Path(folder) for folder in (found and found.submodule_search_locations) or ()]


@contextlib.contextmanager
def output_of(command: Command, given: bytes | memoryview, tick: Tick) -> Iterator[IO[bytes]]:
    """Runs a tool on a file that holds `given`. Yields its output, which is empty if it failed.

    The tool is a process of its own, because a second LLVM in the notebook can crash Triton.
    """
    with tempfile.NamedTemporaryFile(prefix="rocnb-") as file, tempfile.TemporaryFile() as output:
        file.write(given)
        file.flush()
        status = _run([*command, file.name], output, tick)
        # Jupyter's Stop button and Ctrl-C signal the whole process group.
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        tick()
        output.seek(0)
        if status:
            output.truncate()
        yield output


def _run(command: Command, output: IO[bytes], tick: Tick) -> int:
    deadline, null = time.monotonic() + _TIMEOUT_SECONDS, subprocess.DEVNULL
    try:
        tool = subprocess.Popen(
            command, stdin=null, stdout=output, stderr=null, env=unprofiled_environment()
        )
    except OSError:
        return 1
    try:
        while time.monotonic() < deadline:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return tool.wait(0.01)
            tick()
    finally:
        tool.kill()
        tool.wait()
    return 1
