"""Which GPUs this machine has, learnt without starting a GPU runtime."""

import os
from pathlib import Path

KFD = Path("/dev/kfd")
_TOPOLOGY = Path("/sys/class/kfd/kfd/topology/nodes")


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
