"""Launches are placed in ranges all at once. Here the rules are applied to one at a time."""

import numpy as np
import pandas as pd
import pytest

from rocnb.analysis.kernels.regions import launch_regions, regions
from rocnb.capture import Capture, Metadata


def tangled(seed, launches=60, ranges=12):
    """Two processes of three threads, whose ranges overlap and touch."""
    rng = np.random.default_rng(seed)
    starts = rng.permutation(40)[:ranges]
    return Capture.build(
        Metadata("cell"),
        dispatches={
            "process": rng.integers(2, size=launches),
            "thread": rng.integers(3, size=launches),
            "dispatch_id": range(launches),
            "launch_ns": rng.integers(50, size=launches),
            "start_ns": 100,
            "end_ns": 101,
        },
        markers={
            "process": rng.integers(2, size=ranges),
            "thread": rng.integers(3, size=ranges),
            "name": rng.choice(list("abcd"), ranges),
            "kind": rng.choice(["push_pop", "push_pop", "start_stop", "mark"], ranges),
            "start_ns": starts,
            "end_ns": starts + rng.integers(20, size=ranges),
        },
    )


def around(launch, markers):
    """Their names, outermost first."""
    begun = [
        one
        for one in sorted(markers, key=lambda one: one.start_ns)
        if one.kind != "mark" and one.process == launch.process
        if one.start_ns <= launch.launch_ns <= one.end_ns
    ]
    if any(one.thread == launch.thread for one in begun):
        begun = [one for one in begun if one.thread == launch.thread or one.kind == "start_stop"]
    return [one.name for one in begun]


@pytest.mark.parametrize("seed", range(8))
def test_each_launch_is_in_its_thread_s_ranges_or_else_in_its_process_s(seed):
    capture = tangled(seed)
    markers = list(capture["markers"].itertuples())
    expected = [around(launch, markers) for launch in capture["dispatches"].itertuples()]
    innermost = [None if pd.isna(name) else name for name in launch_regions(capture)]
    assert innermost == [names[-1] if names else None for names in expected]
    counts = regions(capture).set_index("name")["launches"].to_dict()
    assert counts == {name: sum(name in names for names in expected) for name in counts}
