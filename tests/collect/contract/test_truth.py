"""Every dispatch and every sample, against the device's own log."""

import pytest
from support.gpu import MILLISECOND
from support.truth import assert_matches_log

import rocnb

SAMPLERS = pytest.mark.parametrize("sampler", [None, "sdk"])


@pytest.mark.device(gpus=2, log=True, fresh=True)
@pytest.mark.slow
@SAMPLERS
def test_three_cells_on_two_gpus(gpu, sampler):
    rocnb.arm(sampler=sampler)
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
@SAMPLERS
def test_host_trap_samples_have_no_issue_state(gpu, sampler):
    rocnb.arm(sampler=sampler, pc_sampling_method="host_trap", pc_sampling_interval=256)
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(block=21) as p:
        for kernel in "AB":
            gpu.launch(kernel, 10 * MILLISECOND)
    assert assert_matches_log(p, gpu.truth()) > 10_000
    assert p.instructions["issued"].isna().all()
    assert p.stalls.empty


@pytest.mark.device(log=True, fresh=True)
@SAMPLERS
def test_every_kernel_of_a_long_graph_keeps_its_samples(gpu, sampler):
    rocnb.arm(sampler=sampler)
    gpu.warm_up()
    replay = gpu.graph("ABCD", 30 * MILLISECOND)
    gpu.truth()
    with rocnb.profile(block=21) as p:
        replay()
        replay()
    assert assert_matches_log(p, gpu.truth()) > 100_000
    assert p.completeness.unattributed_samples == 0


@pytest.mark.device(log=True, fresh=True)
def test_each_cell_chooses_its_method_and_interval(gpu):
    rocnb.arm()
    gpu.warm_up()
    counts = []
    for method, interval in (("stochastic", 1 << 20), ("host_trap", 512), ("stochastic", 1 << 22)):
        gpu.truth()
        with rocnb.profile(block=21, pc_sampling_method=method, pc_sampling_interval=interval) as p:
            for kernel in "AB":
                gpu.launch(kernel, 10 * MILLISECOND)
        counts.append(assert_matches_log(p, gpu.truth()))
        metadata = p.capture.metadata
        assert (metadata.sampling_method, metadata.sampling_interval) == (method, interval)
        assert p.capture["samples"]["exec_mask"].gt(0).all()
    assert counts[0] > 2 * counts[2] > 0


@pytest.mark.device(only=("sim",), log=True, fresh=True, sim="arch=gfx950")
def test_a_gfx950_s_late_samples_go_to_their_own_instruction(gpu):
    rocnb.arm()
    gpu.warm_up()
    gpu.truth()
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 10 * MILLISECOND)
    assert assert_matches_log(p, gpu.truth()) > 1000


@pytest.mark.device(only=("sim",), log=True, fresh=True, sim="queue_size=64,cluster_launches")
def test_samples_keep_their_launch_as_a_queue_wraps(gpu):
    rocnb.arm()
    gpu.warm_up()
    replay = gpu.graph("ABC" * 7, MILLISECOND // 2)
    gpu.truth()
    with rocnb.profile(block=21) as p:
        for _ in range(8):
            replay()
            gpu.launch("D", MILLISECOND)
    assert assert_matches_log(p, gpu.truth()) > 1000
    assert p.completeness.unattributed_samples == 0


@pytest.mark.device(only=("sim",), fresh=True, sim="buffer_samples=100")
def test_samples_that_rocr_loses_are_counted(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert p.completeness.dropped_records > 0
    assert "counts are low" in " ".join(p.completeness.notes)


@pytest.mark.device(log=True, fresh=True)
def test_a_larger_interval_keeps_that_share_of_the_sdk_s_samples(gpu):
    rocnb.arm(sampler="sdk")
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
    rocnb.arm(sampler="sdk")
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
    rocnb.arm(sampler="sdk")
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 7 * MILLISECOND // 10)
    assert p.completeness.samples in (4096, 8192)
    return " ".join(p.completeness.notes)


@pytest.mark.device(only=("sim",), fresh=True, sim="samples_per_tick=4096,busy_chiplets=1")
def test_one_chiplet_that_fills_its_share_of_the_buffer_is_reported(gpu):
    assert "Counts may be low" in notes_on_a_burst_of_samples(gpu)


@pytest.mark.device(only=("sim",), fresh=True, sim="samples_per_tick=4096")
def test_as_many_samples_from_all_chiplets_fill_nothing(gpu):
    assert notes_on_a_burst_of_samples(gpu) == ""


@pytest.mark.device(only=("sim",), fresh=True, sim="samples_per_tick=8")
def test_a_small_share_of_few_samples_fills_nothing(gpu):
    rocnb.arm(sampler="sdk", pc_sampling_interval=1 << 18)
    with rocnb.profile(block=21, pc_sampling_interval=1 << 30) as p:
        for _ in range(100):
            gpu.launch("A", 5 * MILLISECOND)
            gpu.synchronize()
    assert (p.completeness.samples > 0, p.completeness.notes) == (True, ())


@pytest.mark.device(only=("sim",), fresh=True)
def test_a_first_cell_with_a_larger_interval_leaves_the_armed_one_to_later_cells(gpu):
    rocnb.arm(sampler="sdk", pc_sampling_interval=1 << 18)
    for interval in (1 << 30, 1 << 18):
        with rocnb.profile(block=21, pc_sampling_interval=interval) as p:
            gpu.launch("A", MILLISECOND)
    assert p.completeness.samples > 0
