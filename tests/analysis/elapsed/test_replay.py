"""A replay with something changed takes as long as the changed program does."""

import numpy as np
import pytest
from support.captures.made_up import ALL_REDUCE
from support.captures.scripted import MS, Script

from rocnb.analysis.elapsed.job import job
from rocnb.analysis.elapsed.replay import Change, Replay
from rocnb.analysis.elapsed.saving import kernel_saving
from rocnb.analysis.elapsed.summary import elapsed, time_split
from rocnb.capture import merge


def random_program(seed, scale=1.0):
    """`scale` applies to the kernel `a`."""
    rng, script, ends = np.random.default_rng(seed), Script(), []
    for step in rng.integers(0, 10, 120):
        ms = rng.exponential(1) + 0.01
        if step < 3:
            script.work(ms)
        elif step < 9:
            ends.append(script.launch(ms * scale if step < 6 else ms, "ab"[int(step >= 6)]))
        else:
            script.wait()
    script.wait()
    return script


@pytest.mark.parametrize("seed", range(6))
def test_shorter_kernels_save_what_the_changed_program_does(seed):
    capture = random_program(seed).capture()
    [graph] = job(capture).graphs
    assert Replay(graph, Change()).total_ns == random_program(seed).total_ns
    truth = random_program(seed).total_ns - random_program(seed, 0.3).total_ns
    assert kernel_saving(capture, "a", 0, 0.7) == pytest.approx(truth, rel=0.005)
    assert sum(time_split(capture).values()) == elapsed(capture).unprofiled_ns


def pipelined(ms):
    """The host waits for the step before the one that it has just launched."""
    script, before = Script(), 0
    for _ in range(20):
        script.work(2)
        end = script.launch(ms)
        script.wait(until=before)
        before = end
    return script


def test_a_wait_for_earlier_work_leaves_the_later_work_queued():
    truth = pipelined(5).total_ns - pipelined(1).total_ns
    assert kernel_saving(pipelined(5).capture(), "k", 0, 0.8) == pytest.approx(truth, rel=0.01)


def test_a_kernel_behind_the_host_or_another_stream_gains_nothing():
    script = Script()
    for _ in range(10):
        script.launch(3, "behind_host")
        script.work(5)
    script.work(5)
    for _ in range(10):
        script.launch(10, "long")
        script.launch(4, "beside", stream=1)
        script.wait()
    capture = script.capture()
    assert (
        kernel_saving(capture, "behind_host", 0, 1) == kernel_saving(capture, "beside", 0, 1) == 0
    )
    assert kernel_saving(capture, "long", 0, 0.5) == pytest.approx(50 * MS, rel=0.01)


def test_a_kernel_under_one_that_ends_later_gains_nothing():
    script = Script()
    for _ in range(10):
        script.launch(6, ALL_REDUCE, stream=1)
        script.launch(4, "under")
        script.wait()
    assert kernel_saving(script.capture(), "under", 0, 0.5) < 0.1 * MS
    assert kernel_saving(script.capture(), ALL_REDUCE, 0, 1) == pytest.approx(20 * MS, rel=0.01)


def ranks(*lengths):
    """Rank n runs the kernel `k{n}`, then all run `shared`, and then they meet."""
    scripts = [Script(rank + 1) for rank in range(len(lengths))]
    for _ in range(10):
        for rank, (script, ms) in enumerate(zip(scripts, lengths, strict=True)):
            script.launch(ms, f"k{rank}")
            script.launch(2, "shared")
        met = max(script.free[0] for script in scripts)
        for script in scripts:
            script.launch((met - script.free[0]) / MS + 1, ALL_REDUCE)
            script.wait()
    return merge([script.capture(rank) for rank, script in enumerate(scripts)])


def test_a_saving_is_the_job_s_and_no_sum_over_ranks():
    capture = ranks(4, 10, 7)
    assert kernel_saving(capture, "shared", 0, 1) == pytest.approx(20 * MS, rel=0.02)
    assert kernel_saving(capture, "k0", 0, 1) == 0
    assert kernel_saving(capture, "k1", 0, 1) == pytest.approx(30 * MS, rel=0.02)


def test_another_tool_s_overhead_is_a_range():
    script = Script()
    for _ in range(200):
        script.work(0.03)
        script.launch(0.002)
    times = elapsed(script.capture(origin="kineto"))
    assert times.low_ns < times.unprofiled_ns < times.high_ns < times.recorded_ns
    assert elapsed(script.capture()).low_ns is None


def test_one_slow_launch_is_no_full_queue():
    script = Script()
    for step in range(2000):
        script.work(0.04)
        script.launch(0.05)
        if step == 1000:
            script.now = script.rows["api_calls"][-1]["end_ns"] = script.now + MS // 5
    assert not job(script.capture()).graphs[0].waits.full_queue.any()


def test_calls_that_come_back_to_back_show_what_tracing_costs_round_each():
    def unprofiled_ns(around_ms):
        script = Script()
        for _ in range(100):
            script.work(0.1)
            for _ in range(3):
                script.call("hipGetDevice", 0.0002)
                script.work(around_ms)
            script.launch(0.002)
            script.work(around_ms)
        return elapsed(script.capture()).unprofiled_ns

    assert unprofiled_ns(0.0014) == pytest.approx(unprofiled_ns(0.0001), rel=0.002)
