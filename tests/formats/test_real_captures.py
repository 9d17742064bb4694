"""Captures that others recorded, against answers that were worked out without rocnb."""

import functools
import gzip
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from support.backends import CAPTURES

from rocnb.analysis.kernels.tables import dispatches, kernels
from rocnb.analysis.sampling.blame import blame
from rocnb.capture import SCHEMA
from rocnb.capture.names import kernel_name
from rocnb.formats import read

NAMES = sorted(
    str(path.parent.relative_to(CAPTURES)) for path in CAPTURES.glob("*/*/expected.json")
)
pytestmark = pytest.mark.skipif(not NAMES, reason="there is no folder of real captures")


@functools.cache
def opened(name):
    expected = json.loads((CAPTURES / name / "expected.json").read_text())
    return read([CAPTURES / name / expected["open"]]), expected


def none_for_missing(table):
    return table.astype(object).where(table.notna(), None)


def check_kernels(capture, expected):
    table = kernels(capture)
    slack = 1 if expected["format"] in ("kineto", "rocprof-compute") else 0
    assert len(dispatches(capture)) == expected["dispatches"]
    assert table["total_ns"].sum() == pytest.approx(
        expected["kernel_time_ns"], abs=slack * expected["dispatches"], rel=0
    )
    assert len(table) == expected["kernels"]
    for row, top in zip(table.itertuples(), expected["top_kernels"], strict=False):
        assert (row.kernel, row.calls) == (kernel_name(top["name"]), top["calls"])
        assert abs(row.total_ns - top["total_ns"]) <= slack * top["calls"]


def check_samples(capture, expected):
    samples = capture["samples"]
    assert samples["count"].sum() == expected["pc_samples"]
    assert capture.metadata.sampling_method == expected["method"]
    if "issued" in expected:
        assert samples.loc[samples["issued"], "count"].sum() == expected["issued"]
        assert (
            samples.groupby("reason", observed=True)["count"].sum().to_dict()
            == expected["stall_reasons"]
        )
    else:
        assert samples[["issued", "reason"]].isna().all(axis=None)
    listing = capture["listing"].drop(columns="symbol_id")
    rows = samples.merge(listing).merge(
        capture["symbols"][["process", "symbol_id", "name"]], how="left"
    )
    same = ["offset", "instruction", "frames", "name", "process", "code_object_id"]
    totals = rows.groupby(same, dropna=False, observed=True)["count"]
    rows = rows[totals.transform("sum") >= min(sorted(totals.sum())[-10:])]
    hottest = []
    for _, group in rows.groupby(same, dropna=False, observed=True):
        first = none_for_missing(group.head(1)).iloc[0]
        row = {"kernel": first["name"], "offset": first["offset"], "count": group["count"].sum()}
        row |= {"instruction": first["instruction"], "source": first["frames"]}
        if "issued" in expected:
            row["issued"] = group.loc[group["issued"], "count"].sum()
            row["stall_reasons"] = group.groupby("reason", observed=True)["count"].sum().to_dict()
        hottest.append(row)
    hottest.sort(key=lambda r: (-r["count"], r["offset"] or 0, r["instruction"], r["source"] or ""))
    assert hottest[:10] == expected["hottest"]


@pytest.mark.parametrize("name", NAMES)
def test_a_capture_gives_its_expected_answers(name):
    capture, expected = opened(name)
    metadata, launches = capture.metadata, dispatches(capture)
    assert metadata.origin == expected["format"]
    assert metadata.simulated == ("simulated" in name)
    check_kernels(capture, expected)
    counts = {
        "markers": len(capture["markers"]),
        "memory_copies": (capture["copies"]["kind"] != "fill").sum(),
        "hip_calls": len(capture["api_calls"]),
        "dispatches_by_rank": Counter(launches["rank"].astype(str)),
        "dispatches_by_process": Counter(launches["process"].astype(str)),
    }
    for key in counts.keys() & expected.keys():
        assert counts[key] == expected[key], key
    totals = capture["counters"].groupby("counter", observed=True)["value"].sum().to_dict()
    if not metadata.origin.startswith("rocprof-compute"):
        assert totals.keys() == expected.get("counters", {}).keys()
    for counter, total in expected.get("counters", {}).items():
        assert totals[counter] == pytest.approx(total, rel=1e-9), counter
    assert expected.get("roofline", {}).items() <= metadata.peaks.items()
    assert not ("passes" in expected and metadata.has_timeline)
    if expected.get("pc_samples"):
        check_samples(capture, expected)
    for table, columns in SCHEMA.items():
        assert {name: str(dtype) for name, dtype in capture[table].dtypes.items()} == columns


