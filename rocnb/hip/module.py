"""Compiled kernels, and launching them."""

import ctypes
import functools
import hashlib
import linecache
import operator
import re
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from rocnb.arch import isa
from rocnb.arch.isa.tools import rocm_roots
from rocnb.capture.names import kernel_name
from rocnb.devices.rocm.hip_library import Hip
from rocnb.errors import DeviceError, OptionError
from rocnb.hip.arguments import declared_parameters, encode
from rocnb.hip.compiler import compile_source, rocm_compiler
from rocnb.hip.device import hip_device

Dimensions = int | Sequence[int]

# Unloading waits for the GPU, which a finalizer must not do, so the next load does it.
_unused: list[tuple[dict[int, ctypes.c_void_p], bytes]] = []


class _Loaded:
    """An image on each GPU that has needed it, until the last of its kernels is gone."""

    def __init__(self, image: bytes) -> None:
        self.image = image
        self.hip = hip_device().hip
        self._modules: dict[int, ctypes.c_void_p] = {}
        self._functions: dict[tuple[int, str], ctypes.c_void_p] = {}
        weakref.finalize(self, _unused.append, (self._modules, image))

    def function(self, name: str) -> ctypes.c_void_p:
        gpu = self.hip.number("hipGetDevice")
        if (gpu, name) not in self._functions:
            if gpu not in self._modules:
                while _unused:
                    modules, _image = _unused.pop()
                    _unload(self.hip, modules)
                self._modules[gpu] = self.hip.create("hipModuleLoadData", self.image)
            self._functions[gpu, name] = self.hip.create(
                "hipModuleGetFunction", self._modules[gpu], name.encode()
            )
        return self._functions[gpu, name]


def _unload(hip: Hip, modules: dict[int, ctypes.c_void_p]) -> None:
    """Waits first, since code must not be freed under a kernel that is still running."""
    current = ctypes.c_int()
    if not modules or hip.library.hipGetDevice(ctypes.byref(current)):
        return
    for gpu, module in modules.items():
        hip.library.hipSetDevice(gpu)
        hip.library.hipDeviceSynchronize()
        hip.library.hipModuleUnload(module)
    hip.library.hipSetDevice(current)


class Kernel:
    """Launch with `kernel[blocks, threads](...)`, or `[blocks, threads, lds_bytes, stream]`."""

    def __init__(self, loaded: _Loaded, described: isa.Kernel, source: str) -> None:
        self._loaded, self._described = loaded, described
        signature = kernel_name(described.name)
        self.name = re.sub(r"^void |\([^()]*\)$", "", signature)
        self._arguments = [argument for argument in described.arguments if not argument.hidden]
        declared = declared_parameters(signature, source)
        matches = len(declared) == len(self._arguments)
        self._declared = declared if matches else ["of unknown type"] * len(self._arguments)

    def __getitem__(self, shape: tuple[Any, ...]) -> Callable[..., None]:
        if not isinstance(shape, tuple) or not 2 <= len(shape) <= 4:
            raise OptionError(f"Launch a kernel as {self.name}[blocks, threads](...).")
        blocks, threads, lds_bytes, stream = shape + (None, None, 0, None)[len(shape) :]
        workgroup = _three(threads)
        if workgroup[0] * workgroup[1] * workgroup[2] > self._described.max_workgroup_size:
            raise OptionError(
                f"{self.name} takes at most {self._described.max_workgroup_size} threads in a "
                f"block, and {threads} are more.",
                "Use more blocks instead.",
            )
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        return functools.partial(
            self._launch, (*_three(blocks), *workgroup, lds_bytes, ctypes.c_void_p(handle))
        )

    def __call__(self, *_: Any) -> None:
        raise OptionError(f"Launch a kernel as {self.name}[blocks, threads](...).")

    def _launch(self, shape: tuple[Any, ...], *values: Any) -> None:
        if len(values) != len(self._arguments):
            raise OptionError(
                f"{self.name} takes {len(self._arguments)} arguments, and got {len(values)}."
            )
        encoded = [
            encode(value, argument, declared, f"Argument {number} of {self.name}")
            for number, (value, argument, declared) in enumerate(
                zip(values, self._arguments, self._declared, strict=True), start=1
            )
        ]
        pointers = (ctypes.c_char_p * len(encoded))(*encoded)
        function = self._loaded.function(self._described.name)
        self._loaded.hip.call("hipModuleLaunchKernel", function, *shape, pointers, None)

    def __repr__(self) -> str:
        return f"<HIP kernel {self.name}>"


def _three(dimensions: Dimensions) -> tuple[int, ...]:
    try:
        given = dimensions if isinstance(dimensions, Sequence) else [dimensions]
        lengths = tuple(map(operator.index, given))
    except TypeError:
        lengths = ()
    if not 1 <= len(lengths) <= 3 or not all(0 < length < 2**31 for length in lengths):
        raise OptionError(
            f"{dimensions!r} is no launch size.", "Give one to three whole numbers from 1."
        )
    return (*lengths, 1, 1)[:3]


class Module:
    """Its kernels are attributes, or items where the name is no identifier: `m["k<4>"]`."""

    def __init__(self, image: bytes, source: str) -> None:
        self.image = image
        loaded = _Loaded(image)
        self._kernels = [Kernel(loaded, described, source) for described in isa.kernels(image)]

    def __getitem__(self, name: str) -> Kernel:
        found = [kernel for kernel in self._kernels if kernel.name == name]
        if len(found) > 1:
            raise OptionError(f"{name} is overloaded.", "Give each kernel a name of its own.")
        if not found:
            raise _NoSuchKernel(f"There is no kernel {name} in {self!r}.")
        return found[0]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [kernel.name for kernel in self._kernels]

    def __repr__(self) -> str:
        return f"<HIP module: {', '.join(dir(self)) or 'no kernels'}>"


class _NoSuchKernel(OptionError, AttributeError):
    pass


def compile(
    source: str, *, flags: Sequence[str] = (), filename: str | None = None, first_line: int = 1
) -> Module:
    """Compile HIP kernels for the armed GPU, with line tables."""
    device = hip_device()
    architectures = [gpu.arch for gpu in device.gpus()]
    if not architectures:
        raise DeviceError("No GPU is visible to compile for.", "Check HIP_VISIBLE_DEVICES.")
    if filename is None:
        filename = f"/rocnb/kernels-{hashlib.sha256(source.encode()).hexdigest()[:8]}.hip"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    roots = [] if device.stack.simulated else [*rocm_roots(), device.stack.sdk.parents[1]]
    image = compile_source(
        source,
        filename=filename,
        arch=architectures[0],
        first_line=first_line,
        flags=flags,
        rocm=next(filter(rocm_compiler, roots), None),
    )
    return Module(image, source)


def synchronize() -> None:
    """Wait for the current GPU."""
    hip_device().hip.call("hipDeviceSynchronize")
