"""Where the libraries of ROCm, or of the simulated device, are."""

import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from rocnb import _native
from rocnb.errors import DeviceError

NATIVE_FOLDER = Path(_native.__file__).parent
SDK = "librocprofiler-sdk.so"
REGISTER = "librocprofiler-register.so"
HIP = "libamdhip64.so"
ROCTX = "librocprofiler-sdk-roctx.so"
HSA = "libhsa-runtime64.so"


@dataclass(frozen=True)
class Stack:
    sdk: Path
    sdk_is_fixed: bool  # chosen by the user, so that one beside the runtime does not replace it
    simulated: bool = False

    def library(self, name: str) -> Path | None:
        """The copy of a library that is loaded, or else the one that would be."""
        if self.simulated:
            return NATIVE_FOLDER / "libroctx64_sim.so" if name == "libroctx64.so" else self.sdk
        return find_library(name, also=self.sdk.parent)

    def is_loaded(self, name: str) -> bool:
        return bool(_native.loaded_libraries(self.sdk.name if self.simulated else name))

    @property
    def root(self) -> Path | None:
        """The installation whose compiler goes with these libraries."""
        return None if self.simulated else rocm_root() or self.sdk.parent.parent


SIMULATED = Stack(NATIVE_FOLDER / "librocnb_sim.so", sdk_is_fixed=True, simulated=True)


def rocm_root() -> Path | None:
    root = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
    return root if root.is_dir() else None


def find_amd_stack() -> Stack:
    """Two copies of the SDK in one process hang or fail, so there is one right answer."""
    loaded = _native.loaded_libraries(SDK)
    if chosen := os.environ.get("ROCNB_SDK"):
        sdk = Path(chosen).absolute()
        if not sdk.is_file():
            raise DeviceError(
                "ROCNB_SDK names no file.", f"Set it to the path of {SDK}.1, or unset it."
            )
        if loaded and not sdk.samefile(loaded[0]):
            raise DeviceError(
                f"{loaded[0]} is already loaded, and is not ROCNB_SDK.", "Unset ROCNB_SDK."
            )
    elif found := find_library(SDK):
        sdk = found
    else:
        raise DeviceError(
            f"rocprofiler-sdk ({SDK}) was not found in PyTorch, pip's ROCm, ROCM_PATH or the "
            "system.",
            "Install ROCm 7.0 or later, or point ROCM_PATH at it.",
        )
    if sdk.resolve().name.startswith(f"{SDK}.0"):
        raise DeviceError(
            f"{sdk} is older than rocprofiler-sdk 1.0, which rocnb needs.", "Use ROCm 7.0 or later."
        )
    return Stack(sdk, sdk_is_fixed=bool(chosen))


def find_library(name: str, also: Path | None = None) -> Path | None:
    if loaded := _native.loaded_libraries(name):
        return Path(loaded[0])
    for folder in (*_package_folders(), also, *_system_folders()):
        # The shortest name is the link to the current version.
        if folder and (found := sorted(filter(Path.is_file, folder.glob(f"{name}*")))):
            return found[0]
    return None


def _package_folders() -> list[Path]:
    specs = (importlib.util.find_spec(package) for package in ("torch", "_rocm_sdk_core"))
    return [Path(spec.origin).parent / "lib" for spec in specs if spec and spec.origin]


def _system_folders() -> list[Path]:
    root = rocm_root()
    return [
        *([root / "lib"] if root else []),
        Path("/usr/lib/x86_64-linux-gnu"),
        Path("/usr/lib64"),
    ]


def check_single_copies() -> None:
    for name in (SDK, REGISTER, HSA):
        if len(copies := _native.loaded_libraries(name)) > 1:
            raise DeviceError(
                f"Two ROCm installations are mixed in this process: {' and '.join(copies)}.",
                "Use a PyTorch wheel that brings its own rocprofiler-sdk, or one built on the "
                "system's ROCm.",
            )
