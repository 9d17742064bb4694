"""Describes a kernel's launches apart from any GPU, so that tests can compile the same cases."""

import ctypes
import functools
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).with_name("kernels.hip")


@dataclass(frozen=True)
class Array:
    size: int
    holds: str = "floats"  # or "halves", "random", "sorted", or "next": each index plus `step`
    step: int = 0

    def made(self):
        import torch

        if self.holds in ("floats", "halves"):
            dtype = torch.float32 if self.holds == "floats" else torch.float16
            return torch.rand(self.size, device="cuda", dtype=dtype)
        if self.holds == "random":
            return torch.randint(1 << 30, (self.size,), device="cuda", dtype=torch.int32)
        index = torch.arange(self.size, device="cuda", dtype=torch.int32)
        return index // 1024 if self.holds == "sorted" else (index + self.step) % self.size


@dataclass
class Launches:
    """Calling it launches the kernel `times` times. `kernel` is Triton's, or a name in `source`."""

    kernel: Any
    blocks: tuple[int, ...]
    threads: tuple[int, ...] | None
    arguments: tuple[Any, ...]
    times: int = 30
    lds_bytes: int = 0
    constants: dict[str, Any] = field(default_factory=dict)
    source: Path = SOURCE

    @functools.cached_property
    def _once(self):
        values = [one.made() if isinstance(one, Array) else one for one in self.arguments]
        if not isinstance(self.kernel, str):
            return lambda: self.kernel[self.blocks](*values, **self.constants)
        launch = _kernels(self.source)(self.kernel, self.blocks, self.threads, self.lds_bytes)
        return lambda: launch(*values)

    def __call__(self):
        for _ in range(self.times):
            self._once()


@functools.cache
def _kernels(source):
    import torch

    if torch.version.hip:
        import rocnb.hip

        module = rocnb.hip.compile(source.read_text(), filename=str(source))
        return lambda name, *shape: module[name][shape]
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        flags = ["-x", "cu", "-cubin", "-O3", "-lineinfo", "-arch=native"]
        subprocess.run(["nvcc", *flags, source, "-o", cubin.name], check=True)
        module = ctypes.c_void_p()
        _cuda("cuModuleLoad", ctypes.byref(module), cubin.name.encode())
    return functools.partial(_cuda_kernel, module)


def _cuda(function, *arguments):
    if error := getattr(_driver(), function)(*arguments):
        raise RuntimeError(f"{function} failed with error {error}.")


@functools.cache
def _driver():
    return ctypes.CDLL("libcuda.so.1")


def _cuda_kernel(module, name, blocks, threads, lds_bytes):
    function = ctypes.c_void_p()
    _cuda("cuModuleGetFunction", ctypes.byref(function), module, name.encode())
    shape = (*(*blocks, 1, 1)[:3], *(*threads, 1, 1)[:3], lds_bytes)
    kinds = {int: ctypes.c_int, float: ctypes.c_float}

    def launch(*values):
        held = [
            kinds[type(one)](one) if type(one) in kinds else ctypes.c_void_p(one.data_ptr())
            for one in values
        ]
        pointers = (ctypes.c_void_p * len(held))(*map(ctypes.addressof, held))
        _cuda("cuLaunchKernel", function, *shape, None, pointers, None)

    return launch
