"""The NVIDIA source, on what CUPTI reported from an H200 for tests/devices/cuda/record.cu."""

import struct
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support.cuda.cupti_replay import Replay, recording

import rocnb
from rocnb import _native
from rocnb.arch.isa import cubins
from rocnb.arch.reasons import explain
from rocnb.devices.cuda import cuda_folders

# Any device would do. What these need is a process in which rocnb is not armed yet.
pytestmark = pytest.mark.device(only=("sim",), fresh=True)

ALL = ("copies", "chase", "shapes", "refused", "capture", "graph")
CHASE = "void chase<8>(float*)"
PREFIX = "smsp__pcsamp_warps_issue_stalled_"


def refusal(start=rocnb.profile, **options):
    with pytest.raises(rocnb.RocnbError) as refused, start(**options):
        pytest.fail("the cell must not run")
    assert not _native.active()
    return str(refused.value)


def total_samples(*steps):
    """By CUPTI's own count."""
    return sum(recording()[step]["total"][0][0] for step in steps)


def line_of(word):
    lines = Path(__file__).with_name("record.cu").read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}"))


def test_kernels_copies_and_calls(gpu):
    replay = Replay()
    with rocnb.profile() as p:
        replay.play(*ALL)
    assert (p.device, p.capture.metadata.vendor, p.simulated) == ("NVIDIA H200", "nvidia", False)
    counted = p.completeness
    assert (counted.launched, counted.recorded, counted.notes) == (8, 8, ())
    calls = dict(p.kernels[["kernel", "calls"]].to_numpy())
    assert calls == {CHASE: 5, "shapes": 1, "only_in_graph": 2}
    spans = ["start_ns", "end_ns"]
    records = [known for step in ALL for *_, known in recording()[step]["record"]]
    expected = pd.DataFrame(records, dtype=object)[spans].to_numpy().tolist()
    copies = p.capture["copies"]  # with the fills
    assert pd.concat([copies[spans], p.dispatches[spans]]).to_numpy().tolist() == expected

    shapes = p.dispatches.set_index("kernel").loc["shapes"]
    sizes = [f"{size}_{axis}" for size in ("workgroup", "grid") for axis in "xyz"]
    assert shapes[sizes].tolist() == [8, 4, 2, 5 * 8, 6 * 4, 7 * 2]
    assert shapes[["lds_bytes", "scratch_bytes", "gpu"]].tolist() == [4 * 64 + 1024, 4 * 100, 0]
    kernels = p.kernels.set_index("kernel")
    assert kernels.loc["shapes", "vgprs"] == recording()["shapes"]["record"][0][3]["registers"]
    assert kernels.loc[CHASE, "scratch_bytes"] == 0
    assert kernels.loc["only_in_graph", "scratch_bytes"] is pd.NA
    assert p.dispatches["stream"].tolist() == [0] * 3 + [1] * 5
    assert set(p.dispatches["python_file"].map(lambda file: Path(file).name)) == {"cupti_replay.py"}

    assert copies[["kind", "bytes", "stream"]].to_numpy().tolist() == [
        ["fill", 4 << 22, 0],
        ["host_to_device", 4000, 0],
        ["device_to_host", 2000, 0],
        ["device_to_device", 1000, 1],
    ]
    names = p.api_calls.set_index("correlation_id")["name"]
    launchers = names[p.dispatches["correlation_id"]].tolist()
    assert launchers == ["cudaLaunchKernel"] * 4 + ["cudaGraphLaunch"] * 4
    assert not names.str.contains("Get|^cuLaunch|^cuMem").any()
    assert replay.log[-2:] == ["cuDeviceGetCount", "cuptiFinalize"], "from inside a call"

    with rocnb.profile(domains="kernel_dispatch") as p:
        replay.play("copies", "capture", "graph", "chase")
    assert (len(p.capture["copies"]), len(p.api_calls)) == (0, 0)
    assert p.kernels.set_index("kernel")["calls"][CHASE] == 5, "one row, though a graph was first"


def test_samples_add_up_by_kernel_and_reason(gpu, tmp_path):
    replay = Replay()
    with rocnb.profile(block=21, pc_sampling_interval=4096) as p:
        replay.play(*ALL)
    assert replay.configured[1][0] == 12, "the period is a power of two"
    assert (p.completeness.samples, p.completeness.unattributed_samples) == (total_samples(*ALL), 0)
    names = {index: name.removeprefix(PREFIX) for index, name in recording()["setup"]["reason"]}
    expected = Counter()
    for _, function, _, counts in (place for step in ALL for place in recording()[step]["pc"]):
        for index, count in struct.iter_unpack("II", bytes.fromhex(counts)):
            if not names[index].endswith("not_issued"):
                expected[CHASE if "chase" in function else function, names[index]] += count
    issued = p.instructions.groupby("kernel", observed=True)["issued"].sum()
    found = Counter({(kernel, "selected"): count for kernel, count in issued.items()})
    found.update(p.stalls.set_index(["kernel", "reason"])["count"].to_dict())
    assert found == expected
    assert p.pipes.empty
    waits = p.stalls.query("reason in ('long_scoreboard', 'short_scoreboard', 'drain')")
    assert p.blame["count"].sum() == p.lines["caused"].sum() == waits["count"].sum()
    p.save(tmp_path / "run.rocnb")
    pd.testing.assert_frame_equal(rocnb.open(tmp_path / "run.rocnb").stalls, p.stalls)
    assert "long_scoreboard" in p.view.text()


