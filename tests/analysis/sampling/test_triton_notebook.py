"""A Triton kernel from a notebook's cells, launched on the device and sampled."""

import pytest
from support.captures.compiled import marked
from support.kernel import start_kernel
from support.triton_cells import HELPER, MATMUL

pytest.importorskip("triton")

SETUP = """import rocnb
rocnb.arm(pc_sampling_interval=65536)
%load_ext rocnb
from support import triton_driver
triton_driver.activate()
x = triton_driver.half_tensor(512 * 512)
"""
# The kernel is defined in the profiled cell itself, and its helper in the cell before.
PROFILED = f"""%%rocprof --block 21 --pc-sampling-interval 65536 -q -o p
{MATMUL}
for _ in range(20):
    for block in (32, 64):
        matmul[256, 256](x, x, x, 512, BLOCK=block)
"""
RESULT = """{
    "shown": repr(p),
    "kernels": p.kernels[["kernel", "variant", "calls"]].values.tolist(),
    "lines": p.lines.dropna(subset="line")[["variant", "location", "source"]].values.tolist(),
    "causes": p.blame.query("cause_instruction.str.contains('(?:global|buffer)_load')")
        .groupby("variant")["cause_location"].apply(lambda places: sorted(set(places))).tolist(),
}"""


def session(backend, cache, cells_before):
    """The result, and the text of each cell by its number."""
    cells = [SETUP, *["pass"] * cells_before, HELPER + f"# {cells_before}\n", PROFILED]
    environment = backend.environment | {"TRITON_CACHE_DIR": str(cache)}
    with start_kernel(environment, backend.folder) as kernel:
        for cell in cells:
            kernel.run(cell)
        return kernel.evaluate(RESULT), dict(enumerate(cells, start=1))


def images(cache):
    return {path: path.stat().st_mtime_ns for path in cache.glob("*/matmul.hsaco")}


@pytest.mark.device(only=("sim", "nullgpu"))
@pytest.mark.slow
def test_samples_show_on_the_cells_lines_also_from_a_warm_cache(backend, tmp_path):
    compiled = None
    for cells_before in (0, 2):
        result, cells = session(backend, tmp_path, cells_before)
        assert images(tmp_path) == (compiled := compiled or images(tmp_path))
        assert len(compiled) == 2
        assert sorted(result["kernels"]) == [["matmul", 0, 20], ["matmul", 1, 20]]
        texts = {
            f"Cell [{number}], line {line}": text
            for number, cell in cells.items()
            for line, text in enumerate(cell.split("\n"), start=1)
        }
        assert {variant for variant, _, _ in result["lines"]} == {0, 1}
        for _, location, source in result["lines"]:
            assert texts[location] == source
        loads = {
            f"Cell [{number}], line {line}"
            for number, cell in cells.items()
            for line in marked(cell, "CAUSE")
        }
        assert result["causes"] == [sorted(loads)] * 2
        assert any(location in result["shown"] for location in loads)
