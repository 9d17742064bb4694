"""A small way to try a HIP kernel from Python. It is not an array library."""

from rocnb.hip.arrays import DeviceArray, array, empty
from rocnb.hip.module import Kernel, Module, compile, synchronize, use_triton

__all__ = [
    "DeviceArray",
    "Kernel",
    "Module",
    "array",
    "compile",
    "empty",
    "synchronize",
    "use_triton",
]
