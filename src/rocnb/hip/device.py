"""The armed device, if it can run HIP."""

from rocnb.errors import DeviceError
from rocnb.runtime.arming import current_device
from rocnb.runtime.rocm import RocmDevice


def hip_device() -> RocmDevice:
    device = current_device()
    if isinstance(device, RocmDevice):
        return device
    raise DeviceError(
        f"HIP kernels need an AMD GPU, and the device is '{device.kind}'. To try them on the "
        "simulated device, set ROCNB_DEVICE=sim or call rocnb.arm(device='sim')."
    )
