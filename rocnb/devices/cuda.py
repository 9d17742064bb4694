"""An NVIDIA GPU, behind CUPTI."""

import contextlib
import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path

from rocnb import _native
from rocnb.devices.device import (
    Device,
    Settings,
    check_gpu_ids,
    is_bare_fork,
    maps_any,
    native_errors,
)
from rocnb.errors import DeviceError, OptionError
from rocnb.options import Options

_CONTROL = Path("/dev/nvidiactl")
_WSL = Path("/usr/lib/wsl/lib/libcuda.so.1")
_DRIVER_PARAMETERS = Path("/proc/driver/nvidia/params")
_SHORTEST, _LONGEST = 1 << 5, 1 << 31  # sampling intervals, in cycles
WHY_NO_GPU = f"there is no {_CONTROL}, so the nvidia driver is not loaded"


def has_nvidia_gpu() -> bool:
    """Whether this process can see NVIDIA's driver. Learnt without starting it."""
    return _CONTROL.exists() or _WSL.exists()


def cuda_folders() -> Iterator[Path]:
    """Where CUDA's parts are installed: by pip, as a toolkit, or inside Triton."""
    for folder in _package_folders("nvidia"):
        yield from sorted(folder.glob("cu*"))
    for root in filter(None, [os.environ.get("CUDA_HOME"), "/usr/local/cuda"]):
        yield from (Path(root), Path(root, "extras/CUPTI"))
    yield from (folder / "backends/nvidia" for folder in _package_folders("triton"))


def _package_folders(name: str) -> list[Path]:
    found = importlib.util.find_spec(name)
    return [Path(folder) for folder in (found and found.submodule_search_locations) or ()]


class CudaDevice(Device):
    kind = "nvidia"

    def __init__(self) -> None:
        super().__init__()
        self._cupti = [
            str(path)
            for folder in cuda_folders()
            for pattern in ("lib*/libcupti.so.1?", "lib/cupti*/libcupti.so.1?")
            for path in sorted(folder.glob(pattern), reverse=True)
        ] + ["libcupti.so.13", "libcupti.so.12"]
        self._interval: int | None = None
        _native.cuda_listen_to_nvtx()

    def arm(self, method: str | None, interval: int | None) -> None:
        """Nothing is fixed here: `interval` is only the default of later profiles."""
        _check_sampling(method, interval)
        self._interval = interval or self._interval

    def load(self) -> tuple[str, int, int]:
        """CUPTI's path and version, and the driver's version."""
        with native_errors():
            return _native.cuda_load(self._cupti)

    def gpus(self) -> list[_native.Gpu]:
        self.load()
        with native_errors():
            return _native.cuda_gpus()

    def prepare(self, options: Options) -> None:
        self._check_options(options)
        check_gpu_ids(options, self.gpus())

    def check_started(self) -> None:
        if problem := _native.cuda_problem():
            raise DeviceError(problem)

    def check_launch(self, options: Options) -> None:
        if options.attachable:
            self.check_attach(options)
        if options.backend == "rocprofv3":
            raise DeviceError(f"{options.rocprofv3_flag} needs an AMD GPU.", "Leave it out.")
        if os.environ.get("CUDA_INJECTION64_PATH"):
            raise DeviceError(
                "CUDA_INJECTION64_PATH gives programs to another profiler, and CUDA takes only "
                "one.",
                "Unset it.",
            )
        self._check_options(options)
        self.load()

    def check_attach(self, options: Options) -> None:
        raise DeviceError(
            "--attach-pid and --attachable need an AMD GPU.",
            "On NVIDIA's, launch the program with `%rocprof -- command`, or call rocnb.profile() "
            "inside it.",
        )

    def counter_architecture(self) -> str:
        raise DeviceError(
            "Counters need an AMD GPU: on NVIDIA's, rocnb has only block 21.",
            "Use Nsight Compute for counters.",
        )

    def settings(self) -> Settings:
        return {"gpu": ["1"], "cupti": self._cupti, "default_interval": [str(self._interval or 0)]}

    def child_settings(self) -> Settings:
        """CUDA takes one profiler, and another may have been promised the children."""
        taken = "librocnb" not in os.environ.get("CUDA_INJECTION64_PATH", "librocnb")
        return self.settings() | ({"cupti": []} if taken else {})

    def is_in_use(self) -> bool:
        return _native.cuda_loaded()

    def is_held_by(self, pid: int) -> bool:
        """A fork inherits the driver's files, but not its threads."""
        if not maps_any(pid, "/dev/nvidia"):
            return False
        with contextlib.suppress(OSError):
            names = (path.read_bytes() for path in Path(f"/proc/{pid}/task").glob("*/comm"))
            return not is_bare_fork(pid) or any(name.startswith(b"cuda") for name in names)
        return False

    def synchronise(self) -> None:
        if _native.cuda_loaded():
            _native.cuda_synchronise()

    def why_no_launches(self) -> str:
        return "No kernel was launched in this process."

    def checks(self) -> Iterator[tuple[str, str, str]]:
        """For `rocnb doctor`: a name, what was found, and a remedy if that is a warning."""
        path, version, driver = self.load()
        yield "Driver", f"It offers CUDA {driver // 1000}.{driver % 1000 // 10}.", ""
        yield "CUPTI", f"Interface version {version} at {path}.", ""
        if _sampling_is_for_administrators() and os.geteuid():
            yield (
                "Sampling",
                "The driver lets only administrators sample.",
                "For block 21, load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0.",
            )
        if "librocnb" not in os.environ.get("NVTX_INJECTION64_PATH", "librocnb"):
            yield (
                "NVTX",
                "NVTX_INJECTION64_PATH gives its ranges to another profiler.",
                "Unset it, or use rocnb.region().",
            )
        with native_errors():
            _native.cuda_check_free()
        yield "Other profilers", "None holds CUPTI.", ""

    def _check_options(self, options: Options) -> None:
        if options.counts:
            self.counter_architecture()
        if not options.pc_sampling:
            return
        _check_sampling(options.pc_sampling_method, options.pc_sampling_interval)
        if options.dispatch or options.gpu_id:
            raise OptionError(
                "--dispatch and --gpu-id cannot narrow block 21 on an NVIDIA GPU, whose samples "
                "name a kernel but no launch.",
                "Use --regions, --kernel or CUDA_VISIBLE_DEVICES.",
            )


def _check_sampling(method: str | None, interval: int | None) -> None:
    if method == "host_trap":
        raise DeviceError("NVIDIA's GPUs have no host_trap sampling.", "Leave out the method.")
    if interval and not (interval.bit_count() == 1 and _SHORTEST <= interval <= _LONGEST):
        raise OptionError(
            f"--pc-sampling-interval {interval} is not valid on an NVIDIA GPU.",
            f"Give a power of two from {_SHORTEST} to {_LONGEST} cycles.",
        )


def _sampling_is_for_administrators() -> bool:
    try:
        return "RmProfilingAdminOnly: 1" in _DRIVER_PARAMETERS.read_text()
    except OSError:
        return False
