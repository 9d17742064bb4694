"""rocnb beside torch.profiler and Proton, on an NVIDIA GPU: ROCNB_TEST_DEVICES=nvidia."""

import json
import sys
import warnings
from collections import Counter

import pytest
from support.kernel import start_kernel

import rocnb

pytestmark = pytest.mark.device(only=("nvidia",), fresh=True)

SETUP = """import torch, triton, triton.language as tl
x = torch.rand(1 << 24, device="cuda")
index = torch.randperm(1 << 24, device="cuda", dtype=torch.int32)
out = torch.empty_like(x)
"""
KERNEL = """@triton.jit
def mix(x, index, out, rounds, BLOCK: tl.constexpr):
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    far = tl.load(index + own)
    value = tl.load(x + far)
    for _ in range(rounds):
        value = tl.exp(-value)
        value = value * value + 0.25
    tl.store(out + own, value)
"""
LAUNCHES = "for _ in range(50): mix[(1 << 14,)](x, index, out, 16, BLOCK=1024)\n"
UNDER_PROTON = f"""{KERNEL}{SETUP}
import triton.profiler as proton
proton.start("sampled", mode="pcsampling")
{LAUNCHES}
proton.finalize()
"""


def training_step(torch):
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True, norm_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(32000, 1024),
        torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False),
        torch.nn.Linear(1024, 32000),
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(32000, (16, 512), device="cuda")

    def step():
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimiser.step()

    for _ in range(10):
        step()
    return step


def test_a_training_step_has_torch_profiler_s_kernels(gpu, tmp_path):
    torch = pytest.importorskip("torch")
    step = training_step(torch)
    with rocnb.profile() as p:
        step()
    with warnings.catch_warnings(action="ignore"), torch.profiler.profile() as peer:
        step()
        torch.cuda.synchronize()
    peer.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    theirs = [event for event in events if event.get("cat") == "kernel"]
    ours, their_ns = p.dispatches, sum(1000 * event["dur"] for event in theirs)
    placed = ours.dropna(subset=["operator", "python_line"]).query("python_file == @__file__")
    figures = {
        "launches": (len(ours), len(theirs)),
        "kernels": ours["kernel"].nunique(),
        "kernel_ns": (int(ours["duration_ns"].sum()), round(their_ns)),
        "placed": placed["duration_ns"].sum() / ours["duration_ns"].sum(),
    }
    (tmp_path / "figures.json").write_text(json.dumps(figures))
    our_counts, their_counts = Counter(ours["kernel"]), Counter(event["name"] for event in theirs)
    assert our_counts == their_counts, (our_counts - their_counts, their_counts - our_counts)
    assert ours["duration_ns"].sum() == pytest.approx(their_ns, rel=0.02)
    assert figures["placed"] >= 0.95
    with pytest.raises(rocnb.RocnbError, match="Another profiler holds CUPTI"), rocnb.profile():
        pytest.fail("the cell must not run")
    assert not rocnb.doctor().ok


def test_a_training_step_can_be_sampled(gpu, tmp_path):
    step = training_step(pytest.importorskip("torch"))
    with rocnb.profile(block=21, overhead=True) as p:
        for _ in range(3):
            step()
    (tmp_path / "figures.json").write_text(json.dumps([p.completeness.samples, repr(p)]))
    assert (p.completeness.unattributed_samples, p.completeness.dropped_records) == (0, 0)
    assert set(p.kernels.query("percent > 1")["kernel"]) <= set(p.stalls["kernel"])
    assert p.instructions["instruction"].notna().all()
    assert (p.overhead["added_ns"] >= 0).any()


