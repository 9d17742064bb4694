"""Lanes hold every span: in the timeline, in the flame graph, and as readings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.captures import scenes
from support.viewers.payloads import marks, piece, section

from rocnb.views.model.lanes import lane_section
from rocnb.views.model.lanes.layout import Axis, Layout
from rocnb.views.model.messages import PIECE_SPANS
from rocnb.views.model.parts import ReadingTrack, SpanTrack
from rocnb.views.page import Page
from rocnb.views.result import ResultView

LAUNCHES, RARE = 2 * PIECE_SPANS + 100, PIECE_SPANS + 7


@pytest.fixture(scope="module")
def capture():
    return scenes.launched(LAUNCHES, RARE)


@pytest.fixture(scope="module")
def view(capture):
    return ResultView(capture)


def lane_of(view, title):
    lanes = section(view, "timeline")["live"]["lanes"]
    return next((number, lane) for number, lane in enumerate(lanes) if lane["title"] == title)


def every_span(view, title):
    parts = [piece(view, f"timeline/{lane_of(view, title)[0]}/{number}") for number in range(3)]
    return pd.concat(map(marks, parts), ignore_index=True)


def test_the_pieces_hold_every_launch_and_link_it_to_its_call(view, capture):
    launches, calls = every_span(view, "Kernels"), every_span(view, "Runtime calls")
    raw = capture["dispatches"]
    assert launches["start"].tolist() == (raw["start_ns"] - scenes.ORIGIN).tolist()
    assert launches["length"].tolist() == (raw["end_ns"] - raw["start_ns"]).tolist()
    assert launches.index[launches["kernel"] == "rare"].tolist() == [RARE]
    for own, other in ((launches, "Runtime calls"), (calls, "Kernels")):
        assert set(own["linkLane"]) == {lane_of(view, other)[0]}
        assert own["link"].tolist() == list(range(LAUNCHES))


def test_a_block_knows_its_kernels_and_lies_in_one_piece(view):
    lane = lane_of(view, "Kernels")[1]
    blocks = marks(lane["summary"])
    ends = blocks["count"].cumsum()
    assert {PIECE_SPANS, 2 * PIECE_SPANS, LAUNCHES} <= set(ends)
    holding = blocks.index[blocks["holds"] & 1 << lane["kernels"].index("rare") > 0]
    assert holding.tolist() == [ends.searchsorted(RARE, "right")]


def test_a_graph_s_call_links_to_its_first_launch_and_an_untraced_launch_to_none():
    run = scenes.launched(4)
    run = run.replace(dispatches=run["dispatches"].assign(correlation_id=[9, 1, 1, 3]))
    view = ResultView(run)
    launches, calls = (
        marks(lane_of(view, one)[1]["summary"]) for one in ("Kernels", "Runtime calls")
    )
    assert launches["link"].tolist() == [-1, 1, 1, 3]
    assert calls["link"].tolist() == [-1, 1, -1, 3]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=30))
def test_no_span_is_lost_or_hidden_by_another(pairs):
    start, length = np.array(pairs, np.int64).reshape(-1, 2).T
    spans = pd.DataFrame({"start_ns": start, "end_ns": start + length, "name": "x"})
    lanes = Layout([SpanTrack("", spans)], Axis(0, 40, "ns", {}, False)).lanes
    assert sorted(row for lane in lanes for row in lane.rows) == list(range(len(pairs)))
    for lane in lanes:
        in_order = (np.diff(lane.start) > 0) & (np.diff(lane.end) > 0)
        assert (in_order | (lane.start[1:] >= lane.end[:-1])).all()


def test_spans_that_find_no_row_are_counted():
    spans = pd.DataFrame({"start_ns": [0] * 70, "end_ns": 9, "name": "x"})
    part = lane_section("x", "X", lambda: [SpanTrack("", spans)], start=0, end=9, colours={})
    assert part.live(1)["notes"] == ["Left out for lack of rows: 6 events."]
    assert part.chart().spec["title"]["text"] == ["Left out of this picture: 10 events."]


def test_merged_readings_keep_their_peak():
    readings = pd.DataFrame({"time_ns": np.arange(50_000), "value": 1.0})
    readings.loc[12_345, "value"] = 8.0
    track = ReadingTrack("Memory", readings, "GiB")
    page = Page([], [lane_section("x", "X", lambda: [track], start=0, end=50_000, colours={})])
    [lane] = section(page, "x")["live"]["lanes"]
    assert (max(lane["summary"]["value"]), lane["scale"]) == (8, {"full": 8, "unit": "GiB"})
    assert piece(page, "x/0/0")["value"].index(8) == 12_345


def test_the_flame_graph_merges_a_pool_s_threads_and_keeps_every_depth():
    view = ResultView(scenes.threaded(80))
    assert "4 of 4 threads, at most 8 deep" in section(view, "timeline")["live"]["notes"][0]
    lanes = section(view, "stacks")["live"]["lanes"]
    boxes = [marks(lane["summary"])[["name", "start", "length"]].values.tolist() for lane in lanes]
    assert boxes[0] == [["pool-*_* (3 threads)", 0, 3e6], ["MainThread (1)", 3e6, 1e6]]
    assert boxes[1] == [["work", 0, 3e6], ["level_0", 3e6, 1e6]]
    assert boxes[80:] == [[["level_79", 3e6, 1e6]]]
