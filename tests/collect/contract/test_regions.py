import asyncio
import threading

import pytest
from support.gpu import MILLISECOND, launched
from support.programs import NESTED, ROWS, options_for, play

import rocnb


@pytest.mark.parametrize("library", ["rocnb", "vendor", "legacy"])
@pytest.mark.parametrize("style", ["push_pop", "start_stop"])
def test_each_program_keeps_the_right_kernels_and_ranges(gpu, library, style):
    markers = gpu.markers(library)
    for program, regions, marker_domain, kernels, ranges in ROWS:
        with rocnb.profile(**options_for(regions, marker_domain)) as p:
            play(program, gpu, markers, style)
        kept = launched(p), " ".join(sorted(set(p.markers["name"])))
        assert kept == (kernels, ranges), (program, regions, marker_domain)
        assert set(p.markers["kind"]) <= {style}
        assert p.api_calls["name"].str.contains("Launch").sum() == len(kernels)
        assert p.completeness.launched == p.completeness.recorded == len(kernels)


def test_a_kernel_belongs_to_the_region_it_was_launched_in(gpu):
    with rocnb.profile() as p:
        play(NESTED, gpu, gpu.markers("rocnb"), "push_pop", groups=2 * MILLISECOND)
    by_kernel = p.dispatches.set_index("kernel")
    assert by_kernel["region"].fillna("-").tolist() == ["-", "R1", "R2", "R1", "R3", "R1", "-"]
    regions = p.regions.set_index("name")
    assert regions["count"].to_dict() == {"R1": 2, "R2": 1, "R3": 1}
    assert regions.loc["R1", "kernel_ns"] == by_kernel.loc[list("BCDF"), "duration_ns"].sum()


def test_what_is_not_recorded_leaves_no_samples_copies_or_calls(gpu):
    with rocnb.profile(block=21, regions="kept") as p:
        gpu.copy_to_device(8 << 20)
        gpu.launch("A", 20 * MILLISECOND)
        with rocnb.region("kept"):
            gpu.launch("B", 20 * MILLISECOND)
        gpu.launch("C", 20 * MILLISECOND)
    assert set(p.instructions["kernel"]) == {"B"}
    assert p.copies.empty
    assert not p.api_calls["name"].str.contains("Mem").any()
    assert (p.completeness.skipped, p.completeness.unattributed_samples) == (2, 0)


@pytest.mark.parametrize("library", ["rocnb", "vendor", "legacy"])
def test_markers_have_their_own_thread_and_depth(gpu, library):
    markers = gpu.markers(library)

    def work(started):
        markers.push("inner")
        markers.pop()
        markers.stop(started)

    with rocnb.profile() as p:
        started = markers.start("job")
        markers.push("outer")
        markers.push("inner")
        markers.mark("here")
        markers.pop()
        worker = threading.Thread(target=work, args=[started])
        worker.start()
        worker.join()
        markers.pop()
    main = threading.get_native_id()
    assert p.markers[["name", "kind", "thread", "depth"]].to_numpy().tolist() == [
        ["job", "start_stop", main, 0],
        ["outer", "push_pop", main, 1],
        ["inner", "push_pop", main, 2],
        ["here", "mark", main, 3],
        ["inner", "push_pop", worker.native_id, 0],
    ]
    ends = p.markers["end_ns"]
    assert ends[4] < ends[0] < ends[1]
    assert p.regions.set_index("name")["count"].to_dict() == {
        "job": 1,
        "outer": 1,
        "inner": 2,
        "here": 1,
    }


@pytest.mark.device(only=("sim", "nullgpu", "amd"))
def test_thread_names_are_kept_and_unmatched_ends_ignored(gpu):
    markers = gpu.markers("vendor")
    with rocnb.profile() as p:
        markers.pop()
        markers.stop(123456)
        markers.library.roctxNameOsThread(b"loader")
        markers.push("left open \N{SNOWMAN}")
    markers.pop()
    assert p.markers[["name", "thread_name"]].to_numpy().tolist() == [
        ["left open \N{SNOWMAN}", "loader"]
    ]
    assert p.markers.loc[0, "end_ns"] == p.capture.metadata.end_ns


