"""Other processes: the helpers that rocnb starts, and those that it names."""

import os

import psutil


def unprofiled_environment() -> dict[str, str]:
    """A preloaded profiler brings an LLVM of its own, which clashes with the tool's."""
    profiling = ("LD_PRELOAD", "HSA_TOOLS_LIB", "ROCP")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(profiling)}
    return kept | {"ROCNB_LAUNCH": ""}  # so it is neither followed nor missed


def process_name(pid: int) -> str:
    try:
        name = psutil.Process(pid).name()
    except psutil.Error:
        return str(pid)
    return f"{name.encode(errors='backslashreplace').decode()} ({pid})"
