"""Where ROCm keeps its LLVM programs."""

import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path


def llvm_tool(rocm: Path, name: str) -> Path | None:
    places = (rocm / folder / name for folder in ("lib/llvm/bin", "llvm/bin"))
    return next((place for place in places if os.access(place, os.X_OK)), None)


def rocm_roots() -> Iterator[Path]:
    if named := os.environ.get("ROCM_PATH"):
        yield Path(named)
    if (wheel := importlib.util.find_spec("_rocm_sdk_core")) and wheel.origin:
        yield Path(wheel.origin).parent
    yield Path("/opt/rocm")


def unprofiled_environment() -> dict[str, str]:
    """A preloaded profiler brings an LLVM of its own, which clashes with the tool's."""
    preloading = ("LD_PRELOAD", "ROCP_TOOL_LIBRARIES", "HSA_TOOLS_LIB")
    return {name: value for name, value in os.environ.items() if name not in preloading}
