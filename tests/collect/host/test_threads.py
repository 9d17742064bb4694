"""--threads."""

import ctypes
import errno
import os
import shutil
import threading
from pathlib import Path

import pytest

import rocnb

pytestmark = pytest.mark.usefixtures("host")
needs_uftrace = pytest.mark.skipif(not shutil.which("uftrace"), reason="needs uftrace")
LIBRARY = ("-shared", "-fPIC")


def assert_counts_of_locks_program(profile):
    flat = profile.functions.set_index("function")["count"].filter(like="pthread_").to_dict()
    assert flat == {
        "pthread_create": 4,
        "pthread_join": 4,
        "pthread_mutex_lock": 4000,
        "pthread_mutex_unlock": 4000,
    }
    for function in ("pthread_mutex_lock", "pthread_mutex_unlock"):
        rows = profile.calls[profile.calls["function"] == function]
        assert rows["count"].tolist() == [1000] * 4
        assert rows["thread"].nunique() == 4
        assert (rows["total_ns"] > 0).all()
    assert not profile.stacks["stack"].str.contains("rocnb|mcount|uftrace").any()


@pytest.mark.parametrize(
    "options",
    [
        {"sample_hz": 0},
        {"sample": True},
        pytest.param({"functions": True, "sample_hz": 0}, marks=needs_uftrace),
        pytest.param({"functions": True, "sample": True}, marks=needs_uftrace),
    ],
    ids=str,
)
def test_a_program_gives_its_counts(build, options):
    profile = rocnb.launch([build("locks")], threads=True, **options)
    assert_counts_of_locks_program(profile)
    assert len(profile.capture["processes"]) == 1
    assert profile.stacks.empty == ("sample" not in options)
    worker = profile.calls[profile.calls["thread"] == profile.calls["thread"].max()]
    above = ["start_thread", *["worker(void*)", "add_one()"] * ("functions" in options)]
    assert worker["function"].tolist()[:-2] == above
    assert worker["depth"].tolist() == [*range(len(above)), len(above), len(above)]


@pytest.mark.parametrize("flags", [("-no-pie", "-fno-pie"), ("-fno-plt", "-Wl,-z,relro,-z,now")])
def test_however_it_is_linked(build, flags):
    assert_counts_of_locks_program(rocnb.launch([build("locks", *flags)], threads=True))


@pytest.mark.parametrize(
    "options", [{"sample_hz": 0}, {"sample": True, "functions": True}], ids=str
)
def test_a_library_that_is_already_loaded(build, options):
    run = ctypes.CDLL(build("locks", *LIBRARY)).run
    for _ in range(2):
        with rocnb.profile(threads=True, **options) as profile:
            assert run() == 4000
        assert_counts_of_locks_program(profile)


def test_a_library_that_is_loaded_during_the_profile(build, tmp_path):
    copy = shutil.copy(build("locks", *LIBRARY), tmp_path)
    with rocnb.profile(threads=True) as profile:
        ctypes.CDLL(copy).run()
    assert_counts_of_locks_program(profile)


def contended_in(library):
    library = ctypes.CDLL(library)

    def profiled():
        with rocnb.profile(threads=True) as profile:
            assert library.relock() == errno.ETIMEDOUT
        return profile.locks[["lock", "caller"]].to_numpy().tolist()

    return profiled


def test_a_library_keeps_its_names_when_the_working_directory_changes(build, tmp_path, monkeypatch):
    shutil.copy(build("waits", *LIBRARY), tmp_path / "libnearby.so")
    monkeypatch.chdir(tmp_path)
    profiled = contended_in("./libnearby.so")
    monkeypatch.chdir("..")
    assert profiled() == [["quiet_mutex", "relock"]]


def test_a_library_that_was_rebuilt_since_it_was_loaded_gets_no_false_names(build, tmp_path):
    path = shutil.copy(build("waits", *LIBRARY), tmp_path)
    profiled = contended_in(path)
    assert profiled() == [["quiet_mutex", "relock"]]
    os.remove(path)
    shutil.copy(build("waits", *LIBRARY, "-Drelock=refill", "-Dquiet_mutex=other_mutex"), path)
    [(lock, caller)] = profiled()
    assert (lock[:2], caller) == ("0x", "[libwaits.so (deleted)]")