def test_a_region_selects_launches_from_every_thread(gpu):
    with rocnb.profile(regions="step") as p:
        with rocnb.region("step"):
            backward = threading.Thread(target=gpu.launch, args=["B"])
            backward.start()
            backward.join()
        gpu.launch("C")
    assert p.dispatches[["kernel", "region", "thread"]].to_numpy().tolist() == [
        ["B", "step", backward.native_id]
    ]


def test_region_is_a_decorator_too(gpu):
    @rocnb.region("step")
    def step():
        gpu.launch("A")

    with rocnb.profile(regions="step") as p:
        step()
        step()
    assert launched(p) == "AA"


def test_a_region_covers_a_coroutine_and_a_generator(gpu):
    @rocnb.region("step")
    async def coroutine():
        await asyncio.sleep(0)
        gpu.launch("A")

    @rocnb.region("step")
    def generator():
        yield gpu.launch("B")
        gpu.launch("C")

    with rocnb.profile(regions="step") as p:
        waiting, unstarted = coroutine(), generator()
        gpu.launch("Z")
        asyncio.run(waiting)
        list(unstarted)
        gpu.launch("Z")
    assert launched(p) == "ABC"
    with pytest.raises(rocnb.OptionError, match="needs a name"):
        rocnb.region(launched)


def test_a_variable_s_value_is_neither_shown_nor_saved(gpu):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCPROFSYS_SELECTED_REGIONS", "private-name")
        with rocnb.profile() as p:
            gpu.launch("A")
    assert "A region in ROCPROFSYS_SELECTED_REGIONS never opened" in p.completeness.notes[0]
    assert "private-name" not in f"{p} {p.capture.metadata}"


def test_a_region_that_never_opened_is_reported_with_those_that_did(gpu):
    with rocnb.profile(regions="stpe") as p:
        play(NESTED, gpu, gpu.markers("rocnb"), "push_pop")
    assert p.kernels.empty
    assert (
        "The region 'stpe' never opened during the profile. These did: 'R1', 'R2', 'R3'."
        in p.completeness.notes
    )


def test_rocprof_sys_variables_are_defaults(gpu):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCPROFSYS_SELECTED_REGIONS", "R2,R3")
        patch.setenv("ROCPROFSYS_ROCM_DOMAINS", "kernel_dispatch")
        with rocnb.profile() as by_default:
            play(NESTED, gpu, gpu.markers("rocnb"), "push_pop")
        with rocnb.profile(regions="R1") as by_option:
            play(NESTED, gpu, gpu.markers("rocnb"), "push_pop")
    assert (launched(by_default), launched(by_option)) == ("CE", "BCDF")
    assert by_default.api_calls.empty
    assert by_default.markers.empty


def test_kernel_and_dispatch_filters(gpu):
    def run(**options):
        with rocnb.profile(**options) as p:
            for groups, kernel in enumerate("ABABAC", start=1):
                gpu.launch(kernel, groups)
        return p

    assert launched(run(kernel="A,C")) == "AAAC"
    second = run(dispatch="2:3")
    assert (second.dispatches["grid_x"] // 256).tolist() == [3, 4, 5]
    assert second.completeness.skipped == 3
    assert second.api_calls["name"].str.contains("Launch").sum() == 3
    assert "No kernel matches --kernel Q. These ran: A, B, C." in run(kernel="Q").completeness.notes


@pytest.mark.device(gpus=2)
def test_gpu_filter(gpu):
    with rocnb.profile(block=21, gpu_id=1) as p:
        for number, kernel in [(1, "B"), (0, "A")]:
            gpu.use(number)
            gpu.launch(kernel, 5 * MILLISECOND)
    assert p.dispatches[["kernel", "gpu"]].to_numpy().tolist() == [["B", 1]]
    assert set(p.stalls["kernel"]) == {"B"}
    with pytest.raises(rocnb.RocnbError, match=r"no GPU 2.*\[0, 1\]"), rocnb.profile(gpu_id=2):
        pytest.fail("must not run")
