"""What the host side does around a profiled cell."""

import sys
from collections.abc import Iterator

from rocnb import _native
from rocnb.capture import Capture
from rocnb.capture.columns import matching
from rocnb.collect.decode.recording import Recording
from rocnb.collect.host.assemble import Extras, with_host
from rocnb.collect.host.overhead import with_estimate
from rocnb.collect.host.symbols import Symbols
from rocnb.collect.host.threads import PythonThreads
from rocnb.collect.smi.readings import GpuMonitor
from rocnb.devices.device import Device
from rocnb.errors import OptionError
from rocnb.options import Options


class CellProbes:
    def __init__(self, options: Options, device: Device) -> None:
        self._options, self._device = options, device
        self._threads, self._monitor = PythonThreads(), GpuMonitor(device)
        self._python_events = 0

    def check(self) -> None:
        """Raise, before anything starts, for what cannot be honoured."""
        if self._options.functions and sys.getprofile() is not None:
            raise OptionError(
                "--functions needs Python's profile function, which another profiler holds.",
                "Stop that one, or use --sample.",
            )

    def start(self) -> None:
        """The session has just started."""
        options = self._options
        self._monitor.start()
        if options.stack_rate(self._device.has_gpu) or options.threads or options.functions:
            self._threads.watch()
        if options.functions:
            _native.start_counting_python_calls()

    def stop(self) -> None:
        """The session is about to close. Any thread may call this."""
        if self._options.functions:
            self._python_events = _native.stop_counting_python_calls()
        self._threads.stop()
        self._monitor.stop()

    def add_to(self, capture: Capture, recording: Recording) -> Capture:
        extras = Extras(self._threads.names, self._threads.of_tools)
        capture = self._monitor.add_to(
            with_host(capture, recording, self._options, Symbols(), extras)
        )
        if self._options.overhead:
            capture = with_estimate(
                capture, recording, self._options, self._device, self._python_events
            )
        return capture


def host_notes(capture: Capture, options: Options, device: Device) -> Iterator[str]:
    """What a whole run, of any number of processes, did not find."""
    sampled = options.stack_rate(device.has_gpu) > 0
    if sampled and capture["host_samples"].empty and not options.sample_threads:
        yield (
            "No stacks were sampled: the code ended between the sampler's ticks. Repeat it, or "
            "raise --sample-hz."
        )
    of_threads = matching(capture.arrays["calls"]["function"], r"^pthread_|^start_thread$")
    if options.threads and not of_threads.any():
        yield "--threads saw no pthread call. It cannot see those of statically linked code."
    if options.functions and of_threads.all():
        yield (
            "--functions saw no call. It counts Python functions outside installed packages, and "
            "the functions of a native program that is not stripped."
        )
