"""`rocnb doctor`: what stands between this machine and a profile."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from typing_extensions import Self

from rocnb import _native
from rocnb.devices.arming import current_device
from rocnb.devices.cuda import CudaDevice
from rocnb.devices.rocm import machine, sampling
from rocnb.devices.rocm.device import START_EARLIER, RocmDevice
from rocnb.devices.rocm.stack import check_single_copies
from rocnb.errors import RocnbError

Status = Literal["ok", "warning", "problem"]

_TESTED_SDK = "1.0."
_RIVALS = {
    "libproton": "Proton, which can claim PC sampling or lock the SDK",
    "librocprofiler-sdk-tool": "rocprofv3",
    "libroctracer64": "roctracer, which shares the older ROCTx library's one listener",
    "librocprof-sys": "rocprof-sys",
}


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
    """Leaves the SDK uninitialised, so that sampling can still be chosen afterwards."""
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
            offered = device.sampling_offers()
            name = ", ".join(dict.fromkeys(gpu.name for gpu, _ in offered)) or "no visible GPU"
            checks += _sampling_checks(offered)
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


def _sampling_checks(
    offered: list[tuple[_native.Gpu, list[_native.SamplingOffer]]],
) -> Iterator[Check]:
    if not offered:
        remedy = "Check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES."
        yield Check("GPUs", "problem", "None is visible to this process.", remedy)
    configured = {gpu.number: gpu for gpu in _native.gpus()}
    for gpu, offers in offered:
        name = f"Sampling on GPU {gpu.number}"
        ours = configured.get(gpu.number)
        try:
            if ours:
                sampling.check_configured(ours, None, None)
            else:
                sampling.check_offers(gpu, offers, None, None)
        except RocnbError as error:
            yield Check.of_error(name, "warning", error)
            continue
        if ours:
            setting = sampling.describe(ours.sampling_method, ours.sampling_interval)
            yield Check(name, "ok", f"Set to {setting}.")
        elif offers[0].min_interval == offers[0].max_interval:
            setting = sampling.describe(offers[0].method, offers[0].min_interval)
            yield Check(name, "warning", f"Another process holds {setting}.", "rocnb adopts it.")
        else:
            yield Check(name, "ok", f"Offers {' and '.join(offer.method for offer in offers)}.")


def _process_checks(device: RocmDevice) -> Iterator[Check]:
    if device.too_late:
        yield Check("Start", "problem", "The GPU was used before rocnb was loaded.", START_EARLIER)
    elif _native.rocm_locked_out():
        yield Check("Start", "problem", "Another profiler has locked the SDK.", START_EARLIER)
    elif _native.rocm_runtime_started() and not _native.rocm_launches_can_bypass():
        yield Check(
            "Idle cost",
            "warning",
            "Launches pass through the SDK between profiles, which slows them.",
            "rocnb.arm(pc_sampling=False), before the first GPU call, removes most of that.",
        )
    rivals = [name for library, name in _RIVALS.items() if _native.loaded_libraries(library)]
    rivals += ["a tool in ROCP_TOOL_LIBRARIES"] * bool(os.environ.get("ROCP_TOOL_LIBRARIES"))
    if rivals:
        remedy = "If a profile is refused or lacks ranges, restart without it."
        yield Check("Other profilers", "warning", "; ".join(rivals) + ".", remedy)
    else:
        yield Check("Other profilers", "ok", "None is loaded.")
