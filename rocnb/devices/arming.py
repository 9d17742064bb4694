"""The choice of device, made once for the process."""

import os
import threading

from rocnb import _native
from rocnb.devices import cuda
from rocnb.devices.device import Device
from rocnb.devices.rocm import machine
from rocnb.devices.rocm.device import RocmDevice, SamplingChoice
from rocnb.devices.rocm.stack import SIMULATED, find_amd_stack
from rocnb.errors import DeviceError, OptionError
from rocnb.options import PC_SAMPLING, Options

_KINDS = ("auto", "amd", "nvidia", "host", "sim")

_lock = threading.RLock()
_current: Device | None = None
_wanted: str | None = None
_rocm: RocmDevice | None = None
_cuda: cuda.CudaDevice | None = None


def arm(
    device: str | None = None,
    *,
    pc_sampling: bool = True,
    pc_sampling_method: str | None = None,
    pc_sampling_interval: int | None = None,
) -> None:
    """Get ready to profile, as `%load_ext rocnb` does. Call it before the first GPU call.

    `device` is "auto", "amd", "nvidia", "host" or "sim"; the default is ROCNB_DEVICE, else "auto".
    ROCm fixes the sampling method and interval at the first GPU call, so choose them here.
    """
    global _current, _wanted
    sampling = {
        "pc_sampling_method": pc_sampling_method,
        "pc_sampling_interval": pc_sampling_interval,
    }
    checked = Options.from_keywords("cell", {"block": PC_SAMPLING, **sampling})
    choice = SamplingChoice(pc_sampling, checked.pc_sampling_method, checked.pc_sampling_interval)
    with _lock:
        wanted = device or _wanted or os.environ.get("ROCNB_DEVICE") or "auto"
        if wanted not in _KINDS:
            named = f"device={device!r}" if device else "The value of ROCNB_DEVICE"
            raise OptionError(f"{named} is no device.", f"Choose from {', '.join(_KINDS)}.")
        _current, _wanted = _arm(wanted, choice), wanted


def current_device() -> Device:
    with _lock:
        if _current is None:
            arm()
        assert _current is not None
        return _current


def _arm(kind: str, choice: SamplingChoice) -> Device:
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


def _arm_cuda(choice: SamplingChoice) -> Device:
    global _cuda
    if not cuda.has_nvidia_gpu():
        raise DeviceError(f"No NVIDIA GPU was found: {cuda.WHY_NO_GPU}.")
    if _rocm and _native.rocm_sdk_loaded():
        raise _already_uses(_rocm)
    _cuda = _cuda or cuda.CudaDevice()
    _cuda.arm(choice.method, choice.interval)
    return _cuda


def _arm_rocm(simulated: bool, choice: SamplingChoice) -> RocmDevice:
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
