"""Lets Triton launch on the armed device without PyTorch, which it would ask for the stream."""

import ctypes
from types import SimpleNamespace

import triton
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

import rocnb
from rocnb.devices.arming import current_device


class Driver(HIPDriver):
    """On AMD's HIP, Triton's own loader and launcher run."""

    def __init__(self):
        device = current_device()
        if device.kind == "sim":
            self.utils = Simulated(device.hip)
            self.launcher_cls = lambda source, metadata: self.utils.launch
        else:
            self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = self.get_current_stream = lambda *_: 0


class Simulated:
    """The simulator lacks most of the HIP calls that Triton binds, and reads no arguments."""

    def __init__(self, hip):
        self._hip = hip

    def get_device_properties(self, device):
        return {"arch": "gfx942", "warpSize": 64, "max_shared_mem": 65536}

    def load_binary(self, name, image, shared, device):
        module = self._hip.create("hipModuleLoadData", image)
        return module, self._hip.create("hipModuleGetFunction", module, name.encode()), 0, 0, 1024

    def unload_module(self, module):
        self._hip.call("hipModuleUnload", module)

    def launch(self, x, y, z, stream, function, metadata, *_):
        warps, _, shared = metadata[:3]
        shape = (x, y, z, 64 * warps, 1, 1, shared, ctypes.c_void_p(stream))
        self._hip.call("hipModuleLaunchKernel", function, *shape, None, None)


def activate():
    triton.runtime.driver.set_active(Driver())


def half_tensor(size):
    memory = rocnb.hip.empty(size, "float16")
    address = memory.__cuda_array_interface__["data"][0]
    return SimpleNamespace(dtype=triton.language.float16, data_ptr=lambda: address, memory=memory)
