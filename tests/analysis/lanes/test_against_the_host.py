"""Each line of bodies.txt is a kernel. The host's compiler says what its lanes really touch.

So is each line of irregular.txt, whose counts may be unknown, but not wrong.
"""

import ctypes
import functools
import operator
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.captures.compiled import compile_cell, listed

from rocnb.analysis.flow.graph import ControlFlowGraph
from rocnb.analysis.lanes.behaviour import Behaviour
from rocnb.analysis.lanes.run import Run
from rocnb.arch import isa
from rocnb.arch.isa.cubins import disassemblers
from rocnb.arch.lookup import arch_named
from rocnb.arch.semantics.waves import Launch
from rocnb.devices.cuda import cuda_folders

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("c++"), reason="needs c++")]

IRREGULAR = Path(__file__).with_name("irregular.txt").read_text().splitlines()
BODIES = Path(__file__).with_name("bodies.txt").read_text().splitlines() + IRREGULAR
GRID, WORKGROUP, POINTER = (50, 6, 3), (16, 4, 2), 1 << 41
ARGUMENTS = struct.pack("<Q2iQf", POINTER, 1000, 37, 12345, 1.75)
INDEX = "int i = (bx * dy + ty) * dx + tx; unsigned u = i;"
BITS = """
#ifdef __NVCC__
#define reversed __brev
#define ones __popc
#define leading_zeros __clz
#else
#define ones __builtin_popcount
#define leading_zeros __builtin_clz
#endif
"""
KERNEL = """
extern "C" __global__ void k%d(volatile float* out, int n, int m, size_t big, float f) {
  int tx = threadIdx.x, ty = threadIdx.y, tz = threadIdx.z, gx = gridDim.x, gy = gridDim.y;
  int bx = blockIdx.x, by = blockIdx.y, bz = blockIdx.z;
  int dx = blockDim.x, dy = blockDim.y, dz = blockDim.z;
  %s %s
}"""
KERNELS = f"""{BITS}
#ifndef __NVCC__
#define reversed __builtin_bitreverse32
#endif
#define TOUCH(at) out[at] = 1
""" + "".join(KERNEL % (number, INDEX, body) for number, body in enumerate(BODIES))
ON_THE_HOST = f"""{BITS}
#include <math.h>
#include <stddef.h>
#define TOUCH(at) out[++*out] = (at)
static unsigned reversed(unsigned x, int bits = 32) {{
  return bits ? x << (bits - 1) | reversed(x >> 1, bits - 1) & ((1u << (bits - 1)) - 1) : 0;
}}
extern "C" void touched(long* out, int body, int tx, int ty, int tz, int bx, int by, int bz) {{
  int n = 1000, m = 37, dx = 16, dy = 4, dz = 2, gx = 50, gy = 6;
  size_t big = 12345;
  float f = 1.75f;
  {INDEX}
  *out = 0;
  {"".join(f"if (body == {number}) {{ {body} }}" for number, body in enumerate(BODIES))}
}}"""


@pytest.fixture(scope="module")
def touched(tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("host"), np.zeros(100_000, np.int64)
    (folder / "h.cpp").write_text(ON_THE_HOST)
    subprocess.run(["c++", "-w", "-shared", "-fPIC", "h.cpp", "-o", "h.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "h.so"))

    def addresses(body, ids):
        library.touched(ctypes.c_void_p(out.ctypes.data), body, *ids)
        return POINTER + 4 * out[1 : 1 + out[0]]

    return addresses


def compiled(target, folder):
    if target.startswith("gfx"):
        return compile_cell(KERNELS, target)
    if not shutil.which("nvcc") or not disassemblers(cuda_folders()):
        pytest.skip("needs nvcc and nvdisasm")
    (folder / "k.cu").write_text(KERNELS)
    subprocess.run(["nvcc", "-w", f"-arch={target}", "-cubin", "k.cu"], cwd=folder, check=True)
    return (folder / "k.cubin").read_bytes()


def mistake(run, memory, number, touched):
    machine, accesses = run.machine, list(run.accesses)
    ids = np.broadcast_arrays(*machine.thread_ids, *machine.workgroup_ids, machine.everyone.lanes)
    lanes = np.reshape(ids[:6], (6, -1)).T
    stores = [one.category == "global memory" for one in run.graph.operations]
    table = Behaviour(run, memory).table[stores]
    if BODIES[number] in IRREGULAR and table["runs"].isna().any():
        if not run.graph.isa.waves_mask:  # a predicate leaves no lane out of `lanes`
            return None
        wave = lanes[: machine.launch.wave_size].tolist()
        own = [Counter(touched(number, ids).tolist()) for ids in wave]
        active = sum(one.total() for one in own) / functools.reduce(operator.or_, own).total()
        return None if np.allclose(table["lanes"].dropna(), active, rtol=0.1) else "lanes"
    if not all(one.is_known and len(one.gate.lanes) == 1 for one, _ in accesses):
        return "unknown"
    if table["runs"].isna().any():
        return "uncounted"
    ours = [np.where(one.gate.lanes, one.address, 0).ravel()[::13] for one, _ in accesses]
    real = [touched(number, own) for own in lanes[::13].tolist()]
    for found, wanted in zip(np.transpose(ours), real, strict=True):
        if not set(found) <= {0, *wanted.tolist()}:
            return "addresses"
    count = sum(one.gate.lanes * trip.times for one, trip in accesses).ravel()[::13].sum()
    return None if count == sum(map(len, real)) else "count"


@pytest.mark.parametrize("target", ["gfx942", "gfx1201", "sm_90"])
def test_addresses_and_trips_equal_the_host_s(target, touched, tmp_path):
    image, arch = compiled(target, tmp_path), arch_named(target)
    listings, code = listed(image, list(cuda_folders())), isa.read_image(image)
    entries = {function.name: code.entry(function) or "" for function in code.functions}
    mistakes = {}
    for number, body in enumerate(BODIES):
        offsets, texts, _ = zip(*listings[f"k{number}"], strict=True)
        launch = Launch(GRID, WORKGROUP, arch.limits.wave_size, ARGUMENTS, entries[f"k{number}"])
        run = Run(ControlFlowGraph(offsets, texts, arch.instructions), arch.semantics, launch)
        if found := mistake(run, arch.memory, number, touched):
            mistakes[body] = found
    assert mistakes == {}
