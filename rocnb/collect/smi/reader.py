"""Reads amd-smi, as a script in a process of its own. Its argument is the library.

A line of input starts the readings and the next one ends them. They are then printed as one line
of JSON: a problem, or rows of bus address, time, metric and value.
"""

import ctypes
import json
import os
import select
import sys
import time
from collections.abc import Iterator
from typing import Any

_AMD_GPUS = 2
_VRAM = 0
_HOTSPOT, _EDGE, _CURRENT = 1, 0, 0
_UNSUPPORTED = (0xFFFF, 0xFFFFFFFF)
_ROCM_7 = 26  # the library's major version, from which power has this layout
_POWER_NOW, _POWER_AVERAGE = 2, 3
_SHORTEST_SECONDS = 0.02


class Smi:
    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        if status := self._library.amdsmi_init(ctypes.c_uint64(_AMD_GPUS)):
            raise OSError(f"amdsmi_init failed with status {status}")
        version = self._get("lib_version", ctypes.c_uint32)
        self._has_power = bool(version) and version[0] >= _ROCM_7
        self._gpus = {
            _bus_address(address[0]): gpu
            for socket in self._handles("socket_handles")
            for gpu in self._handles("processor_handles", socket)
            if (address := self._get("gpu_device_bdf", ctypes.c_uint64, gpu))
        }

    def readings(self) -> Iterator[tuple[str, int, str, int]]:
        for address, gpu in self._gpus.items():
            now = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
            power = self._get("power_info", ctypes.c_uint32, gpu) if self._has_power else []
            candidates = {
                "busy_percent": self._get("gpu_activity", ctypes.c_uint32, gpu)[:1],
                "memory_bytes": self._get("gpu_memory_usage", ctypes.c_uint64, gpu, _VRAM)[:1],
                # An MI300 has only the first of each pair, and older GPUs only the second.
                "power_watts": [watts for watts in power[_POWER_NOW : _POWER_AVERAGE + 1] if watts],
                "temperature_celsius": self._temperature(gpu, _HOTSPOT)
                or self._temperature(gpu, _EDGE),
            }
            for metric, values in candidates.items():
                for value in [value for value in values if value not in _UNSUPPORTED][:1]:
                    yield address, now, metric, value

    def _temperature(self, gpu: Any, sensor: int) -> list[int]:
        return self._get("temp_metric", ctypes.c_int64, gpu, sensor, _CURRENT)[:1]

    def _get(self, what: str, word: Any, *arguments: Any) -> list[int]:
        """The first words of the result, which has room for any release's. Empty on failure."""
        result = (word * 256)()
        failed = getattr(self._library, f"amdsmi_get_{what}")(*arguments, result)
        return [] if failed else list(result[:4])

    def _handles(self, what: str, *arguments: Any) -> list[ctypes.c_void_p]:
        function, count = getattr(self._library, f"amdsmi_get_{what}"), ctypes.c_uint32()
        function(*arguments, ctypes.byref(count), None)
        handles = (ctypes.c_void_p * count.value)()
        failed = function(*arguments, ctypes.byref(count), handles)
        return [] if failed else [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _bus_address(bits: int) -> str:
    return f"{bits >> 16:04x}:{bits >> 8 & 0xFF:02x}:{bits >> 3 & 0x1F:02x}.{bits & 7:x}"


def _read_until_told(smi: Smi) -> list[tuple[str, int, str, int]]:
    """Ever more seldom, so that a long run has few."""
    rows, began = list(smi.readings()), time.monotonic()
    while not select.select([0], [], [], max(_SHORTEST_SECONDS, (time.monotonic() - began) / 500))[
        0
    ]:
        rows += smi.readings()
    return rows


def main(path: str) -> None:
    # The library may print.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        smi, problem = Smi(path), ""
    except (OSError, AttributeError) as error:
        smi, problem = None, str(error)
    while os.read(0, 1):
        answer = _read_until_told(smi) if smi else problem
        if not os.read(0, 1):
            return
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
