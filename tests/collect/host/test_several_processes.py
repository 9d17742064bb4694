"""Processes that are opened together keep their own times, threads and sources."""

import pytest
from support.captures.made_up import capture, launches, shown

from rocnb.analysis.host.calls import functions
from rocnb.analysis.host.idle import gpu_usage
from rocnb.analysis.host.lines import python_lines
from rocnb.capture import merge
from rocnb.views.result import ResultView
from rocnb.views.wording.verdict import verdict

MS = 10**6


def child(start, *, gpu=0, live=True, **tables):
    """Busy for 2 of its 10 ms, which come 5 ms apart."""
    starts = [start + MS, start + 6 * MS]
    place = {"python_file": "/work/train.py", "python_line": 1}
    rows = launches(["a", "b"], [MS, MS], start_ns=starts, gpu=gpu, **place)
    span = {"start_ns": start, "end_ns": start + 10 * MS}
    return capture(rows, metadata=span if live else {}, **tables)


def test_each_is_idle_only_while_it_was_recorded():
    both = merge([child(MS), child(1000 * MS)])
    assert gpu_usage(both)["idle_ns"].tolist() == [8 * MS, 8 * MS]
    with_a_file = merge([merge([both, child(2000 * MS, live=False)]), child(3000 * MS)])
    assert (gpu_usage(with_a_file)["idle_ns"] / MS).tolist() == [8, 8, 4, 8]


def test_two_processes_on_one_gpu_are_not_two_gpus():
    shared, apart = (merge([child(MS), child(20 * MS, gpu=gpu)]) for gpu in (0, 1))
    untraced = shared.replace(dispatches=shared["dispatches"].assign(launch_ns=None))
    assert "each of 2 processes kept its GPU busy 20% of up to 10 ms" in verdict(untraced)
    assert "Summed over 2 processes" in ResultView(shared).text()
    assert "Summed over 2 GPUs" in ResultView(apart).text()


def test_a_lines_idle_time_is_missing_where_it_is_unknown():
    whole = child(MS)
    assert python_lines(whole)["idle_ns"].sum() > 0
    totalled = {"process": [1], "calls": 1, "total_ns": 1, "min_ns": 1, "max_ns": 1}
    for part in (shown(whole).filter(kernel="a").capture, whole.replace(overflow=totalled)):
        assert python_lines(part)["idle_ns"].isna().tolist() == [True]


def test_threads_with_one_id_count_apart():
    calls = {"thread": 7, "call_id": [0], "function": "f", "count": 1, "total_ns": 5}
    assert functions(merge([child(MS, calls=calls)] * 2))["threads"].tolist() == [2]


@pytest.mark.parametrize("nested", [False, True])
def test_each_keeps_its_own_text_of_a_file(nested):
    texts = ["old()", "new()", "old()", "newest()"]
    parts = [child(MS, sources={"file": ["/work/train.py"], "text": text}) for text in texts]
    lines = python_lines(merge([merge(parts[:2]), merge(parts[2:])] if nested else parts))
    assert lines.groupby("source", observed=True)["launches"].sum().to_dict() == {
        "old()": 4,
        "new()": 2,
        "newest()": 2,
    }
    assert ".../version 2 of train.py:1" in lines["location"].tolist()
