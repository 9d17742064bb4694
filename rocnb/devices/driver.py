"""Load and launch compiled kernels on either vendor's GPU. HIP copied these calls from CUDA."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

from rocnb.devices.cuda import CudaDevice, cuda_folders
from rocnb.devices.device import Device
from rocnb.devices.rocm.device import RocmDevice
from rocnb.errors import CompileError, DeviceError

_CUDA_NAMES = {
    "GetDevice": "CtxGetDevice",
    "DeviceSynchronize": "CtxSynchronize",
    "Malloc": "MemAlloc_v2",
    "Free": "MemFree_v2",
    "ModuleLaunchKernel": "LaunchKernel",
    **{name: f"{name}_v2" for name in ("MemGetInfo", "MemsetD32", "MemcpyDtoH")},
}
_HIP_UNITS, _CUDA_UNITS = 63, 16  # the attribute that counts compute units


class Driver:
    """The current GPU. `call` takes HIP's names, without their prefix."""

    def __init__(self, device: Device) -> None:
        self.call = driver_calls(device)
        assert isinstance(device, RocmDevice | CudaDevice)
        attribute = _CUDA_UNITS if isinstance(device, CudaDevice) else _HIP_UNITS
        number, units = c_int(), c_int()
        self.call("GetDevice", byref(number))
        self.call("DeviceGetAttribute", byref(units), attribute, number)
        self.gpu, self.compute_units = device.gpus()[number.value], units.value
        # HIP source goes to the same compiler as a cell's.
        self.compile = compile_for_cuda if isinstance(device, CudaDevice) else None

    def free_bytes(self) -> int:
        free, total = c_size_t(), c_size_t()
        self.call("MemGetInfo", byref(free), byref(total))
        return free.value

    @contextlib.contextmanager
    def holding(self, create: str, argument: Any, destroy: str) -> Iterator[c_void_p]:
        handle = c_void_p()
        self.call(create, byref(handle), argument)
        try:
            yield handle
        finally:
            with contextlib.suppress(DeviceError):  # it would hide the error that came first
                self.call(destroy, handle)

    def run(self, kernel: c_void_p, blocks: int, threads: int, *arguments: Any) -> None:
        """Returns once it has ended. The arguments are ctypes values."""
        pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
        self.call(
            "ModuleLaunchKernel", kernel, blocks, 1, 1, threads, 1, 1, 0, None, pointers, None
        )
        self.call("DeviceSynchronize")


def driver_calls(device: Device) -> Callable[..., None]:
    if isinstance(device, RocmDevice):
        return lambda name, *arguments: device.hip.call(f"hip{name}", *arguments)
    if isinstance(device, CudaDevice):
        device.load()
        return _cuda_calls()
    raise DeviceError(f"This needs a GPU, and {device.why_no_gpu}.", "Run rocnb doctor.")


def _cuda_calls() -> Callable[..., None]:
    cuda = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: Any) -> None:
        function = f"cu{_CUDA_NAMES.get(name, name)}"
        if status := getattr(cuda, function)(*arguments):
            raise DeviceError(f"{function} failed with CUDA error {status}.")

    context = c_void_p()
    call("Init", 0)
    call("CtxGetCurrent", byref(context))
    if not context:
        call("DevicePrimaryCtxRetain", byref(context), 0)
        call("CtxSetCurrent", context)
    return call


def compile_for_cuda(source: str, arch: str) -> bytes:
    found = [path for folder in cuda_folders() for path in folder.glob("lib*/libnvrtc.so.1?")]
    if not found:
        raise CompileError("NVRTC was not found.", "Get it with: pip install nvidia-cuda-nvrtc")
    for builtins in found[0].parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # it is opened by name, from no folder that pip's copy is in
    nvrtc, program = ctypes.CDLL(str(found[0])), c_void_p()

    def output(kind: str) -> bytes:
        size = c_size_t()
        getattr(nvrtc, f"nvrtcGet{kind}Size")(program, byref(size))
        data = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{kind}")(program, data)
        return data.raw

    # Hopper's matrix instructions are only in its own variant of the target.
    flags = [b"-std=c++17", f"-arch={arch}{'a' * (arch == 'sm_90')}".encode()]
    nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernels.cu", 0, None, None)
    try:
        if nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags)):
            raise CompileError(output("ProgramLog").rstrip(b"\0").decode(errors="replace"))
        return output("CUBIN")
    finally:
        nvrtc.nvrtcDestroyProgram(byref(program))
