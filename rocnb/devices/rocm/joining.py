"""Joining rocprofiler-sdk, whatever has happened in this process before."""

import ctypes
import os
import re
from collections.abc import Callable

from rocnb import _native
from rocnb.devices.device import Settings, native_errors
from rocnb.devices.rocm import registry
from rocnb.devices.rocm.profilers import loaded_profilers
from rocnb.devices.rocm.stack import SDK, Stack
from rocnb.errors import DeviceError

_STILL_POSSIBLE = (
    "Until then, --block 21 gives stalls and lines without kernel times, and "
    "`%rocprof -- python script.py` gives everything."
)
_LOAD_FIRST = (
    "Restart the kernel and run %load_ext rocnb before any other import, or use the kernel that "
    "`rocnb install-kernel` adds."
)


def join(stack: Stack, settings: Settings, has_queues: Callable[[], bool]) -> None:
    """Joins a running SDK now, and any other as it starts. `why_untraced` tells of a failure."""
    _check_variables()
    started = registry.started_runtimes(stack)
    _native.rocm_arm(settings | {"untraced": ["1"]})  # so far, only where the SDK is
    if stack.is_loaded(SDK):
        with native_errors():
            _native.rocm_load_sdk()
    # Queues from before the SDK stay invisible to it, and half a trace would mislead.
    if "hsa" in started and not _native.rocm_state().locked_out and has_queues():
        return
    with native_errors():
        _native.rocm_arm(settings)
        if stack.is_loaded(SDK):
            _native.rocm_join_running_sdk()
    state = _native.rocm_state()
    if started and not state.locked_out:
        registry.announce_again(stack)


def why_untraced(stack: Stack) -> DeviceError | None:
    """Why no launch can be traced in this process, if that is so."""
    state = _native.rocm_state()
    if state.joined:
        return None
    if state.problem:
        return DeviceError(state.problem)
    if state.locked_out:
        return _locked_out()
    if not _native.rocm_runtime_started():
        return None
    if "hsa" not in registry.started_runtimes(stack):
        return DeviceError(
            "Kernels cannot be traced: this GPU runtime was built without rocprofiler-register, or "
            "that is turned off.",
            "Use AMD's own build of ROCm. Until then, --block 21 gives stalls and lines without "
            "kernel times.",
        )
    return DeviceError(
        "Kernels cannot be traced: the GPU was used before rocnb was loaded, and ROCm cannot trace "
        "queues that already exist.",
        f"{_LOAD_FIRST} {_STILL_POSSIBLE}",
    )


def _locked_out() -> DeviceError:
    others = loaded_profilers()
    version = ".".join(map(str, _native.rocm_load_sdk()[1]))
    cause = (
        f"Kernels cannot be traced: {' or '.join(others) or 'another profiler'} started "
        f"rocprofiler-sdk before rocnb was loaded, and release {version} admits no profiler later."
    )
    for launcher in ("rocprofv3", "rocprof-sys"):
        if launcher in others:
            return DeviceError(cause, f"Start Python without {launcher}. {_STILL_POSSIBLE}")
    return DeviceError(cause, f"{_LOAD_FIRST} {_STILL_POSSIBLE}")


def _check_variables() -> None:
    """The SDK ends the process over a wrong value in either of these."""
    level = os.environ.get("ROCPROFILER_LOG_LEVEL", "").lower()
    if not re.fullmatch(r"-?\d{1,9}|trace|info|warning|error|fatal|", level):
        raise DeviceError(
            "ROCPROFILER_LOG_LEVEL has a value that rocprofiler-sdk would end this process for.",
            "Unset it, or choose from trace, info, warning, error and fatal.",
        )
    for library in filter(None, os.environ.get("ROCP_TOOL_LIBRARIES", "").split(":")):
        try:
            ctypes.CDLL(library, os.RTLD_LAZY)
        except OSError:
            raise DeviceError(
                "ROCP_TOOL_LIBRARIES names a library that does not load, and rocprofiler-sdk "
                "would end this process.",
                "Unset that variable, or correct it.",
            ) from None
