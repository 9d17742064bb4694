"""Lets Triton launch on the armed device without PyTorch, which it would ask for the stream."""

import ctypes
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

from rocnb.arch.lookup import arch_named
from rocnb.devices.rocm.device import RocmDevice
from rocnb.hip.dtypes import to_bfloat16

_FLOATS = {"fp16": "e", "fp32": "f", "fp64": "d"}
_SCRATCH_POINTERS = 2  # that Triton adds to a kernel's own arguments


class Driver(HIPDriver):  # type: ignore[misc]
    """On AMD's HIP, Triton's own loader and launcher run."""

    def __init__(self, device: RocmDevice) -> None:
        if device.kind == "sim":
            self.utils = _Simulated(device)
            self.launcher_cls = self.utils.launcher
        else:
            self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = lambda: device.hip.number("hipGetDevice")
        self.get_current_stream = lambda *_: 0


class _Simulated:
    """The simulator lacks most of the HIP calls that Triton binds."""

    def __init__(self, device: RocmDevice) -> None:
        self._hip, self._arch = device.hip, device.gpus()[0].arch

    def get_device_properties(self, device: int) -> dict[str, Any]:
        limits = arch_named(self._arch).limits
        assert limits
        return {
            "arch": self._arch,
            "warpSize": limits.wave_size,
            "max_shared_mem": limits.lds_bytes,
        }

    def load_binary(self, name: str, image: bytes, shared: int, device: int) -> tuple[Any, ...]:
        module = self._hip.create("hipModuleLoadData", image)
        return module, self._hip.create("hipModuleGetFunction", module, name.encode()), 0, 0, 1024

    def unload_module(self, module: Any) -> None:
        self._hip.call("hipModuleUnload", module)

    def launcher(self, source: Any, metadata: Any) -> Any:
        kinds = list(source.signature.values())
        # A descriptor becomes several arguments, in a way that differs by release.
        is_plain = "tensordesc" not in str(kinds)

        def launch(x: int, y: int, z: int, stream: int, function: Any, *rest: Any) -> None:
            threads = metadata.num_warps * metadata.warp_size
            shape = (x, y, z, threads, 1, 1, metadata.shared, ctypes.c_void_p(stream))
            pointers = None
            if is_plain and kinds:
                encoded = [*_encoded(kinds, rest[-len(kinds) :]), *[bytes(8)] * _SCRATCH_POINTERS]
                pointers = (ctypes.c_char_p * len(encoded))(*encoded)
            self._hip.call("hipModuleLaunchKernel", function, *shape, pointers, None)

        return launch


def _encoded(kinds: Iterable[Any], values: Iterable[Any]) -> Iterator[bytes]:
    """Access patterns need the arguments, as when a stride is one."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from _encoded(kind, value)
        elif kind in _FLOATS:
            yield struct.pack(_FLOATS[kind], value)
        elif kind == "bf16":
            yield to_bfloat16(value).tobytes()
        elif kind != "constexpr":
            number = value.data_ptr() if hasattr(value, "data_ptr") else value
            yield struct.pack("Q", int(number or 0) % 2**64)
