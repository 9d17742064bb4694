"""Measure a GPU's bandwidths and arithmetic peaks."""

import time
from collections.abc import Callable, Sequence
from ctypes import byref, c_float, c_size_t, c_uint, c_void_p
from typing import Any

from rocnb.arch.ceilings import CEILINGS, SOURCE, THREADS
from rocnb.capture.names import is_simulated
from rocnb.devices.arming import current_device
from rocnb.devices.driver import Driver
from rocnb.devices.rocm.device import RocmDevice
from rocnb.errors import DeviceError
from rocnb.formats.ceilings import Measured
from rocnb.hip.module import compile

# Enough that the last blocks, which leave some units empty, take little of the time.
_BLOCKS_A_UNIT = 48
_SECONDS = 0.02  # for a launch, which makes the cost of launching about a thousandth of it
_TRIES = 5
_MOST = 1 << 23  # twice as many blocks would be more threads than a launch can have
_LEAST_FREE = 2 << 30
_PATTERN = 0x3C003C00  # a small number in every type


def measure(progress: Callable[[str], None]) -> Measured:
    device = current_device()
    if isinstance(device, RocmDevice) and any(is_simulated(gpu.name) for gpu in device.gpus()):
        raise DeviceError(
            "A simulated GPU runs no code, so it has no ceilings to measure.",
            "Measure on a physical GPU. Until then, peaks are the data sheet's.",
        )
    driver = Driver(device)
    if (free := driver.free_bytes()) < _LEAST_FREE:
        raise DeviceError(
            f"Measuring needs {_LEAST_FREE >> 30} GiB on the GPU; {free >> 20:,} MiB is free.",
            "Free some, as with torch.cuda.empty_cache().",
        )
    progress("Compiling")
    source = SOURCE.read_text(encoding="utf-8")
    image = driver.compile(source, driver.gpu.arch) if driver.compile else compile(source).image
    size = min(max(one.footprint for one in CEILINGS.values()), 1 << (free // 2).bit_length() - 1)
    rates = {}
    with (
        driver.holding("ModuleLoadData", image, "ModuleUnload") as module,
        driver.holding("Malloc", c_size_t(size), "Free") as data,
        driver.holding("Malloc", c_size_t(8), "Free") as reported,
    ):
        driver.call("MemsetD32", data, _PATTERN, c_size_t(size // 4))
        for name, ceiling in CEILINGS.items():
            if f"{name}\0".encode() not in image:
                continue
            progress(f"Measuring {ceiling.kind} {ceiling.of}")
            kernel, work = c_void_p(), c_float()
            driver.call("ModuleGetFunction", byref(kernel), module, name.encode())
            arguments = data, c_uint(min(ceiling.footprint, size) // 16 - 1), reported
            # Blocks that stay on the GPU and read their own part again would find it cached.
            rounds_per_s = _fastest(driver, kernel, arguments, by_blocks=ceiling.of == "HBM")
            driver.call("MemcpyDtoH", byref(work), reported, c_size_t(4))
            rates[name] = work.value * THREADS * rounds_per_s / 1e9
    return Measured(driver.gpu.name, driver.compute_units, rates)


def _fastest(driver: Driver, kernel: c_void_p, arguments: Sequence[Any], by_blocks: bool) -> float:
    """Rounds of a block in a second. The launches that find the size also bring the clocks up."""
    blocks, rounds = driver.compute_units * _BLOCKS_A_UNIT, 2

    def seconds() -> float:
        start = time.perf_counter()
        driver.run(kernel, blocks, THREADS, *arguments, c_uint(rounds))
        return time.perf_counter() - start

    # A pause of the host must not pass for a long launch.
    while min(seconds(), seconds()) < _SECONDS and max(blocks, rounds) < _MOST:
        blocks, rounds = (2 * blocks, rounds) if by_blocks else (blocks, 2 * rounds)
    return blocks * rounds / min(seconds() for _ in range(_TRIES))
