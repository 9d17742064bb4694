"""`rocnb doctor`: what stands between this machine and a profile."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from typing_extensions import Self

from rocnb import _native
from rocnb.devices.arming import current_device
from rocnb.devices.cuda import CudaDevice
from rocnb.devices.rocm import machine, sampling
from rocnb.devices.rocm.device import RocmDevice
from rocnb.devices.rocm.profilers import loaded_profilers
from rocnb.devices.rocm.stack import check_single_copies
from rocnb.errors import RocnbError

Status = Literal["ok", "warning", "problem"]

_TESTED_SDK = "1.0."


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str
    remedy: str = ""

    @classmethod
    def of_error(cls, name: str, status: Status, error: RocnbError) -> Self:
        return cls(name, status, error.cause, error.remedy)


@dataclass(frozen=True, repr=False)
class Report:
    device: str
    checks: tuple[Check, ...]

    @property
    def ok(self) -> bool:
        return all(check.status != "problem" for check in self.checks)

    def __repr__(self) -> str:
        lines = [f"Device: {self.device}"]
        for check in self.checks:
            lines.append(f"  {check.status:<8}{check.name}: {check.detail}")
            lines += [f"{'':10}{check.remedy}"] * bool(check.remedy)
        return "\n".join(lines)


def diagnose() -> Report:
    """Does not start the SDK, so that its services can still be chosen afterwards."""
    checks = list(_driver_checks())
    name = "none"
    try:
        device = current_device()
        name = device.kind
        if isinstance(device, CudaDevice):
            checks = []
            name = ", ".join(dict.fromkeys(gpu.name for gpu in device.gpus()))
            for topic, detail, remedy in device.checks():
                checks.append(Check(topic, "warning" if remedy else "ok", detail, remedy))
        if isinstance(device, RocmDevice):
            checks = [] if device.stack.simulated else checks
            checks += _sdk_checks(device)
            gpus = device.gpus()
            name = ", ".join(dict.fromkeys(gpu.name for gpu in gpus)) or "no visible GPU"
            checks += _sampling_checks(gpus)
            checks += _process_checks(device)
    except RocnbError as error:
        checks.append(Check.of_error("Set-up", "problem", error))
    return Report(name, tuple(checks))


def _driver_checks() -> Iterator[Check]:
    if not machine.has_amd_gpu():
        yield Check(
            "Driver",
            "warning",
            f"No AMD GPU: {machine.why_no_amd_gpu()}.",
            "Profiles show the host alone. ROCNB_DEVICE=sim gives a simulated GPU to try.",
        )
        return
    yield Check("Driver", "ok", f"amdgpu lists {machine.amd_gpus_in_topology()} GPU(s).")
    if machine.can_open_amd_driver():
        yield Check("Permissions", "ok", f"{machine.KFD} can be read and written.")


def _sdk_checks(device: RocmDevice) -> Iterator[Check]:
    path, version = device.load_sdk()
    if device.stack.simulated:
        yield Check("SDK", "warning", "SIMULATED: no figure from this device is a GPU's.")
        return
    check_single_copies()
    if version.startswith(_TESTED_SDK):
        yield Check("SDK", "ok", f"rocprofiler-sdk {version} at {path}.")
    else:
        remedy = "rocnb was tested on 1.0. Run rocnb doctor --self-test, and see docs/setup.md."
        yield Check("SDK", "warning", f"rocprofiler-sdk {version} at {path}.", remedy)


def _sampling_checks(gpus: list[_native.Gpu]) -> Iterator[Check]:
    if not gpus:
        remedy = "Check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES."
        yield Check("GPUs", "problem", "None is visible to this process.", remedy)
    for gpu in gpus:
        name = f"Sampling on GPU {gpu.number}"
        try:
            yield Check(name, *_sampling_state(gpu))
        except RocnbError as error:
            yield Check.of_error(name, "warning", error)


def _sampling_state(gpu: _native.Gpu) -> tuple[Status, str, str]:
    if _native.rocm_state().sdk_sampler:
        sampling.check_configured(None, None, only=[gpu.number])
        ours = next(one for one in _native.gpus() if one.number == gpu.number)
        setting = sampling.describe(ours.sampling_method, ours.sampling_interval)
        return "ok", f"The SDK's sampler is set to {setting}.", ""
    sampling.check_offers([gpu], None, None)
    sampling.check_cannot_hang()
    sampling.check_not_held_here()
    offers = _native.rocm_sampling_offers(gpu)
    if offers[0].is_taken:
        setting = sampling.describe(offers[0].method, offers[0].min_interval)
        return "warning", f"Another process holds {setting}.", "rocnb adopts it."
    offered = f"Offers {' and '.join(offer.method for offer in offers)}"
    if _native.rocm_can_sample_late(gpu.arch):
        return "ok", f"{offered}.", ""
    remedy = 'To sample after the GPU has been used, begin with rocnb.arm(sampler="sdk").'
    return "ok", f"{offered}, through the SDK's sampler alone.", remedy


def _process_checks(device: RocmDevice) -> Iterator[Check]:
    if untraced := device.why_untraced():
        yield Check.of_error("Start", "problem", untraced)
    elif _native.rocm_runtime_started() and not _native.rocm_all_queues_are_gated():
        yield Check(
            "Queues",
            "warning",
            "Launches do not pass rocnb's gate, so samples are placed by their address and time. "
            "The SDK's inline queues, if these are those, can hang a profile before release 1.4.2.",
            "rocnb.arm(counters=True), before the first GPU call, gives intercept queues instead.",
        )
    if _native.rocm_idle_launches_are_taxed():
        yield Check(
            "Idle cost",
            "warning",
            "The SDK's sampler or counters have been set going, and slow each launch from now on.",
            "A restart ends that.",
        )
    if _native.rocm_event_loop_may_spin():
        yield Check(
            "Idle CPU",
            "warning",
            "This process has made so many queues that a thread of ROCr may spin while idle.",
            "Runtimes built since July 2026, as in ROCm 10.0, are mended.",
        )
    others = loaded_profilers()
    # roctracer's library alone does nothing, and some PyTorch wheels always load it.
    if _native.loaded_libraries("libroctracer_tool"):
        others.append("roctracer")
    yield Check("Other profilers", "ok", f"Loaded: {', '.join(others) or 'none'}.")
