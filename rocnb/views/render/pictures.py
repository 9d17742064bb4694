"""Charts as images, drawn offline by vl-convert in a process of its own.

Its JavaScript engine aborts where address space is limited, as it is on many clusters, and that
must not take the user's kernel with it. The process is kept, since only its first chart is slow.
"""

import atexit
import contextlib
import json
import logging
import os
import select
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rocnb.processes import unprofiled_environment

Pictures = dict[str, str]  # data URLs, by name

_TIMEOUT_SECONDS = 30
_log = logging.getLogger("rocnb")

# Neither the working folder nor the painter's own may shadow a module that it imports.
_RUN_FILE = (
    "import sys; sys.path = [*filter(None, sys.path)]; "
    "import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)

# A painting takes its process from here and puts it back, so no two share one.
_idle: "list[subprocess.Popen[bytes]]" = []


class Painting:
    """Vega-Lite charts that are being drawn. One that cannot be drawn is left out."""

    def __init__(self, specs: Mapping[str, Any]) -> None:
        self._pictures: Pictures = {}
        self._process = _painter() if specs else None
        self._unsent = json.dumps(specs).encode() + b"\n"
        with contextlib.suppress(OSError):  # a full pipe or a dead painter, which `wait` sees to
            self._send()

    def wait(self) -> Pictures:
        if (process := self._process) is None:
            return self._pictures
        answer = b""
        try:
            assert process.stdout is not None
            while self._unsent and _is_ready(process.stdin, select.POLLOUT):
                self._send()
            if not self._unsent and _is_ready(process.stdout, select.POLLIN):
                answer = process.stdout.readline()
        except OSError as error:
            _log.debug("The chart painter failed: %s", error)
        finally:
            self._process = None
            if answered := answer.endswith(b"\n"):
                self._pictures = json.loads(answer)
            # One that has not answered must go: a late answer would be taken for the next one.
            if answered and not _idle:
                _idle.append(process)
            else:
                _stop(process)
        return self._pictures

    def cancel(self) -> None:
        if process := self._process:
            process.kill()

    def _send(self) -> None:
        if self._process and self._process.stdin:
            self._unsent = self._unsent[os.write(self._process.stdin.fileno(), self._unsent) :]


def warm_up() -> None:
    """Lets the painter start while the rest of a result is being made."""
    if process := _painter():
        _idle.append(process)


def _painter() -> "subprocess.Popen[bytes] | None":
    with contextlib.suppress(IndexError):
        while (process := _idle.pop()).poll() is not None:
            _stop(process)
        return process
    try:
        process = subprocess.Popen(
            [sys.executable, "-c", _RUN_FILE, str(Path(__file__).with_name("painter.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=unprofiled_environment(),
            start_new_session=True,
        )
    except OSError as error:
        _log.debug("The chart painter did not start: %s", error)
        return None
    assert process.stdin is not None
    os.set_blocking(process.stdin.fileno(), False)
    return process


def _is_ready(pipe: Any, event: int) -> bool:
    waiting = select.poll()
    waiting.register(pipe, event)
    return bool(waiting.poll(_TIMEOUT_SECONDS * 1000))


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _stop(_idle.pop())


os.register_at_fork(after_in_child=_idle.clear)
