"""A sampled cell of rocBLAS GEMMs, from its end to its result and to its whole blame table."""

import ctypes
import itertools
import json
import os
import resource
import sys
import time
from collections.abc import Callable

from harness import Row, report

# rocblas_datatype of the matrices, and of the arithmetic.
TYPES = {"f32": (151, 151), "f64": (152, 152), "f16": (150, 151), "bf16": (168, 151)}
TRANSPOSES = [(111, 111), (111, 112), (112, 111)]
SIDES = (96, 384, 1024, 4096)
CELLS = {
    "six": [(kind, ops, (2048,) * 3) for kind in ("f32", "f64", "f16") for ops in TRANSPOSES[::2]],
    "many": list(itertools.product(TYPES, TRANSPOSES, itertools.product(SIDES, SIDES, (2048,)))),
}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def seconds() -> float:
    """CPU time of this thread and the disassembler, since other programs stretch elapsed time."""
    return time.thread_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def gemms(cell: str) -> Callable[[], None]:
    hip, blas = ctypes.CDLL("libamdhip64.so"), ctypes.CDLL("librocblas.so")
    a, b, c, handle = (ctypes.c_void_p() for _ in range(4))
    for matrix in (a, b, c):
        assert not hip.hipMalloc(ctypes.byref(matrix), ctypes.c_size_t(8 * max(SIDES) ** 2))
    assert not blas.rocblas_create_handle(ctypes.byref(handle))

    def run() -> None:
        for kind, ops, shape in CELLS[cell]:
            data, arithmetic = TYPES[kind]
            one = ctypes.byref((ctypes.c_double if kind == "f64" else ctypes.c_float)(1))
            first, second, result = ((matrix, data, max(SIDES)) for matrix in (a, b, c))
            operands = (one, *first, *second, one, *result, *result)
            assert not blas.rocblas_gemm_ex(handle, *ops, *shape, *operands, arithmetic, 0, 0, 0)
        assert not hip.hipDeviceSynchronize()

    return run


def measure(cell: str, ask: str) -> dict[str, float]:
    """In a fresh process, so that nothing has been disassembled or drawn before."""
    if ask == "nothing":
        gemms(cell)()
        return {"mb": peak_mb()}
    import rocnb

    rocnb.arm()
    run = gemms(cell)
    run()
    before_mb = peak_mb()
    with rocnb.profile(block=21) as p:
        run()
        ended = seconds()
    if ask == "result":
        p._repr_mimebundle_()
    shown = seconds()
    blame = p.blame
    figures = {"result": shown - ended, "blame": seconds() - ended, "mb": peak_mb()}
    stalls = p.stalls
    assert blame["count"].sum() == stalls.loc[stalls["reason"] == "WAITCNT", "count"].sum() > 0
    assert p.instructions["instruction"].notna().all()
    kernels = p.instructions["kernel"].nunique()
    return figures | {
        "before_mb": before_mb,
        "kernels": kernels,
        "instructions": len(p.capture["listing"]),
    }


def main() -> None:
    from on_rocm import ROCM, run

    if not (ROCM / "lib/librocblas.so").exists():
        sys.exit(f"This benchmark needs rocBLAS in {ROCM}. Set ROCM_PATH.")
    # On nullgpu, each GEMM must last long enough to be sampled.
    os.environ |= {"NULLGPU_KERNELS": "Cijk_* time=5ms", "NULLGPU_SAMPLES_PER_TICK": "64"}
    os.environ["LD_LIBRARY_PATH"] = str(ROCM / "lib")
    six = run(__file__, "six", "blame")
    many, alone = (run(__file__, "many", ask) for ask in ("result", "nothing"))
    assert many["kernels"] > 100
    what = f"{many['kernels']} rocBLAS kernels ({many['instructions']:,} instructions)"
    report(
        Row("Six rocBLAS GEMMs to the blame table", six["blame"], None, "", "s"),
        Row(f"{what}, to the result", many["result"], None, "", "s"),
        Row("The same, to the whole blame table", many["blame"], None, "", "s"),
        Row("Its peak memory", many["mb"], many["before_mb"], "before it", "MB"),
        Row("The same", many["mb"], alone["mb"], "no rocnb", "MB"),
    )


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]))) if sys.argv[1:] else main()
