"""Options, in the form that the collector reads."""

from rocnb.options import Options
from rocnb.runtime.device import Device, Settings


def collector_settings(device: Device, options: Options) -> Settings:
    return device.settings() | {
        "domains": list(options.domains),
        "regions": list(options.regions),
        "memory_budget": [str(options.memory_budget << 20)],
        "wait": [str(options.wait)],
        "pc_sampling": [str(int(options.pc_sampling))],
        "pc_sampling_method": [options.pc_sampling_method or ""],
        "pc_sampling_interval": [str(options.pc_sampling_interval or 0)],
    }
