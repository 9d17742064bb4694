"""--functions."""

import asyncio
import json
import shutil
import sys
import threading
import time

import pytest

import rocnb

pytestmark = pytest.mark.usefixtures("host")
needs_uftrace = pytest.mark.skipif(not shutil.which("uftrace"), reason="needs uftrace")


def counts(profile):
    return profile.functions.set_index("function")["count"].to_dict()


def tree(calls):
    return list(calls[["depth", "function", "count"]].itertuples(index=False, name=None))


def leaf():
    return json.dumps([1])


def branch(times):
    for _ in range(times):
        leaf()


def descend(depth):
    return descend(depth - 1) if depth else time.sleep(0.02)


def test_the_users_functions_as_a_tree_for_each_thread_and_flat():
    with rocnb.profile(functions=True) as profile:
        branch(3)
        branch(4)
        thread = threading.Thread(target=branch, args=[5], name="other")
        thread.start()
        thread.join()
    assert tree(profile.calls.query("thread_name == 'MainThread'")) == [
        (0, "branch", 2),
        (1, "leaf", 7),
    ]
    assert tree(profile.calls.query("thread_name == 'other'")) == [(0, "branch", 1), (1, "leaf", 5)]
    assert counts(profile) == {"branch": 3, "leaf": 12}
    defined = profile.functions.set_index("function").loc["leaf"]
    assert (defined["file"], defined["line"]) == (__file__, leaf.__code__.co_firstlineno)
    assert sys.getprofile() is None


def test_a_thread_that_was_there_before():
    go = threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and branch(2))
    thread.start()
    with rocnb.profile(functions=True) as profile:
        go.set()
        thread.join()
    assert counts(profile).items() >= {"branch": 1, "leaf": 2}.items()


def test_recursion_is_timed_once_and_times_agree_with_the_clock():
    with rocnb.profile(functions=True) as profile:
        began = time.perf_counter_ns()
        descend(3)
        elapsed = time.perf_counter_ns() - began
    assert tree(profile.calls) == [(depth, "descend", 1) for depth in range(4)]
    [flat] = profile.functions.itertuples()
    assert flat.count == 4
    assert 0.99 * 20e6 <= flat.total_ns <= 1.01 * elapsed


def left(depth):
    return depth and (left(depth - 1), right(depth - 1))


def right(depth):
    return depth and (left(depth - 1), right(depth - 1))


@pytest.mark.slow
def test_a_tree_that_grows_too_large_counts_each_call_and_each_moment_once():
    with rocnb.profile(functions=True, sample_hz=0) as profile:
        left(17)
    assert "grew too large" in repr(profile)
    assert counts(profile) == {"left": 2**17, "right": 2**17 - 1}
    [whole_ns] = profile.calls.query("depth == 0")["total_ns"]
    assert profile.functions["self_ns"].sum() == pytest.approx(whole_ns, rel=0.01)
    assert profile.functions["total_ns"].max() == whole_ns


def numbers():
    yield from range(5)


async def waits():
    for _ in range(3):
        await asyncio.sleep(0)


def fails():
    raise ValueError


def test_resuming_is_no_call_and_an_exception_ends_one():
    with rocnb.profile(functions=True) as profile:
        assert sum(numbers()) + sum(numbers()) == 20
        asyncio.run(waits())
        with pytest.raises(ValueError):  # noqa: PT011
            fails()
        leaf()
    assert counts(profile) == {"numbers": 2, "waits": 1, "fails": 1, "leaf": 1}
    assert set(profile.calls["depth"]) == {0}


def pausing():
    rocnb.pause()
    began = time.perf_counter_ns()
    branch(9)
    descend(0)
    paused_ns = time.perf_counter_ns() - began
    rocnb.resume()
    leaf()
    return paused_ns


def test_a_pause_leaves_out_calls_and_time():
    with rocnb.profile(functions=True) as profile:
        began = time.perf_counter_ns()
        paused_ns = pausing()
        elapsed = time.perf_counter_ns() - began
    assert tree(profile.calls) == [(0, "pausing", 1), (1, "leaf", 1)]
    assert profile.calls["total_ns"][0] <= 1.01 * (elapsed - paused_ns)


def test_another_profiler_is_refused_or_named():
    sys.setprofile(lambda *_: None)
    try:
        with (
            pytest.raises(rocnb.OptionError, match="another profiler"),
            rocnb.profile(functions=True),
        ):
            pass
    finally:
        sys.setprofile(None)
    with rocnb.profile(functions=True) as profile:
        sys.setprofile(None)
    assert "Another profiler took over" in repr(profile)


@pytest.mark.parametrize("takes_over", [False, True])
def test_a_program_that_sets_the_profile_function_is_named(takes_over):
    script = f"""if True:
        import sys, threading
        def work(): pass
        threading.Thread(target=work).start()
        if {takes_over}: sys.setprofile(None)
    """
    profile = rocnb.launch([sys.executable, "-c", script], functions=True)
    assert counts(profile) == {"work": 1}
    assert ("--functions missed" in repr(profile)) == takes_over


@needs_uftrace
def test_a_native_programs_functions_through_recursion_and_exceptions(build):
    profile = rocnb.launch([build("busy"), "count"], functions=True)
    assert (
        counts(profile).items()
        >= {"main": 1, "fibonacci(int)": 177, "recover()": 1, "fail(int)": 4}.items()
    )
    assert profile.calls.query("function == 'fibonacci(int)'")["depth"].tolist() == [*range(1, 11)]
    assert profile.calls.query("function == 'fail(int)'")["depth"].tolist() == [2]
    assert profile.functions["function"][0] == "main"


@needs_uftrace
def test_smaller_functions_are_skipped(build):
    profile = rocnb.launch([build("busy"), "count"], functions=True, min_function_size=200)
    assert "main" in counts(profile)
    assert "fibonacci(int)" not in counts(profile)


@needs_uftrace
def test_a_function_that_cannot_be_patched_is_named_with_a_remedy(build):
    profile = rocnb.launch([build("busy"), "short"], functions=True)
    assert "`too_short()`" in " ".join(profile.capture.metadata.notes)
    padded = rocnb.launch([build("busy", "-fpatchable-function-entry=5"), "short"], functions=True)
    assert counts(padded)["too_short()"] == 1
    assert "too_short" not in " ".join(padded.capture.metadata.notes)


@needs_uftrace
def test_fork_and_exec_count_each_call_once(build):
    profile = rocnb.launch([build("busy", "-no-pie"), "family"], functions=True)
    assert counts(profile)["fibonacci(int)"] == 3 + 5 + 177
    assert counts(profile)["main"] == 2


@needs_uftrace
def test_sampled_stacks_keep_the_callers_that_uftrace_hides(build):
    profile = rocnb.launch([build("busy"), "rest"], functions=True, sample=True)
    assert profile.stacks["stack"][0].startswith("main;rest();nap();")


@needs_uftrace
def test_the_programs_own_status_is_reported(build):
    with pytest.raises(rocnb.RocnbError, match="exit status 7") as raised:
        rocnb.launch([build("busy"), "fail"], functions=True)
    assert counts(raised.value.profile)["fibonacci(int)"] == 5


@needs_uftrace
def test_a_stripped_program_is_explained(build):
    assert "--functions saw no call" in repr(rocnb.launch([build("locks", "-s")], functions=True))


def test_without_uftrace_nothing_starts(build, monkeypatch):
    program = build("locks")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(rocnb.OptionError, match="apt install uftrace"):
        rocnb.launch([program], functions=True)
