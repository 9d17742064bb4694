"""The sections of counter blocks, the roofline and the list of metrics."""

import re

import numpy as np
import pandas as pd
import pytest
import vl_convert
from support.captures.counted import MI250X, MI300X, counted, launch

from rocnb.analysis.counters.passes import counter_passes
from rocnb.views.model import charts
from rocnb.views.model.parts import ViewSettings
from rocnb.views.page import Page
from rocnb.views.sections.counters.metrics import block_sections, metric_list_page
from rocnb.views.sections.counters.roofline import drawn_roofline


def page(capture):
    return Page([], block_sections(capture, ViewSettings()))


def line_of(text, start):
    [line] = [line for line in text.splitlines() if line.startswith(f"{start} ")]
    return re.split(r"\s{2,}", line)


def computing(kernel="k", fmas=10**6):
    zeros = dict.fromkeys(set().union(*counter_passes(["4"], "gfx942")), 0)
    moved = {"TCC_EA0_RDREQ_sum": 10**6, "TCP_TCC_READ_REQ_sum": 2 * 10**6}
    moved |= {"TCP_TOTAL_CACHE_ACCESSES_sum": 4 * 10**6, "SQ_INSTS_VALU_FMA_F32": fmas}
    return launch(kernel, **zeros | moved)


def test_a_block_shows_values_coverage_and_the_reason_for_each_gap():
    turns = [launch(TCC_HIT_sum=3), launch(TCC_MISS_sum=1), launch(), launch(grid=64)]
    text = page(counted(*turns, blocks=("2",))).text()
    assert line_of(text, "2.1.20")[1:] == [
        "L2 Cache Hit Rate",
        "75",
        "%",
        "100",
        "75.0%",
        "1 of 4*",
    ]
    gap = line_of(text, "2.1.21")
    assert (gap[2], gap[-1]) == ("N/A", "Not collected: TCC_REQ_sum.")
    assert "marked *" in text
    assert "leave out launches" in text


def test_only_the_blocks_asked_for_have_sections():
    def names(*blocks):
        capture = counted(launch(TCC_HIT_sum=3, TCC_MISS_sum=1), blocks=blocks)
        return [section.name for section in page(capture).sections]

    assert names("0", "1", "12.1") == ["dispatches", "system", "block_12"]
    assert names() == ["counters", "block_2", "block_17", "block_18"], "with values"
    assert page(counted(launch(), blocks=("21",))).sections == []


def test_system_info_has_a_table_for_each_kind_of_gpu():
    text = page(counted(gpus=[MI300X, MI250X, MI300X], blocks=("1",))).text()
    assert re.findall(r"GPU [\d, ]+", text) == ["GPU 0, 2", "GPU 1"]
    assert re.findall(r"L2 channels +(\d+)", text) == ["128", "32"]
    assert "no GPU" in page(counted(gpus=(), blocks=("1",))).text()


def test_counters_of_another_architecture_show_raw():
    text = page(counted(launch(GL2C_HIT=4), launch(GL2C_HIT=8), gpus=[{"arch": "gfx1100"}])).text()
    assert "2 of 2 launches have no metrics" in text
    assert line_of(text, "Kernel") + line_of(text, "k") == [
        "Kernel",
        "GL2C_HIT",
        "Launches",
        "k",
        "6",
        "2",
    ]


@pytest.mark.parametrize(
    ("peaks", "label", "hbm"),
    [({}, "data sheet", "5.32"), ({"HBMBw": 4000.0}, "data sheet and measured", "4")],
)
def test_the_roofline_places_kernels_and_labels_its_ceilings(peaks, label, hbm):
    capture = counted(computing(), computing("copy", 0), blocks=("4",), peaks=peaks, simulated=True)
    shown = page(capture)
    chart = shown.charts.roofline()
    chart.to_dict(validate=True)
    drawn = vl_convert.vegalite_to_svg(charts.at_width(charts.specification(chart), 800))
    assert f"SIMULATED. Ceilings: {label}<" in drawn
    assert f">HBM {hbm} TB/s<" in drawn
    assert ">VALU F32 163 TFLOP/s<" in drawn
    dots = re.findall(r"\(FLOPs/byte\): ([\d.]+); GFLOP/s: 1,280; level: (\w+); kernel: k;", drawn)
    assert dots == [("2", "HBM"), ("1", "L2"), ("0.5", "L1")]
    assert "No point is drawn for 1 kernel " in shown.text()


