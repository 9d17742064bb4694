"""--overhead."""

import ctypes
import time

import pytest

import rocnb


@pytest.mark.usefixtures("host")
def test_a_program_runs_again_with_no_profiler(tmp_path):
    script = f'test -z "$ROCNB_LAUNCH" || sleep 1; echo >> {tmp_path}/runs'
    profile = rocnb.launch(["sh", "-c", script], overhead=True)
    assert (tmp_path / "runs").read_text() == "\n\n"
    [row] = profile.overhead.itertuples()
    assert not row.estimated
    assert row.profiled_ns > row.added_ns > 0
    assert row.profiled_ns >= 1e9
    assert "times as long" in repr(profile)


def test_a_cells_overhead_is_an_estimate_from_its_events(gpu):
    with rocnb.profile(overhead=True) as profile:
        for _ in range(100):
            gpu.launch("A")
        gpu.synchronize()
        rocnb.mark("done")
    overhead = profile.overhead.set_index("event")
    assert overhead.loc[["launch", "mark or range"], "count"].tolist() == [100, 1]
    assert overhead["estimated"].all()
    assert "An estimate" in repr(profile)
    assert len(profile.dispatches) == 100
    assert len(rocnb.last().dispatches) == 100


@pytest.mark.usefixtures("host")
def test_locks_and_python_calls_are_in_the_estimate(build):
    run = ctypes.CDLL(build("locks", "-shared", "-fPIC")).run
    with rocnb.profile(overhead=True, threads=True, functions=True) as profile:
        run()
        [(lambda: None)() for _ in range(1000)]
    overhead = profile.overhead.set_index("event")
    assert overhead.loc["pthread call", "count"] == 8008
    assert overhead.loc["Python call or return", "count"] >= 2000
    assert (overhead["added_ns"] > 0).all()


@pytest.mark.usefixtures("host")
def test_the_sampler_is_not_charged_for_what_the_cells_thread_did_before():
    used_before_ns = time.thread_time_ns()
    with rocnb.profile(overhead=True, sample_hz=1) as profile:
        pass
    assert profile.overhead.set_index("event").loc["stack sample", "added_ns"] < used_before_ns
