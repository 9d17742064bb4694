"""Whatever was loaded or used before rocnb, it joins or says why it cannot."""

import ctypes
import os

import pytest
from support.arming import AMD, library_before_arming, refusal, use_the_gpu
from support.gpu import MILLISECOND, launched

import rocnb
from rocnb.devices.rocm import stack

NO_TOOL = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: None)


def start_the_sdk(gpu):
    os.environ["ROCPROFILER_LOG_LEVEL"] = "fatal"
    assert library_before_arming(gpu, stack.SDK).rocprofiler_force_configure(NO_TOOL) == 0


def assert_gives_stalls_and_lines_alone(gpu):
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 10 * MILLISECOND)
    assert p.dispatches.empty
    assert set(p.stalls["kernel"]) == {"A"}
    assert p.lines["line"].notna().any()
    assert "PC samples alone" in " ".join(p.completeness.notes)
    assert "PC samples alone" in repr(p)


@pytest.mark.device(only=AMD, fresh=True)
def test_a_runtime_that_has_only_counted_devices_is_rescued(gpu):
    library_before_arming(gpu, "librocprofiler-sdk-roctx.so").roctxMarkA(b"early")
    assert (
        library_before_arming(gpu, stack.HIP).hipGetDeviceCount(ctypes.byref(ctypes.c_int())) == 0
    )
    markers = gpu.markers("vendor")
    with rocnb.profile(block=21) as p:
        markers.mark("late")
        gpu.launch("A", 5 * MILLISECOND)
    assert (launched(p), p.markers["name"].tolist()) == ("A", ["late"])
    assert set(p.stalls["kernel"]) == {"A"}


@pytest.mark.device(only=AMD, fresh=True)
def test_a_gpu_that_was_used_first_is_sampled_but_not_traced(gpu):
    use_the_gpu(gpu)
    message = refusal()
    assert "used before rocnb was loaded" in message
    assert "rocnb install-kernel" in message
    assert not rocnb.doctor().ok
    assert_gives_stalls_and_lines_alone(gpu)


@pytest.mark.device(only=AMD, fresh=True)
def test_code_whose_image_is_gone_is_read_from_the_loader(gpu):
    """CuPy frees each image once it is loaded, and another may take its place."""
    use_the_gpu(gpu)
    source = 'extern "C" __global__ void {}(int* p) {{ p[p[threadIdx.x]] = {}; }}'
    first, second = (rocnb.hip.compile(source.format(*one)) for one in (("A", 1), ("B", 2)))
    first.A[1, 64](gpu.memory)
    image = first.A._loaded.image
    ctypes.memmove(image, second.B._loaded.image, min(len(image), len(second.B._loaded.image)))
    with rocnb.profile(block=21) as p:
        first.A[10 * MILLISECOND, 256](gpu.memory)
    assert set(p.stalls["kernel"]) == {"A"}
    assert p.instructions["instruction"].notna().all()
    assert p.blame["cause_instruction"].str.contains("global_load").any()


@pytest.mark.device(only=AMD, fresh=True)
def test_loading_the_extension_says_at_once_that_tracing_is_impossible(gpu):
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output

    use_the_gpu(gpu)
    shell = InteractiveShell.instance()
    with capture_output() as printed:
        shell.run_line_magic("load_ext", "rocnb")
    assert "used before rocnb was loaded" in printed.stderr


@pytest.mark.device(only=AMD, fresh=True)
def test_an_sdk_that_admits_no_late_tool_is_named(gpu):
    start_the_sdk(gpu)
    assert "admits no profiler later" in refusal()
    assert "admits no profiler later" in repr(rocnb.doctor())
    assert_gives_stalls_and_lines_alone(gpu)


@pytest.mark.device(only=("sim",), fresh=True, sim="sdk=1.4.2")
def test_a_later_sdk_is_joined_after_another_tool_started_it(gpu):
    start_the_sdk(gpu)
    with rocnb.profile(block=21) as p:
        gpu.launch("A", 5 * MILLISECOND)
    assert (launched(p), set(p.stalls["kernel"])) == ("A", {"A"})


@pytest.mark.device(only=AMD, fresh=True)
def test_an_sdk_that_is_already_global_gives_everything(gpu):
    """TheRock's PyTorch wheels load it so."""
    library_before_arming(gpu, stack.SDK, ctypes.RTLD_GLOBAL)
    rocnb.arm()
    gpu.warm_up()
    with rocnb.profile(block=[7, 21]) as p:
        for _ in range(4):
            gpu.launch("A", 5 * MILLISECOND)
    assert (launched(p), set(p.stalls["kernel"])) == ("AAAA", {"A"})
    assert len(p.counters)
