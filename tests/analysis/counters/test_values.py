"""Values from made-up counters, whose right answers can be worked out by hand."""

import pandas as pd
import pytest
from support.captures.counted import MI250X, MI300X, MI355X, counted, launch

from rocnb.analysis.counters.coverage import unsupported
from rocnb.analysis.counters.passes import counter_passes
from rocnb.analysis.counters.tables import check_blocks, counters, metrics
from rocnb.analysis.kernels.distortion import distortion, under_counters
from rocnb.capture import merge
from rocnb.errors import RocnbError
from rocnb.options import Options
from rocnb.result import Profile

L2_HIT_RATE, ACTIVE_CUS = "2.1.20", "2.1.7"


def row(capture, metric_id, kernel="k"):
    [found] = metrics(capture).query("metric_id == @metric_id and kernel == @kernel").itertuples()
    return found


def hits(count, **how):
    return launch(TCC_HIT_sum=count, **how)


def misses(count, **how):
    return launch(TCC_MISS_sum=count, **how)


def test_a_value_is_the_mean_over_launches():
    found = row(
        counted(launch(TCC_HIT_sum=1, TCC_MISS_sum=9), launch(TCC_HIT_sum=900, TCC_MISS_sum=100)),
        L2_HIT_RATE,
    )
    assert (found.value, found.min, found.max, found.launches) == (50, 10, 90, 2)
    assert (found.peak, found.percent, found.combined) == (100, 50, False)


def test_counters_of_different_launches_are_averaged_before_they_meet():
    found = row(counted(hits(20), misses(10), hits(40), launch()), L2_HIT_RATE)
    assert (found.value, found.launches, found.covered, found.combined) == (75, 1, 4, True)
    assert pd.isna(found.min)


def test_launches_with_all_the_counters_come_first():
    found = row(counted(hits(1000), launch(TCC_HIT_sum=1, TCC_MISS_sum=3)), L2_HIT_RATE)
    assert (found.value, found.launches, found.combined) == (25, 1, False)


def test_a_rate_divides_by_the_time_of_the_launches_that_were_counted():
    capture = counted(launch(ns=1000, TCC_REQ_sum=1000), launch(ns=9000, SQ_WAVES=1))
    assert row(capture, "2.1.21").value == 128


@pytest.mark.parametrize("other", [{"grid": 64}, {"ns": 900_000}])
def test_launches_that_do_other_work_are_never_mixed(other):
    found = row(counted(hits(1000), misses(1, **other)), L2_HIT_RATE)
    assert pd.isna(found.value)
    assert "different shape or length" in found.reason
    both = counted(hits(900), misses(100), hits(1, **other), misses(9, **other))
    assert row(both, L2_HIT_RATE).value == 50


def test_a_shape_weighs_by_its_launches_not_by_those_that_were_counted():
    small = {"grid": 64, "TCC_HIT_sum": 0, "TCC_MISS_sum": 1}
    large = [launch(TCC_HIT_sum=1, TCC_MISS_sum=0), *[launch()] * 5]
    found = row(counted(*large, launch(**small), launch(**small), launch(grid=1)), L2_HIT_RATE)
    assert (found.value, found.launches, found.covered) == (75, 3, 8)


def test_kernels_and_processes_keep_their_own_counters():
    one = counted(launch("a", TCC_HIT_sum=1, TCC_MISS_sum=3))
    other = counted(launch("b", ns=10**6, TCC_HIT_sum=3, TCC_MISS_sum=1))
    both = merge([one, other])
    assert [row(both, L2_HIT_RATE, kernel).value for kernel in "ab"] == [25, 75]
    assert metrics(both)["kernel"].unique().tolist() == ["b", "a"], "the largest first"
    assert counters(both)[["kernel", "value"]].to_numpy().tolist() == [
        ["a", 1],
        ["a", 3],
        ["b", 3],
        ["b", 1],
    ]


def test_stored_metrics_of_several_workloads_weigh_by_their_launches():
    def stored(value, launches):
        rows = {"process": 1, "symbol_id": 0, "metric_id": ["2.1.0", "2.1.1"], "peak": 200}
        return counted(*[launch()] * launches).replace(
            stored_metrics=rows | {"value": [value, None]}
        )

    both = merge([stored(10, 3), stored(50, 1)])
    assert (row(both, "2.1.0").value, row(both, "2.1.0").percent) == (20, 10)
    assert row(both, "2.1.1").reason == "The database gives no average for it."


