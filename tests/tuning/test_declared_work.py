"""Declared work, and Triton's variants, on every device."""

import pytest
from support.viewers.payloads import piece

import rocnb


def test_a_regions_rates_are_over_the_kernel_time_of_entries_that_declare(gpu, tmp_path):
    @rocnb.region("decorated work", bytes=3e6)
    def decorated():
        gpu.launch("C", 100)

    with rocnb.profile() as p:
        for flops in (1e6, 5e6):
            with rocnb.region("gemm", flops=flops, bytes=1000, dtype="float32"):
                gpu.launch("A", 1000)
                decorated()
        with rocnb.region("gemm"):
            gpu.launch("B", 9000)
        with rocnb.region("gemm", flops=9e9):  # its time is not whole
            gpu.launch("B")
            rocnb.pause()
            gpu.launch("B")
            rocnb.resume()
        with rocnb.region("plain"):
            gpu.launch("B")
    p.save(tmp_path / "p.rocnb")
    p = rocnb.open(tmp_path / "p.rocnb")
    seconds = p.kernels.set_index("kernel")["total_ns"] / 1e9
    regions = p.regions.set_index("name")
    assert set(p.markers["name"]) == {"gemm", "decorated work", "plain"}
    assert regions.at["gemm", "flops_per_s"] == pytest.approx(6e6 / seconds[["A", "C"]].sum())
    assert regions.at["decorated work", "bytes_per_s"] == pytest.approx(6e6 / seconds["C"])
    assert regions["flops_per_s"].count() == 1
    if gpu.name == "sim":
        share = regions.at["gemm", "flops_per_s"] / 163.4e12
        assert regions.at["gemm", "peak_percent"] == pytest.approx(100 * share)
    (dot,) = next(
        rows for rows in p.charts.roofline().to_dict()["datasets"].values() if "rank" in rows[0]
    )
    assert (dot["kernel"], dot["level"], dot["intensity"]) == ("gemm", "Declared", 3000)
    assert "Left out: 1 of 5 entries" in p.view.text()
    assert p.filter(kernel="A").regions["flops_per_s"].isna().all()
    sizes = p.kernel_sizes.query("kernel == 'B'")
    assert sizes[["grid_x", "calls"]].to_numpy().tolist() == [[256, 2], [9000 * 256, 1]]


@pytest.mark.parametrize(
    "work", [{"flops": -1}, {"bytes": "4"}, {"flops": float("nan")}, {"flops": 1, "dtype": "text"}]
)
def test_bad_work_is_refused(work):
    with pytest.raises(rocnb.OptionError):
        rocnb.region("gemm", **work)


@pytest.mark.slow
@pytest.mark.device(only=("sim", "nullgpu"))
def test_an_autotuned_kernel_has_named_variants_rates_and_ir(gpu, tmp_path):
    triton = pytest.importorskip("triton")
    from support.triton_scale import STORE_LINE, scale

    rocnb.hip.use_triton()
    x, scores = rocnb.hip.empty(1 << 24), iter([3, 1, 2])

    def bench(call, quantiles):
        for _ in range(3):
            call()
        return [next(scores)] * 3

    configs = [triton.Config({"BLOCK": b}, num_warps=w) for b, w in ((256, 4), (1024, 4), (256, 2))]
    tuned = triton.autotune(configs, key=["n"], do_bench=bench)(scale)
    before = triton.compiler.CompiledKernel.launch_metadata
    with rocnb.profile(block=21) as p:
        for _ in range(2):
            tuned[lambda meta: (meta["n"] // meta["BLOCK"],)](x, 1 << 24)
    assert triton.compiler.CompiledKernel.launch_metadata is before
    p.save(tmp_path / "p.rocnb")
    p = rocnb.open(tmp_path / "p.rocnb")
    kernels = p.kernels
    assert kernels[["chosen", "calls"]].to_numpy().tolist() == [[True, 5], [False, 3], [False, 3]]
    assert kernels["configuration"][0].startswith("BLOCK=1024, num_warps=4, ")
    moved = kernels["bytes_per_s"] * kernels["total_ns"] / kernels["calls"] / 1e9
    assert moved.tolist() == pytest.approx([8 << 24] * 3)
    assert "9 of 11 launches" in p.findings.set_index("kind").at["autotuning", "evidence"]
    assert "scale (BLOCK=256, num_warps=2)" in repr(p)

    assert p.stalls["variant"][0] == kernels["variant"][0]
    shown = piece(p.view, "source/kernel/scale (chosen: BLOCK=1024, num_warps=4)")
    assert [form["title"] for form in shown["others"]] == ["TTGIR", "LLVM IR"]
    for form in shown["others"]:
        lines = {shown["lines"][at]["line"] for text, at in form["rows"] if at and "store" in text}
        assert lines == {STORE_LINE}
    assert p.filter(kernel="0").capture["ir"]["symbol_id"].nunique() == 1
