"""Operators, shapes and modules of live PyTorch, against PyTorch's own accounts of them."""

import gc
import importlib.util
import inspect
import os
import weakref

import pytest

import rocnb

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch"),
    # No other test has this setup, so these share a process that imports PyTorch once.
    pytest.mark.device(only=("sim",), gpus=3),
]


def launching_model(gpu):
    """Each `Mark` launches A in its forward pass, and B in its backward pass."""
    import torch
    from torch import nn

    class Launch(torch.autograd.Function):
        forward = staticmethod(lambda _, x: gpu.launch("A") or x * 2)
        backward = staticmethod(lambda _, gradient: gpu.launch("B") or gradient * 2)

    class Mark(nn.Module):
        def forward(self, x):
            return Launch.apply(x)

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.mlp = nn.Linear(8, 8), Mark()

        def forward(self, x):
            return self.mlp(self.linear(x))

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers, self.head = nn.ModuleList(Block() for _ in range(3)), Mark()

        def forward(self, x):
            for layer in self.layers:
                x = layer(x)
            gpu.launch("C")
            return self.head(x)

    return Net()


def test_launches_know_their_module_and_phase(gpu):
    import torch

    class Optimizer(torch.optim.Optimizer):
        def step(self):
            gpu.launch("D")

    model = launching_model(gpu)
    optimizer = Optimizer(model.parameters(), {})
    with rocnb.profile() as p:
        with torch.profiler.record_function("loss"):
            loss = model(torch.ones(4, 8)).sum()
        loss.backward()
        optimizer.step()
        gpu.launch("E")
    table = p.dispatches.sort_values("launch_ns").fillna({"module": "", "phase": "", "region": ""})
    layers = [f"layers.{number}.mlp" for number in range(3)]
    assert "".join(table["kernel"]) == "AAACABBBBDE"
    assert table["module"].tolist() == [*layers, "Net", "head", "head", *layers[::-1], "", ""]
    assert table["phase"].tolist() == [*["forward"] * 5, *["backward"] * 4, "optimizer", ""]
    assert table["region"].tolist()[:6] == [*["loss"] * 5, ""]
    modules = p.modules.set_index("module")
    assert modules.loc["layers.*.mlp", ["class", "instances", "launches"]].tolist() == [
        "Mark",
        3,
        6,
    ]
    assert modules.loc["Net", "launches"] == 9
    assert p.operators["kernel_ns"].sum() == p.kernels["total_ns"].sum()
    assert p.operators.set_index("operator").loc["Launch", ["shapes", "calls"]].tolist() == [
        "[[4, 8]]",
        4,
    ]
    assert "layers.*.mlp" in p.view.text()


def test_a_model_is_left_as_it_was_and_can_be_freed(gpu):
    import torch

    with rocnb.profile() as p:
        for _ in range(2):
            model = launching_model(gpu)
            before = [dict(vars(module)) for module in model.modules()]
            model.head(torch.ones(1))
            model.forward(torch.ones(4, 8))
            assert [vars(module) for module in model.modules()] == before
            gone = weakref.ref(model)
            del model, before
            gc.collect()
            assert gone() is None
    assert p.dispatches["module"].tolist()[::6] == ["Net.0.head", "Net.1.head"]


def test_a_compiled_model_is_not_compiled_again(gpu):
    import torch

    compiled = []
    inner = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.ReLU())
    model = torch.compile(inner, backend=lambda graph, _: compiled.append(graph) or graph.forward)
    model(torch.ones(4, 8))
    with rocnb.profile() as p:
        model(torch.ones(4, 8))
    model(torch.ones(4, 8))
    assert len(compiled) == 1
    assert p.modules["class"].iloc[0] == "Sequential"