@pytest.mark.parametrize("name", [name for name in NAMES if "four-ranks" not in name])
def test_a_capture_s_whole_folder_gives_the_same(name):
    capture, expected = opened(name)
    whole = capture if expected["open"] == "." else read([CAPTURES / name])
    assert len(whole["dispatches"]) == expected["dispatches"]
    assert whole["samples"]["count"].sum() == expected.get("pc_samples", 0)


def test_each_level_file_keeps_its_own_accumulator():
    capture, _ = opened("rocprof-compute/mi200-vcopy")
    first = capture["counters"].query("dispatch_id == 0").set_index("counter")["value"]
    for level in ("SQ_LEVEL_WAVES", "SQ_IFETCH_LEVEL", "SQ_INST_LEVEL_VMEM"):
        own = pd.read_csv(CAPTURES / "rocprof-compute/mi200-vcopy" / f"{level}.csv")
        assert first[f"{level}_ACCUM"] == own["SQ_ACCUM_PREV_HIRES"][0]
    assert not first.index.str.contains("PREV_HIRES|obj|wave_size").any()


@pytest.mark.parametrize("name", ["kineto/mi300x-bert", "kineto/h100-bert"])
def test_operators_are_those_that_the_kernels_name(name):
    capture, expected = opened(name)
    events = json.loads(gzip.decompress((CAPTURES / name / expected["open"]).read_bytes()))
    by_category = {
        category: [event for event in events["traceEvents"] if event.get("cat") == category]
        for category in ("cpu_op", "kernel")
    }
    operators = {event["args"]["External id"]: event["name"] for event in by_category["cpu_op"]}
    launched = sorted(by_category["kernel"], key=lambda event: event["ts"])
    table = dispatches(capture)
    assert table["operator"].tolist() == [operators[e["args"]["External id"]] for e in launched]
    assert table["python_file"].str.startswith("transformers/").all()
    assert set(table["region"]) == {"ProfilerStep#6"}


def test_ranges_hold_the_same_kernels_with_and_without_hip_calls():
    traced, _ = opened("pc-sampling/simulated-pipeline-stochastic")
    untraced, _ = opened("rocpd/simulated-pipeline")
    pairs = [
        set(none_for_missing(dispatches(capture)[["kernel", "region"]]).itertuples(index=False))
        for capture in (traced, untraced)
    ]
    assert pairs[0] == pairs[1]


def test_blame_finds_the_load_behind_the_copy_s_wait():
    capture, _ = opened("pc-sampling/mi350x-vcopy-stochastic-excerpt")
    top = blame(capture).iloc[0]
    assert top["cause_instruction"].startswith("global_load_dwordx2")
    assert (Path(top["cause_file"]).name, top["cause_line"]) == ("vcopy.cpp", 38)


def test_blame_finds_the_spill_in_the_gemm():
    table = blame(opened("pc-sampling/gemm-stochastic-viewer")[0])
    [cause] = table[table["offset"] == 49268].itertuples()
    assert table["count"].sum() == 657
    assert cause.cause_instruction.startswith("scratch_load_dword ")
    assert (Path(cause.cause_file).name, cause.cause_line, cause.count) == ("kernel.cpp", 590, 141)


def test_the_analysis_database_s_own_metrics_are_kept():
    stored = opened("rocprof-compute-db/mi350-monte-carlo-pi")[0]["stored_metrics"]
    flops = stored[stored["metric_id"] == "2.1.0"]
    assert set(flops["metric"]) == {"VALU FLOPs"}
    assert flops["peak"].tolist() == [72089.6] * 7
    assert flops["percent"].tolist() == pytest.approx((flops["value"] / 720.896).tolist())
    assert stored.loc[stored["metric_id"].str.startswith("16.2."), "value"].notna().any()


def test_the_viewer_s_output_is_no_repeat_of_a_saved_profile():
    paths = [
        CAPTURES / "pc-sampling/gemm-stochastic-viewer",
        Path(__file__).parent / "saved/version-1.rocnb",
    ]
    counts = [read([path])["samples"]["count"].sum() for path in paths]
    assert all(counts)
    assert read(paths)["samples"]["count"].sum() == sum(counts)
