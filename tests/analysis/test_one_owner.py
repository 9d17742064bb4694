"""A fact is worked out once, agrees wherever it shows, and is safe from a user's edits."""

import gc
import weakref

import pandas as pd
import pytest
from support.captures.compiled import handwritten

from rocnb.analysis.flow import waits
from rocnb.analysis.host.idle import gaps
from rocnb.analysis.kernels.timeline import idle_before
from rocnb.analysis.kernels.warm_up import without_warm_up
from rocnb.analysis.ranks.tables import ranks
from rocnb.capture import Capture, Metadata
from rocnb.options import Options
from rocnb.result import Profile
from rocnb.views.model.formats import duration, short_duration


def with_warm_up():
    capture = handwritten(["global_load_dword v1, v0, s[0:1]", "s_waitcnt vmcnt(0)"], {1: 700})
    launches = {
        "dispatch_id": [1, 2],
        "launch_ns": [5, 50],
        "start_ns": [10, 60],
        "end_ns": [20, 70],
    }
    return capture.replace(
        dispatches={"process": 1, "symbol_id": 0, **launches},
        markers={
            "process": [1],
            "name": "warmup",
            "kind": "start_stop",
            "start_ns": 0,
            "end_ns": 9,
        },
        samples=capture["samples"].iloc[[0, 0]].assign(dispatch_id=[1, 2]),
    )


def test_control_flow_is_analysed_once_with_a_warm_up_region(monkeypatch):
    analysed, awaited = [], waits._awaited
    monkeypatch.setattr(waits, "_awaited", lambda *args: analysed.append(args[1]) or awaited(*args))
    profile = Profile(with_warm_up(), Options())
    assert "Loads behind the waits" in profile.view.text()
    assert profile.blame["count"].tolist() == [1400]
    # A fix is expected to hide half of the waits that are no warm-up's.
    assert profile.findings.query("kind == 'memory_latency'")["samples"].tolist() == [350]
    assert analysed == [[0]]


def test_a_capture_with_warm_up_is_freed():
    capture = with_warm_up()
    assert without_warm_up(capture) is not capture
    alive = weakref.ref(capture)
    del capture
    gc.collect()
    assert alive() is None


def test_no_edit_to_a_table_reaches_the_next_reading():
    profile = Profile(with_warm_up(), Options())
    expected = Profile(with_warm_up(), Options()).instructions
    table = profile.instructions
    table["stall_reasons"][0].clear()
    table["stalled"].array[0] = -1
    table["count"].array[0] = -1
    table.loc[0, "line"] = -1
    pd.testing.assert_frame_equal(profile.instructions, expected)


def test_a_copy_or_a_pause_is_idle_time_nowhere():
    capture = Capture.build(
        Metadata("cell"),
        processes={"process": [1]},
        dispatches={"process": 1, "gpu": 0, "dispatch_id": [1, 2]}
        | {"start_ns": [0, 100], "end_ns": [10, 110]},
        copies={"process": [1], "gpu": 0, "start_ns": 20, "end_ns": 50},
        pauses={"process": [1], "start_ns": 60, "end_ns": 80},
    )
    assert gaps(capture)["duration_ns"].sum() == 40
    assert idle_before(capture).sum() == 40
    assert ranks(capture)["idle_ns"].tolist() == [40]


@pytest.mark.parametrize(
    ("ns", "column", "sentence"),
    [(2e6, "2.00 ms", "2 ms"), (999_600, "1.00 ms", "1 ms"), (1234e9, "1,234 s", "1,234 s")],
)
def test_a_sentence_only_drops_a_duration_s_trailing_zeros(ns, column, sentence):
    assert (duration(ns), short_duration(ns)) == (column, sentence)
