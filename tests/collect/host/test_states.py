"""A verdict for a run with no GPU."""

import inspect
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
