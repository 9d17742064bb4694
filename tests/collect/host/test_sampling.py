"""--sample."""

import ctypes
import itertools
import json
import os
import threading
import time

import pytest

import rocnb
from rocnb.analysis.host.stacks import stack_spans
from rocnb.views.sections.host.flame import flame_boxes
from rocnb.views.wording.verdict import host_verdict

pytestmark = pytest.mark.usefixtures("host")


def spin(seconds, clock=time.perf_counter):
    """Gives how long that really took, which is longer on a busy machine."""
    began = clock()
    while clock() < began + seconds:
        pass
    return clock() - began


def light(*arguments):
    return spin(*arguments)


def heavy(*arguments):
    return spin(*arguments)


def holds_the_gil(seconds):
    began = time.perf_counter()
    ctypes.PyDLL(None).usleep(int(seconds * 1e6))
    return time.perf_counter() - began


def percent(profile, function):
    return profile.sampled_functions.set_index("function")["percent"].get(function, 0)


@pytest.mark.parametrize("first", [light, holds_the_gil])
def test_thirty_and_seventy_percent(first):
    with rocnb.profile() as profile:
        less, more = first(0.6), heavy(1.4)
    assert percent(profile, first.__name__) == pytest.approx(100 * less / (less + more), abs=3)
    assert percent(profile, "heavy") == pytest.approx(100 * more / (less + more), abs=3)
    assert profile.stacks["stack"][0].endswith(";heavy;spin")
    assert host_verdict(profile.capture).startswith("`spin` itself takes ")
    [line] = profile.python_lines.query("source.str.contains('less, more =')").itertuples()
    assert line.host_ns == pytest.approx(profile.stacks["time_ns"].sum(), rel=0.03)


def test_a_stack_that_changes_while_it_is_read_keeps_its_root():
    with rocnb.profile(sample_hz=5000) as profile:
        sum(number for number in range(5_000_000))
    assert profile.stacks["stack"].str.contains("<genexpr>").any()
    assert percent(
        profile, "test_a_stack_that_changes_while_it_is_read_keeps_its_root"
    ) == pytest.approx(100 - percent(profile, "(no stack)"))


def test_the_cpu_clock_leaves_out_sleep():
    with rocnb.profile(sample_clock="cpu") as profile:
        holds_the_gil(0.3)
        heavy(0.3, time.thread_time)
    assert percent(profile, "heavy") > 90
    assert profile.stacks["time_ns"].sum() == pytest.approx(0.3e9, rel=0.25)
    assert "of CPU time" in repr(profile)


def test_the_rate_is_obeyed():
    def taken(rate):
        with rocnb.profile(sample_hz=rate) as profile:
            time.sleep(0.4)
        return profile.stacks["count"].sum()

    assert taken(0) == 0
    assert 0 < 3 * taken(20) < taken(1000)


def test_regions_and_pauses_are_obeyed():
    with rocnb.profile(sample_hz=500, regions="wanted") as profile:
        light(0.1)
        with rocnb.region("wanted"):
            time.sleep(0.05)
            heavy(0.2)
            rocnb.pause()
            light(0.1)
    assert percent(profile, "light") == 0
    assert percent(profile, "heavy") > 50


def test_threads_are_named_and_can_be_chosen_and_sleepers_are_left_out():
    def run(**options):
        with rocnb.profile(sample_hz=200, **options) as profile:
            threads = [
                threading.Thread(target=light, args=[0.2], name="loader-1"),
                threading.Thread(target=heavy, args=[0.2], name="writer"),
            ]
            for action in (threading.Thread.start, threading.Thread.join):
                for thread in threads:
                    action(thread)
        return profile

    wake, start = threading.Event(), threading.Thread.start
    sleeper = threading.Thread(target=wake.wait, name="sleeper")
    sleeper.start()
    time.sleep(0.1)
    try:
        assert set(run().stacks["thread_name"]) == {"MainThread", "loader-1", "writer"}
    finally:
        wake.set()
    assert threading.Thread.start is start
    chosen = run(sample_threads=["loader-*", os.getpid(), "absent"])
    assert set(chosen.stacks["thread_name"]) == {"MainThread", "loader-1"}
    assert f"No thread of process {os.getpid()} matches --sample-threads absent" in repr(chosen)


