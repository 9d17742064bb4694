"""Whether a GPU can sample as asked, and what to tell the user where it differs."""

from collections.abc import Sequence

from rocnb._native import Gpu, SamplingOffer
from rocnb.errors import DeviceError, OptionError

_UNITS = {"stochastic": "cycles", "host_trap": "microseconds"}
_RESTART = "Restart the kernel, and call rocnb.arm({}) before the first GPU call."


def describe(method: str, interval: int) -> str:
    return f"{method} sampling every {interval} {_UNITS[method]}"


def check_offers(
    gpu: Gpu, offers: Sequence[SamplingOffer], method: str | None, interval: int | None
) -> None:
    """Refuse an explicit choice that the GPU would not accept, while it can still be changed."""
    if not offers:
        raise _unsupported(gpu)
    by_method = {offer.method: offer for offer in offers}
    offer = by_method.get(method or "stochastic", offers[0])
    conflicts = method not in (None, offer.method) or interval not in (None, offer.min_interval)
    if offer.min_interval == offer.max_interval and conflicts:
        raise _taken(gpu, offer.method, offer.min_interval)
    if method and method not in by_method:
        raise DeviceError(
            f"GPU {gpu.number} ({gpu.arch}) has no {method} sampling.",
            f"Leave out --pc-sampling-method to use {offer.method}.",
        )
    if interval is None:
        return
    if not offer.min_interval <= interval <= offer.max_interval or (
        offer.power_of_two and interval.bit_count() != 1
    ):
        raise OptionError(
            f"--pc-sampling-interval {interval} is not valid for {offer.method} sampling.",
            f"Give {('a power of two' if offer.power_of_two else 'a number')} from "
            f"{offer.min_interval} to {offer.max_interval} {_UNITS[offer.method]}.",
        )


def check_configured(gpu: Gpu, method: str | None, interval: int | None) -> None:
    """Once the SDK has initialised, only a larger interval can be served."""
    if gpu.sampling_problem == "unsupported":
        raise _unsupported(gpu)
    if gpu.sampling_problem == "refused":
        raise DeviceError(
            f"rocprofiler-sdk would not sample GPU {gpu.number}. Another profiler in this "
            "process, such as Proton, or a debugger holds its sampler.",
            "Restart the kernel without it.",
        )
    if not gpu.sampling_method:
        raise DeviceError("rocnb was armed with pc_sampling=False.", _RESTART.format(""))
    if method not in (None, gpu.sampling_method) or (interval and interval < gpu.sampling_interval):
        if gpu.sampling_problem == "adopted":
            raise _taken(gpu, gpu.sampling_method, gpu.sampling_interval)
        if method == "stochastic" and gpu.sampling_problem == "fell_back":
            raise DeviceError(
                f"GPU {gpu.number} ({gpu.arch}) has no stochastic sampling.",
                "Leave out --pc-sampling-method to use host_trap.",
            )
        wanted = {"pc_sampling_method": method, "pc_sampling_interval": interval}
        raise DeviceError(
            f"ROCm fixes sampling at a process's first GPU call, and this one has "
            f"{describe(gpu.sampling_method, gpu.sampling_interval)}; only a larger interval is "
            "possible now.",
            _RESTART.format(", ".join(f"{k}={v!r}" for k, v in wanted.items() if v)),
        )
    if interval and gpu.sampling_method == "stochastic" and interval.bit_count() != 1:
        raise OptionError(
            f"--pc-sampling-interval {interval} is not valid for stochastic sampling.",
            f"Give a power of two from {gpu.sampling_interval} cycles.",
        )


def check_free_to_count(
    offered: Sequence[tuple[Gpu, Sequence[SamplingOffer]]], configured: Sequence[Gpu]
) -> None:
    """A GPU that offers one setting is held by a sampler, which may be our own idle one."""
    ours = {
        gpu.number
        for gpu in configured
        if gpu.sampling_problem in ("", "fell_back") and gpu.sampling_method
    }
    for gpu, offers in offered:
        if gpu.number not in ours and any(one.min_interval == one.max_interval for one in offers):
            raise DeviceError(
                f"Another process may be sampling GPU {gpu.number}, and counting beside a sampler "
                "can hang it.",
                "End that process, or choose another GPU. A notebook that has loaded rocnb "
                "counts as one, unless it began with rocnb.arm(pc_sampling=False).",
            )


def note(gpu: int, problem: str, method: str, interval: int) -> str | None:
    """What a profile says about a GPU whose sampling is not the default one."""
    if problem == "adopted":
        setting = describe(method, interval)
        return f"Another process samples GPU {gpu}, so this run adopted its {setting}."
    if problem == "fell_back":
        return (
            f"GPU {gpu} has no stochastic sampling, so this run used host_trap, "
            "which gives no stall reasons."
        )
    return f"GPU {gpu} could not be sampled; rocnb doctor says why." if problem else None


def _unsupported(gpu: Gpu) -> DeviceError:
    return DeviceError(
        f"GPU {gpu.number} ({gpu.arch}) offers no PC sampling. It needs an MI200 or later, the "
        "driver of ROCm 7.0 or later, and no debugger.",
        "Leave out block 21 to get the kernel table.",
    )


def _taken(gpu: Gpu, method: str, interval: int) -> DeviceError:
    return DeviceError(
        f"Another process holds GPU {gpu.number} at {describe(method, interval)}, and a GPU has "
        "one setting.",
        "Leave out the method and the interval to adopt it, or end that process.",
    )
