"""Other processes: the helpers that rocnb starts, and those that it names."""

import os

import psutil


def unprofiled_environment() -> dict[str, str]:
    """A preloaded profiler brings an LLVM of its own, which clashes with the tool's."""
    preloading = ("LD_PRELOAD", "ROCP_TOOL_LIBRARIES", "HSA_TOOLS_LIB")
    kept = {name: value for name, value in os.environ.items() if name not in preloading}
    return kept | {"ROCNB_LAUNCH": ""}  # so it is neither followed nor missed


def process_name(pid: int) -> str:
    try:
        name = psutil.Process(pid).name()
    except psutil.Error:
        return str(pid)
    return f"{name.encode(errors='backslashreplace').decode()} ({pid})"
