"""GPU busy, memory, power and temperature during a run, from AMD's own library.

The library is read in a process of its own. There it needs no GIL, cannot clash with PyTorch's
copy of rocm_smi, and cannot crash the kernel. That process stays, since it is slow to start.
"""

from __future__ import annotations

import atexit
import functools
import json
import os
import platform
import select
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocnb.devices.device import Device
from rocnb.devices.rocm.stack import find_library
from rocnb.processes import unprofiled_environment

if TYPE_CHECKING:
    from rocnb.capture import Capture

_PATIENCE_SECONDS = 5
_COLUMNS = ["bus_address", "time_ns", "metric", "value"]

# Readers that are not in use, by library.
_idle: dict[Path, list[subprocess.Popen[bytes]]] = {}


def _end(reader: subprocess.Popen[bytes]) -> None:
    reader.kill()
    for pipe in (reader.stdin, reader.stdout):
        assert pipe is not None
        pipe.close()


@atexit.register
def _end_idle() -> None:
    for readers in _idle.values():
        for reader in readers:
            _end(reader)
            reader.wait()


os.register_at_fork(after_in_child=_idle.clear)


@functools.cache
def _library(device: Device) -> Path | None:
    return find_library(device.smi_library) if device.smi_library else None


class GpuMonitor:
    """It does nothing where there is no amd-smi."""

    def __init__(self, device: Device) -> None:
        self._library = _library(device)
        self._reader: subprocess.Popen[bytes] | None = None
        self._answer: Any = []

    def start(self) -> None:
        if self._library is None:
            return
        try:
            waiting = _idle.setdefault(self._library, [])
            self._reader = waiting.pop() if waiting else _start_reader(self._library)
        except OSError as error:
            self._answer = f"its reader did not start ({error.strerror})"
        self._tell()

    def stop(self) -> None:
        self._tell()

    def add_to(self, capture: Capture) -> Capture:
        """For the GPUs that one process used or, if it used none, for all of them."""
        import pandas as pd

        self._collect()
        gpus, processes, metadata = capture["gpus"], capture["processes"], capture.metadata
        if gpus.empty or self._library is None or (processes["host"] != platform.node()).any():
            return capture
        if isinstance(self._answer, str):
            return capture.with_notes(f"There are no readings from amd-smi: {self._answer}.")
        used = gpus["gpu"].isin(
            pd.concat([capture[name]["gpu"] for name in ("dispatches", "copies")])
        )
        wanted = gpus[used] if used.any() else gpus
        readings = pd.DataFrame(self._answer, columns=_COLUMNS).astype({"bus_address": "str"})
        own = readings.merge(
            wanted[["process", "gpu", "bus_address"]].astype({"bus_address": "str"})
        )
        if unmatched := sorted(set(wanted["gpu"]) - set(own["gpu"])):
            capture = capture.with_notes(
                f"amd-smi has nothing at the bus address of GPU {', '.join(map(str, unmatched))}."
            )
        during = own["time_ns"].between(metadata.start_ns or 0, metadata.end_ns or 0)
        return capture.replace(gpu_metrics=own[during].drop(columns="bus_address"))

    def _tell(self) -> None:
        try:
            if self._reader and self._reader.stdin:
                self._reader.stdin.write(b"\n")
        except OSError:  # it has ended, as `_collect` will find
            pass

    def _collect(self) -> None:
        reader, self._reader = self._reader, None
        if reader is None or reader.stdout is None or self._library is None:
            return
        answer, waiting = b"", select.poll()
        waiting.register(reader.stdout, select.POLLIN)
        while not answer.endswith(b"\n") and waiting.poll(_PATIENCE_SECONDS * 1000):
            if not (piece := reader.stdout.read(1 << 20)):
                break
            answer += piece
        if answer.endswith(b"\n"):
            self._answer = json.loads(answer)
            _idle.setdefault(self._library, []).append(reader)
        else:
            self._answer = "its library crashed or hung"
            _end(reader)


def _start_reader(library: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("reader.py"), library],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env=unprofiled_environment(),
        start_new_session=True,
    )
