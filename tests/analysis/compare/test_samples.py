"""Stalls by reason, and source lines by their text."""

import pytest
from support.captures.made_up import launches, profile

from rocnb.comparison import Comparison

SOURCE = ["void k() {", "  int i = id();", "  float x = in[index[i]];", "  out[i] = x * 2;", "}"]


def sampled(text, samples, *, file="cell-1.hip", nanoseconds=1e5, vendor="amd", kernel="k"):
    """`samples` are a line, a reason (None if it issued) and a count."""
    lines, why, counts = map(list, zip(*samples, strict=True))
    ids = list(range(len(samples)))
    return profile(
        launches(kernel, [nanoseconds] * 10),
        vendor=vendor,
        listing={"instruction_id": ids, "instruction": "v_mov_b32", "file": file, "line": lines},
        samples={
            "instruction_id": ids,
            "symbol_id": 0,
            "issued": [reason is None for reason in why],
            "reason": why,
            "count": counts,
        },
        sources={"file": [file], "text": ["\n".join(text)]} if text else {},
    )


def table(frame, *columns):
    frame = frame[list(columns)].astype(object)
    return [tuple(row) for row in frame.where(frame.notna(), None).to_numpy()]


def lines(before, after, pairs=None):
    columns = "status", "line_before", "line_after", "count_before", "count_after"
    return table(Comparison(before, after, pairs).lines, *columns)


def test_an_inserted_line_shifts_nothing():
    before = sampled(SOURCE, [(3, "WAITCNT", 80), (4, None, 20)])
    text = ["// tuned", *SOURCE[:2], "  prefetch(in);", *SOURCE[2:]]
    after = sampled(text, [(4, None, 5), (5, "WAITCNT", 30), (6, None, 21)], file="cell-2.hip")
    assert lines(before, after) == [
        ("unchanged", 3, 5, 80, 30),
        ("unchanged", 4, 6, 20, 21),
        ("added", None, 4, 0, 5),
    ]
    assert "float x = in[index[i]];" in repr(Comparison(before, after))


def test_edited_removed_reindented_and_cooled_lines():
    before = sampled(SOURCE, [(2, None, 9), (3, "WAITCNT", 80), (4, None, 20)])
    text = [SOURCE[0], "  if (ok) {", "    float x = in[i];", "  " + SOURCE[3], "  }", "}"]
    after = sampled(text, [(3, "WAITCNT", 10)], file="cell-2.hip", kernel="direct")
    assert lines(before, after, {"k": "direct"}) == [
        ("edited", 3, 3, 80, 10),
        ("unchanged", 4, 4, 20, 0),
        ("removed", 2, None, 9, 0),
    ]


def test_without_text_lines_pair_by_number_and_say_so():
    before = sampled(None, [(3, None, 8)], file="/old/app.hip")
    after = sampled(None, [(3, None, 6), (4, None, 1)], file="/new/app.hip")
    assert lines(before, after) == [("by_number", 3, 3, 8, 6), ("by_number", 4, 4, 0, 1)]
    assert "paired by number" in repr(Comparison(before, after))


def test_stalls_compare_by_reason_in_shares_and_in_time():
    before = sampled(SOURCE, [(3, "WAITCNT", 80), (4, "ALU_DEPENDENCY", 10), (4, None, 10)])
    after = sampled(SOURCE, [(4, "ALU_DEPENDENCY", 10), (4, None, 10)], nanoseconds=2e4)
    columns = "reason", "percent_before", "percent_after", "time_ns_before", "time_ns_after"
    assert table(Comparison(before, after).stalls, *columns) == [
        ("WAITCNT", 80, 0, 80_000, 0),
        ("ALU_DEPENDENCY", 10, 50, 10_000, 10_000),
    ]


def test_a_run_without_samples_has_no_stalls_to_compare():
    comparison = Comparison(sampled(SOURCE, [(3, "WAITCNT", 80)]), profile(launches("k", [1e5])))
    assert comparison.stalls.empty
    assert comparison.lines.empty


def test_across_vendors_stalls_compare_by_group():
    samples = [(3, "long_scoreboard", 30), (3, "short_scoreboard", 10), (4, None, 60)]
    hip = sampled(SOURCE, [(3, "WAITCNT", 70), (4, "BARRIER_WAIT", 30)])
    comparison = Comparison(sampled(SOURCE, samples, vendor="nvidia"), hip)
    assert table(comparison.stalls, "reason", "percent_before", "percent_after") == [
        ("memory", pytest.approx(40), pytest.approx(70)),
        ("barrier", 0, pytest.approx(30)),
    ]
