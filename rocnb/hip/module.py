"""Compiled kernels, and launching them."""

import contextlib
import ctypes
import functools
import hashlib
import linecache
import numbers
import operator
import os
import re
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rocnb.arch import isa
from rocnb.arch.isa.tools import package_folders, rocm_roots
from rocnb.capture.names import kernel_name
from rocnb.devices.arming import current_device
from rocnb.devices.rocm.device import RocmDevice
from rocnb.devices.rocm.hip_library import Hip
from rocnb.errors import DeviceError, OptionError
from rocnb.hip.arguments import Parameter
from rocnb.hip.compiler import compile_source, rocm_compiler
from rocnb.hip.cpp import canonical, declared_parameters, split_signature
from rocnb.hip.device import hip_device

if TYPE_CHECKING:
    from rocnb.inspection import Inspection

Dimensions = int | Sequence[int]

_TARGET = re.compile(r"--(?:offload-arch|amdgpu-target)=(.+)")

# Unloading waits for the GPU, which a finalizer must not do, so the next load does it.
_unused: list[tuple[dict[int, ctypes.c_void_p], bytes]] = []


class _Loaded:
    """An image on each GPU that has needed it, until the last of its kernels is gone."""

    def __init__(self, image: bytes) -> None:
        self.image = image
        self._modules: dict[int, ctypes.c_void_p] = {}
        self._functions: dict[tuple[int, str], ctypes.c_void_p] = {}
        weakref.finalize(self, _unused.append, (self._modules, image))

    @functools.cached_property
    def hip(self) -> Hip:
        """Only a launch needs a GPU."""
        device, target = hip_device(), isa.read_image(self.image).target.partition(":")[0]
        here = [gpu.arch.partition(":")[0] for gpu in device.gpus()]
        if here and target not in here and "generic" not in target:
            raise DeviceError(
                f"These kernels are compiled for {target}, and the GPU is a {here[0]}.",
                "To launch them, compile without --offload-arch.",
            )
        return device.hip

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
        self.name = split_signature(signature)[0]
        arguments = [argument for argument in described.arguments if not argument.hidden]
        if len(declared := declared_parameters(signature, source)) != len(arguments):
            declared = ["of unknown type"] * len(arguments)
        self._parameters = [
            Parameter(argument, own, f"Argument {number} of {self.name}")
            for number, (argument, own) in enumerate(zip(arguments, declared, strict=True), start=1)
        ]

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
        handle = handle.value if isinstance(handle, ctypes.c_void_p) else handle
        if handle is not None and not isinstance(handle, int):
            raise OptionError(
                f"{stream!r} is no stream.", "Give a torch or CuPy one, or its handle."
            )
        if not isinstance(lds_bytes, numbers.Integral) or not 0 <= int(lds_bytes) < 2**31:
            raise OptionError(f"{lds_bytes!r} is no size of LDS.", "Give a whole number of bytes.")
        return functools.partial(
            self._launch, (*_three(blocks), *workgroup, int(lds_bytes), ctypes.c_void_p(handle))
        )

    def __call__(self, *_: Any) -> None:
        raise OptionError(f"Launch a kernel as {self.name}[blocks, threads](...).")

    def _launch(self, shape: tuple[Any, ...], /, *values: Any, **named: Any) -> None:
        if named:
            raise OptionError(f"{self.name} takes no keywords.", "Give its arguments in order.")
        if len(values) != len(self._parameters):
            raise OptionError(
                f"{self.name} takes {len(self._parameters)} arguments, and got {len(values)}."
            )
        encoded = list(map(Parameter.encode, self._parameters, values))
        pointers = (ctypes.c_char_p * len(encoded))(*encoded)
        function = self._loaded.function(self._described.name)
        self._loaded.hip.call("hipModuleLaunchKernel", function, *shape, pointers, None)

    def _inspected(self, **launch: Any) -> "Inspection":
        return _inspected(self._loaded.image, self._described.name, **launch)

    def _repr_mimebundle_(self, **_: object) -> Any:
        self._shown = self._inspected()  # its page asks it for details later
        return self._shown._repr_mimebundle_()

    def __repr__(self) -> str:
        return f"<HIP kernel {self.name}>"


def _inspected(image: bytes, only: str | None, **launch: Any) -> "Inspection":
    from rocnb.collect.decode.unlaunched import Compiled  # these need pandas
    from rocnb.inspection import Inspection

    return Inspection([Compiled(image, only)], **launch)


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
        found = [kernel for kernel in self._kernels if kernel.name == name] or [
            kernel for kernel in self._kernels if canonical(kernel.name) == canonical(str(name))
        ]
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

    def _inspected(self, **launch: Any) -> "Inspection":
        return _inspected(self.image, None, **launch)

    def _repr_mimebundle_(self, **_: object) -> Any:
        self._shown = self._inspected()  # its page asks it for details later
        return self._shown._repr_mimebundle_()

    def __repr__(self) -> str:
        return f"<HIP module: {', '.join(dir(self)) or 'no kernels'}>"


class _NoSuchKernel(OptionError, AttributeError):
    pass


def compile(
    source: str, *, flags: Sequence[str] = (), filename: str | None = None, first_line: int = 1
) -> Module:
    """Compile HIP kernels, with line tables: for the armed GPU, or for `--offload-arch=TARGET`."""
    words = flags if isinstance(flags, list | tuple) else [None]
    if not isinstance(source, str) or not all(isinstance(w, str | os.PathLike) for w in words):
        raise OptionError("compile takes source text, and flags as a list of words.")
    named = [found[1] for word in flags if (found := _TARGET.fullmatch(str(word)))]
    flags = [word for word in flags if not _TARGET.fullmatch(str(word))]
    architectures = list(dict.fromkeys(name for word in named for name in word.split(",")))
    if len(architectures) > 1:
        raise OptionError("A module is for one target.", "Compile it once for each.")
    device = None
    with contextlib.suppress(DeviceError) if architectures else contextlib.nullcontext():
        device = current_device()
    if not architectures and isinstance(device, RocmDevice):
        architectures = [gpu.arch for gpu in device.gpus()]
    if not architectures:
        raise DeviceError(
            "HIP kernels need an AMD GPU to compile for, and none is visible.",
            "Name a target with --offload-arch=NAME, or to launch them on the simulated device "
            "set ROCNB_DEVICE=sim or call rocnb.arm(device='sim').",
        )
    if filename is None:
        filename = f"/rocnb/kernels-{hashlib.sha256(source.encode()).hexdigest()[:8]}.hip"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    roots = list(rocm_roots())
    if isinstance(device, RocmDevice) and not device.stack.simulated:
        roots.append(device.stack.sdk.parents[1])
    elif isinstance(device, RocmDevice) and package_folders("ziglang"):
        roots = []  # so that the simulator gives the same code on every machine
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


def use_triton() -> None:
    """Let Triton launch on `rocnb.hip` arrays without PyTorch, and on the simulated device."""
    device = hip_device()
    import triton

    from rocnb.hip.triton_driver import Driver

    triton.runtime.driver.set_active(Driver(device))
