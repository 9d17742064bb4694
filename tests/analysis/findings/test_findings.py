"""Each finding with a kernel that has the fault and one that does not; ranking; the verdict."""

import dataclasses
from pathlib import Path

import pandas as pd
import pytest
from support.captures import made_up
from support.captures.compiled import compile_cell, decoded, launches, marked, with_samples

from rocnb.analysis.findings import ranking
from rocnb.analysis.findings.finding import Finding
from rocnb.capture import Capture, Metadata
from rocnb.views.wording.findings import WORDING, findings
from rocnb.views.wording.verdict import verdict

SOURCE = Path(__file__).with_name("findings.hip").read_text()
# The same model for every kernel, so that only its code decides what is found.
MODEL = (
    (".", 5, None),
    ("s_waitcnt vmcnt", 400, "WAITCNT"),
    ("s_waitcnt lgkmcnt", 5, "WAITCNT"),
    ("s_barrier", 200, "BARRIER_WAIT"),
    ("ds_read", 200, "ARBITER_WIN_EX_STALL"),
    ("scratch_", 100, "ARBITER_WIN_EX_STALL"),
)


def traced(kernel, **launch):
    return decoded(compile_cell(SOURCE), [kernel], **launch)


def sampled(kernel, **launch):
    return with_samples(traced(kernel, **launch), *MODEL)


def found(capture, kind):
    return findings(capture).query("kind == @kind")


@pytest.mark.parametrize(
    ("kind", "faulty", "mark", "sound"),
    [
        ("memory_latency", "wide_copy", "wide_copy", "arithmetic"),
        ("dependent_loads", "gather", "gather", "wide_copy"),
        ("dependent_loads", "chase", "chase", "narrow_copy"),
        ("narrow_loads", "narrow_copy", "narrow_copy", "wide_copy"),
        ("barriers", "through_lds", "barrier", "wide_copy"),
        ("bank_conflicts", "conflicting", "conflicts", "through_lds"),
        ("lds_pressure", "through_lds", "read_back", "conflicting"),
        ("spills", "spilling", None, "many_registers"),
    ],
)
def test_findings_from_samples(kind, faulty, mark, sound):
    [finding] = found(sampled(faulty), kind).itertuples()
    assert finding.kernel == faulty
    assert 0 < finding.gain_ns <= 1_000_000
    assert {finding.line} == marked(SOURCE, mark) if mark else finding.line > 0
    assert f":{finding.line}" in finding.evidence
    assert found(sampled(sound), kind).empty


def test_low_occupancy_says_how_many_registers_to_give_up():
    [finding] = found(sampled("many_registers"), "low_occupancy").itertuples()
    assert "only 2 of 8 waves on each SIMD" in finding.message
    assert finding.advice.startswith("3 waves would fit with 168 VGPRs")
    assert "__launch_bounds__" in finding.advice
    assert found(sampled("few_registers"), "low_occupancy").empty


def test_the_estimate_goes_by_the_samples_and_the_bound_by_the_whole_kernel():
    capture = with_samples(
        traced("wide_copy"), ("s_waitcnt vmcnt", 300, "WAITCNT"), ("s_endpgm", 100, None)
    )
    [line] = marked(SOURCE, "wide_copy")
    assert found(capture, "memory_latency")[["estimate_ns", "gain_ns"]].values.tolist() == [
        [375_000, 1_000_000]
    ]
    assert verdict(capture).startswith("75% of the samples of `wide_copy` wait for the load at <")
    assert f":{line}, whose wait comes 2 instructions later." in verdict(capture)


def test_a_gather_is_not_told_to_widen_its_load():
    capture = with_samples(traced("chase"), ("s_waitcnt vmcnt", 400, "WAITCNT"))
    assert findings(capture)["kind"].tolist() == ["dependent_loads"]
    assert "its own last result" in verdict(capture)


@pytest.mark.parametrize(
    ("kind", "launch", "gain_ns"),
    [("small_grid", {"workgroups": 76}, 1_000_000), ("partial_waves", {"threads": 96}, 250_000)],
)
def test_findings_from_the_launch_shape(kind, launch, gain_ns):
    assert found(traced("wide_copy", **launch), kind)["gain_ns"].tolist() == [gain_ns]
    assert findings(traced("wide_copy")).empty


@pytest.mark.parametrize(
    ("kind", "kernel"), [("spills", "spilling"), ("low_occupancy", "many_registers")]
)
def test_without_samples_a_resource_has_no_gain_and_is_no_verdict(kind, kernel):
    assert found(traced(kernel), kind)["gain_ns"].isna().tolist() == [True]
    assert verdict(traced(kernel)).endswith("of kernel time.")