def test_library_frames_stay_but_rocnbs_do_not():
    with rocnb.profile(sample_hz=1000) as profile:
        for _ in range(20_000):
            with rocnb.region("busy"):
                json.dumps({"numbers": [1.5] * 20}, sort_keys=True)
    files = set(profile.capture["host_frames"]["file"])
    assert json.encoder.__file__ in files
    assert not any(file.startswith(os.path.dirname(rocnb.__file__)) for file in files)


def test_the_flame_graph_and_the_timeline_nest():
    with rocnb.profile(sample_hz=200) as profile:
        light(0.1)
        heavy(0.3)
    boxes = flame_boxes(profile.capture)
    root, first, second = (
        boxes[boxes["name"].str.startswith(name)].iloc[0] for name in ("test_", "heavy", "light")
    )
    whole = profile.stacks["time_ns"].sum()
    assert (root["start_ns"], root["end_ns"], first["start_ns"]) == (0, whole, 0)
    assert second["start_ns"] == first["end_ns"]
    assert 100 * first["end_ns"] / whole == pytest.approx(percent(profile, "heavy"))
    spans = stack_spans(profile.capture).sort_values("start_ns")
    assert spans.query("depth == @root.depth")["name"].tolist() == [root["name"]]
    assert [
        name for name, _ in itertools.groupby(spans.query("depth == @first.depth")["name"])
    ] == ["light", "heavy"]
    assert "heavy" in profile.charts.stacks().to_json()
    assert "Stack, MainThread" in profile.charts.timeline().to_json()


def test_code_that_ends_between_ticks_is_explained():
    with rocnb.profile(sample_hz=1, regions="never") as profile:
        pass
    assert "No stacks were sampled" in repr(profile)


def test_choosing_threads_does_not_hide_that_none_was_sampled():
    with rocnb.profile(sample_threads="MainThread", regions="never") as profile:
        pass
    assert "These were sampled: none." in " ".join(profile.capture.metadata.notes)


def test_asking_for_samples_and_for_none_is_refused():
    with (
        pytest.raises(rocnb.OptionError, match="takes no samples"),
        rocnb.profile(sample=True, sample_hz=0),
    ):
        pass


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=str)
def test_native_frames_of_a_running_thread(build, flags):
    profile = rocnb.launch([build("busy", *flags), "spin"], sample_clock="cpu")
    assert percent(profile, "light()") == pytest.approx(30, abs=3)
    assert percent(profile, "heavy()") == pytest.approx(70, abs=3)
    stack = profile.stacks["stack"][0]
    assert stack.startswith("_start;")
    assert stack.endswith(";main;heavy();spin(long)")


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-fno-omit-frame-pointer", "-fPIC")], ids=str)
def test_native_frames_of_a_sleeping_thread(build, flags):
    profile = rocnb.launch([build("busy", *flags), "rest"])
    assert ";main;rest();nap();usleep;" in profile.stacks["stack"][0]
    assert percent(profile, "nap()") > 80
    assert percent(profile, "litter(int)") == 0


@pytest.mark.parametrize("clock", ["wall", "cpu"])
def test_no_sleep_is_cut_short(build, clock):
    profile = rocnb.launch([build("busy"), "fidget"], sample_hz=5000, sample_clock=clock)
    assert len(profile.stacks)


def test_a_program_that_handles_the_signal_keeps_it(build):
    profile = rocnb.launch([build("busy"), "own-handler"])
    assert "handles SIGURG itself" in repr(profile)
    assert percent(profile, "(no stack)") > 50