@pytest.mark.parametrize("autocast", [False, True])
def test_flops_and_shapes_are_pytorch_s_own(gpu, autocast):
    import torch
    from torch import nn
    from torch.utils.flop_counter import FlopCounterMode

    os.environ["KINETO_LOG_LEVEL"] = "9"
    model = nn.Sequential(
        nn.Conv2d(4, 8, 3, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(8),
        nn.Conv2d(8, 8, (3, 1), dilation=2, bias=False),
        nn.ConvTranspose2d(8, 6, 4, stride=2, output_padding=1, bias=False),
        nn.Flatten(2),
        nn.Conv1d(6, 5, 7, stride=3, bias=False),
        nn.LazyLinear(16, bias=False),
    )

    def step():
        with torch.autocast("cpu", enabled=autocast):
            y = model(torch.ones(2, 4, 16, 16))
            loss = (y @ y.transpose(1, 2)).sum()
        loss.backward()

    step()
    with FlopCounterMode(display=False) as counter:
        step()
    with torch.autograd.profiler.profile(record_shapes=True) as theirs:
        step()
    with rocnb.profile() as p:
        step()
    ours = p.operators.query("category in ('gemm', 'convolution')")
    counted = counter.get_flop_counts()["Global"]
    assert ours.groupby("operator")["flops"].sum().to_dict() == {
        str(operator).replace(".", "::"): flops for operator, flops in counted.items()
    }
    shapes = {(event.name(), str(event.shapes())) for event in theirs.kineto_results.events()}
    assert not set(zip(p.operators["operator"], p.operators["shapes"], strict=True)) - shapes
    assert set(ours["dtypes"].str[:8]) == {"bfloat16" if autocast else "float32,"}
    assert p.modules.set_index("module").loc["6", "flops"] >= counted[torch.ops.aten.mm]


def test_views_are_not_followed_unless_another_profiler_wants_them(gpu):
    import torch

    def seen_by_pytorch():
        with torch.autograd.profiler.profile() as theirs:
            (x + 1).t()
        return {event.name for event in theirs.function_events}

    os.environ["KINETO_LOG_LEVEL"] = "9"
    x = torch.ones(2, 2)
    with rocnb.profile() as p:
        gpu.launch("A")
        for _ in range(100):
            x.t()
        gpu.launch("A")
        assert seen_by_pytorch() >= {"aten::t", "aten::as_strided"}
    assert p.capture["api_calls"]["operators"].max() == 0
    with rocnb.profile():
        x.t()
    assert seen_by_pytorch() >= {"aten::t", "aten::as_strided"}


def test_odd_tensors_have_no_made_up_work(gpu):
    import torch

    sparse, wide = torch.eye(8).to_sparse(), torch.ones(1, 1, 2, 1, 3, 1, 4)
    with rocnb.profile() as p:
        torch.mm(sparse, torch.ones(8, 8))
        wide.exp()
        torch.ones(5).expand(100, 5).sin()
    table = p.operators.drop_duplicates("operator").set_index("operator")
    assert table["flops"].isna()["aten::mm"]
    assert table.loc["aten::exp", ["shapes", "flops"]].tolist() == ["[[1, 1, 2, 1, 3, 1, 4]]", 24]
    assert table.loc["aten::sin", "bytes"] == 4 * (5 + 500)


ALLOCATOR = """
#include <cstddef>
namespace c10 {
struct Device { signed char type, index; };
void reportMemoryUsageToProfiler(void*, long, size_t, size_t, Device);
void reportOutOfMemoryToProfiler(long, size_t, size_t, Device);
}
size_t allocated = 1000;
extern "C" void take(void* block, long bytes) {
  c10::reportMemoryUsageToProfiler(block, bytes, allocated += bytes, 8192, {1, 0});
}
extern "C" void fail(long bytes) {
  c10::reportOutOfMemoryToProfiler(bytes, allocated, 8192, {1, 0});
}
"""


def test_the_caching_allocator_s_blocks_are_counted_once(gpu):
    """A library that reports as PyTorch's GPU allocator does stands in for that."""
    import ctypes
    import subprocess
    import tempfile

    import torch

    folder = os.path.join(os.path.dirname(torch.__file__), "lib")
    with tempfile.TemporaryDirectory() as work:
        command = [
            "c++",
            "-shared",
            "-fPIC",
            "-xc++",
            "-",
            f"-L{folder}",
            "-lc10",
            "-o",
            f"{work}/a",
        ]
        subprocess.run(command, input=ALLOCATOR.encode(), check=True)
        allocator = ctypes.CDLL(f"{work}/a")
    with rocnb.profile(memory=True) as p:
        segment = gpu.hip.create("hipMalloc", ctypes.c_size_t(8192))
        line = inspect.currentframe().f_lineno + 1
        allocator.take(segment, ctypes.c_long(4096))
        allocator.take(segment, ctypes.c_long(-4096))
    assert p.memory["allocated_bytes"].tolist() == [5096, 1000]
    assert p.memory["reserved_bytes"].tolist() == [8192, 8192]
    assert p.allocations["bytes"].tolist() == [4096, 1000]
    assert p.allocations["earlier"].tolist() == [False, True]
    assert p.allocations["python_line"][0] == line

    with rocnb.profile(memory=True) as p:
        allocator.take(segment, ctypes.c_long(4096))
        allocator.take(segment, ctypes.c_long(-4096))
        allocator.take(segment, ctypes.c_long(2048))
        allocator.fail(ctypes.c_long(1 << 40))
    assert p.allocations["bytes"].tolist() == [2048, 1000]
    assert "ran out of memory" in repr(p)
