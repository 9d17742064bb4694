"""A real Dask cluster of four worker processes, each with the simulated device."""

import os
import signal
import sys
import time
import types

import pandas as pd
import pytest
from support.captures.made_up import job, shown

import rocnb
from rocnb.cluster import reduction
from rocnb.progress import reporting_to

distributed = pytest.importorskip("distributed")

SOURCE = 'extern "C" __global__ void work(int* p) { p[threadIdx.x] = p[p[threadIdx.x] & 255]; }'
LOOPBACK = {
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def cluster():
    variables = {"ROCNB_DEVICE": "sim", "ROCNB_SIM": ""}
    with distributed.LocalCluster(
        n_workers=4, threads_per_worker=1, env=variables, **LOOPBACK
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as connected:
        connected.wait_for_workers(4, timeout=120)
        yield connected


def addresses(client):
    """In the order of the workers' names, which is that of their ranks."""
    names = client.run(lambda dask_worker: dask_worker.name)
    return sorted(names, key=names.get)


def train(client, launches):
    """Each worker runs three steps of its own number of launches."""

    def steps(count):
        worker = distributed.get_worker()
        if not hasattr(worker, "kernels"):
            worker.kernels = rocnb.hip.compile(SOURCE), rocnb.hip.empty(256, "int32")
        module, memory = worker.kernels
        for _ in range(3):
            with rocnb.region("step"):
                for _ in range(count):
                    module.work[100_000, 256](memory)

    on_each = zip(addresses(client), launches, strict=True)
    client.gather([client.submit(steps, n, workers=[a], pure=False) for a, n in on_each])


def test_it_finds_a_planted_straggler(client):
    with rocnb.profile(cluster=client, block=21) as profile:
        train(client, [4, 4, 12, 4])
    assert profile.simulated
    assert profile.ranks["rank"].tolist() == [0, 1, 2, 3]
    assert profile.ranks["launches"].tolist() == [12, 12, 36, 12]
    assert profile.steps["step"].unique().tolist() == ["step 1", "step 2", "step 3"]
    assert "Rank 2 is the straggler: it had more work." in profile.findings["message"].tolist()
    assert profile.kernels["calls"].tolist() == [72]
    assert set(profile.lines["source"].dropna()) == {SOURCE}


def test_workers_take_their_ranks_from_torch(client):
    def pretend(dask_worker):
        sys.modules["torch.distributed"] = types.SimpleNamespace(
            is_available=lambda: True,
            is_initialized=lambda: True,
            get_rank=lambda: 3 - dask_worker.name,
            get_world_size=lambda: 4,
        )

    with rocnb.profile(cluster=client) as profile:
        client.run(pretend)
        train(client, [1, 2, 3, 4])
    client.run(lambda: sys.modules.pop("torch.distributed") and None)
    assert profile.ranks["launches"].tolist() == [12, 9, 6, 3]


def test_a_failing_block_stops_the_workers(client):
    with pytest.raises(ZeroDivisionError), rocnb.profile(cluster=client) as profile:  # noqa: PT012
        train(client, [1, 1, 1, 0])
        1 / 0  # noqa: B018
    assert len(profile.dispatches) == 9
    assert "No kernel was recorded on rank 3." in repr(profile)
    assert not any(client.run(lambda: rocnb._native.active()).values())


def test_profiles_of_a_cluster_neither_nest_nor_steal(client, cluster):
    with rocnb.profile(cluster=client) as profile, distributed.Client(cluster) as other:
        for who, message in ((client, "do not nest"), (other, "Another client is profiling")):
            with pytest.raises(rocnb.RocnbError, match=message), rocnb.profile(cluster=who):
                pytest.fail("The block ran.")
        train(client, [1] * 4)
    assert len(profile.dispatches) == 12


def test_a_notebook_that_died_does_not_block_the_next(client, cluster):
    with distributed.Client(cluster, set_as_default=False) as dying:
        rocnb.profile(cluster=dying).__enter__()
        train(dying, [1] * 4)
    wait_until(lambda: dying.id not in cluster.scheduler.clients)
    with rocnb.profile(cluster=client) as profile:
        train(client, [2] * 4)
    assert len(profile.dispatches) == 24


def test_a_worker_that_cannot_record_stops_the_cell_before_it_runs(client):
    [first, *_] = addresses(client)
    client.run(rocnb.arm, "host", workers=[first])
    try:
        refusal = pytest.raises(rocnb.RocnbError, match=r"Worker 0 could not record: .*needs a GPU")
        with refusal, rocnb.profile(cluster=client, block=21):
            pytest.fail("The block ran.")
    finally:
        client.run(rocnb.arm, "sim", workers=[first])
    wait_until(lambda: not any(client.run(lambda: rocnb._native.active()).values()))


def test_many_captures_are_reduced_on_the_cluster(client, tmp_path, monkeypatch):
    monkeypatch.setattr(reduction, "_BATCH", 2)
    for rank, part in enumerate(job(5, slow=[3])):
        shown(part).save(tmp_path / f"run-{rank}.rocnb")
    reduced, whole = rocnb.open(tmp_path, client=client), rocnb.open(tmp_path)
    assert reduced.dispatches.empty
    for table in ("ranks", "steps", "collectives"):
        frames = (getattr(run, table).drop(columns="process") for run in (reduced, whole))
        pd.testing.assert_frame_equal(*frames)
    assert reduced.kernels["total_ns"].tolist() == whole.kernels["total_ns"].tolist()
    assert "Rank 3 on node1 is the straggler" in reduced.verdict
    wait_until(lambda: not client.cluster.scheduler.tasks)


def test_a_broken_file_is_named_and_the_others_are_kept(client, tmp_path):
    for rank, part in enumerate(job(slow=[0])):
        shown(part).save(tmp_path / f"run-{rank}.rocnb")
    broken = tmp_path / "run-3.rocnb"
    broken.write_bytes(broken.read_bytes()[:500])
    text = repr(rocnb.open(tmp_path, client=client))
    assert f"Left out. Cannot read {broken}" in text
    assert "Missing from this job of 4: rank 3." in text
    assert "Rank 0 on node0 is the straggler" in text
    for path in (broken, tmp_path / "absent"):
        with pytest.raises(rocnb.FileError, match=path.name):
            rocnb.open(path, client=client)


def test_what_is_no_client(tmp_path):
    with pytest.raises(rocnb.OptionError, match="must be given as a Dask client, not a int"):
        rocnb.profile(cluster=4)
    with pytest.raises(rocnb.OptionError, match="must be given as a Dask client"):
        rocnb.open(tmp_path, client="client")


def test_a_frozen_worker_is_given_up(client, monkeypatch):
    def progress(message):
        if message == "Gathering from the workers: 1 of 4 left":
            clock.monotonic = lambda: 1000

    clock = types.SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("rocnb.cluster.dask_client.time", clock)
    pid = client.run(os.getpid)[addresses(client)[3]]
    try:
        with reporting_to(progress), rocnb.profile(cluster=client) as profile:
            train(client, [1] * 4)
            os.kill(pid, signal.SIGSTOP)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert profile.ranks["rank"].tolist() == [0, 1, 2]
    assert "Worker 3 (rank 3) did not answer in 720 s." in repr(profile)


def test_it_survives_a_killed_worker(client):
    doomed = addresses(client)[1]
    pid = client.run(os.getpid)[doomed]
    with rocnb.profile(cluster=client) as profile:
        train(client, [4, 4, 4, 12])
        os.kill(pid, signal.SIGKILL)
    assert profile.ranks["rank"].tolist() == [0, 2, 3]
    assert "Worker 1 (rank 1) died or left the cluster." in repr(profile)
    assert "Missing from this job of 4: rank 1." in repr(profile)
    assert "Rank 3 is the straggler" in profile.verdict


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.device(only=("sim",))
def test_the_magic_and_workers_that_are_threads(backend):
    cells = [
        "%load_ext rocnb",
        "import distributed, rocnb\n"
        f"client = distributed.Client(n_workers=2, processes=False, **{LOOPBACK})\n"
        f"module, memory = rocnb.hip.compile({SOURCE!r}), rocnb.hip.empty(256, 'int32')\n"
        "import sys; sys.launch = lambda: module.work[1, 256](memory)",
        "%%rocprof --cluster client -q -o p\nclient.run(lambda: sys.launch())",
        "assert p.ranks[['rank', 'launches']].to_numpy().tolist() == [[0, 2]], p.ranks\n"
        "assert 'Missing' not in repr(p)\n"
        "client.shutdown()",
    ]
    script = (
        "from IPython import InteractiveShell\n"
        f"for cell in {cells!r}: InteractiveShell.instance().run_cell(cell, True).raise_error()"
    )
    backend.run(sys.executable, "-c", script)
