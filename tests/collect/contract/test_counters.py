import json
import os
from collections import defaultdict
from pathlib import Path

import pytest
import yaml
from support.backends import SIMULATED
from support.gpu import MILLISECOND, launched
from support.native import app, captured

import rocnb
from rocnb.analysis.counters.passes import EXTRA_COUNTERS, counter_passes
from rocnb.devices.rocm.counters import COUNTER_DEFINITIONS
from rocnb.options import BLOCKS


def names_of(*blocks):
    return {name for names in counter_passes(blocks, "gfx942") for name in names}


def assert_never_together(truth):
    """Returns how many launches were counted, and how often the sampler ran."""
    counted = {(line["pid"], line["dispatch"]) for line in truth if line["type"] == "counter"}
    launches = [line for line in truth if line["type"] == "dispatch"]
    starts, stops = (
        [line["time_ns"] for line in truth if line["type"] == kind]
        for kind in ("sampling_start", "sampling_stop")
    )
    for launch in launches:
        if (launch["pid"], launch["id"]) in counted:
            for start, stop in zip(starts, stops, strict=True):
                assert launch["end_ns"] <= start or stop <= launch["start_ns"]
    return len(counted), len(starts)


@pytest.mark.device(log=True, fresh=True)
def test_counters_match_the_log_and_rotate_over_each_kernel_s_launches(gpu):
    rocnb.arm()
    gpu.warm_up()
    passes = len(counter_passes(["10"], "gfx942"))
    for _ in range(2):
        gpu.truth()
        with rocnb.profile(block=10) as p:
            for kernel, groups in [("A", 7), ("B", 300)] * passes:
                gpu.launch(kernel, groups)
        logged = defaultdict(list)
        truth = gpu.truth()
        starts = {line["id"]: line["start_ns"] for line in truth if line["type"] == "dispatch"}
        for line in truth:
            if line["type"] == "counter":
                logged[starts[line["dispatch"]]].append(line["sum"])
        ours = p.counters.merge(p.dispatches[["dispatch_id", "start_ns"]])
        assert {
            start: sorted(own) for start, own in ours.groupby("start_ns", observed=True)["value"]
        } == {start: sorted(sums) for start, sums in logged.items()}
        assert (
            ours.groupby("kernel", observed=True)["counter"].agg(set).tolist()
            == [names_of("10")] * 2
        )
        assert p.dispatches["distorted"].all()
        gpu.launch("Z")  # between cells
    with rocnb.profile() as p:
        gpu.launch("A")
    assert (launched(p), len(p.counters)) == ("A", 0)


@pytest.mark.device(log=True, fresh=True)
def test_counters_and_sampling_take_turns_and_are_never_active_together(gpu):
    rocnb.arm()
    streams = [None, gpu.stream()]
    passes = len(counter_passes(["2"], "gfx942"))
    with rocnb.profile(block=[2, 21]) as p:
        for kernel in "ABC":
            for number in range(passes + 4):
                gpu.launch(kernel, 2 * MILLISECOND, streams[number % 2])
    assert assert_never_together(gpu.truth()) == (3 * passes, 3)
    assert (
        p.counters.groupby("kernel", observed=True)["dispatch_id"].nunique().tolist()
        == [passes] * 3
    )
    assert set(p.stalls["kernel"]) == set("ABC")
    assert not set(p.counters["dispatch_id"]) & set(p.capture["samples"]["dispatch_id"])
    assert "Add --rerun" in " ".join(p.completeness.notes)


@pytest.mark.device(log=True, fresh=True)
def test_a_graph_never_waits_for_its_own_unwritten_launches(gpu):
    rocnb.arm()
    gpu.warm_up()
    replay = gpu.graph("AAAAB", 2 * MILLISECOND)
    with rocnb.profile(block=[7, 21], wait=3600) as p:
        replay()
        replay()
    assert min(assert_never_together(gpu.truth())) > 0
    assert p.completeness.recorded == 10


