"""The choice of device, made once for the process."""

import os
import threading
from typing import Literal

from rocnb import _native
from rocnb.devices import cuda
from rocnb.devices.device import Arming, Device
from rocnb.devices.rocm import machine
from rocnb.devices.rocm.device import RocmDevice
from rocnb.devices.rocm.stack import SIMULATED, find_amd_stack
from rocnb.errors import DeviceError, OptionError
from rocnb.options import PC_SAMPLING, Options

_KINDS = ("auto", "amd", "nvidia", "host", "sim")

_lock = threading.RLock()
_current: Device | None = None
_wanted: str | None = None
_times = 0
_rocm: RocmDevice | None = None
_cuda: cuda.CudaDevice | None = None


def arm(
    device: str | None = None,
    *,
    pc_sampling: bool = True,
    pc_sampling_method: str | None = None,
    pc_sampling_interval: int | None = None,
    sampler: Literal["sdk"] | None = None,
    counters: bool = False,
) -> None:
    """Get ready to profile, as `%load_ext rocnb` does. Call it before the first GPU call.

    Args:
        device: "auto", "amd", "nvidia", "host" or "sim". The default is ROCNB_DEVICE, else "auto".
        pc_sampling: False refuses block 21, so that this process never takes a GPU's sampler.
        pc_sampling_method: The method for profiles that name none.
        pc_sampling_interval: The interval for profiles that name none.
        sampler: "sdk" samples through rocprofiler-sdk, as an MI200 or a Radeon needs. That holds
            each GPU's sampler, at one method and interval, until the process ends.
        counters: Declare the SDK's counter service as it starts, which later ROCm releases need.
            From ROCm 7.2 that turns off the GPUs' Peak TOPS Limiter.

    Example:
        import rocnb
        rocnb.arm(sampler="sdk", pc_sampling_interval=256)
    """
    global _current, _wanted, _times
    sampling = {
        "pc_sampling_method": pc_sampling_method,
        "pc_sampling_interval": pc_sampling_interval,
    }
    checked = Options.from_keywords("cell", {"block": PC_SAMPLING, **sampling})
    if sampler not in (None, "sdk") or (sampler and not pc_sampling):
        raise OptionError(
            f"sampler={sampler!r} is not possible here.",
            'Leave it out, or give sampler="sdk" and leave pc_sampling on.',
        )
    choice = Arming(
        pc_sampling=pc_sampling,
        method=checked.pc_sampling_method,
        interval=checked.pc_sampling_interval,
        sdk_sampler=sampler == "sdk",
        counters=counters,
    )
    with _lock:
        wanted = device or _wanted or os.environ.get("ROCNB_DEVICE") or "auto"
        if wanted not in _KINDS:
            named = f"device={device!r}" if device else "The value of ROCNB_DEVICE"
            raise OptionError(f"{named} is no device.", f"Choose from {', '.join(_KINDS)}.")
        _current, _wanted = _arm(wanted, choice), wanted
        _times += 1


def times_armed() -> int:
    """What is known of the device holds until this changes."""
    return _times


def armed_device() -> Device | None:
    return _current


def current_device() -> Device:
    with _lock:
        if _current is None:
            arm()
        assert _current is not None
        return _current


def _arm(kind: str, choice: Arming) -> Device:
    if kind == "host":
        return Device("the device is set to 'host'")
    if kind == "nvidia" or (kind == "auto" and not machine.has_amd_gpu() and cuda.has_nvidia_gpu()):
        return _arm_cuda(choice)
    if kind == "sim" or machine.has_amd_gpu():
        return _arm_rocm(kind == "sim", choice)
    if kind == "auto":
        return Device(f"no GPU was found ({machine.why_no_amd_gpu()})")
    raise DeviceError(
        f"No AMD GPU was found: {machine.why_no_amd_gpu()}.",
        "To try rocnb without one, use the device 'sim'.",
    )


def _already_uses(device: Device) -> DeviceError:
    return DeviceError(
        f"This process already uses the device '{device.kind}'.", "Restart the kernel to change it."
    )


def _arm_cuda(choice: Arming) -> Device:
    global _cuda
    if not cuda.has_nvidia_gpu():
        raise DeviceError(f"No NVIDIA GPU was found: {cuda.WHY_NO_GPU}.")
    if _rocm and _native.rocm_sdk_loaded():
        raise _already_uses(_rocm)
    _cuda = _cuda or cuda.CudaDevice()
    _cuda.arm(choice.method, choice.interval)
    return _cuda


def _arm_rocm(simulated: bool, choice: Arming) -> RocmDevice:
    global _rocm
    if _cuda and _native.cuda_loaded():
        raise _already_uses(_cuda)
    if not simulated and not machine.can_open_amd_driver():
        raise DeviceError(
            f"This user may not open {machine.KFD}.",
            "Join the groups 'render' and 'video' (sudo usermod -aG render,video $USER) and log "
            "in again.",
        )
    if _rocm is None or _rocm.stack.simulated != simulated:
        if _rocm and _native.rocm_sdk_loaded():
            raise _already_uses(_rocm)
        _rocm = RocmDevice(SIMULATED if simulated else find_amd_stack())
    _rocm.arm(choice)
    return _rocm
