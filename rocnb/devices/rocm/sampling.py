"""Whether a GPU can sample as asked, and what to tell the user where it differs."""

from collections.abc import Sequence

from rocnb import _native
from rocnb._native import Gpu, SamplingOffer
from rocnb.devices.rocm import machine
from rocnb.devices.rocm.profilers import loaded_profilers
from rocnb.errors import DeviceError, OptionError

_UNITS = {"stochastic": "cycles", "host_trap": "microseconds"}


def describe(method: str, interval: int) -> str:
    return f"{method} sampling every {interval} {_UNITS[method]}"


def restart_with(arguments: str) -> str:
    return f"Restart the kernel, and make its first line: import rocnb; rocnb.arm({arguments})"


def check_cannot_hang() -> None:
    if _native.rocm_sampling_can_hang():
        raise DeviceError(
            "This ROCm's runtime can hang a process that takes PC samples on an MI300 or MI350. "
            "ROCm 7.14 to 10.1 have that fault.",
            "Sample a program, which can be interrupted: "
            "`%rocprof --block 21 -- python script.py`. Or use ROCm 10.2 or later.",
        )


def check_not_held_here() -> None:
    if _native.rocm_sampler_is_held_by_another_tool():
        raise _held_here()


def check_offers(gpus: Sequence[Gpu], method: str | None, interval: int | None) -> list[Gpu]:
    """Refuses a choice that a GPU would not accept. Gives the GPUs that can sample."""
    offered = [(gpu, offers) for gpu in gpus if (offers := _native.rocm_sampling_offers(gpu))]
    # A GPU that cannot sample, such as an integrated one, must not block those that can.
    if gpus and not offered:
        raise _unsupported(gpus[0])
    for gpu, offers in offered:
        _check_offers(gpu, offers, method, interval)
    return [gpu for gpu, _ in offered]


def check_configured(
    method: str | None, interval: int | None, only: Sequence[int] = (), exactly: bool = False
) -> None:
    """The SDK's sampler has one setting, and can serve only that or a larger interval."""
    gpus = [gpu for gpu in _native.gpus() if not only or gpu.number in only]
    for gpu in [gpu for gpu in gpus if gpu.sampling_method] or gpus:
        _check_configured(gpu, method, interval)
        if exactly and interval not in (None, gpu.sampling_interval):
            raise DeviceError(
                "The SDK's sampler has fixed this process's interval.",
                "Give each cell the larger one, with --pc-sampling-interval.",
            )


def _check_offers(
    gpu: Gpu, offers: Sequence[SamplingOffer], method: str | None, interval: int | None
) -> None:
    by_method = {offer.method: offer for offer in offers}
    offer = by_method.get(method or "stochastic", offers[0])
    conflicts = method not in (None, offer.method) or interval not in (None, offer.min_interval)
    if offer.is_taken and conflicts:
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


def _check_configured(gpu: Gpu, method: str | None, interval: int | None) -> None:
    if gpu.sampling_problem == "unsupported":
        raise _unsupported(gpu)
    if gpu.sampling_problem == "refused":
        raise _held_here()
    if method not in (None, gpu.sampling_method) or (interval and interval < gpu.sampling_interval):
        if gpu.sampling_problem == "adopted":
            raise _taken(gpu, gpu.sampling_method, gpu.sampling_interval)
        if method == "stochastic" and gpu.sampling_problem == "fell_back":
            raise DeviceError(
                f"GPU {gpu.number} ({gpu.arch}) has no stochastic sampling.",
                "Leave out --pc-sampling-method to use host_trap.",
            )
        wanted = {"sampler": "sdk", "pc_sampling_method": method, "pc_sampling_interval": interval}
        raise DeviceError(
            "The SDK's sampler is fixed at a process's first GPU call, and this one has "
            f"{describe(gpu.sampling_method, gpu.sampling_interval)}. Only a larger interval is "
            "possible now.",
            restart_with(", ".join(f"{name}={value!r}" for name, value in wanted.items() if value)),
        )
    if interval and gpu.sampling_method == "stochastic" and interval.bit_count() != 1:
        raise OptionError(
            f"--pc-sampling-interval {interval} is not valid for stochastic sampling.",
            f"Give a power of two from {gpu.sampling_interval} cycles.",
        )


def check_free_to_count(gpus: Sequence[Gpu]) -> None:
    """A GPU that offers one setting is held by a sampler, which may be our own idle one."""
    configured = _native.gpus() if _native.rocm_state().sdk_sampler else []
    ours = {
        gpu.number
        for gpu in configured
        if gpu.sampling_problem in ("", "fell_back") and gpu.sampling_method
    }
    for gpu in gpus:
        if gpu.number not in ours and any(
            one.is_taken for one in _native.rocm_sampling_offers(gpu)
        ):
            raise DeviceError(
                f"Another process may be sampling GPU {gpu.number}, and counting beside a sampler "
                "can hang it.",
                "Wait for its profile to end, or choose another GPU.",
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
    cause, remedy = machine.why_no_sampling(gpu.arch, gpu.name, gpu.bus_address)
    return DeviceError(
        f"GPU {gpu.number} ({gpu.arch}) offers no PC sampling: {cause}.",
        f"{remedy} Leave out block 21 to get the kernel table.".strip(),
    )


def _held_here() -> DeviceError:
    holder = " or ".join(loaded_profilers()) or "Another profiler, such as Proton,"
    return DeviceError(
        f"{holder} holds the GPU's sampler in this process.",
        "Restart the kernel without it, or sample a program: `%rocprof --block 21 -- command`.",
    )


def _taken(gpu: Gpu, method: str, interval: int) -> DeviceError:
    return DeviceError(
        f"Another process holds GPU {gpu.number} at {describe(method, interval)}, and a GPU has "
        "one setting.",
        "Leave out the method and the interval to adopt it, or end that process.",
    )