@pytest.mark.parametrize(("run_ns", "is_shown"), [(2_000_000, True), (100_000_000, False)])
def test_a_gain_that_is_unknown_shows_only_if_its_kernel_takes_long_enough(run_ns, is_shown):
    capture = traced("spilling")
    start_ns = int(capture["dispatches"]["start_ns"].min())
    capture = capture.with_metadata(start_ns=start_ns, end_ns=start_ns + run_ns)
    [spills] = [one for one in ranking.ranked(capture) if one.kind == "spills"]
    assert ranking.may_be_notable(capture, spills) == is_shown


def test_a_kernel_from_inductor_s_cache_has_no_line_to_change():
    cached = f"/tmp/torchinductor_me/ab/c{'a' * 51}.py"
    own = sampled("wide_copy")
    capture = own.replace(listing=own["listing"].assign(file=cached))
    assert findings(own)["file"].notna().any()
    assert findings(capture)["file"].isna().all()
    assert "torchinductor" not in findings(capture).to_csv() + verdict(capture)


def test_two_equal_limits_of_occupancy_are_both_named():
    capture = traced("many_registers")
    [alone] = found(capture, "low_occupancy").itertuples()
    assert alone.message.endswith("The limit is its VGPRs.")
    both = capture.replace(dispatches=capture["dispatches"].assign(lds_bytes=32_768))
    [finding] = found(both, "low_occupancy").itertuples()
    assert finding.message.endswith("The limit is its VGPRs, and equally its LDS.")
    assert "__launch_bounds__" not in finding.advice


def timed(durations, symbol_ids=0, names=("k",), **launch):
    symbols = {"symbol_id": range(len(names)), "name": names}
    return traced("wide_copy").replace(
        symbols={**symbols, "process": 1, "code_hash": list(map(str, range(len(names))))},
        listing={},
        dispatches=launches(durations, symbol_ids, **launch),
    )


@pytest.mark.parametrize(
    "name", ["ncclDevKernel_Generic(Args)", "void vllm::cross_device_reduce_1stage<half, 8>()"]
)
def test_a_collective_s_small_grid_is_no_fault(name):
    assert found(timed([10**6], names=[name], workgroups=64), "small_grid").empty
    assert len(findings(timed([10**6], workgroups=64))) == 1


def test_many_tiny_kernels():
    gain = found(timed([2000] * 500, gaps=8000), "tiny_kernels")["gain_ns"]
    assert gain.tolist() == [500 * 2000 + 499 * 8000]
    assert findings(timed([200_000] * 500)).empty
    assert findings(timed([2000] * 20)).empty


def test_findings_are_ranked_by_gain_and_the_first_is_the_verdict():
    capture = sampled("narrow_copy", workgroups=150)
    assert findings(capture)["kind"].tolist() == ["small_grid", "narrow_loads"]
    assert verdict(capture).startswith(findings(capture)["message"][0])


def test_a_slow_first_launch_is_shown_apart():
    capture = timed([90_000_000, *[20_000] * 9, *[50_000] * 10], [0] * 10 + [1] * 10, ("a", "b"))
    assert findings(capture)[["kind", "gain_ns", "one_off"]].to_numpy().tolist() == [
        ["warm_up", 90_000_000, True]
    ]
    assert verdict(capture).endswith("`b` takes 74% of kernel time, warm-up aside.")


def test_a_region_named_warmup_is_shown_apart():
    capture = timed([50_000] * 4)
    region = {"name": "warmup", "kind": "start_stop", "start_ns": 0, "end_ns": 60_000}
    capture = capture.replace(markers={"process": [1], **region})
    assert found(capture, "warm_up")["gain_ns"].tolist() == [100_000]


def test_ranges_inside_a_warm_up_region_are_warm_up():
    ranges = {"name": ["warmup", "forward"], "kind": "start_stop", "start_ns": [0, 1]}
    capture = timed([50_000] * 4).replace(markers={"process": 1, "end_ns": 60_000, **ranges})
    assert found(capture, "warm_up")["gain_ns"].tolist() == [100_000]


def test_autotuning_does_not_decide_the_verdict():
    names = ("matmul", "matmul", "fill<FillFunctor<int> >", "softmax")
    order = [2, 0] * 200 + [2, 1] * 200 + [0, 3] * 3
    capture = timed([(20_000, 90_000, 2000, 60_000)[kernel] for kernel in order], order, names)
    assert findings(capture)["kind"].tolist() == ["autotuning"]
    assert "`softmax` takes 75%" in verdict(capture)