def test_active_cus_takes_its_mean_before_it_rounds():
    busy = [launch(GRBM_GUI_ACTIVE=8 * 100, SQ_BUSY_CU_CYCLES=25 * simds) for simds in (8, 56)]
    assert row(counted(*busy), ACTIVE_CUS).value == 8


def test_each_cause_of_a_missing_value_is_named():
    capture = counted(
        launch("a", TCC_HIT_sum=0, TCC_MISS_sum=0), launch("b", TCC_HIT_sum=5), blocks=("2", "16")
    )
    assert row(capture, L2_HIT_RATE, "a").reason == "The kernel did none of this."
    assert row(capture, L2_HIT_RATE, "b").reason.startswith("Too few launches to read TCC_MISS_sum")
    assert row(capture, "2.1.21", "a").reason == "Not collected: TCC_REQ_sum."
    assert "no formula for it on gfx942" in row(capture, "16.3.13", "a").reason
    table = metrics(capture)
    assert table["value"].isna().all()
    assert table["reason"].notna().all()
    assert not table["launches"].any()


def test_an_unknown_constant_is_no_guess():
    capture = counted(launch(TCP_TOTAL_CACHE_ACCESSES_sum=5), gpus=[MI300X | {"clock_mhz": 0}])
    assert row(capture, "16.1.1").reason == "The capture does not record the GPU's max_sclk."
    assert row(capture, "2.1.19").value > 0
    assert pd.isna(row(capture, "2.1.19").percent)


def test_a_counter_s_name_may_lack_its_sum_and_a_repeat_is_averaged():
    capture = counted(launch(TCC_HIT=1, TCC_MISS=1))
    raw = capture["counters"]
    twice = capture.replace(counters=pd.concat([raw, raw.head(1).assign(value=5)]))
    assert row(twice, L2_HIT_RATE).value == 75


@pytest.mark.parametrize("card", [MI250X, MI300X, MI355X], ids=lambda card: card["arch"])
@pytest.mark.parametrize("block", ["2", "4", "7.2", "10", "11", "12", "16", "17"])
def test_one_turn_of_a_block_s_passes_gives_all_its_metrics(card, block):
    passes = counter_passes([block], card["arch"])
    value = {name: 1000 + place for place, name in enumerate(sorted(set().union(*passes)))}
    turns = [launch(**{name: value[name] for name in names}) for names in passes]
    rotated = metrics(counted(*turns, gpus=[card], blocks=(block,)))
    at_once = metrics(counted(launch(**value), gpus=[card], blocks=(block,)))
    assert rotated["reason"].dropna().str.contains("no formula").all()
    pd.testing.assert_series_equal(rotated["value"], at_once["value"])


@pytest.mark.parametrize(
    ("card", "tera"),
    [
        (MI250X, {"4.1.2": 47.9 / 2, "4.1.3": 95.7 / 2, "4.1.5": 383 / 2, "4.1.10": 3.277 / 2}),
        (MI300X, {"4.1.1": 163.4, "4.1.2": 81.7, "4.1.5": 1307.4, "4.1.7": 2614.9, "4.1.10": 5.3}),
        (MI300X | {"name": "AMD Instinct MI325X"}, {"4.1.10": 6}),
        (MI355X, {"4.1.1": 157.3, "4.1.3": 78.6, "4.1.5": 2516.6, "4.1.8": 10066, "4.1.10": 8}),
    ],
)
def test_ceilings_with_no_measurement_are_the_data_sheet_s(card, tera):
    capture = counted(launch(), gpus=[card], blocks=("4",))
    assert {each: row(capture, each).peak / 1000 for each in tera} == pytest.approx(tera, rel=0.005)
    assert {row(capture, each).peak_kind for each in tera} == {"data sheet"}


def test_a_measured_ceiling_replaces_only_its_own():
    capture = counted(launch(), blocks=("4",), peaks={"HBMBw": 4000.0})
    assert (row(capture, "4.1.10").peak, row(capture, "4.1.10").peak_kind) == (4000, "measured")
    assert row(capture, "4.1.11").peak_kind == "data sheet"


