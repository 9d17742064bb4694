import ctypes
import os
import sys

import pytest
from support.arming import AMD, library_before_arming, refusal
from support.backends import SIMULATED
from support.gpu import MILLISECOND, launched

import rocnb
from rocnb import _native
from rocnb.devices.rocm import stack


@pytest.mark.device(only=AMD, fresh=True)
def test_arming_leaves_the_settings_open_and_the_environment_alone(gpu):
    def c_environment():
        entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
        names = set()
        while entry := entries[len(names)]:
            names.add(entry.partition(b"=")[0])
        return names

    before = c_environment()
    rocnb.arm()
    assert not _native.rocm_sdk_loaded()
    assert "power of two" in refusal(block=21, pc_sampling_interval=1000)
    assert "from 256" in refusal(block=21, pc_sampling_interval=128)
    assert rocnb.doctor().ok
    with rocnb.profile(block=21, pc_sampling_interval=65536) as p:
        gpu.launch("A", MILLISECOND)
    assert p.capture.metadata.sampling_interval == 65536
    set_by_the_runtime = (b"HSA_", b"GLOG_")
    assert all(name.startswith(set_by_the_runtime) for name in c_environment() - before)
    assert "power of two" in refusal(block=21, pc_sampling_interval=100_000)
    assert _native.rocm_all_queues_are_gated()
    assert "Idle" not in repr(rocnb.doctor())


@pytest.mark.device(only=AMD, fresh=True)
def test_the_sdk_s_sampler_is_fixed_and_says_how_to_change_it(gpu):
    rocnb.arm(sampler="sdk", pc_sampling_interval=65536)
    gpu.warm_up()
    with rocnb.profile(block=21) as p:
        gpu.launch("A", MILLISECOND)
    assert p.capture.metadata.sampling_interval == 65536
    smaller = refusal(block=21, pc_sampling_interval=256)
    assert "rocnb.arm(sampler='sdk', pc_sampling_interval=256)" in smaller
    other = refusal(block=21, pc_sampling_method="host_trap")
    assert "rocnb.arm(sampler='sdk', pc_sampling_method='host_trap')" in other


@pytest.mark.device(only=AMD, fresh=True)
def test_the_sdk_s_sampler_cannot_be_had_after_the_first_use(gpu):
    rocnb.arm()
    gpu.warm_up()
    with pytest.raises(rocnb.DeviceError, match=r'rocnb\.arm\(sampler="sdk"\)'):
        rocnb.arm(sampler="sdk")
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert set(p.stalls["kernel"]) == {"A"}


@pytest.mark.device(
    only=SIMULATED, fresh=True, sim="no_stochastic", nullgpu=(("NULLGPU_PC_SAMPLING", "host_trap"),)
)
def test_without_stochastic_sampling_the_default_falls_back_and_says_so(gpu):
    assert "has no stochastic sampling" in refusal(block=21, pc_sampling_method="stochastic")
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert p.completeness.samples > 0
    assert any("so this run used host_trap" in note for note in p.completeness.notes)
    assert "has no stochastic sampling" in refusal(block=21, pc_sampling_method="stochastic")


@pytest.mark.device(
    only=SIMULATED, fresh=True, sim="no_sampling", nullgpu=(("NULLGPU_PC_SAMPLING", "none"),)
)
def test_a_gpu_that_cannot_sample_still_traces(gpu):
    assert "offers no PC sampling" in refusal(block=21)
    with rocnb.profile() as p:
        gpu.launch("A")
    assert launched(p) == "A"
    assert "offers no PC sampling" in refusal(block=21)


@pytest.mark.device(only=("sim",), fresh=True, sim="taken=65536")
def test_another_process_s_sampling_is_adopted_unless_an_interval_conflicts(gpu):
    assert "Another process holds GPU 0" in refusal(block=21, pc_sampling_interval=4096)
    with rocnb.profile(block=21) as p:
        gpu.launch("A", MILLISECOND)
    assert "adopted its stochastic sampling every 65536 cycles" in p.completeness.notes[0]
    assert "Another process holds GPU 0" in refusal(block=21, pc_sampling_interval=4096)


@pytest.mark.device(only=("sim",), fresh=True, sim="rival_samples")
def test_a_rival_that_holds_the_sampler_is_named(gpu):
    rocnb.arm()
    gpu.warm_up()
    assert "Proton" in refusal(block=21)


@pytest.mark.device(only=("sim",), fresh=True, sim="old_sdk")
def test_an_sdk_older_than_1_0_is_refused_and_never_breaks_hip(gpu):
    assert "rocprofiler-sdk 0.6.0, and rocnb needs 1.x" in refusal()
    assert library_before_arming(gpu, stack.HIP).hipInit(0) == 0


@pytest.mark.device(only=("sim",), fresh=True, sim="replays")
def test_an_sdk_that_asks_for_tables_again_gets_each_once(gpu):
    with rocnb.profile() as p:
        gpu.launch("A")
    assert launched(p) == "A"


@pytest.mark.device(only=("sim",), fresh=True, sim="hsa_table=99")
def test_an_unknown_hsa_table_loses_no_records(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert set(p.stalls["kernel"]) == {"A"}
    assert "placed by their address and time" in repr(rocnb.doctor())


@pytest.mark.device(only=("sim",), fresh=True, sim="attach")
def test_queues_that_come_by_attachment_are_sampled_and_counted(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert set(p.stalls["kernel"]) == {"A"}
    with rocnb.profile(block=7) as counted:
        gpu.launch("A")
    assert len(counted.counters)


@pytest.mark.device(only=("sim",), fresh=True, sim="inline_queues,full_queues")
def test_an_sdk_that_prefers_inline_queues_still_passes_the_gate(gpu):
    with rocnb.profile(regions="kept") as p:
        gpu.launch("A")
        with rocnb.region("kept"):
            gpu.launch("B")
    assert launched(p) == "B"
    assert "ROCPROFILER_QUEUE_INTERPOSITION" not in os.popen("env").read()


@pytest.mark.device(only=AMD, fresh=True)
def test_sampling_can_be_left_out(gpu):
    rocnb.arm(pc_sampling=False)
    assert "pc_sampling=False" in refusal(block=21)
    with rocnb.profile() as p:
        gpu.launch("A")
    assert launched(p) == "A"


@pytest.mark.device(only=("nullgpu",), fresh=True)
def test_libraries_that_would_abort_the_process_are_refused(gpu, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCP_TOOL_LIBRARIES", str(tmp_path / "absent.so"))
        assert "ROCP_TOOL_LIBRARIES" in refusal()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCPROFILER_LOG_LEVEL", "debug")
        assert "ROCPROFILER_LOG_LEVEL" in refusal()
    (broken := tmp_path / "librocprofiler-sdk.so.1").write_text("not a library")
    os.environ["ROCNB_SDK"] = str(broken)
    rocnb.devices.arming._rocm = None
    assert "does not load" in refusal()
    assert ctypes.CDLL(str(stack.find_library(stack.HIP))).hipInit(0) == 0


@pytest.mark.device(only=AMD)
def test_exit_is_silent_with_a_profile_ranges_and_kernels_open(backend):
    script = """
import rocnb, support.gpu
gpu = support.gpu.Gpu()
rocnb.profile(block=21).__enter__()
gpu.markers("vendor").push("open")
gpu.launch("A", 5_000_000)
"""
    done = backend.run(sys.executable, "-c", script)
    assert done.stdout + done.stderr == ""