def test_torch_s_ranges_and_graphs_and_the_samples_of_its_libraries(gpu):
    torch = pytest.importorskip("torch")
    rocnb.arm()
    x, graph = torch.rand(4096, 4096, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.cos_()
    x @ x
    with rocnb.profile(block=21, regions="kept") as p:
        x.cos_()
        with torch.cuda.nvtx.range("kept"):
            x @ x
            graph.replay()
    assert (p.completeness.recorded, p.completeness.skipped, p.completeness.notes) == (2, 1, ())
    assert set(p.instructions["kernel"]) == set(p.kernels["kernel"])
    assert p.instructions["instruction"].notna().all()


def test_variants_of_a_triton_kernel_among_torch_s_kernels_are_told_apart(backend):
    pytest.importorskip("triton")
    cell = f"""%%rocprof -o p\n{KERNEL}
for block in [512, 1024] * 3 + [1024]:
    out.add_(1)
    mix[(16,)](x, index, out, 16, BLOCK=block)
"""
    with start_kernel(backend.environment, backend.folder) as kernel:
        kernel.run(f"%load_ext rocnb\n{SETUP}")
        kernel.run(cell)
        columns = "['variant', 'calls', 'scratch_bytes']"
        rows = kernel.evaluate(f"p.kernels[p.kernels.kernel == 'mix'][{columns}].values.tolist()")
    assert sorted(rows) == [[0, 3, 0], [1, 4, 0]]


def proton_counts(path):
    """Samples by line, and by stall reason. Its `num_samples` counts many of them twice."""
    lines, reasons = Counter(), Counter()
    nodes = [json.loads(path.read_text())[0]]
    for node in nodes:
        nodes += node["children"]
        if ".py:" in node["frame"]["name"] and not node["children"]:
            line = int(node["frame"]["name"].split(".py:")[1].split("@")[0])
            lines[line] += node["metrics"].get("num_stalled_samples", 0)
            reasons.update({k: v for k, v in node["metrics"].items() if k.startswith("stalled_")})
    del reasons["stalled_selected"]  # those that issued
    return lines, reasons


def test_a_triton_kernel_s_stalls_are_on_the_cell_s_lines_and_rank_as_in_proton(backend, tmp_path):
    pytest.importorskip("triton")
    with start_kernel(backend.environment, backend.folder) as kernel:
        kernel.run(f"%load_ext rocnb\n{SETUP}")
        shown = kernel.run(f"%%rocprof --block 21 -o p\n{KERNEL}{LAUNCHES}").text
        rows = kernel.evaluate("p.lines[['location', 'line', 'source', 'count']].values.tolist()")
        stalls = Counter(kernel.evaluate("dict(p.stalls[['reason', 'count']].values.tolist())"))
    # The import takes the place of the magic, so that the lines have the same numbers.
    (backend.folder / "peer.py").write_text(f"import triton, triton.language as tl\n{UNDER_PROTON}")
    backend.run(sys.executable, "peer.py")
    their_lines, their_stalls = proton_counts(backend.folder / "sampled.hatchet")
    lines = Counter({line: count for _, line, _, count in rows})
    (tmp_path / "figures.json").write_text(json.dumps([lines, their_lines, stalls, their_stalls]))
    for location, line, source, _ in rows:
        assert (location, source) == (f"Cell [2], line {line}", KERNEL.split("\n")[line - 2])
    assert rows[0][0] in shown

    reasons = Counter({f"stalled_{name}": count for name, count in stalls.items()})
    for ours, theirs in ((lines, their_lines), (reasons, their_stalls)):
        notable = [key for key, count in theirs.most_common() if count > 0.02 * theirs.total()]
        assert [key for key, _ in ours.most_common(len(notable))] == notable


def test_proton_and_rocnb_take_turns(gpu, tmp_path):
    torch, proton = pytest.importorskip("torch"), pytest.importorskip("triton.profiler")
    x = torch.zeros(8, device="cuda")
    proton.start(str(tmp_path / "peer"))
    with pytest.raises(rocnb.RocnbError, match=r"proton\.finalize"), rocnb.profile():
        pytest.fail("the cell must not run")
    proton.finalize()
    with rocnb.profile() as p:
        x.add_(1)
    assert p.dispatches["operator"].tolist() == ["aten::add_"]
