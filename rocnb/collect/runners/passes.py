"""Counters that the hardware cannot read at once: the runs that collect them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocnb.devices.device import Device
from rocnb.options import Options


@dataclass(frozen=True)
class Pass:
    """One run. Several sets are multiplexed: each launch of a kernel reads the next one."""

    options: Options
    counter_sets: Sequence[tuple[str, ...]] = ()


def one_pass(options: Options, device: Device) -> Pass:
    if not options.counts:
        return Pass(options)
    from rocnb.analysis.counters.passes import counter_passes

    # An attached process holds the sampler itself, and checks for others on its own.
    if options.attach_pid is None:
        device.check_no_sampler()
    blocks, arch = options.counter_blocks, device.counter_architecture()
    known = None
    if options.pmc or options.metric:
        known = {name: counter.sources for name, counter in device.counters().items()}
    return Pass(options, counter_passes(blocks, arch, options.pmc, options.metric, known))


def repeated_passes(options: Options, device: Device) -> list[Pass]:
    """Returns the runs. Only the first traces and samples, and if it samples it has no counters."""
    sets = [[names] for names in one_pass(options, device).counter_sets]
    first = Pass(options, sets.pop(0) if sets and not options.pc_sampling else ())
    counters_alone = Options(
        block=options.counter_blocks,
        pmc=options.pmc,
        metric=options.metric,
        sample_hz=0,
        from_environment=options.from_environment,
        **{
            name: getattr(options, name)
            for name in ("domains", "regions", "kernel", "dispatch", "gpu_id", "wait")
        },
        memory_budget=options.memory_budget,
    )
    return [first, *(Pass(counters_alone, own) for own in sets)]


def announce(number: int, total: int) -> str:
    return f"[Run {number}/{total}]"
