"""Charts as images, drawn offline by vl-convert in a process of its own.

Its JavaScript engine aborts where address space is limited, as it is on many clusters, and that
must not take the user's kernel with it. The process stays, since only its first chart is slow.
"""

import atexit
import contextlib
import json
import logging
import os
import select
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

_TIMEOUT_SECONDS = 30
_log = logging.getLogger("rocnb")

# Neither the working folder nor the painter's own may shadow a module that it imports.
_RUN_FILE = (
    "import sys; sys.path = [*filter(None, sys.path)]; "
    "import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"
)


class _Painter:
    _process: "subprocess.Popen[bytes] | None"

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)
        atexit.register(self._stop)

    def start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._process is None:
                # The collector's own variables would profile the painter too.
                environment = {
                    name: value
                    for name, value in os.environ.items()
                    if not name.startswith(("ROCP", "ROCNB", "LD_PRELOAD"))
                }
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _RUN_FILE, str(Path(__file__).with_name("painter.py"))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=environment | {"ROCNB_LAUNCH": ""},
                    start_new_session=True,
                )
            return self._process

    def paint(self, spec: dict[str, Any]) -> str | None:
        with self._lock:
            answer = b""
            try:
                process = self.start()
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.write(json.dumps(spec).encode() + b"\n")
                process.stdin.flush()
                waiting = select.poll()
                waiting.register(process.stdout, select.POLLIN)
                if waiting.poll(_TIMEOUT_SECONDS * 1000):
                    answer = process.stdout.readline()
            except OSError as error:
                _log.debug("The chart painter failed: %s", error)
            finally:
                # After an interrupt too: a late answer would be taken for the next chart's.
                if not answer.endswith(b"\n"):
                    self._stop()
            return answer.decode().strip() if answer.endswith(b"\n") else None

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _forget(self) -> None:
        self._lock = threading.RLock()
        self._process = None


_painter = _Painter()


def warm_up() -> None:
    """Lets the painter start while the rest of a result is being made."""
    with contextlib.suppress(OSError):
        _painter.start()


def picture(spec: dict[str, Any]) -> str | None:
    """A Vega-Lite chart as a data URL, or None where it cannot be drawn."""
    return _painter.paint(spec)