def test_two_variants_in_turn_are_not_autotuning():
    order, names = [2] + [0] * 50 + [1] * 50 + [0], ("k", "k", "fill<FillFunctor<int> >")
    assert findings(timed([20_000] * len(order), order, names)).empty


def test_a_pause_before_a_first_launch_is_no_sign_of_compilation():
    capture = timed([20_000] * 4, [0, 0, 1, 1], ("a", "b"), gaps=pd.Series([0, 0, 900_000_000, 0]))
    assert findings(capture)[["kind", "one_off"]].to_numpy().tolist() == [["host_work", False]]


def test_time_that_was_not_recorded_is_neither_idle_nor_compilation():
    capture = timed([20_000] * 2, [0, 1], ("a", "b"), gaps=pd.Series([0, 900_000_000]))
    paused = capture.replace(pauses={"process": [1], "start_ns": 20_000, "end_ns": 900_010_000})
    assert "GPU busy 80% of about 50 µs" in verdict(paused)
    filtered = capture.with_metadata(filtered=True)
    assert "busy" not in verdict(filtered)
    assert [len(found(each, "host_work")) for each in (capture, paused, filtered)] == [1, 0, 0]


def test_too_few_samples_give_a_number_of_repeats_and_no_verdict():
    capture = with_samples(traced("wide_copy", workgroups=2), ("s_waitcnt vmcnt", 15, "WAITCNT"))
    assert "Too few samples for a verdict: 15 of the 100 needed" in verdict(capture)
    assert "about 10 times" in verdict(capture)
    assert "grid" not in verdict(capture)
    assert found(capture, "memory_latency").empty


def test_with_no_samples_the_repeats_follow_from_the_interval():
    capture = traced("wide_copy").with_metadata(sampling_method="host_trap", sampling_interval=4000)
    assert "0 of the 100 needed. That takes about 600 times the work" in verdict(capture)


def test_host_trap_findings_say_what_they_lack():
    capture = with_samples(traced("wide_copy"), ("s_waitcnt vmcnt", 300, "WAITCNT"))
    capture = capture.replace(samples=capture["samples"].assign(issued=None, reason=None))
    [evidence] = found(capture, "memory_latency")["evidence"]
    assert "no stall reasons" in evidence
    assert "late" in evidence


def test_a_wait_s_own_line_is_not_passed_off_as_the_cause():
    capture = sampled("wide_copy")
    capture = capture.replace(listing=capture["listing"].assign(symbol_id=None))
    [message] = found(capture, "memory_latency")["message"]
    assert "wait for an earlier access that is not known, at " in message


def test_overlapping_kernels_are_busy_once():
    capture = timed([400, 400])
    overlapping = capture["dispatches"].assign(start_ns=[1000, 1200], end_ns=[1400, 1600])
    capture = capture.replace(dispatches=overlapping).with_metadata(start_ns=500, end_ns=2500)
    assert "GPU busy 30% of about 2 µs" in verdict(capture)


def test_another_rule_plugs_in(monkeypatch):
    extra = Finding("extra", 5, {"count": 3})
    once = dataclasses.replace(extra, kind="once", gain_ns=9, one_off=True)
    monkeypatch.setattr(ranking, "RULES", [lambda _: [once, extra]])
    for kind in ("extra", "once"):
        monkeypatch.setitem(WORDING, kind, lambda f: (f"{f.count} more.", "", ""))
    table = findings(traced("wide_copy"))
    assert table[["kind", "message"]].values.tolist() == [["extra", "3 more."], ["once", "3 more."]]


def test_an_empty_capture_has_no_verdict():
    capture = Capture.build(Metadata("cell"))
    assert verdict(capture) == ""
    assert list(findings(capture))[:5] == ["kind", "kernel", "message", "evidence", "gain_ns"]


def test_launches_with_no_times_give_no_kernel_a_share():
    assert "of kernel time" not in verdict(made_up.capture(made_up.launches("scale", [0, 0])))
    assert "100% of kernel time" in verdict(made_up.capture(made_up.launches("scale", [5, 5])))


def test_a_sampled_kernel_that_nothing_explains_is_not_called_sound():
    capture = with_samples(traced("wide_copy"), ("s_endpgm", 400, None))
    assert findings(capture).empty
    assert verdict(capture).startswith("Nothing outside the kernels is worth fixing.")
