"""The `Gpu` of the contract tests on an NVIDIA GPU: ROCNB_TEST_DEVICES=nvidia. It needs nvcc."""

import ctypes
import functools
import hashlib
import threading
from pathlib import Path

import numpy as np
from support.backends import ROOT, build_once
from support.gpu import Gpu, Markers

from rocnb.devices.cuda import cuda_folders

NVTX_FORMS = ("plain", "domain", "wide", "event")


def include_folders(header):
    """Those of the installed toolkits and wheels that have this header."""
    own = [*cuda_folders(), *(folder.with_name("nvtx") for folder in cuda_folders())]
    found = (folder / "include" for folder in own if (folder / "include" / header).exists())
    return list(dict.fromkeys(folder.resolve() for folder in found))


def built(source, *command):
    """A library from a file beside this one, built anew only when that changes."""
    source = Path(__file__).parents[2] / source
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:12]
    target = ROOT / "build/nvidia" / f"lib{source.stem}-{digest}.so"
    if not target.exists():
        partial = target.with_suffix(f".{threading.get_native_id()}")
        build_once(partial, [*command, "-shared", source, "-o", partial]).rename(target)
    return target


class Nvtx:
    """The calls of `Markers`, by way of NVTX."""

    def __init__(self, form):
        headers = include_folders("nvtx3/nvToolsExt.h")[0]
        self._library = ctypes.CDLL(built("support/cuda/nvtx.cpp", "c++", "-fPIC", f"-I{headers}"))
        self._library.start.restype = ctypes.c_uint64
        self._form = NVTX_FORMS.index(form)

    def mark(self, text):
        self._library.mark(self._form, text.encode(), text)

    def push(self, name):
        self._library.push(self._form, name.encode(), name)

    def pop(self):
        self._library.pop(self._form)

    def start(self, name):
        return self._library.start(self._form, name.encode(), name)

    def stop(self, started):
        self._library.end(self._form, ctypes.c_uint64(started))

    def name_thread(self, name):
        self._library.name_thread(self._form, threading.get_native_id(), name.encode(), name)


class _Array:
    def __init__(self, gpu, size):
        self._gpu, self._host, self._device = gpu, np.zeros(size, np.uint8), ctypes.c_void_p()
        self._size = ctypes.c_size_t(size)
        gpu.call("allocate", ctypes.byref(self._device), self._size)
        gpu.call("copy", self._device, self._host.ctypes, self._size)

    def numpy(self):
        self._gpu.call("copy", self._host.ctypes, self._device, self._size)
        return self._host


class NvidiaGpu(Gpu):
    @functools.cached_property
    def _library(self):
        flags = ["-arch=native", "-lineinfo", "-Xcompiler", "-fPIC"]
        return ctypes.CDLL(built("support/cuda/nvidia.cu", "nvcc", *flags))

    def call(self, function, *arguments):
        error = getattr(self._library, function)(*arguments)
        assert error == 0, f"{function} gave CUDA's error {error}"

    def launch(self, kernel, groups=1, stream=None):
        self.call("launch", ord(kernel), groups, ctypes.c_void_p(stream))

    def synchronize(self):
        self.call("synchronize")

    def stream(self):
        self.call("create_stream", ctypes.byref(stream := ctypes.c_void_p()))
        return stream.value

    def copy_to_device(self, size):
        return _Array(self, size)

    def graph(self, kernels, groups=1):
        stream, runnable = ctypes.c_void_p(self.stream()), ctypes.c_void_p()
        self.call("begin_capture", stream)
        for kernel in kernels:
            self.launch(kernel, groups, stream.value)
        self.call("end_capture", stream, ctypes.byref(runnable))
        return lambda: self.call("replay", runnable, stream)

    def markers(self, library):
        """In place of AMD's two ROCTx libraries, NVTX's plain calls and those with a domain."""
        if library == "rocnb":
            return Markers()
        markers = Nvtx("plain" if library == "vendor" else "domain")
        markers.pause = lambda: self.call("stop_profiler")
        markers.resume = lambda: self.call("start_profiler")
        return markers
