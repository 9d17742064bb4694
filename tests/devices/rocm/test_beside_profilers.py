"""On AMD's real SDK, rocnb and another profiler both work, or rocnb says which cannot."""

import contextlib
import ctypes
import gzip
import importlib.util
import io
import json
import os
import sys
import time

import pytest
from support.arming import refusal
from support.gpu import MILLISECOND, launched
from support.peer_tool import peer_tool

import rocnb
from rocnb.devices.arming import current_device

pytestmark = [pytest.mark.device(only=("nullgpu", "amd"), fresh=True), pytest.mark.slow]
needs_jax = pytest.mark.skipif(
    not importlib.util.find_spec("jax_rocm7_plugin"), reason="needs JAX for ROCm"
)


def import_torch():
    os.environ["ROCPROFILER_LOG_LEVEL"] = "fatal"
    return ctypes.CDLL(str(peer_tool()))


def assert_both_record(gpu, torch):
    gpu.warm_up()
    assert torch.peer_start() == 0
    gpu.launch("B")
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert (launched(p), set(p.stalls["kernel"])) == ("A", {"A"})
    gpu.launch("B")
    gpu.synchronize()
    deadline = time.monotonic() + 10
    while torch.peer_kernels() < 3 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert torch.peer_kernels() == 3


def test_torch_that_is_imported_first_and_starts_nothing(gpu):
    torch = import_torch()
    rocnb.arm()
    assert_both_record(gpu, torch)


@pytest.mark.parametrize("starts_sdk", [False, True])
def test_torch_that_is_imported_after_rocnb_and_a_profile(gpu, starts_sdk):
    with rocnb.profile():
        pass
    torch = import_torch()
    assert not starts_sdk or torch.peer_start_sdk() == 0
    assert_both_record(gpu, torch)


def test_torch_that_started_the_sdk_first_is_named_and_leaves_samples(gpu):
    assert import_torch().peer_start_sdk() == 0
    assert "torch.profiler started rocprofiler-sdk" in refusal()
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 10 * MILLISECOND)
    assert set(p.stalls["kernel"]) == {"A"}


def test_a_profiler_that_comes_too_late_is_not_turned_away_in_silence(gpu):
    rocnb.arm()
    gpu.warm_up()
    import_torch()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        current_device().after_cell()
    assert "torch.profiler will see no GPU work" in said.getvalue()


JAX_PROGRAM = """
import sys
{first}
{second}
import jax, jax.numpy as jnp, rocnb
step, x = jax.jit(lambda x: jnp.tanh(x) + 1), jnp.ones(1 << 20)
step(x).block_until_ready()
with rocnb.profile() as p:
    step(x).block_until_ready()
assert p.completeness.recorded == 1
with jax.profiler.trace("trace", create_perfetto_trace=True):
    step(x).block_until_ready()
print(p.kernels["kernel"].item())
"""
A_PROFILE = "import rocnb\nwith rocnb.profile(): pass"


@needs_jax
@pytest.mark.parametrize("order", [("import jax", A_PROFILE), (A_PROFILE, "import jax")])
def test_jax_s_profiler_works_in_either_order(backend, order):
    program = JAX_PROGRAM.format(first=order[0], second=order[1])
    kernel = backend.run(sys.executable, "-c", program, timeout=280).stdout.split()[-1]
    trace = next(backend.folder.glob("trace/**/perfetto_trace.json.gz"))
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    gpus = {e["pid"] for e in events if "/device:GPU" in e.get("args", {}).get("name", "")}
    assert any(e.get("pid") in gpus and kernel in e.get("name", "") for e in events)


UNDER_ROCPROFV3 = """
import rocnb, support.arming, support.gpu
print(support.arming.refusal())
with rocnb.profile(block=21) as p:
    support.gpu.Gpu().launch("A", 1_000_000)
print(*set(p.stalls["kernel"]))
"""


def test_under_rocprofv3_both_get_what_they_can(backend):
    flags = ("--kernel-trace", "--output-format", "csv", "--output-directory", "out", "--")
    said = backend.run("rocprofv3", *flags, sys.executable, "-c", UNDER_ROCPROFV3).stdout
    assert "rocprofv3 started rocprofiler-sdk" in said
    assert said.split()[-1] == "A"
    assert "A" in set(rocnb.open(backend.folder / "out").kernels["kernel"])
