"""`rocnb doctor --self-test`: profile a kernel whose right answers are known."""

import importlib.metadata
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from rocnb import hip
from rocnb.devices import markers
from rocnb.devices.arming import arm
from rocnb.devices.diagnosis import Check, Report
from rocnb.errors import RocnbError
from rocnb.hip.device import hip_device
from rocnb.job import Profiling
from rocnb.options import PC_SAMPLING, Options
from rocnb.result import Profile

_SOURCE = """extern "C" __global__ void chase(const int* next, int* out) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < 16; ++step)
    at = next[at];
  out[threadIdx.x] = at;
}
"""
_LOAD_LINE = 4
_BLOCKS, _THREADS, _LAUNCHES = 1 << 16, 256, 100
_REPORT_IT = "Please report this, with the whole of this output."
_SAMPLERS = {"rocr": "Through ROCr, for each cell", "sdk": "Through the SDK"}
# A fault in the runtime can hang a process that samples, so each sampler gets one of its own.
SAMPLER_SECONDS = 60


class _Failed(Exception):
    pass


def tested(report: Report) -> Report:
    versions = f"rocnb {importlib.metadata.version('rocnb')}, Python {platform.python_version()}, "
    versions += f"Linux {platform.release()}."
    checks = [Check("Versions", "ok", versions), *report.checks]
    if report.ok:
        checks += _checks()
    return Report(report.device, tuple(checks))


def _checks() -> Iterator[Check]:
    test = _SelfTest()
    steps = {"Compiling": test.compiling, "Tracing": test.tracing, "Regions": test.regions}
    checks = list(_run(steps))
    yield from checks
    if checks[0].status != "ok":
        return
    try:
        samplers = hip_device().samplers()
    except RocnbError as error:
        yield Check("Sampling", "warning", f"Skipped. {error.cause}", error.remedy)
        return
    for sampler in samplers:
        for check in _sampler_checks(sampler):
            yield replace(check, detail=f"{_SAMPLERS[sampler]}: {check.detail}")


def _sampler_checks(sampler: str) -> list[Check]:
    command = [sys.executable, "-m", __name__, hip_device().kind, sampler]
    remedy = _REPORT_IT
    if sampler == "rocr":
        remedy = f'If the SDK\'s sampler works, begin with rocnb.arm(sampler="sdk"). {remedy}'
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        output, errors = child.communicate(timeout=SAMPLER_SECONDS)
    except subprocess.TimeoutExpired:
        return [Check("Sampling", "problem", f"No answer in {SAMPLER_SECONDS} s.", remedy)]
    finally:
        # Not waited for, since a process that is stuck in the driver may never end.
        child.kill()
    if child.returncode:
        detail = f"The process ended with status {child.returncode}. {errors[-300:].strip()}"
        return [Check("Sampling", "problem", detail, remedy)]
    checks = msgspec.json.decode(output.splitlines()[-1], type=list[Check])
    return [replace(one, remedy=remedy) if one.remedy == _REPORT_IT else one for one in checks]


def _test_sampler(device: str, sampler: str) -> None:
    test = _SelfTest()

    def sample() -> str:
        arm(device, sampler="sdk" if sampler == "sdk" else None)
        test.compiling()
        return test.sampling()

    print(msgspec.json.encode(list(_run({"Sampling": sample, "Lines": test.lines}))).decode())


def _run(steps: dict[str, Callable[[], str]]) -> Iterator[Check]:
    for name, step in steps.items():
        try:
            yield Check(name, "ok", step())
        except _Failed as failure:
            yield Check(name, "problem", str(failure), _REPORT_IT)
        except RocnbError as error:
            yield Check.of_error(name, "problem", error)
            return


def _profile(**options: Any) -> Profiling:
    """With none of the defaults that the user's variables give."""
    return Profiling(Options(**options))


def _expect(holds: object, detail: str, profile: Profile) -> str:
    if not holds:
        raise _Failed(" ".join((detail, *profile.completeness.notes)))
    return detail


class _SelfTest:
    def compiling(self) -> str:
        count = _BLOCKS * _THREADS
        self._kernel = hip.compile(_SOURCE).chase
        # An odd factor permutes a power of two, and sends neighbours far apart.
        self._next = hip.array(np.arange(count) * 1_000_003 % count, "int32")
        self._out = hip.empty(_THREADS, "int32")
        self._launch(1)
        hip.synchronize()
        return "A kernel compiles and launches."

    def tracing(self) -> str:
        began = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        with _profile() as p:
            self._launch(_LAUNCHES)
        ended = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        own = p.dispatches.query("kernel == 'chase'")
        in_time = own.query(f"{began} < start_ns < end_ns < {ended}")
        detail = (
            f"{len(own)} of {_LAUNCHES} launches recorded, {len(in_time)} within the host's clock."
        )
        return _expect(len(in_time) == len(own) == _LAUNCHES, detail, p)

    def regions(self) -> str:
        with _profile(regions=("kept",)) as p:
            self._launch(1)
            with markers.region("kept"):
                self._launch(2)
                markers.pause()
                self._launch(4)
                markers.resume()
            self._launch(8)
        kept = p.completeness.recorded
        return _expect(kept == 2, f"{kept} of 15 launches kept, where 2 are selected.", p)

    def sampling(self) -> str:
        with _profile(block=(PC_SAMPLING,)) as self._sampled:
            self._launch(_LAUNCHES)
        p = self._sampled
        counted, method = p.completeness, p.capture.metadata.sampling_method
        placed = counted.samples - counted.unattributed_samples
        detail = f"{counted.samples:,} {method} samples, {placed:,} with a kernel and instruction."
        return _expect(placed > 0.9 * counted.samples, detail, p)

    def lines(self) -> str:
        p = self._sampled
        lines = p.lines.dropna(subset="line")
        _expect(len(lines), "No sample has a source line.", p)
        hottest = lines.sort_values(["caused", "count"], na_position="first")["line"].iloc[-1]
        detail = f"Most waiting is charged to line {hottest}; the load is on line {_LOAD_LINE}."
        return _expect(hottest == _LOAD_LINE, detail, p)

    def _launch(self, times: int) -> None:
        for _ in range(times):
            self._kernel[_BLOCKS, _THREADS](self._next, self._out)


if __name__ == "__main__":
    _test_sampler(*sys.argv[1:])