def test_every_stall_reason_of_the_gpu_has_plain_words_and_a_group():
    names = [name for _, name in recording()["setup"]["reason"] if name.startswith(PREFIX)]
    stalls = {name.removeprefix(PREFIX).removesuffix("_not_issued") for name in names}
    reasons = {name: explain(name) for name in stalls - {"selected"}}
    assert len(reasons) == 18
    assert [name for name, reason in reasons.items() if reason.title == name] == []
    some = ("long_scoreboard", "wait", "barrier", "lg_throttle", "no_instructions")
    groups = [reasons[name].group for name in some]
    assert groups == ["memory", "dependency", "barrier", "pipe", "fetch"]


@pytest.mark.skipif(
    not cubins.disassemblers(cuda_folders()), reason="needs nvdisasm, as Triton has"
)
def test_samples_fall_on_their_instructions_and_lines(gpu):
    replay = Replay()
    with rocnb.profile(block=21) as p:
        replay.play("chase", "capture", "graph")
    assert p.completeness.notes == ()
    assert p.instructions[["instruction", "line"]].notna().all(axis=None)
    chase = p.instructions[p.instructions["kernel"] == CHASE]
    loads = chase[chase["instruction"].str.contains("LDG")]
    assert set(loads["line"]) == {line_of("FAR")}
    assert line_of("CALLER") in set(chase["line"])
    own = p.instructions[p.instructions["kernel"] == "only_in_graph"].iloc[0]
    assert (own["instruction"].split()[0], own["reason"]) == ("FADD", "long_scoreboard")


def test_the_sampler_runs_only_for_recorded_launches(gpu):
    replay = Replay()
    with rocnb.profile(block=21, regions="kept") as p:
        replay.play("chase", "copies")
        with rocnb.region("kept"):
            replay.play("graph")
        replay.play("shapes")
    assert set(p.kernels["kernel"]) == {CHASE, "only_in_graph"}
    assert (p.completeness.recorded, p.completeness.skipped, len(p.copies)) == (4, 4, 0)
    assert p.completeness.samples == total_samples("graph")

    with rocnb.profile(block=21, regions="kept") as p:
        replay.play("chase")
        before = len(replay.log)
        with rocnb.region("kept"):
            replay.play("capture")
        assert "cuCtxSynchronize" not in replay.log[before:], "that would break the capture"


def test_samples_that_name_unloaded_code_are_not_charged_to_it(gpu):
    replay = Replay()
    with rocnb.profile(block=21) as p:
        replay.play("chase")
        replay.unload()
        replay.play("graph")
    assert p.instructions["count"].sum() == total_samples("chase")
    assert p.completeness.unattributed_samples == total_samples("graph")
    assert "a module that was unloaded" in " ".join(p.completeness.notes)


def test_losses_are_counted_and_named(gpu):
    replay = Replay()
    with rocnb.profile(block=21) as p:
        replay.play("chase", lose_records=True)
        replay.play("shapes")
        replay.dropped_samples = 77
    counted = p.completeness
    assert (counted.recorded, counted.dropped, counted.dropped_records) == (1, 3, 77)
    assert "3 launches never reported their end" in " ".join(counted.notes)
    assert "larger --pc-sampling-interval" in " ".join(counted.notes)


def test_a_kernel_that_does_not_end_neither_hangs_the_cell_nor_hides(gpu):
    replay = Replay()
    with rocnb.profile(block=21, wait=1) as p:
        replay.play("chase")
        replay.play("shapes", finished=False)
        replay.idle.clear()
    assert (p.completeness.recorded, p.completeness.dropped) == (3, 1)
    assert "have no times: shapes (1)" in " ".join(p.completeness.notes)
    assert "Samples are missing" in " ".join(p.completeness.notes)
    assert "Earlier work is still running" in refusal(wait=1)
    assert "cuptiFinalize" not in replay.log, "it would wait for that kernel"
    replay.idle.set()
    while "cuptiFinalize" not in replay.log:
        time.sleep(0.01)


def test_what_cannot_be_done_is_refused_by_name(gpu):
    replay = Replay()
    assert "Counters need an AMD GPU" in refusal(block=2)
    assert "no host_trap" in refusal(block=21, pc_sampling_method="host_trap")
    assert "power of two" in refusal(block=21, pc_sampling_interval=1000)
    assert "--dispatch and --gpu-id" in refusal(block=21, dispatch="1")
    assert "no GPU 3" in refusal(gpu_id=3)
    assert "--attach-pid" in refusal(lambda: rocnb.attach(1))
    assert "--backend rocprofv3" in refusal(lambda: rocnb.launch(["true"], backend="rocprofv3"))
    assert rocnb.doctor().ok
    assert replay.log[-2:] == ["cuDeviceGetCount", "cuptiFinalize"]

    replay.results = {"cuptiSubscribe": 39}
    assert "Another profiler holds CUPTI" in refusal()
    assert "Another profiler holds CUPTI" in repr(rocnb.doctor())
    replay.results = {"cuptiPCSamplingEnable": 35}
    assert "NVreg_RestrictProfilingToAdminUsers=0" in refusal(block=21)
    assert replay.log[-1] == "cuptiFinalize"
    with rocnb.profile() as p:
        replay.play("chase")
    assert p.completeness.recorded == 3
    assert "Restart the kernel" in refusal(lambda: rocnb.arm(device="sim"))
