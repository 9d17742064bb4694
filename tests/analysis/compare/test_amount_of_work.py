"""Totals compare only where both runs did the same work."""

import numpy as np
import pytest
from support.captures.made_up import capture, job, launches, profile, shown

from rocnb.analysis.ranks.summary import reduced
from rocnb.capture import merge
from rocnb.comparison import Comparison
from rocnb.errors import RegressionError

PAIR = {("a", "b"): "c"}


def stepped(count, kernels, *, name="step", numbered=False):
    rows = launches(list(kernels) * count, [1e5] * count * len(kernels))
    length = 101_000 * len(kernels)
    starts = np.arange(count) * length
    names = [f"{name}#{n}" for n in range(count)] if numbered else name
    ranges = {"name": names, "kind": "push_pop", "thread": 1, "start_ns": starts}
    return profile(rows, markers={**ranges, "end_ns": starts + length - 1} if name else {})


@pytest.mark.parametrize(
    ("pairs", "how"), [(PAIR, {}), (None, {}), (None, {"name": "work"}), (PAIR, {"numbered": True})]
)
def test_fewer_steps_are_not_faster(pairs, how):
    before = stepped(100, "ab", **how)
    comparison = Comparison(before, stepped(30, "ccc", **how), pairs)
    assert comparison.kernels["verdict"].tolist() == ["inconclusive"]
    assert "different amounts of work: 100 of" in comparison.verdict
    assert "more than once" not in comparison.verdict
    with pytest.raises(RegressionError, match=r"100 of `\w+` before, 30 after"):
        comparison.check()
    row = Comparison(before, stepped(100, "ccc", **how), pairs).kernels.iloc[0]
    assert (row["verdict"], row["change_percent"]) == ("slower", pytest.approx(50))


def test_fewer_steps_hide_no_extra_launches():
    with pytest.raises(RegressionError, match="different amounts of work"):
        Comparison(stepped(100, "a"), stepped(30, "aaa")).check()


def test_a_shorter_run_hides_no_new_kernel():
    with pytest.raises(RegressionError, match="different amounts of work"):
        Comparison(stepped(100, "a", name=None), stepped(30, "ac", name=None)).check()


def test_with_nothing_to_count_equal_work_is_assumed():
    comparison = Comparison(stepped(30, "ab", name=None), stepped(30, "c", name=None), PAIR)
    assert comparison.kernels["note"].tolist() == ["equal work is assumed"]
    assert comparison.verdict.endswith("50% less time. Equal work is assumed.")


def test_one_ranks_copy_does_not_stand_for_anothers():
    span = {"correlation_id": [1, 2], "start_ns": 0, "end_ns": 5}
    calls, rows = {**span, "name": "hipMemcpyDtoH"}, launches("k", [1e5] * 9)
    first = capture(rows, api_calls=calls, copies={**span, "kind": "device_to_host"})
    before = merge([first, capture(rows, process=2)])
    after = merge([first, capture(rows, process=2, api_calls=calls)])
    with pytest.raises(RegressionError, match="Copies to the host rose from 2 to 4"):
        Comparison(shown(before), shown(after)).check(host_copies=0)


def test_a_reduced_run_is_called_so():
    run = shown(merge([reduced(part) for part in job(2)]))
    comparison = Comparison(run, run)
    assert comparison.verdict.endswith("reduced on a cluster: open it without the client to tell.")
    with pytest.raises(RegressionError, match=r"reduced on a cluster to totals\. Open it without"):
        comparison.check()
