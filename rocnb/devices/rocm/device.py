"""An AMD GPU, or the simulated device, behind rocprofiler-sdk."""

import contextlib
import ctypes
import os
import re
from dataclasses import dataclass
from pathlib import Path

from rocnb import _native
from rocnb.devices.device import Device, Settings, check_gpu_ids, native_errors
from rocnb.devices.rocm import registry, sampling
from rocnb.devices.rocm.hip_library import Hip, load_hip
from rocnb.devices.rocm.stack import HIP, ROCTX, Stack, check_single_copies
from rocnb.errors import DeviceError
from rocnb.options import Options

COUNTER_DEFINITIONS = Path(__file__).with_name("counters.yaml")
START_EARLIER = (
    "Restart the kernel and run %load_ext rocnb first, or use the kernel that "
    "`rocnb install-kernel` adds. `%rocprof -- python script.py` works without a restart."
)


@dataclass(frozen=True)
class SamplingChoice:
    enabled: bool = True
    method: str | None = None
    interval: int | None = None


class RocmDevice(Device):
    def __init__(self, stack: Stack) -> None:
        super().__init__()
        self.kind = "sim" if stack.simulated else "amd"
        self.stack = stack
        self.too_late = False
        self._choice = SamplingChoice()
        self._process = os.getpid()

    @property
    def hip(self) -> Hip:
        if path := self.stack.library(HIP):
            return load_hip(path)
        raise DeviceError(f"HIP ({HIP}) was not found.", "Install it, or point ROCM_PATH at it.")

    def arm(self, choice: SamplingChoice) -> None:
        """Make the collector visible. The SDK initialises at the first GPU call or profile."""
        if _native.rocm_initialised():
            if choice.method or choice.interval:
                self._check_configured(choice.method, choice.interval)
            if choice.interval not in (None, *(gpu.sampling_interval for gpu in _native.gpus())):
                raise DeviceError(
                    "ROCm has fixed this process's interval.",
                    "Give each cell the larger one, with --pc-sampling-interval.",
                )
            self._choice = choice
            return
        _check_variables()
        started = registry.started_runtimes(self.stack)
        self.too_late = "hsa" in started and self._has_queues()
        self._choose(self._choice)
        if choice.method or choice.interval:
            self._check_offers(choice.method, choice.interval)
        self._choose(choice)
        if started and not self.too_late:
            registry.announce_again(self.stack)

    def prepare(self, options: Options) -> None:
        if self.too_late:
            raise DeviceError(
                "The GPU was used before rocnb was loaded, and ROCm cannot trace queues that "
                "already exist.",
                START_EARLIER,
            )
        if os.getpid() != self._process and _native.rocm_runtime_started():
            raise DeviceError(
                "This process was forked from one that had used the GPU, and so cannot use it.",
                "Start workers with the 'spawn' method.",
            )
        method = options.pc_sampling_method or self._choice.method
        interval = options.pc_sampling_interval
        if not _native.rocm_initialised():
            if options.pc_sampling and self._choice.enabled:
                interval = interval or self._choice.interval
                self._check_offers(method, interval)
                self._choose(SamplingChoice(True, method, interval))
            self._initialise()
        if not _native.gpus():
            raise DeviceError(
                "No GPU is visible to this process.",
                "Check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and run rocnb doctor.",
            )
        if options.pc_sampling:
            self._check_configured(method, interval, options.gpu_id)
        if options.counter_blocks:
            _check_counting()
        check_gpu_ids(options, _native.gpus())
        self._prepare_roctx()

    def _prepare_roctx(self) -> None:
        # Its first call sets it up, and a child forked in the middle of that would wait for ever.
        if self.stack.is_loaded(ROCTX):
            ctypes.CDLL(str(self.stack.library(ROCTX))).roctxGetThreadId(
                ctypes.byref(ctypes.c_uint64())
            )
        # Loaded now, its listener is in place before the cell's own import can call it.
        if legacy_roctx := self.stack.library("libroctx64.so"):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(legacy_roctx))

    def check_launch(self, options: Options) -> None:
        check_gpu_ids(options, [gpu for gpu, _ in self.sampling_offers()])
        if options.pc_sampling:
            # A GPU has one setting for all, so a program gets this process's if it has one.
            holds_it = any(gpu.sampling_method for gpu in _native.gpus())
            check = self._check_configured if holds_it else self._check_offers
            check(options.pc_sampling_method, options.pc_sampling_interval)

    def check_attach(self, options: Options) -> None:
        """Its sampling was fixed at its start, and looks like another process's from here."""
        check_gpu_ids(options, [gpu for gpu, _ in self.sampling_offers()])

    def check_no_sampler(self) -> None:
        sampling.check_free_to_count(self.sampling_offers(), _native.gpus())

    def counter_architecture(self) -> str:
        architectures = sorted({gpu.arch for gpu, _ in self.sampling_offers()})
        if len(architectures) != 1:
            raise DeviceError(
                f"Counters need one kind of GPU, and this process sees {architectures or 'none'}.",
                "Choose with ROCR_VISIBLE_DEVICES.",
            )
        definitions = Path(self.load_sdk()[0]).parents[1] / "share/rocprofiler-sdk"
        found = any(Path(os.environ.get("ROCPROFILER_METRICS_PATH") or definitions).glob("*.yaml"))
        if not found and not self.stack.simulated:
            raise DeviceError(
                f"rocprofiler-sdk's counter definitions are not in {definitions}.",
                "Point ROCPROFILER_METRICS_PATH at the share/rocprofiler-sdk folder of its "
                "release.",
            )
        return architectures[0]

    def settings(self) -> Settings:
        return {
            "gpu": ["1"],
            "sdk": [str(self.stack.sdk)],
            "sdk_is_fixed": [str(int(self.stack.sdk_is_fixed))],
            "sdk_needs_no_files": [str(int(self.stack.simulated))],
            "counter_definitions": [COUNTER_DEFINITIONS.read_text()],
        }

    def synchronise(self) -> None:
        if _native.rocm_runtime_started() and self.stack.is_loaded(HIP):
            for device in self.hip.used_devices():
                self.hip.call("hipSetDevice", device)
                self.hip.call("hipDeviceSynchronize")

    def why_no_launches(self) -> str:
        if _native.rocm_runtime_started():
            return "No kernel was launched in this process."
        return (
            "No kernel was launched: no GPU runtime has started in this process, or one that "
            "was built without rocprofiler-register."
        )

    def sampling_offers(self) -> list[tuple[_native.Gpu, list[_native.SamplingOffer]]]:
        """Each visible GPU with its ways to sample. Loads the SDK, but does not initialise it."""
        with native_errors():
            return _native.rocm_sampling_offers()

    def load_sdk(self) -> tuple[str, str]:
        """The SDK's path and version."""
        with native_errors():
            return _native.rocm_load_sdk()

    def _initialise(self) -> None:
        self.load_sdk()
        if not self.stack.simulated:
            check_single_copies()
        with native_errors(START_EARLIER):
            _native.rocm_initialise()
        if "hsa" in registry.started_runtimes(self.stack) and not _native.rocm_runtime_started():
            self.too_late = True
            raise DeviceError("The GPU runtime started before rocnb could join it.", START_EARLIER)

    def _choose(self, choice: SamplingChoice) -> None:
        self._choice = choice
        wanted = {
            "pc_sampling": [str(int(choice.enabled))],
            "pc_sampling_method": [choice.method or ""],
            "pc_sampling_interval": [str(choice.interval or 0)],
        }
        _native.rocm_arm(self.settings() | wanted)

    def _check_offers(self, method: str | None, interval: int | None) -> None:
        offered = self.sampling_offers()
        # A GPU that cannot sample, such as an integrated one, must not block those that can.
        for gpu, offers in [pair for pair in offered if pair[1]] or offered:
            sampling.check_offers(gpu, offers, method, interval)

    def _check_configured(
        self, method: str | None, interval: int | None, only: tuple[int, ...] = ()
    ) -> None:
        gpus = [gpu for gpu in _native.gpus() if not only or gpu.number in only]
        for gpu in [gpu for gpu in gpus if gpu.sampling_method] or gpus:
            sampling.check_configured(gpu, method, interval)

    def _has_queues(self) -> bool:
        try:
            return not self.stack.is_loaded(HIP) or bool(self.hip.used_devices())
        except DeviceError:  # HIP started and found no device
            return False


def _check_counting() -> None:
    if _native.rocm_runtime_started() and not _native.rocm_launches_can_bypass():
        raise DeviceError(
            "Counters cannot be started safely in this process; rocnb doctor says why. `%rocprof "
            "--block ...",
            "-- python script.py` can collect them.",
        )


def _check_variables() -> None:
    """The SDK ends the process over a wrong value in either of these."""
    level = os.environ.get("ROCPROFILER_LOG_LEVEL", "").lower()
    if not re.fullmatch(r"-?\d{1,9}|trace|info|warning|error|fatal|", level):
        raise DeviceError(
            "ROCPROFILER_LOG_LEVEL has a value that rocprofiler-sdk would end this process for.",
            "Unset it, or choose from trace, info, warning, error and fatal.",
        )
    for library in filter(None, os.environ.get("ROCP_TOOL_LIBRARIES", "").split(":")):
        try:
            ctypes.CDLL(library, os.RTLD_LAZY)
        except OSError:
            raise DeviceError(
                "ROCP_TOOL_LIBRARIES names a library that does not load, and rocprofiler-sdk "
                "would end this process.",
                "Unset that variable, or correct it.",
            ) from None
