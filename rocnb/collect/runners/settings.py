"""Options, in the form that the collector reads, and the variables that take it to a program."""

import re
from collections.abc import Mapping

from rocnb.collect.host.settings import host_settings
from rocnb.collect.runners.passes import Pass
from rocnb.devices.device import Device, Settings
from rocnb.devices.rocm.stack import NATIVE_FOLDER
from rocnb.errors import DeviceError

LAUNCH_LIBRARY = NATIVE_FOLDER / "librocnb_launch.so"
_LIBRARIES = (str(NATIVE_FOLDER / "librocnb_collector.so"), str(LAUNCH_LIBRARY))


def collector_settings(device: Device, run: Pass) -> Settings:
    options = run.options
    return {
        **device.settings(),
        **host_settings(options, device),
        "domains": list(options.domains),
        "regions": list(options.regions),
        "memory_budget": [str(options.memory_budget << 20)],
        "wait": [str(options.kernel_wait_seconds)],
        "pc_sampling": [str(int(options.pc_sampling))],
        "pc_sampling_method": [options.pc_sampling_method or ""],
        "pc_sampling_interval": [str(options.pc_sampling_interval or 0)],
        "gpu_ids": [str(number) for number in options.gpu_id],
        # A program declares these two as it starts. A cell's device has seen to them.
        "sdk_sampler": [str(int(options.pc_sampling))],
        "counter_service": [str(int(options.counts))],
        "dispatch_spans": [str(bound) for span in options.dispatch for bound in span],
        "counter_sets": _counter_sets(device, run) if run.counter_sets else [],
    }


def _counter_sets(device: Device, run: Pass) -> list[str]:
    from rocnb.analysis.counters.passes import channel_counters

    blocks = run.options.counter_blocks
    apart = channel_counters(blocks, device.counter_architecture()) if blocks else ()
    return [
        " ".join(f"{name}[]" if name in apart else name for name in names)
        for names in run.counter_sets
    ]


def encoded(settings: Settings) -> str:
    """As native/launch/stream.cpp decodes them."""
    pairs = (f"{name}\0{value}\0" for name, values in settings.items() for value in values)
    return "".join(pairs).encode(errors="surrogateescape").hex()


def collector_variables(
    device: Device, settings: Settings, environment: Mapping[str, str]
) -> dict[str, str]:
    """What to add to `environment`."""
    if any(character in "".join(_LIBRARIES) for character in " :"):
        raise DeviceError(
            f"LD_PRELOAD cannot name {NATIVE_FOLDER}, which has a space or a colon in it.",
            "Install rocnb in another folder to profile programs.",
        )
    theirs = without_collector(environment.get("LD_PRELOAD", ""))
    return {
        # The user's own come first, as sanitizers require.
        "LD_PRELOAD": ":".join(filter(None, [theirs, *_LIBRARIES])),
        "ROCNB_LAUNCH": encoded(settings | {"launched": ["1"]}),
        "ROCNB_DEVICE": device.kind,
    }


def without_collector(preload: str) -> str:
    return ":".join(one for one in re.split("[ :]", preload) if one and one not in _LIBRARIES)
