"""Comparisons and ranks on captures that others recorded on real GPUs."""

import json

import numpy as np
import pytest
from support.backends import CAPTURES
from support.captures.made_up import shown

import rocnb

pytestmark = pytest.mark.skipif(not CAPTURES.exists(), reason="there is no folder of real captures")


def opened_with_ranks(name):
    profile = rocnb.open(CAPTURES / name)
    expected = json.loads((CAPTURES / name / "expected.json").read_text())["dispatches_by_rank"]
    assert {str(row.rank): row.launches for row in profile.ranks.itertuples()} == expected
    return profile


def test_bank_conflicts_go_away():
    runs = (CAPTURES / f"rocprof-compute/mi300x-{n}bank-conflict" for n in ("", "no-"))
    comparison = rocnb.compare(*runs, pairs={"transpose_conflict": "transpose_no_conflict"})
    conflicts = comparison.metrics.set_index("metric").loc["Bank Conflicts/Access"]
    assert (conflicts["value_before"], conflicts["value_after"]) == (15.5, 0)
    assert comparison.kernels["verdict"].tolist() == ["inconclusive"]
    assert "LDS Bank Conflicts/Access" in repr(comparison)


def test_bert_matches_across_vendors_by_operator():
    comparison = rocnb.compare(CAPTURES / "kineto/h100-bert", CAPTURES / "kineto/mi300x-bert")
    table = comparison.kernels
    for side, run in (("before", comparison.before), ("after", comparison.after)):
        matched = table.loc[table["matched_by"] == "operator", f"total_ns_{side}"].sum()
        assert matched >= 0.9 * run.kernels["total_ns"].sum()
    assert comparison.findings["kernel"][0] == "aten::_flash_attention_forward"
    # The same .item() in both. ROCm's trace calls its copy device-to-device.
    assert comparison.totals.set_index("quantity").loc["copies_to_host"].tolist() == [1, 1, 0]
    with pytest.raises(rocnb.RegressionError, match="The device differs"):
        comparison.check(slower="1000%")


def test_the_halves_of_one_training_run_are_alike():
    whole = rocnb.open(CAPTURES / "rocprofv3-json/mi350x-training").capture
    rows = whole["dispatches"]
    first = np.arange(len(rows)) < len(rows) / 2
    halves = (shown(whole.replace(dispatches=rows[half])) for half in (first, ~first))
    verdicts = rocnb.compare(*halves).kernels["verdict"]
    assert len(verdicts) == 80
    assert verdicts.isin(["slower", "faster"]).mean() < 0.05


def test_rank_3_is_shortest_in_every_all_reduce():
    profile = opened_with_ranks("kineto/amd-four-ranks-merged")
    assert profile.ranks["shortest"].tolist() == [0, 0, 0, 15]
    assert "Rank 3 is the straggler: its host was late." in profile.findings["message"].tolist()
    assert "It is shortest in all 15 all-reduces" in repr(profile)
    assert profile.steps["step"].unique().tolist() == [f"ProfilerStep#{n}" for n in (9, 10, 11)]

    # These four share a clock, which the analysis never uses: waiting must equal the head start.
    parts = profile.collectives.dropna(subset="collective").reset_index(drop=True)
    launches = profile.dispatches.query("region == 'nccl:all_reduce'")
    starts = launches.sort_values(["rank", "start_ns"])["start_ns"].reset_index(drop=True)
    head_start = starts.groupby(parts["collective"], observed=True).transform("max") - starts
    assert (head_start - parts["waiting_ns"]).abs().max() < 50_000


def test_two_of_128_ranks_name_no_straggler():
    profile = opened_with_ranks("kineto/nvidia-two-ranks")
    assert "straggler" not in profile.findings["kind"].tolist()
    assert profile.collectives["waiting_ns"].isna().all()
    assert (
        "No straggler is named: only 2 of 128 ranks are here, and the capture does not say which "
        "groups their collectives belong to."
    ) in repr(profile)
