"""A native program's own functions, which uftrace patches as the program starts."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rocnb import _native
from rocnb.capture.names import kernel_name
from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.calls import TracedCalls
from rocnb.collect.host.symbols import Binary, Symbols
from rocnb.errors import OptionError

_PYTHON = re.compile(r"(^|[/\s])python[\d.]*(\s|$)")
_FOREVER = 2**63 - 1
_MOST_NAMES = 5


def runs_python(command: Sequence[str]) -> bool:
    """Python's functions are counted by the collector itself."""
    try:
        with open(shutil.which(command[0]) or "", errors="replace") as program:
            first_line = program.readline(256)
    except OSError:
        first_line = ""
    words = [*command, first_line * first_line.startswith("#!")]
    return any(_PYTHON.search(word) for word in words if not os.path.isdir(word))


class FunctionTracer:
    def __init__(self, folder: Path, min_size: int) -> None:
        if not (program := shutil.which("uftrace")):
            raise OptionError(
                "--functions on a native program needs uftrace, which is not on PATH.",
                "Install it (apt install uftrace), or use --sample.",
            )
        self._program, self._min_size = program, min_size
        self._data, self._log = folder / "uftrace", folder / "uftrace.log"

    def command(self, words: Sequence[str]) -> list[str]:
        return [
            *(self._program, "record", "--force", "--patch=.", "--unpatch=.@python"),
            *("--no-libcall", "--no-event", "--no-sched", "--clock=boot", "--demangle=no"),
            *(f"--data={self._data}", f"--logfile={self._log}", "--debug-domain=dynamic:2"),
            *([f"--size-filter={self._min_size}"] if self._min_size else []),
            *("--", *words),
        ]

    def program_status(self) -> int | None:
        """uftrace's own exit status says only whether the program failed."""
        status = re.search(r"exit_status:(\d+)", _text(self._data / "info"))
        return os.waitstatus_to_exitcode(int(status[1])) if status else None

    def read(
        self, recording: Recording, pid: int, pauses: list[tuple[int, int]], symbols: Symbols
    ) -> tuple[dict[int, TracedCalls], list[str]]:
        """The calls of each thread of one process, and notes on what is missing."""
        programs = recording.rows("program")
        if not programs or programs[0]["has_python"]:
            return {}, []
        program, status = programs[0], recording.rows("status")[-1]
        binary = symbols.binary(program["file"])
        tasks = _text(self._data / "task.txt")
        within = status["start_ns"], _next_exec(tasks, pid, status["start_ns"], program["forked"])
        traced: dict[int, TracedCalls] = {}
        notes = list(self._unpatched(binary))
        threads = {pid, *map(int, re.findall(rf"^TASK .* tid=(\d+) pid={pid}$", tasks, re.M))}
        for thread in sorted(threads):
            file = os.fsencode(self._data / f"{thread}.dat")
            nodes, complete, flattened = _native.fold_function_trace(
                file, within, status["end_ns"], pauses
            )
            if nodes:
                traced[thread] = _named(nodes, binary, program["bias"])
            if flattened:
                notes.append(f"{flattened} Raise --min-function-size.")
            if not complete:
                notes.append(
                    "Some calls are missing from the counts: uftrace lost records, or calls "
                    "nested over 1,023 deep. Raise --min-function-size."
                )
        return traced, notes

    def _unpatched(self, binary: Binary) -> Iterator[str]:
        log, name = _text(self._log), Path(binary.path).name
        patched = set(re.findall(r"patch \w+ func: (\S+)", log))
        functions = binary.functions()
        if not any(function.name == "main" for function in functions):
            return
        covered = {function.start for function in functions if function.name in patched}
        missed = {
            function.start: kernel_name(function.name)
            for function in functions
            if function.size >= self._min_size
            and function.start not in covered
            and not re.match(r"_start$|_init$|_fini$|__libc_csu_|_dl_|.*\.cold", function.name)
        }
        if covered and missed:
            listed = ", ".join(f"`{function}`" for function in list(missed.values())[:_MOST_NAMES])
            yield (
                f"{len(missed)} functions of {name} are too short or too odd to be patched, "
                f"and count as part of their callers: {listed}"
                f"{' and others' * (len(missed) > _MOST_NAMES)}. Compiling with "
                "-fpatchable-function-entry=5 makes room."
            )


def _named(nodes: list[tuple[int, int, int, int]], binary: Binary, bias: int) -> list[Any]:
    addresses = {address - bias for _, address, _, _ in nodes}
    starts = [symbol.start if (symbol := binary.symbol_at(one)) else one for one in addresses]
    locations = dict(zip(addresses, binary.locations(starts), strict=True))
    return [(parent, locations[address - bias], *totals) for parent, address, *totals in nodes]


def _next_exec(tasks: str, pid: int, start_ns: int, forked: bool) -> int:
    """Each program that a process becomes is a session of uftrace's, begun just after our own."""
    sessions = re.findall(rf"^SESS timestamp=(\d+)\.(\d+) pid={pid} ", tasks, re.M)
    times = sorted(int(seconds) * 10**9 + int(rest) for seconds, rest in sessions)
    later = [time for time in times if time >= start_ns][0 if forked else 1 :]
    return later[0] if later else _FOREVER


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""