def test_afterwards_every_import_is_as_it_was(build):
    path = build("locks", *LIBRARY, "-Wl,-z,relro,-z,now")
    ctypes.CDLL(path)

    def sealed():
        """The library's read-only mappings, of which the last holds its imports."""
        lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if path in line]
        spans = [line.split()[0].split("-") for line in lines if " r--p " in line]
        return [
            ctypes.string_at(int(start, 16), int(end, 16) - int(start, 16)) for start, end in spans
        ]

    before = sealed()
    with rocnb.profile(threads=True):
        during = sealed()
    assert len(during) == len(before)
    assert during != before
    assert sealed() == before


def test_regions_and_pauses_are_obeyed(build):
    run = ctypes.CDLL(build("locks", *LIBRARY)).run
    with rocnb.profile(threads=True, regions="wanted") as profile:
        run()
        with rocnb.region("wanted"):
            run()
            rocnb.pause()
            run()
    assert_counts_of_locks_program(profile)


def test_pythons_threads_are_counted_and_named_but_not_its_gil():
    with rocnb.profile(threads=True) as profile:
        thread = threading.Thread(target=sum, args=[range(1_000_000)], name="summer")
        thread.start()
        thread.join()
    calls = profile.calls.query("function != 'pthread_join'").set_index("function")
    assert calls["count"].to_dict() == {"pthread_create": 1, "start_thread": 1}
    assert calls.loc["start_thread", "thread_name"] == "summer"
    assert calls.loc["pthread_create", "thread"] == os.getpid()


def test_each_kind_of_wait_and_the_most_contended_locks(build):
    profile = rocnb.launch([build("waits")], threads=True, sample=True)
    waiter = profile.calls.query("thread_name == 'waiter'").set_index("function")
    for function in ("pthread_rwlock_rdlock", "pthread_cond_clockwait", "pthread_barrier_wait"):
        assert waiter.loc[function, "count"] == 1
    assert waiter.loc["pthread_cond_clockwait", "total_ns"] >= 19e6
    locks = profile.locks.set_index("lock")
    assert locks[["function", "caller", "count"]].to_dict("index") == {
        "queue_mutex": {"function": "pthread_mutex_lock", "caller": "take_queue()", "count": 1},
        "table_lock": {"function": "pthread_rwlock_rdlock", "caller": "read_table()", "count": 1},
    }
    queue = locks.loc["queue_mutex"]
    assert "the contended line" in Path(queue["file"]).read_text().splitlines()[queue["line"] - 1]
    assert queue["max_ns"] == pytest.approx(queue["wait_ns"], rel=0.01)
    # The sampler has another clock, and sees the same wait.
    sampled = profile.stacks[profile.stacks["stack"].str.contains("take_queue.*pthread_mutex_lock")]
    assert sampled["time_ns"].sum() == pytest.approx(queue["wait_ns"], rel=0.5)
    [finding] = profile.findings.itertuples()
    assert (finding.kind, finding.line) == ("lock_contention", queue["line"])
    assert "Contended locks" in repr(profile)


@pytest.mark.parametrize("ending", ["deadlock", "crash"])
def test_a_wait_that_never_ends_is_kept(build, ending):
    try:
        profile = rocnb.launch([build("waits"), ending], threads=True)
    except rocnb.RocnbError as error:
        profile = error.profile
    assert profile.locks[["lock", "count"]].to_numpy().tolist() == [["queue_mutex", 1]]
    assert profile.locks["wait_ns"].item() > 0


def test_errors_reach_the_program(build):
    profile = rocnb.launch([build("waits"), "errors"], threads=True)
    assert profile.functions["count"].tolist() == [2, 2]


def test_no_call_at_all_is_explained():
    profile = rocnb.launch(["true"], threads=True)
    assert "--threads saw no pthread call" in repr(profile)


@pytest.mark.device(only=("sim",), fresh=True)
def test_the_tracing_librarys_own_threads_do_not_appear(gpu):
    rocnb.arm()
    kernel, memory = gpu.module["A"], gpu.memory
    with rocnb.profile(threads=True) as profile:
        for _ in range(3):
            kernel[1, 256](memory)
            gpu.synchronize()
    assert (len(profile.dispatches), len(profile.calls)) == (3, 0)
