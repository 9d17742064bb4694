"""The cases of benchmarks/diagnosis.py that need no PyTorch, on AMD's libraries over nullgpu."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.backends import ROOT

import rocnb

BENCHMARKS = ROOT / "benchmarks"
# nullgpu runs no code, so the kernels that do the work are given their times.
TIMES = "layer* time=5ms;add_up time=30ms;cupy_* time=2ms;Cijk* time=10ms;gemm_fusion* time=4ms"


@pytest.mark.device(only=("nullgpu",), nullgpu=(("NULLGPU_KERNELS", TIMES),))
@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("file", "package"),
    [("plain/in_triton", "triton"), ("plain/in_cupy", "cupy"), ("host/in_jax", "jax_rocm7_plugin")],
)
def test_each_fault_is_found_with_its_line(backend, tmp_path, file, package):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"needs {package}")
    command = [BENCHMARKS / "diagnosis.py", "--folder", tmp_path, "--serve"]
    command = [sys.executable, *command, BENCHMARKS / f"cases/{file}.py"]
    subprocess.run(command, input=b"go\n", env=backend.environment, check=True)
    truths = sorted(tmp_path.glob("*/*.json"))
    assert len(truths) >= 4
    for path in truths:
        truth, profile = json.loads(path.read_text()), rocnb.open(path.with_suffix(".rocnb"))
        found = profile.findings.dropna(subset="estimate_ns")
        # On a starved machine the host really is slow, whatever the program. But a fault of the
        # host's must be given its own kind.
        if truth["kind"] not in (of_host := ["host_work", "launch_bound"]):
            found = found[~found["kind"].isin(of_host)]
        if truth["kind"] is None:
            assert (found["estimate_ns"] <= 0.1 * profile.elapsed.recorded_ns).all(), path.stem
        else:
            kind, file, line = found[["kind", "file", "line"]].iloc[0]
            assert kind == truth["kind"], path.stem
            assert [Path(file).name, line] in truth["lines"], path.stem
