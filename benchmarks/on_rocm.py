"""Runs benchmark processes on AMD's real libraries: on a GPU if there is one, else on nullgpu."""

import ctypes
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
BUILD = HERE.parent / "build/benchmarks"
ROCM = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
_KERNEL = 'extern "C" __global__ void chase(int* p) { p[threadIdx.x] = p[p[threadIdx.x] & 63]; }'
# rocprofv3's flags for rocnb's default domains, and for its default sampling.
ALL_TRACES = ("--kernel-trace", "--hip-runtime-trace", "--memory-copy-trace", "--marker-trace")
SAMPLING = (
    *("--pc-sampling-beta-enabled", "--pc-sampling-method", "stochastic"),
    *("--pc-sampling-unit", "cycles", "--pc-sampling-interval", str(1 << 20)),
)


@functools.cache
def environment() -> dict[str, str]:
    """Also builds what the processes need."""
    if not (ROCM / "bin/rocprofv3").exists():
        sys.exit(f"This benchmark needs ROCm 7.0 or later in {ROCM}. Set ROCM_PATH.")
    sys.path.append(str(HERE.parent / "tests"))
    from support import backends

    import rocnb
    from rocnb.hip.compiler import compile_source

    BUILD.mkdir(parents=True, exist_ok=True)
    for name, library in (("loop", "amdhip64"), ("counting_tool", "rocprofiler-sdk")):
        flags = ["-std=c++17", "-O2", "-shared", "-fPIC", "-w", "-D__HIP_PLATFORM_AMD__"]
        rocm = [f"-I{ROCM}/include", f"-L{ROCM}/lib", f"-Wl,-rpath,{ROCM}/lib", f"-l{library}"]
        output = ["-o", BUILD / f"{name}.so"]
        subprocess.run(["c++", *flags, HERE / f"native/{name}.cpp", *rocm, *output], check=True)
    name, arch = "nullgpu", "gfx942"
    if rocnb.has_amd_gpu():
        name, arch = "amd", rocnb.devices.arming.current_device().counter_architecture()
    image = compile_source(_KERNEL, filename="chase.hip", arch=arch, rocm=ROCM)
    (BUILD / "chase.co").write_bytes(image)
    return backends.Backend(name, backends.Setup(), BUILD).environment


def run(script: str, *arguments: object, under: tuple[str, ...] = ()) -> dict:
    """Joins the JSON objects that the process prints."""
    command = [*under, sys.executable, script, *map(str, arguments)]
    # rocprofv3 keeps its scratch files in the working folder.
    done = subprocess.run(command, env=environment(), cwd=BUILD, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    printed = (json.loads(line) for line in done.stdout.splitlines() if line.startswith("{"))
    return {name: value for figures in printed for name, value in figures.items()}


def rocprofv3(folder: str, *flags: str) -> tuple[str, ...]:
    output = ("--output-format", "csv", "--output-directory", folder, "--output-file", "run")
    return (str(ROCM / "bin/rocprofv3"), *flags, *output, "--")


class Launcher:
    """In the measured process. Calling it gives the host's microseconds for each launch."""

    def __init__(self) -> None:
        self._library = hip = ctypes.CDLL(str(BUILD / "loop.so"))
        hip.launch_loop.restype = ctypes.c_double
        self._image = (BUILD / "chase.co").read_bytes()
        module, self._function, self._memory = (ctypes.c_void_p() for _ in range(3))
        failures = (
            hip.hipModuleLoadData(ctypes.byref(module), self._image),
            hip.hipModuleGetFunction(ctypes.byref(self._function), module, b"chase"),
            hip.hipMalloc(ctypes.byref(self._memory), ctypes.c_size_t(256)),
        )
        assert not any(failures)

    def __call__(self, launches: int, groups: int = 1) -> float:
        microseconds: float = self._library.launch_loop(
            self._function, self._memory, groups, launches
        )
        assert microseconds > 0
        return microseconds
