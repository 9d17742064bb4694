"""The host's options, in the form that the collector reads."""

import sys

from rocnb.devices.device import Device, Settings
from rocnb.options import Options

# With a GPU, its launching threads are watched at this rate even when no stacks are kept.
_WATCH_HZ = 250


def host_settings(options: Options, device: Device) -> Settings:
    has_gpu = device.has_gpu
    rate = options.stack_rate(has_gpu)
    watched = has_gpu and options.sample_hz != 0
    return {
        "origins": [str(int(has_gpu))],
        "operators": [str(int("torch" in sys.modules))],
        "memory": [str(int(options.memory))],
        "sample_hz": [str(rate or _WATCH_HZ * watched)],
        "stacks": [str(int(rate > 0))],
        "sample_clock": [options.sample_clock],
        "threads": [str(int(options.threads))],
        "ipykernel": [str(int("ipykernel" in sys.modules))],
        "functions": [str(int(options.functions))],
    }
