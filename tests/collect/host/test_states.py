"""A verdict for a run with no GPU."""

import inspect
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import rocnb


@pytest.mark.usefixtures("host")
def test_with_no_gpu_a_python_lock_is_told_from_work():
    lock = threading.Lock()

    def hold():
        with lock:
            time.sleep(0.08)

    line, threads = (
        inspect.currentframe().f_lineno - 4,
        [threading.Thread(target=hold) for _ in range(4)],
    )
    with rocnb.profile() as waiting:
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    assert waiting.findings.loc[0, ["kind", "line"]].tolist() == ["lock_contention", line]
    assert "Python lock" in waiting.verdict
    with rocnb.profile() as working:
        sum(number * number for number in range(2_000_000))
    assert "working" in working.verdict
    assert working.findings.empty


@pytest.mark.usefixtures("host")
def test_a_semaphore_is_a_lock_too():
    turn = threading.Semaphore()

    def hold():
        with turn:
            time.sleep(0.08)

    line = inspect.currentframe().f_lineno - 3
    with rocnb.profile() as waiting, ThreadPoolExecutor(4) as pool:
        [pool.submit(hold) for _ in range(4)]
    assert waiting.findings.loc[0, ["kind", "line"]].tolist() == ["lock_contention", line]


def test_a_gpu_that_is_not_used_leaves_a_verdict_on_the_main_thread(gpu):
    lock = threading.Lock()
    with rocnb.profile() as waiting, lock:
        lock.acquire(timeout=0.4)
    assert "waiting for a Python lock" in waiting.verdict
    with rocnb.profile() as working:
        until = time.monotonic() + 0.4
        while time.monotonic() < until:
            pass
    assert "is working" in working.verdict
    with rocnb.profile(sample_hz=0) as unwatched:
        pass
    for profile in (waiting, working, unwatched):
        assert "It took about" in profile.verdict
        assert "--sample" in profile.verdict


def test_a_queue_that_a_thread_feeds_is_data_loading(gpu):
    ready, launch = queue.Queue(), gpu.module["A"][1, 256]
    launch(gpu.memory)
    with rocnb.profile() as profile:
        for _ in range(3):
            threading.Timer(0.15, ready.put, [gpu.memory]).start()
            batch, line = ready.get(), inspect.currentframe().f_lineno
            launch(batch)
    assert profile.findings.set_index("kind").loc["data_loading", "line"] == line