@pytest.mark.device(log=True, fresh=True)
def test_a_program_reruns_for_each_pass_and_never_counts_while_it_samples(gpu):
    runs = len(counter_passes(["7"], "gfx942")) + 1
    with captured() as output:
        p = rocnb.launch(app(gpu, f"groups={5 * MILLISECOND} A B A"), block=[7, 21])
    assert output.getvalue().split("\n")[:-1] == [f"[Run {n + 1}/{runs}]" for n in range(runs)]
    truth = [json.loads(line) for line in gpu.backend.log.read_text().splitlines()]
    assert assert_never_together(truth) == (3 * (runs - 1), 1)
    assert (launched(p), set(p.stalls["kernel"])) == ("ABA", {"A", "B"})
    per_launch = p.counters.groupby("dispatch_id")["counter"].agg(set).tolist()
    assert per_launch == [names_of("7")] * 3
    assert set(p.counters.query("counter == 'SQ_WAVES'")["value"]) == {5 * MILLISECOND * 4}


@pytest.mark.device(only=(*SIMULATED, "amd"))
def test_every_block_s_counters_can_be_read(gpu):
    passes = len(counter_passes(list(BLOCKS), "gfx942"))
    with rocnb.profile(block=[block for block in BLOCKS if block != "21"], regions="kept") as p:
        gpu.launch("Z")
        with rocnb.region("kept"):
            for _ in range(passes):
                gpu.launch("A", 64)
    assert p.completeness.notes == ()
    totals = {name for name in p.counters["counter"] if "[" not in name}  # not each L2 channel's
    assert totals == names_of(*BLOCKS) >= set(EXTRA_COUNTERS)
    assert set(p.counters["kernel"]) == {"A"}


@pytest.mark.device(only=(*SIMULATED, "amd"))
def test_no_set_is_spent_on_a_launch_that_dispatch_leaves_out(gpu):
    with rocnb.profile(block=[7, 21], dispatch="5:8") as p:
        for _ in range(10):
            gpu.launch("A", 2 * MILLISECOND)
    assert set(p.counters["counter"]) == names_of("7")
    assert (p.dispatches["distorted"].tolist()[:2], len(p.stalls) > 0) == ([True, True], True)


@pytest.mark.device(only=("nullgpu", "amd"))
def test_rocprofv3_counts_the_same(gpu):
    with captured():
        ours, theirs = (
            rocnb.launch(app(gpu, "groups=50 A B settle"), block=12, backend=backend)
            .counters.set_index(["kernel", "counter"])["value"]
            .sort_index()
            for backend in ("sdk", "rocprofv3")
        )
    assert ours.index.equals(theirs.index)
    assert len(ours) == 2 * len(names_of("12"))
    assert gpu.name == "amd" or ours.tolist() == theirs.tolist()


@pytest.mark.device(only=("sim",), sim="counters_at_once=3,no_counter=SQ_WAVES")
def test_a_set_that_does_not_fit_is_split_and_a_missing_counter_is_named(gpu):
    with rocnb.profile(block=7) as p:
        for _ in range(12):
            gpu.launch("A")
    assert set(p.counters["counter"]) == names_of("7") - {"SQ_WAVES"}
    assert p.counters.groupby("dispatch_id").size().max() == 3
    assert "cannot count: SQ_WAVES" in p.completeness.notes[0]


@pytest.mark.device(only=("sim",), sim="taken=65536")
def test_counters_are_refused_beside_another_process_s_sampler(gpu):
    with pytest.raises(rocnb.DeviceError, match="can hang it"), rocnb.profile(block=2):
        pytest.fail("must not run")
    with pytest.raises(rocnb.DeviceError, match="can hang it"):
        rocnb.launch(["true"], block=2)


@pytest.mark.device(only=("nullgpu", "amd"), fresh=True)
def test_an_sdk_without_its_definitions_traces_and_refuses_to_count(gpu, tmp_path):
    os.environ["ROCPROFILER_METRICS_PATH"] = str(tmp_path)
    with rocnb.profile() as p:
        gpu.launch("A")
    assert launched(p) == "A"
    with pytest.raises(rocnb.DeviceError, match="counter definitions are not in"):
        rocnb.profile(block=7)


def test_the_counters_that_the_sdk_lacks_are_defined():
    counters = yaml.safe_load(COUNTER_DEFINITIONS.read_text())["rocprofiler-sdk"]["counters"]
    assert {c["name"]: c["definitions"][0]["expression"] for c in counters} == EXTRA_COUNTERS


def test_the_simulator_knows_every_counter():
    known = Path(rocnb.__file__).with_name("sim_counters.txt").read_text().split()
    assert set(known) == set().union(*map(names_of, BLOCKS))
