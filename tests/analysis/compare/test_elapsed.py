"""Comparisons start with elapsed time."""

import pandas as pd
import pytest
from support.backends import ROOT
from support.captures import made_up
from support.captures.scripted import MS, Script

import rocnb
from rocnb.analysis.compare.breakdowns import explanation
from rocnb.capture import Capture, Metadata
from rocnb.options import Options
from rocnb.options.words import parse_line
from rocnb.result import Profile


def run(host_ms, *names):
    script = Script()
    for _ in range(20):
        script.work(host_ms, line=1)
        for name in names or ["k"]:
            script.launch(2, name, line=2)
    return made_up.shown(script.capture())


def test_the_change_is_split_and_a_fixed_finding_is_named():
    change = rocnb.compare(run(12), run(0))
    parts = change.elapsed.set_index("part")["change_ns"]
    assert parts["elapsed"] == parts.drop("elapsed").sum() == pytest.approx(-202 * MS, rel=0.01)
    assert parts["host"] == pytest.approx(parts["elapsed"], rel=0.01)
    assert change.verdict.startswith("Elapsed time went from 242 ms to 40")
    assert change.gone["kind"].tolist() == ["host_work"]
    assert "No longer found" in repr(change)
    assert "small change" not in change.verdict
    change.check()


def test_a_new_finding_is_named_too():
    worse = rocnb.compare(run(0), run(12))
    assert (worse.new["kind"].tolist(), len(worse.gone)) == (["host_work"], 0)
    assert "Newly found: host work." in worse.verdict
    assert "The GPU idles while the host works" in repr(worse)
    assert rocnb.compare(run(12), run(0)).new.empty
    assert rocnb.compare(run(10), run(12)).new.empty


def test_the_default_guard_fails_only_on_a_clear_rise():
    with pytest.raises(rocnb.RegressionError, match="Elapsed time rose"):
        rocnb.compare(run(0), run(12)).check()
    rocnb.compare(run(0), run(3)).check()
    with pytest.raises(rocnb.RegressionError, match="Elapsed time rose"):
        rocnb.compare(run(0), run(3)).check(elapsed="10%")


def test_a_trace_s_set_up_neither_fails_the_guard_nor_hides_a_rise():
    def trace(set_up_ms, host_ms):
        script = Script()
        script.call("hipGetDeviceCount", set_up_ms)
        for _ in range(20):
            script.launch(2)
            script.work(host_ms)
        return made_up.shown(script.capture(origin="rocpd"))

    rocnb.compare(trace(300, 0), trace(500, 0)).check()
    for after in (trace(300, 4), trace(1000, 0)):
        with pytest.raises(rocnb.RegressionError, match="Elapsed time rose"):
            rocnb.compare(trace(300, 0), after).check()


def test_host_time_that_was_not_recorded_is_missing():
    path = ROOT / "benchmarks/recorded/host/trains_a_transformer.rocnb"
    change = rocnb.compare(path, path)
    for table in (change.modules, change.operators):
        assert len(table)
        assert table[["host_ns_before", "host_ns_after"]].isna().all().all()


def test_runs_with_no_gpu_compare():
    quick, slow = (
        made_up.shown(Capture.build(Metadata("cell", device="host", start_ns=0, end_ns=ms * MS)))
        for ms in (100, 400)
    )
    assert rocnb.compare(slow, quick).verdict == "Elapsed time went from 400 ms to 100 ms (-75%)."
    assert "Elapsed time" in repr(rocnb.compare(slow, quick))
    rocnb.compare(slow, quick).check()
    with pytest.raises(rocnb.RegressionError, match="Elapsed time rose by 300%"):
        rocnb.compare(quick, slow).check()
    failed = made_up.shown(quick.capture.with_metadata(partial="the code raised KeyError"))
    assert rocnb.compare(slow, failed).verdict.startswith("The run after is partial.")
    with pytest.raises(rocnb.RegressionError, match="raised KeyError"):
        rocnb.compare(slow, failed).check()


def test_one_unmatched_kernel_in_each_run_is_a_pair():
    table = rocnb.compare(run(0, "k", "naive"), run(0, "k", "tiled")).kernels.set_index("kernel")
    assert table.loc["tiled", ["kernel_before", "matched_by"]].tolist() == ["naive", "pair"]


def test_the_magic_takes_pairs():
    keywords, _ = parse_line("--baseline old --pair a=c --pair b=d")
    after = Profile(
        run(0, "c", "d").capture, Options.from_keywords("cell", keywords), run(0, "a", "b")
    )
    assert sorted(
        after.comparison.kernels["kernel_before"] + after.comparison.kernels["kernel"]
    ) == ["ac", "bd"]


def test_a_cause_stands_before_the_rates_that_follow_from_it():
    table = pd.DataFrame(
        [
            ("VALU FLOPs", "GFLOP/s", 10, 900),
            ("Wave Cycles", "cycles", 900, 10),
            ("Cache Accesses", "per kernel", 640, 40),
            ("Coalescing", "%", 25, 100),
            ("Waves", "per kernel", 8, 8),
        ],
        columns=["metric", "unit", "value_before", "value_after"],
    )
    order = explanation(table, pd.Series(-80.0, table.index)).sort_values(ascending=False).index
    assert table["metric"][order].tolist()[:2] == ["Coalescing", "Cache Accesses"]
    assert table["metric"][order[-1]] == "Waves"
