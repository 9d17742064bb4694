"""Jobs started by the real torchrun and mpirun, where they are installed."""

import importlib.util
import platform
import shutil
import socket
import sys

import pytest

import rocnb

pytestmark = [pytest.mark.device(only=("sim",)), pytest.mark.slow]

RANK = """
import os
import rocnb

rank = int(os.environ.get("RANK") or os.environ["OMPI_COMM_WORLD_RANK"])
module = rocnb.hip.compile('extern "C" __global__ void work(int* p) { p[threadIdx.x] = 1; }')
memory = rocnb.hip.empty(256, "int32")
for _ in range(30 if rank == 1 else 10):
    module.work[100_000, 256](memory)
rocnb.hip.synchronize()
"""
ROCNB = [sys.executable, "-m", "rocnb"]


def mpirun():
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is not installed")
    here = ["--host", "localhost:3", "--bind-to", "none", "--mca", "oob_tcp_if_include", "lo"]
    return ["mpirun.openmpi", "--allow-run-as-root", *here, "-n", "3"]


def torchrun():
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        here = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    return [
        sys.executable,
        "-m",
        "torch.distributed.run",
        *here,
        "--nproc-per-node=3",
        "--no-python",
    ]


def check(profile):
    assert profile.ranks[["rank", "launches"]].to_numpy().tolist() == [[0, 10], [1, 30], [2, 10]]
    assert set(profile.ranks["host"]) == {platform.node()}
    assert "Rank 1 is the straggler: it had more work." in profile.findings["message"].tolist()
    assert "Missing" not in repr(profile)


@pytest.mark.parametrize("launcher", [torchrun, mpirun])
def test_around_the_launcher(backend, launcher):
    program = [*launcher(), sys.executable, "-c", RANK]
    backend.run(*ROCNB, "profile", "-q", "--save", "job.rocnb", "--", *program)
    check(rocnb.open(backend.folder / "job.rocnb"))


def test_inside_the_launcher(backend):
    folder = backend.folder / "out"
    folder.mkdir()
    each = [*ROCNB, "profile", "-q", "--save", "out/run-%r.rocnb", "--", sys.executable, "-c", RANK]
    backend.run(*mpirun(), *each)
    assert sorted(path.name for path in folder.iterdir()) == [f"run-{n}.rocnb" for n in range(3)]
    check(rocnb.open(folder))
    (folder / "run-2.rocnb").unlink()
    assert "Missing from this job of 3: rank 2." in repr(rocnb.open(folder))
