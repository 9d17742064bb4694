"""What the contract tests do to a GPU."""

import ctypes
import functools
import json
import os

import numpy as np

import rocnb
from rocnb.devices.arming import current_device

KERNELS = "ZABCDEFG"
SOURCE = "".join(
    f"""extern "C" __global__ void {name}(int* p) {{
  int next = p[threadIdx.x] & 255;
  p[threadIdx.x] = p[next] + {number};
}}
"""
    for number, name in enumerate(KERNELS)
)
# A launch of this many workgroups takes about a millisecond on the simulated devices.
MILLISECOND = 100_000


class Markers:
    """ROCTx calls by way of rocnb's own functions."""

    def __init__(self):
        self._pushed = []
        self.mark, self.pause, self.resume = rocnb.mark, rocnb.pause, rocnb.resume
        self.start = rocnb.start_region

    def push(self, name):
        self._pushed.append(rocnb.region(name))
        self._pushed[-1].__enter__()

    def pop(self):
        self._pushed.pop().__exit__(None, None, None)

    def stop(self, started):
        started.stop()


class Roctx:
    """The same, by way of a ROCTx library. The older one cannot pause."""

    def __init__(self, path, pausing=None):
        self.library = library = ctypes.CDLL(str(path))
        library.roctxRangeStartA.restype = ctypes.c_uint64
        self.mark = lambda text: library.roctxMarkA(text.encode())
        self.push = lambda name: library.roctxRangePushA(name.encode())
        self.start = lambda name: library.roctxRangeStartA(name.encode())
        self.pop = library.roctxRangePop
        self.stop = lambda started: library.roctxRangeStop(ctypes.c_uint64(started))
        self.pause = pausing.pause if pausing else lambda: library.roctxProfilerPause(None)
        self.resume = pausing.resume if pausing else lambda: library.roctxProfilerResume(None)


class Gpu:
    def __init__(self, backend=None):
        self.backend = backend
        self.name = backend and backend.name

    @property
    def hip(self):
        return current_device().hip

    @functools.cached_property
    def module(self):
        return rocnb.hip.compile(SOURCE)

    @functools.cached_property
    def memory(self):
        return rocnb.hip.empty(256, "int32")

    def warm_up(self):
        """The first use of a device runs the runtime's own set-up."""
        self.launch("Z")
        self.synchronize()

    def launch(self, kernel, groups=1, stream=None):
        self.module[kernel][groups, 256, 0, stream](self.memory)

    def synchronize(self):
        rocnb.hip.synchronize()

    def use(self, number):
        self.hip.call("hipSetDevice", number)

    def stream(self):
        return self.hip.create("hipStreamCreate").value

    def copy_to_device(self, size):
        return rocnb.hip.array(np.zeros(size, np.uint8))

    def graph(self, kernels, groups=1):
        """Returns a function that replays these launches."""
        stream, graph = ctypes.c_void_p(self.stream()), ctypes.c_void_p()
        self.hip.call("hipStreamBeginCapture", stream, 0)
        for kernel in kernels:
            self.launch(kernel, groups, stream.value)
        self.hip.call("hipStreamEndCapture", stream, ctypes.byref(graph))
        runnable = self.hip.create("hipGraphInstantiate", graph, None, None, ctypes.c_size_t(0))
        return lambda: self.hip.call("hipGraphLaunch", runnable, stream)

    def markers(self, library):
        """`library` is "rocnb", "vendor" or "legacy"."""
        if library == "rocnb":
            return Markers()
        stack = current_device().stack
        vendor = Roctx(stack.library("librocprofiler-sdk-roctx.so"))
        return vendor if library == "vendor" else Roctx(stack.library("libroctx64.so"), vendor)

    def truth(self):
        """This process's lines of the device's log since the last call."""
        if not hasattr(self, "_log"):
            self._log = self.backend.log.open()
        return [line for line in map(json.loads, self._log) if line["pid"] == os.getpid()]


def open_gpu(backend):
    from support.cuda.nvidia import NvidiaGpu  # which builds on this module

    gpu = (NvidiaGpu if backend.name == "nvidia" else Gpu)(backend)
    if not backend.setup.fresh:
        rocnb.arm()
        gpu.warm_up()
    return gpu


def launched(profile):
    """The names of the kept kernels, in order of launch."""
    return "".join(profile.dispatches.sort_values("launch_ns")["kernel"])
