"""Builds peer_tool.cpp under the name by which rocnb knows PyTorch's profiler."""

import functools
from pathlib import Path

from support.backends import ROCM, ROOT, build_once


@functools.cache
def peer_tool():
    target = ROOT / "build/peer/libtorch_cpu_stand_in.so"
    source = Path(__file__).with_suffix(".cpp")
    if target.exists() and target.stat().st_mtime > source.stat().st_mtime:
        return target
    flags = ["-std=c++17", "-shared", "-fPIC", "-w", "-D__HIP_PLATFORM_AMD__", f"-I{ROCM}/include"]
    libraries = [f"-L{ROCM}/lib", f"-Wl,-rpath,{ROCM}/lib", "-lrocprofiler-sdk"]
    return build_once(target, ["c++", *flags, source, *libraries, "-o", target])
