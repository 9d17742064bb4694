"""Which GPUs this machine has, learnt without starting a GPU runtime."""

import os
from pathlib import Path

KFD = Path("/dev/kfd")
_TOPOLOGY = Path("/sys/class/kfd/kfd/topology/nodes")
_DRIVER = Path("/sys/module/amdgpu")
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_OWN_STATUS = Path("/proc/self/status")
# The PCI ids of the MI210's, MI300's and MI350's virtual functions.
_VIRTUAL_FUNCTIONS = {0x7410, 0x74B5, 0x74B6, 0x74B9, 0x74BD, 0x75B0, 0x75B3}


def amd_gpus_in_topology() -> int:
    """The driver lists the host's GPUs even in a container that was given none."""
    count = 0
    for node in _TOPOLOGY.glob("*/properties"):
        try:
            words = node.read_text().split()
        except OSError:  # a GPU that belongs to another job
            continue
        count += dict(zip(words[::2], words[1::2], strict=False)).get("simd_count", "0") != "0"
    return count


def has_amd_gpu() -> bool:
    """Whether this process can see an AMD GPU."""
    return KFD.exists() and amd_gpus_in_topology() > 0


def can_open_amd_driver() -> bool:
    return os.access(KFD, os.R_OK | os.W_OK)


def why_no_amd_gpu() -> str:
    if not KFD.exists():
        if amd_gpus_in_topology():
            return f"{KFD} is missing: start the container with --device /dev/kfd --device /dev/dri"
        return f"there is no {KFD}, so the amdgpu driver is not loaded"
    return "the amdgpu driver lists no GPU"


def why_no_sampling(arch: str, name: str, bus_address: str) -> tuple[str, str]:
    """The cause and the remedy, for a GPU whose driver offers no way to sample it."""
    if arch.startswith(("gfx10", "gfx11")) or arch in ("gfx900", "gfx906", "gfx908"):
        return "AMD's drivers cannot sample this architecture", ""
    if name.endswith(" VF") or _is_virtual_function(_PCI_DEVICES / bus_address):
        return (
            "it is a virtual function, as in most cloud machines",
            "Sampling needs a whole GPU, on bare metal or passed through.",
        )
    if _DRIVER.exists() and not (_DRIVER / "version").exists():
        return (
            "the amdgpu driver is the Linux kernel's own, which has none",
            "Install AMD's amdgpu-dkms, from ROCm 7.0 or later.",
        )
    if "TracerPid:\t0\n" not in _OWN_STATUS.read_text():
        return "the driver refuses it under a debugger", "Run without the debugger."
    return (
        "its driver or rocprofiler-sdk is too old for that",
        "An MI200, MI300 or MI350 needs the amdgpu-dkms of ROCm 7.0 or later.",
    )


def _is_virtual_function(device: Path) -> bool:
    """A guest has no link to the physical function, and tells only by the device's id."""
    number = device / "device"
    return (device / "physfn").exists() or (
        number.exists() and int(number.read_text(), 16) in _VIRTUAL_FUNCTIONS
    )
