"""The armed device, if it can run HIP."""

from rocnb.devices.arming import current_device
from rocnb.devices.rocm.device import RocmDevice
from rocnb.errors import DeviceError


def hip_device() -> RocmDevice:
    device = current_device()
    if isinstance(device, RocmDevice):
        return device
    raise DeviceError(
        f"HIP kernels need an AMD GPU, and the device is '{device.kind}'.",
        "To try them on the simulated device, set ROCNB_DEVICE=sim or call "
        "rocnb.arm(device='sim').",
    )
