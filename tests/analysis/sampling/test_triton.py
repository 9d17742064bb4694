"""Kernels that the real Triton compiles for gfx942, with no GPU."""

import itertools
import linecache
from types import SimpleNamespace

import pytest
from support.captures.compiled import decoded, marked, with_samples
from support.triton_cells import HELPER, MATMUL

from rocnb.analysis.sampling.blame import blame

triton = pytest.importorskip("triton")
_numbers = itertools.count()


@pytest.fixture(autouse=True)
def gfx942(monkeypatch, tmp_path_factory):
    target = triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda _: 0,
        get_current_target=lambda: target,
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "triton"))


def run_cells(*cells):
    """The image, the cells' names, and the namespace that keeps the kernels alive."""
    namespace, names = {"__name__": "__main__"}, []
    for cell in cells:
        names.append(f"/nowhere/ipykernel_{next(_numbers)}/1.py")
        linecache.cache[names[-1]] = (len(cell), None, cell.splitlines(keepends=True), names[-1])
        exec(compile(cell, names[-1], "exec"), namespace)
    half = triton.runtime.MockTensor(triton.language.float16)
    image = namespace["matmul"].warmup(half, half, half, 512, BLOCK=64, grid=(1,)).kernel
    return image, names, namespace


def causes(image):
    table = blame(with_samples(decoded(image), ("s_waitcnt vmcnt", 50, "WAITCNT")))
    return set(zip(table["cause_file"], table["cause_line"], strict=True))


def expected(helper, matmul):
    return {(helper, *marked(HELPER, "CAUSE")), (matmul, *marked(MATMUL, "CAUSE"))}


def test_a_matmul_s_waits_go_to_its_two_loads_in_two_cells():
    image, names, _alive = run_cells(HELPER, MATMUL)
    assert causes(image) == expected(*names)


@pytest.mark.parametrize("restarted", [False, True])
def test_stale_names_from_triton_s_cache_lead_to_today_s_cells(restarted):
    first_image, old_names, _old = run_cells(HELPER, MATMUL)
    for name in old_names if restarted else ():
        del linecache.cache[name]
    image, names, _alive = run_cells(HELPER + "# edited\n", MATMUL + "# edited\n")
    assert image == first_image
    assert causes(image) == expected(*names)
    assert set(decoded(image)["sources"]["file"]) == set(names) != set(old_names)


def test_a_newer_compiler_s_rdna_code_is_decoded_whole(monkeypatch):
    target = triton.backends.compiler.GPUTarget("hip", "gfx1201", 32)
    monkeypatch.setattr(triton.runtime.driver._active, "get_current_target", lambda: target)
    texts = decoded(run_cells(HELPER, MATMUL)[0], arch="gfx1201")["listing"]["instruction"]
    assert [text for text in texts if text.startswith(".long")] == []
    assert any(text.startswith("v_wmma") for text in texts)
