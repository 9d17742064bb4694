"""An AMD GPU, or the simulated device, behind rocprofiler-sdk."""

import contextlib
import ctypes
import os
from dataclasses import replace
from pathlib import Path

from rocnb import _native
from rocnb.devices.device import (
    Arming,
    Device,
    KnownCounter,
    Settings,
    check_gpu_ids,
    is_bare_fork,
    maps_any,
    native_errors,
)
from rocnb.devices.rocm import registry, sampling
from rocnb.devices.rocm.counters import COUNTER_DEFINITIONS, defined_counters, simulated_counters
from rocnb.devices.rocm.hip_library import Hip, load_hip
from rocnb.devices.rocm.joining import join, why_untraced
from rocnb.devices.rocm.machine import KFD
from rocnb.devices.rocm.profilers import LateProfilers
from rocnb.devices.rocm.stack import HIP, ROCTX, Stack, check_single_copies
from rocnb.errors import DeviceError
from rocnb.options import Options

_late_profilers = LateProfilers()


class RocmDevice(Device):
    def __init__(self, stack: Stack) -> None:
        super().__init__()
        self.kind = "sim" if stack.simulated else "amd"
        self.smi_library = None if stack.simulated else "libamd_smi.so"
        self.stack = stack
        self._arming = Arming()
        self._process = os.getpid()

    @property
    def hip(self) -> Hip:
        if path := self.stack.library(HIP):
            return load_hip(path)
        raise DeviceError(f"HIP ({HIP}) was not found.", "Install it, or point ROCM_PATH at it.")

    def arm(self, arming: Arming) -> None:
        """Makes the collector visible. The SDK starts with the first GPU call."""
        # A service that was asked for stays, since the SDK cannot give it up either.
        arming = replace(
            arming,
            sdk_sampler=arming.sdk_sampler or self._arming.sdk_sampler,
            counters=arming.counters or self._arming.counters,
        )
        if not _native.rocm_state().joined:
            join(self.stack, self._services(arming), self._has_queues)
            _late_profilers.watch()
        if arming.method or arming.interval or arming.sdk_sampler:
            try:
                self._check_armed_sampling(arming)
            except BaseException:
                self._ask_for(self._arming)
                raise
        self._arming = arming
        if arming.counters:
            self._prepare_counters()

    def why_untraced(self) -> DeviceError | None:
        return why_untraced(self.stack)

    def after_cell(self) -> None:
        _late_profilers.check()

    def prepare(self, options: Options) -> None:
        if os.getpid() != self._process and _native.rocm_runtime_started():
            raise DeviceError(
                "This process was forked from one that had used the GPU, and so cannot use it.",
                "Start workers with the 'spawn' method.",
            )
        if not (gpus := self.gpus()):
            raise DeviceError(
                "No GPU is visible to this process.",
                "Check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and run rocnb doctor.",
            )
        if not self.stack.simulated:
            check_single_copies()
        check_gpu_ids(options, gpus)
        if untraced := self.why_untraced():
            self._prepare_untraced(options, untraced)
        if options.pc_sampling:
            self._prepare_sampling(options, can_use_sdk=not untraced)
        if options.counts:
            self._prepare_counters()
        if not _native.rocm_state().sdk_sampler:
            _native.rocm_list_gpus()
        self._prepare_roctx()

    def check_launch(self, options: Options) -> None:
        check_gpu_ids(options, self.gpus())
        if options.pc_sampling and _native.rocm_state().sdk_sampler:
            # A GPU has one setting for all, so a program gets this process's.
            sampling.check_configured(options.pc_sampling_method, options.pc_sampling_interval)
        elif options.pc_sampling:
            sampling.check_offers(
                self.gpus(), options.pc_sampling_method, options.pc_sampling_interval
            )

    def check_attach(self, options: Options) -> None:
        """Its sampling was fixed at its start, and looks like another process's from here."""
        check_gpu_ids(options, self.gpus())
        if options.pc_sampling:
            sampling.check_cannot_hang()

    def check_no_sampler(self) -> None:
        sampling.check_free_to_count(self.gpus())

    def counter_architecture(self) -> str:
        architectures = sorted({gpu.arch for gpu in self.gpus()})
        if len(architectures) != 1:
            raise DeviceError(
                f"Counters need one kind of GPU, and this process sees {architectures or 'none'}.",
                "Choose with ROCR_VISIBLE_DEVICES.",
            )
        definitions = self._counter_folder()
        if not any(definitions.glob("*.yaml")) and not self.stack.simulated:
            raise DeviceError(
                f"rocprofiler-sdk's counter definitions are not in {definitions}.",
                "Point ROCPROFILER_METRICS_PATH at the share/rocprofiler-sdk folder of its "
                "release.",
            )
        return architectures[0]

    def counters(self) -> dict[str, KnownCounter]:
        if self.stack.simulated:
            return simulated_counters()
        return defined_counters(self._counter_folder(), self.counter_architecture())

    def _counter_folder(self) -> Path:
        installed = Path(self.load_sdk()[0]).parents[1] / "share/rocprofiler-sdk"
        return Path(os.environ.get("ROCPROFILER_METRICS_PATH") or installed)

    def settings(self) -> Settings:
        return {
            "gpu": ["1"],
            "sdk": [str(self.stack.sdk)],
            "sdk_is_fixed": [str(int(self.stack.sdk_is_fixed))],
            "sdk_needs_no_files": [str(int(self.stack.simulated))],
            "counter_definitions": [COUNTER_DEFINITIONS.read_text()],
        }

    def cell_settings(self) -> Settings:
        return _defaults(self._arming) | {"untraced": [str(int(bool(self.why_untraced())))]}

    def attachable_settings(self) -> Settings:
        self.load_sdk()
        return {"sdk_sampler": [str(int(not _native.rocm_sampling_can_hang()))]}

    def child_settings(self) -> Settings:
        return self._services(self._arming)

    def is_in_use(self) -> bool:
        return _native.rocm_runtime_started()

    def is_held_by(self, pid: int) -> bool:
        if self.stack.simulated:
            return maps_any(pid, self.stack.sdk.name) and not is_bare_fork(pid)
        return maps_any(pid, str(KFD), "/dev/dri/render")  # a fork inherits none of these

    def synchronise(self) -> None:
        if _native.rocm_runtime_started() and self.stack.is_loaded(HIP):
            current = self.hip.number("hipGetDevice")
            try:
                for device in self.hip.used_devices():
                    self.hip.call("hipSetDevice", device)
                    self.hip.call("hipDeviceSynchronize")
            finally:
                self.hip.call("hipSetDevice", current)

    def why_no_launches(self) -> str:
        if untraced := self.why_untraced():
            return (
                "This profile has PC samples alone, with no kernel times, calls, copies or "
                f"regions. {untraced}"
            )
        if "hsa" in registry.started_runtimes(self.stack):
            return "No kernel was launched in this process."
        return "No kernel was launched: no GPU runtime has started in this process."

    def gpus(self) -> list[_native.Gpu]:
        """The visible ones. Loads the SDK, but does not start it."""
        self.load_sdk()
        with native_errors():
            return _native.rocm_visible_gpus()

    def samplers(self) -> list[str]:
        """Those that can sample the first GPU in a cell. Raises if none can."""
        (gpu,) = sampling.check_offers(self.gpus()[:1], None, None)
        sampling.check_cannot_hang()
        return ["rocr", "sdk"] if _native.rocm_can_sample_late(gpu.arch) else ["sdk"]

    def sampling_offers(self) -> list[_native.SamplingOffer]:
        return [offer for gpu in self.gpus() for offer in _native.rocm_sampling_offers(gpu)]

    def load_sdk(self) -> tuple[str, str]:
        """The SDK's path and version."""
        with native_errors():
            path, version = _native.rocm_load_sdk()
        return path, ".".join(map(str, version))

    def _services(self, arming: Arming) -> Settings:
        return (
            self.settings()
            | _defaults(arming)
            | {
                "sdk_sampler": [str(int(arming.sdk_sampler))],
                "counter_service": [str(int(arming.counters))],
            }
        )

    def _ask_for(self, arming: Arming) -> None:
        """Has an effect only while the SDK has not started."""
        if not _native.rocm_state().joined and not self.why_untraced():
            _native.rocm_arm(self._services(arming))

    def _check_armed_sampling(self, arming: Arming) -> None:
        gpus, state = self.gpus(), _native.rocm_state()
        if arming.sdk_sampler:
            sampling.check_cannot_hang()
        if state.sdk_sampler:
            sampling.check_configured(arming.method, arming.interval, exactly=True)
        elif arming.sdk_sampler and (state.joined or self.why_untraced()):
            raise DeviceError(
                "The SDK's sampler can be set up only before the first GPU call.",
                sampling.restart_with('sampler="sdk"'),
            )
        else:
            sampling.check_offers(gpus, arming.method, arming.interval)

    def _prepare_untraced(self, options: Options, why: DeviceError) -> None:
        needs_launches = options.counts or options.regions or options.dispatch
        if needs_launches or not options.pc_sampling or _native.rocm_state().problem:
            raise why
        # A session can be opened only once the runtime is up.
        self.hip.call("hipInit", 0)
        _native.rocm_add_untraced_source()

    def _prepare_sampling(self, options: Options, can_use_sdk: bool) -> None:
        if not self._arming.pc_sampling:
            raise DeviceError(
                "rocnb was armed with pc_sampling=False.", "Call rocnb.arm() to allow sampling."
            )
        sampling.check_cannot_hang()
        method = options.pc_sampling_method or self._arming.method
        interval, state = options.pc_sampling_interval, _native.rocm_state()
        if state.sdk_sampler:
            sampling.check_configured(method, interval, options.gpu_id)
            return
        gpus = [gpu for gpu in self.gpus() if not options.gpu_id or gpu.number in options.gpu_id]
        able = sampling.check_offers(gpus, method, interval)
        sampling.check_not_held_here()
        late = [gpu for gpu in able if _native.rocm_can_sample_late(gpu.arch)]
        if can_use_sdk and not state.joined and (self._arming.sdk_sampler or late != able):
            armed = self._arming.interval if method == self._arming.method else None
            # It is set up once, and a cell can only thin its samples.
            finest = min(filter(None, (interval, armed)), default=None)
            self._arming = replace(self._arming, sdk_sampler=True, method=method, interval=finest)
            self._ask_for(self._arming)
        elif not late:
            raise DeviceError(
                f"GPU {able[0].number} ({able[0].arch}) can be sampled only by the SDK's sampler, "
                "which must be set up before the first GPU call.",
                sampling.restart_with('sampler="sdk"'),
            )

    def _prepare_counters(self) -> None:
        if untraced := self.why_untraced():
            raise untraced
        if not _native.rocm_state().joined:
            self._arming = replace(self._arming, counters=True)
            self._ask_for(self._arming)
            return
        # Counting is switched on and off between two packets, which needs the gate.
        gated = _native.rocm_all_queues_are_gated() or not _native.rocm_runtime_started()
        if gated:
            _native.rocm_declare_counters_late()
        if not (gated and _native.rocm_state().counters):
            raise DeviceError(
                "Counters must be asked for before the first GPU call on this ROCm or this GPU, "
                "because being ready for them changes how the GPU runs.",
                sampling.restart_with("counters=True"),
            )

    def _prepare_roctx(self) -> None:
        # Its first call sets it up, and a child forked in the middle of that would wait for ever.
        # That call also starts the SDK, which must wait for profilers that the cell imports.
        if self.stack.is_loaded(ROCTX) and _native.rocm_state().joined:
            ctypes.CDLL(str(self.stack.library(ROCTX))).roctxGetThreadId(
                ctypes.byref(ctypes.c_uint64())
            )
        # Loaded now, its listener is in place before the cell's own import can call it.
        if legacy_roctx := self.stack.library("libroctx64.so"):
            with contextlib.suppress(OSError):
                ctypes.CDLL(str(legacy_roctx))

    def _has_queues(self) -> bool:
        try:
            return not self.stack.is_loaded(HIP) or bool(self.hip.used_devices())
        except DeviceError:  # HIP started and found no device
            return False


def _defaults(arming: Arming) -> Settings:
    return {
        "default_method": [arming.method or ""],
        "default_interval": [str(arming.interval or 0)],
    }
