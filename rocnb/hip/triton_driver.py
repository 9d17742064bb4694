"""Lets Triton launch on the armed device without PyTorch, which it would ask for the stream."""

import ctypes
from typing import Any

from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

from rocnb.arch.lookup import arch_named
from rocnb.devices.rocm.device import RocmDevice


class Driver(HIPDriver):  # type: ignore[misc]
    """On AMD's HIP, Triton's own loader and launcher run."""

    def __init__(self, device: RocmDevice) -> None:
        if device.kind == "sim":
            self.utils = _Simulated(device)
            self.launcher_cls = lambda source, metadata: self.utils.launcher(metadata)
        else:
            self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = lambda: device.hip.number("hipGetDevice")
        self.get_current_stream = lambda *_: 0


class _Simulated:
    """The simulator lacks most of the HIP calls that Triton binds, and reads no arguments."""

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

    def launcher(self, metadata: Any) -> Any:
        def launch(x: int, y: int, z: int, stream: int, function: Any, *_: Any) -> None:
            threads = metadata.num_warps * metadata.warp_size
            shape = (x, y, z, threads, 1, 1, metadata.shared, ctypes.c_void_p(stream))
            self._hip.call("hipModuleLaunchKernel", function, *shape, None, None)

        return launch
