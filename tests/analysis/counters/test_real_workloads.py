"""Metrics of workloads that rocprof-compute took on real GPUs, against its own results."""

import functools
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support.backends import CAPTURES

from rocnb.analysis.counters.machine import machines
from rocnb.analysis.counters.passes import counter_passes
from rocnb.analysis.counters.roofline import ceilings, points
from rocnb.analysis.counters.tables import counters, metrics
from rocnb.analysis.findings.counters import rule
from rocnb.analysis.kernels.distortion import distortion
from rocnb.formats import read

DATABASE = "rocprof-compute-db/mi350-monte-carlo-pi"
TWINS = ["mi300x-bank-conflict", "mi300x-no-bank-conflict"]
BY_CHANNEL = [f"18.{table}" for table in (*range(2, 11), 12)]
OURS = {
    "Value": "value",
    "Avg": "value",
    "Median": "value",
    "Min": "min",
    "Max": "max",
    "Peak": "peak",
    "Pct of Peak": "percent",
}
pytestmark = pytest.mark.skipif(not CAPTURES.is_dir(), reason="the public captures are absent")


@functools.cache
def opened(name):
    return read([CAPTURES / name if "/" in name else CAPTURES / "rocprof-compute" / name])


def by_id(capture):
    return metrics(capture).drop_duplicates("metric_id").set_index("metric_id")


@pytest.mark.parametrize("name", TWINS)
def test_every_cell_equals_rocprof_compute_s_tables(name):
    ours, compared = by_id(opened(name)), 0
    for path in (CAPTURES / "rocprof-compute" / name / "analyze").iterdir():
        table, _, title = path.stem.partition("_")
        if table.partition(".")[0] in ("0", "1") or table in BY_CHANNEL:
            continue
        for place, theirs in pd.read_csv(path).iterrows():
            row = ours.loc[f"{table}.{place}"]
            if theirs["Metric"] == "IL1 Lat":
                assert "Use Instruction Fetch Latency" in row["caution"]
            assert (row["table"], row["metric"]) == (title.replace("_", " "), theirs["Metric"])
            for column in OURS.keys() & set(theirs.index):
                expected, found = theirs[column], row[OURS[column]]
                if column == "Peak" and row["metric"].upper().endswith(("F16)", "INT8)")):
                    found *= 2  # theirs is twice the data sheet's
                if pd.isna(expected):
                    assert pd.isna(found), (row["metric"], column)
                else:
                    assert round(found, 2) == expected, (row["metric"], column)
            assert pd.isna(row["value"]) == pd.notna(row["reason"])
            compared += 1
    assert compared == 363


def test_with_no_merged_accumulator_the_instruction_latency_is_the_true_one():
    ours = by_id(opened("mi200-vcopy"))
    assert ours.loc["3.1.39", "value"] == round(ours.loc["13.2.5", "value"])
    assert pd.isna(ours.loc["3.1.39", "caution"])


@pytest.mark.parametrize("name", TWINS)
def test_every_l2_channel_equals_rocprof_compute_s_tables(name):
    ours, compared = metrics(opened(name)), 0
    for table in BY_CHANNEL:
        [path] = (CAPTURES / "rocprof-compute" / name / "analyze").glob(f"{table}_*")
        theirs = pd.read_csv(path, index_col="Channel")
        own = ours[ours["metric_id"].str.startswith(f"{table}.")]
        assert set(own["table"]) == {path.stem.partition("_")[2].replace("_", " ")}
        for metric, rows in own.groupby("metric", observed=True):
            expected = theirs["Median" if "Median" in theirs else metric].dropna()
            found = rows.dropna(subset="value")
            assert [int(one.split(".")[3]) for one in found["metric_id"]] == expected.index.tolist()
            assert [round(value, 2) for value in found["value"]] == expected.tolist()
            compared += len(expected)
    assert compared == 13 * 16


def test_two_counters_give_what_they_can():
    table = metrics(opened("rocprofv3-csv/gfx950-lds-counters")).dropna(subset="value")
    gemm = table[table["kernel"].str.startswith("Cijk")].set_index("metric_id")["value"]
    # One workgroup of four waves ran 56 LDS instructions, with 128 cycles of conflicts.
    assert gemm[["12.2.0", "12.2.6", "12.2.18"]].tolist() == [56 / 4, 128 / 4, 128 / 56]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("mi300x-bank-conflict", ["bank_conflicts"]),
        ("mi300x-no-bank-conflict", []),
        # A copy of doubles is contiguous, though its Coalescing is the worst there is.
        ("mi200-vcopy", ["bandwidth_bound"]),
        ("mi300x-vcopy-long", []),
    ],
)
def test_findings(name, kinds):
    assert [finding.kind for finding in rule(opened(name))] == kinds


