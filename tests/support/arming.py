"""Steps for tests of a process in which rocnb is not armed yet."""

import ctypes

import pytest
from support.backends import SIMULATED

import rocnb
from rocnb import _native
from rocnb.devices.rocm import stack

AMD = (*SIMULATED, "amd")


def refusal(**options):
    with pytest.raises(rocnb.RocnbError) as refused, rocnb.profile(**options):
        pytest.fail("the cell must not run")
    assert not _native.active()
    return str(refused.value)


def library_before_arming(gpu, name, mode=ctypes.RTLD_LOCAL):
    found = stack.SIMULATED if gpu.name == "sim" else stack.find_amd_stack()
    return ctypes.CDLL(str(found.library(name)), mode)


def use_the_gpu(gpu):
    hip = library_before_arming(gpu, stack.HIP)
    memory = ctypes.c_void_p()
    assert hip.hipMalloc(ctypes.byref(memory), ctypes.c_size_t(8)) == 0
    assert hip.hipMemcpy(memory, b"12345678", ctypes.c_size_t(8), 1) == 0
