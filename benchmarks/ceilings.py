"""The measured ceilings, beside the data sheet and beside the vendor's own matrix library."""

import os
import tempfile
import time

import rocnb

SIZE = 8192


def library_rates() -> dict[str, float]:
    """TFLOP/s of a large product in PyTorch: the better of random data and constant data."""
    import torch

    torch.backends.cuda.matmul.allow_tf32 = True
    one = torch.ones((), device="cuda")
    products = {
        "tf32": (torch.float32, torch.mm),
        "float16": (torch.float16, torch.mm),
        "bfloat16": (torch.bfloat16, torch.mm),
        "int8": (torch.int8, torch._int_mm),
        "float8": (
            torch.float8_e4m3fn,
            lambda a, b: torch._scaled_mm(a, b, one, one, None, None, torch.bfloat16, True),
        ),
    }
    rates = {}
    for name, (dtype, multiply) in products.items():
        seconds = []
        for make in (torch.randn, torch.ones):
            a, b = (make(SIZE, SIZE, device="cuda").to(dtype) for _ in range(2))
            for _ in range(3):
                torch.cuda.synchronize()
                start = time.perf_counter()
                for _ in range(10):
                    multiply(a, b.t())
                torch.cuda.synchronize()
                seconds.append((time.perf_counter() - start) / 10)
        rates[name] = 2 * SIZE**3 / min(seconds) / 1e12
    return rates


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        start = time.perf_counter()
        table = rocnb.measure_ceilings()
        print(f"Measured in {time.perf_counter() - start:.1f} s.\n{table}\n")
        matrices = table[table["kind"] == "matrix"].set_index("of")[["rate"]]
        matrices["library"] = matrices.index.map(library_rates())
        print(matrices.assign(percent=100 * matrices["rate"] / matrices["library"]))


if __name__ == "__main__":
    main()