@pytest.mark.parametrize(
    ("only", "why"),
    [(launch(), "Not collected: SQ_"), (computing(fmas=0), "no kernel did any float")],
)
def test_an_empty_roofline_says_why_in_place_of_the_chart(only, why):
    [section] = page(counted(only, gpus=[{"arch": "gfx942"}], blocks=("4",))).sections
    assert section.chart is None
    assert why in section.notes[0]
    assert "does not name its model" in section.warnings[0]


def test_the_memory_chart_has_each_arrow_s_bytes_and_marks_the_busiest_level():
    zeros = dict.fromkeys(set().union(*counter_passes(["3"], "gfx942")), 0)
    # 128 MiB from HBM in 100 µs, through every level.
    lines = dict.fromkeys(["TCC_EA0_RDREQ_sum", "TCC_EA0_RDREQ_DRAM_sum", "TCC_BUBBLE_sum"], 2**20)
    lines |= {"TCC_REQ_sum": 2**20, "TCP_TCC_READ_REQ_sum": 2**20}
    copy = launch(**zeros | lines | {"TCP_TOTAL_CACHE_ACCESSES_sum": 2**21})
    shown = page(counted(copy, blocks=("3",)))
    chart = shown.charts.memory_chart()
    drawn = vl_convert.vegalite_to_svg(charts.at_width(charts.specification(chart), 800))
    assert re.findall(r">([^<>]+): busiest<", drawn) == ["HBM"]
    assert (drawn.count(">128 MiB<"), drawn.count(">1,342 GB/s<")) == (3, 3)
    assert "is HBM, at 25.2% of its peak" in shown.text()


def test_the_list_of_metrics_needs_no_capture():
    text = metric_list_page().text()
    assert "21. PC Sampling [pc_sampling]" in text
    assert line_of(text, "12.1.3")[1:3] == ["Bank Conflict Rate", "% of peak"]
    assert line_of(text, "2.1.32")[-1] == "gfx950"
    assert " rows)" not in text, "nothing is cut"
    narrow = metric_list_page(["12.1"], "gfx90a")
    assert narrow.text().startswith("4 metrics for gfx90a.")
    assert "Bank Conflict Rate" in narrow.html()


def test_no_caption_of_the_roofline_lies_on_another_or_on_a_point():
    names, peaks = ["HBM", "F64", "F32", "F16"], [5000.0, 81e3, 82e3, 83e3]
    roofs = pd.DataFrame({"limit": names, "peak": peaks, "device": "", "peak_kind": "measured"})
    dots = pd.DataFrame(
        {"kernel": ["k"], "level": "HBM", "intensity": 99, "gflops": 85e3, "rank": 0}
    )
    drawing = drawn_roofline(
        counted(launch()), dots, roofs.assign(memory=[True, False, False, False])
    )
    drawn = vl_convert.vegalite_to_svg(charts.at_width(charts.specification(drawing), 800))
    at = r'transform="translate\(([\d.]+),([\d.]+)\)"'
    captions = np.array(re.findall(rf"{at}[^>]*>F\d\d ", drawn), float)
    [(x, _)] = re.findall(rf'"circle"[^>]*{at}', drawn)
    assert len(captions) == 3
    assert (np.diff(np.sort(captions[:, 1])) > 11).all()
    assert (captions[:, 0] > float(x) + 5).all()