def test_a_live_run_of_the_same_counters_gives_the_same_metrics():
    """With no sysinfo.csv, and with the counters spread over launches as a cell spreads them."""
    whole = opened(TWINS[0])
    whole = whole.with_metadata(
        blocks=("2", "3", "5", "6", "7", "10", "11", "12", "13", "14", "15", "16", "17")
    )
    passes = counter_passes(whole.metadata.blocks, "gfx942")
    raw, first = whole["counters"], whole["dispatches"]
    live = whole.replace(
        dispatches=pd.concat(first.assign(dispatch_id=number) for number in range(len(passes))),
        counters=pd.concat(
            raw[raw["counter"].isin(names)].assign(dispatch_id=number)
            for number, names in enumerate(passes)
        ),
    ).with_metadata(machine={})
    columns = ["metric_id", "value", "peak", "percent"]
    pd.testing.assert_frame_equal(metrics(live)[columns], metrics(whole)[columns])
    assert metrics(live)["combined"].any()


@pytest.mark.parametrize("name", ["mi200-vcopy", "mi300x-vcopy-long"])
def test_a_copy_moves_the_bytes_that_it_must(name):
    value = by_id(opened(name))["value"]
    one_double_a_lane = 64 * 8
    assert value["17.2.0"] == pytest.approx(one_double_a_lane, rel=0.01)
    assert (value["10.3.1"], value["10.3.2"], value["16.1.3"]) == (1, 1, 25)


def test_a_misread_chip_is_corrected_and_says_so():
    capture = opened("mi325x-fp8-gemm")
    [(machine, _)] = machines(capture)
    value = by_id(capture)["value"]
    assert 1.5 < value["7.2.1"] / value["7.2.0"] < 2.2, "cycles a nanosecond"
    assert (machine.constants["num_xcd"], machine.constants["hbm_bw"]) == (8, 6144)
    assert "cannot be" in machine.notes[0]


def test_an_fp8_kernel_has_no_flop_total_where_fp8_was_not_counted():
    table = metrics(opened("mi325x-fp8-gemm"))
    uses_matrices = table.query("metric_id == '10.1.3' and value > 0")["kernel"]
    [total] = table[table["kernel"].isin(uses_matrices)].query("metric_id == '11.3.0'").itertuples()
    assert pd.isna(total.value)
    assert total.reason == "Not collected: SQ_INSTS_VALU_MFMA_MOPS_F8."


def test_a_clock_of_zero_gives_no_peak():
    row = by_id(opened("mi350-vcopy")).loc["2.1.1"]
    assert row["value"] > 0
    assert pd.isna(row["peak"])
    assert pd.isna(row["percent"])


def test_ceilings_are_measured_where_the_workload_has_them():
    measured = ceilings(opened(TWINS[0])).set_index("limit")
    assert measured.loc["HBM", "peak"] == 4171.5005
    assert set(measured["peak_kind"]) == {"measured"}
    assert set(ceilings(opened("mi300x-vcopy-long"))["peak_kind"]) == {"data sheet"}


def test_a_database_s_stored_metrics_fill_the_same_table():
    capture = opened(DATABASE)
    table = metrics(capture)
    assert len(table) == len(capture["stored_metrics"])
    assert table.dtypes.equals(metrics(opened(TWINS[0])).dtypes)
    assert counters(capture).empty
    assert distortion(capture)
    chosen = metrics(capture.with_metadata(blocks=("2.1.1", "12.1")))
    assert list(chosen["metric_id"].unique()) == ["2.1.1", "12.1.0", "12.1.1", "12.1.2", "12.1.3"]
    assert 2139.02 in chosen["value"].round(2).dropna().tolist()


def test_a_database_s_peaks_become_the_hardware_s():
    capture = opened(DATABASE)
    ours, theirs = by_id(capture), capture["stored_metrics"]
    [largest] = theirs.loc[theirs["value"] == ours["value"].iloc[0], "symbol_id"].unique()
    theirs = theirs[theirs["symbol_id"] == largest]
    theirs = theirs.set_index(theirs["metric_id"].astype(str))
    cycles = 256 * 2.2
    [f6f4] = ours.query("block == 2 and metric == 'MFMA FLOPs (F6F4)'")["peak"]
    assert (f6f4, ours.loc["2.1.18", "peak"]) == pytest.approx((16384 * cycles, 256 * cycles))
    for lds in ("2.1.18", "4.1.13"):
        assert ours.loc[lds, "value"] == 2 * theirs.loc[lds, "value"]
    assert ours.loc["2.1.18", "percent"] == pytest.approx(theirs.loc["2.1.18", "percent"])
    assert "8-byte" in ours.loc["16.1.3", "caution"]


def test_a_database_s_roofline_points_are_its_own():
    [path] = (CAPTURES / DATABASE).glob("*.db")
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        theirs = database.execute(
            "SELECT total_flops, hbm_cache_data, l2_cache_data, l1_cache_data"
            " FROM compute_kernel_roofline_data WHERE total_flops > 100 ORDER BY 1"
        ).fetchall()
    ours = points(opened(DATABASE)).query("gflops > 100")
    found = [(gflops, *own["intensity"]) for gflops, own in ours.groupby("gflops", observed=True)]
    assert found == [pytest.approx(row) for row in theirs]
    assert len(found) == 2
