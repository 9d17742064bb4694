"""Options, in the form that the collector reads."""

from rocnb.collect.host.settings import host_settings
from rocnb.collect.runners.passes import Pass
from rocnb.devices.device import Device, Settings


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
