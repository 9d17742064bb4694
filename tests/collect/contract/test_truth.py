"""Every dispatch and every sample, against the device's own log."""

from collections import Counter

import pandas as pd
import pytest
from support.gpu import MILLISECOND

import rocnb


def assert_matches_log(p, truth):
    logged = {line["id"]: line for line in truth if line["type"] == "dispatch"}
    fields = ["gpu", "kernel", "start_ns", "end_ns"]
    key_of = {id_: tuple(line[name] for name in fields) for id_, line in logged.items()}
    ours = {row[0]: tuple(row[1:]) for row in p.dispatches[["dispatch_id", *fields]].to_numpy()}
    assert sorted(ours.values()) == sorted(key_of.values())

    expected = Counter(
        (key_of[line["dispatch"]], line["offset"], line.get("outcome"))
        for line in truth
        if line["type"] == "sample"
    )
    samples = p.capture["samples"].merge(p.capture["listing"][["instruction_id", "offset"]])
    found = Counter()
    for dispatch, offset, issued, reason, count in samples[
        ["dispatch_id", "offset", "issued", "reason", "count"]
    ].itertuples(index=False):
        outcome = None if issued is pd.NA else "issued" if issued else reason.lower()
        found[ours.get(dispatch), offset, outcome] += count
    if p.capture.metadata.sampling_method == "host_trap":
        expected = Counter((*key[:2], None) for key in expected.elements())
    assert found.total() == expected.total()
    assert found == expected
    assert p.instructions["count"].sum() == p.completeness.samples == expected.total()
    return expected.total()


@pytest.mark.device(gpus=2, log=True, fresh=True)
@pytest.mark.slow
def test_three_cells_on_two_gpus(gpu):
    rocnb.arm()
    streams = []
    for number in (1, 0):
        gpu.use(number)
        gpu.warm_up()
        streams += [(number, gpu.stream()), (number, None)]
    for _ in range(3):
        for _ in range(2000):  # these bypass the SDK
            gpu.launch("Z")
        with rocnb.profile() as unsampled:  # and these lose its markers
            for _ in range(2000):
                gpu.launch("Z")
        assert unsampled.completeness.recorded == 2000
        gpu.truth()
        with rocnb.profile(block=21) as p:
            for kernel in "ABCD" * 15:
                for number, stream in streams:
                    gpu.use(number)
                    gpu.launch(kernel, MILLISECOND, stream)
        assert assert_matches_log(p, gpu.truth()) > 100_000
        assert set(p.dispatches["gpu"]) == {0, 1}
        assert len(p.kernels) == 4, "the same code on two GPUs is one row"


@pytest.mark.device(log=True, fresh=True)
def test_host_trap_samples_have_no_issue_state(gpu):
    rocnb.arm(pc_sampling_method="host_trap", pc_sampling_interval=256)
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(block=21) as p:
        for kernel in "AB":
            gpu.launch(kernel, 10 * MILLISECOND)
    assert assert_matches_log(p, gpu.truth()) > 10_000
    assert p.instructions["issued"].isna().all()
    assert p.stalls.empty


@pytest.mark.device(log=True, fresh=True)
def test_every_kernel_of_a_long_graph_keeps_its_samples(gpu):
    rocnb.arm()
    gpu.warm_up()
    replay = gpu.graph("ABCD", 30 * MILLISECOND)
    gpu.truth()
    with rocnb.profile(block=21) as p:
        replay()
        replay()
    assert assert_matches_log(p, gpu.truth()) > 100_000
    assert p.completeness.unattributed_samples == 0


@pytest.mark.device(log=True, fresh=True)
def test_a_larger_interval_keeps_that_share_of_the_samples(gpu):
    rocnb.arm()
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(block=21, pc_sampling_interval=4 << 20) as p:
        gpu.launch("A", 60 * MILLISECOND)
    taken = sum(line["type"] == "sample" for line in gpu.truth())
    assert p.completeness.samples == pytest.approx(taken / 4, rel=0.05)
    assert p.capture.metadata.sampling_interval == 4 << 20


@pytest.mark.device(
    only=("sim",),
    log=True,
    fresh=True,
    sim="invalid_every=10,uncorrelated_every=7,unknown_reason_every=3",
)
def test_odd_samples_are_all_accounted_for(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 10 * MILLISECOND)
    taken = sum(line["type"] == "sample" for line in gpu.truth())
    counted = p.completeness
    assert counted.invalid_samples == taken // 10
    assert counted.samples == taken - taken // 10
    assert counted.unattributed_samples == counted.samples_left_out == taken // 7 - taken // 70
    assert p.instructions["count"].sum() == counted.samples - counted.samples_left_out
    own = p.stalls[p.stalls["kernel"] == "A"]
    assert "REASON_13" in set(own["reason"])
    assert own["count"].sum() == p.instructions["stalled"].sum()


def notes_on_a_burst_of_samples(gpu):
    """A kernel of under two ticks, each of which gives a chiplet's share of the buffer."""
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 7 * MILLISECOND // 10)
    assert p.completeness.samples in (4096, 8192)
    return " ".join(p.completeness.notes)


@pytest.mark.device(only=("sim",), sim="samples_per_tick=4096,busy_chiplets=1")
def test_one_chiplet_that_fills_its_share_of_the_buffer_is_reported(gpu):
    assert "Counts may be low" in notes_on_a_burst_of_samples(gpu)


@pytest.mark.device(only=("sim",), sim="samples_per_tick=4096")
def test_as_many_samples_from_all_chiplets_fill_nothing(gpu):
    assert notes_on_a_burst_of_samples(gpu) == ""


@pytest.mark.device(only=("sim",), fresh=True, sim="samples_per_tick=8")
def test_a_small_share_of_few_samples_fills_nothing(gpu):
    rocnb.arm(pc_sampling_interval=1 << 18)
    with rocnb.profile(block=21, pc_sampling_interval=1 << 30) as p:
        for _ in range(100):
            gpu.launch("A", 5 * MILLISECOND)
            gpu.synchronize()
    assert (p.completeness.samples > 0, p.completeness.notes) == (True, ())