def test_a_total_of_flops_needs_fp8_unless_no_instruction_is_left_for_it():
    names = set().union(*counter_passes(["10.1", "10.4", "11.3"], "gfx942"))
    known = dict.fromkeys((name for name in names if "F8" not in name), 0) | {"SQ_WAVES": 1}
    known |= {"SQ_INSTS_VALU_FMA_F32": 1, "SQ_INSTS_VALU_MFMA_F16": 2}

    def total(**more):
        return row(counted(launch(**known | more)), "11.3.0").value

    assert total(SQ_INSTS_MFMA=2) == 128
    assert pd.isna(total(SQ_INSTS_MFMA=3))
    assert total(SQ_INSTS_MFMA=3, SQ_INSTS_VALU_MFMA_MOPS_F8=1) == 128 + 512


def test_each_gpu_has_its_own_formulas_and_peaks():
    read = {"ns": 1000, "TCP_TOTAL_CACHE_ACCESSES_sum": 1000}
    capture = counted(
        *(launch(kernel, gpu=gpu, **read) for gpu, kernel in enumerate("abc")),
        gpus=[MI250X, MI300X, {"name": "Radeon", "arch": "gfx1100"}],
        machine={"gpu_arch": "gfx942", "hbm_bw": 1.0},
    )
    assert [row(capture, "2.1.19", kernel).value for kernel in "ab"] == [64, 128]
    assert [row(capture, "2.1.22", kernel).peak for kernel in "ab"] == [1638.4, 1]
    assert unsupported(capture)[0].startswith(
        "1 of 3 launches have no metrics: they ran on gfx1100"
    )


def test_blocks_narrow_by_whole_parts_of_an_id():
    def ids(*blocks):
        return metrics(counted(hits(1), blocks=blocks))["metric_id"].tolist()

    assert ids("12.1", "2.1.1", "21") == ["2.1.1", "12.1.0", "12.1.1", "12.1.2", "12.1.3"]
    assert ids("1") == ids("21") == []
    assert len(ids()) > 200
    with pytest.raises(RocnbError, match=r"16\.6 in this profile"):
        check_blocks(counted(hits(1), blocks=("16.6",)))


def test_with_no_counters_the_tables_are_empty_and_have_their_columns():
    full = counted(hits(1))
    for empty in (counted(launch(), blocks=("21",)), counted(blocks=("2",)), counted(gpus=())):
        for table in (metrics, counters):
            assert table(empty).empty
            assert table(empty).dtypes.equals(table(full).dtypes)
    promised = ["kernel", "block", "metric_id", "metric", "value", "unit", "peak", "percent"]
    assert metrics(full).columns[:8].tolist() == promised


def test_only_times_taken_under_counters_are_distorted():
    capture = counted(launch(TCC_REQ_sum=1, TCC_HIT_sum=1, TCC_MISS_sum=1), launch())
    assert under_counters(capture).tolist() == [True, False]
    assert "distorted for 1 of 2 launches" in distortion(capture)[0]
    assert [row(capture, each).distorted for each in ("2.1.21", L2_HIT_RATE)] == [True, False]
    assert distortion(counted(launch())) == []


@pytest.mark.parametrize("card", [MI250X, MI300X, MI355X])
def test_a_unit_has_one_peak_in_every_block(card):
    table = metrics(counted(launch(), gpus=[card], blocks=("2", "4", "11")))
    alike = {"Theoretical LDS Bandwidth": "LDS Bandwidth", "L2 Cache BW": "L2 Cache Bandwidth"}
    names = table["metric"].replace(alike).str.upper()
    peaks = table.dropna(subset="peak").groupby(names)["peak"]
    assert (peaks.size() > 1).sum() >= 9
    assert peaks.nunique().max() == 1


def test_gfx950_has_64_lds_banks_whatever_a_workload_records():
    full = launch(ns=1000, SQ_LDS_IDX_ACTIVE=256 * 2400, SQ_LDS_BANK_CONFLICT=0)
    capture = counted(full, gpus=[MI355X], machine={"lds_banks_per_cu": 32.0})
    assert row(capture, "2.1.16").value == pytest.approx(256 * 256 * 2.4)
    assert row(capture, "2.1.16").percent == pytest.approx(100)
    assert row(capture, "12.1.2").value == pytest.approx(100)


@pytest.mark.parametrize(("card", "misleads"), [(MI250X, False), (MI300X, True)])
def test_a_value_that_misleads_shows_its_caution(card, misleads):
    capture = counted(launch(TCP_TOTAL_CACHE_ACCESSES_sum=9), gpus=[card], blocks=("2.1.19",))
    assert pd.notna(row(capture, "2.1.19").caution) == misleads
    assert ("Counts 128 bytes" in str(Profile(capture, Options()))) == misleads
