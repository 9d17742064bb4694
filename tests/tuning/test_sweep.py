"""Sweeps on every device. More workgroups take longer on each."""

import contextlib
import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from support.viewers.digests import checked

import rocnb
from rocnb.cli.commands import analyze

LONG = 40_000  # workgroups


def test_rows_are_ranked_within_each_size_with_their_rates(gpu, tmp_path):
    def launch(n, factor):
        if factor == 0:
            raise ValueError("no <b>such</b> factor")
        with rocnb.region("work", flops=1e3 * n, bytes=10 * n):
            gpu.launch("A", n * factor)

    s = rocnb.sweep(launch, n=[LONG, LONG // 2], factor=[4, 0, 1], sizes="n", time_limit=0.6)
    table = s.table
    assert table[["n", "factor"]].to_numpy().tolist() == [
        [n, factor] for n in (LONG, LONG // 2) for factor in (1, 4, 0)
    ]
    assert table["verdict"].fillna("").tolist() == ["best", "slower", ""] * 2
    assert table["error"].dropna().tolist() == ["ValueError: no <b>such</b> factor"] * 2
    timed = table.dropna(subset="verdict")
    assert (timed["kernel_low_ns"] <= timed["kernel_ns"]).all()
    assert (timed["kernel_ns"] <= timed["kernel_high_ns"]).all()
    assert (timed["vgprs"] > 0).all()
    assert set(timed["launches"]) == {1}
    flops = timed["flops_per_s"] * timed["kernel_ns"] / 1e9
    assert flops.tolist() == pytest.approx((1e3 * timed["n"]).tolist(), rel=1e-3)
    assert s.best(n=LONG) == {"n": LONG, "factor": 1}
    assert s.verdict == "`factor=1` is the quickest, or level with it, at every size."
    with pytest.raises(rocnb.OptionError, match="Each size has its own"):
        s.best()

    digest = checked(s.to_dict(rows=3))
    assert [(row["n"], row["factor"]) for row in digest["best"]] == [(LONG, 1), (LONG // 2, 1)]
    assert (digest["completeness"]["failed"], digest["left_out"]) == (2, {"configurations": 1})
    assert digest["tables"]["failures"][0]["error"] == "ValueError: no <b>such</b> factor"

    s.save(tmp_path / "s.rocnb")
    opened = rocnb.open(tmp_path / "s.rocnb")
    pd.testing.assert_frame_equal(opened.table, table)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        analyze([str(tmp_path / "s.rocnb"), "--output-format", "json"])
    assert json.loads(printed.getvalue()) == s.to_dict()
    assert (repr(opened), opened.best(n=LONG)) == (repr(s), s.best(n=LONG))
    for one in (s, opened):
        assert set(one.profile(1).dispatches["grid_x"]) == {4 * LONG * 256}
        with pytest.raises(
            rocnb.RocnbError, match=r"n=40000, factor=0 has no profile\. ValueError"
        ):
            one.profile(2)
    with pytest.raises(rocnb.FileError, match="holds a sweep"):
        rocnb.compare(tmp_path / "s.rocnb", s.profile(0))


def test_versions_take_turns_and_a_flush_is_not_timed(gpu):
    order = []

    def version(name, launches):
        return lambda: [order.append(name), *(gpu.launch("A", LONG) for _ in range(launches))]

    versions = {"twice": version("twice", 2), "once": version("once", 1), "idle": lambda: None}
    s = rocnb.sweep(lambda kernel: kernel(), kernel=versions, flush_cache=True, time_limit=0.5)
    assert s.table["kernel"].tolist() == ["once", "twice", "idle"]
    assert s.table["launches"][:2].tolist() == [1, 2]
    assert s.table["error"][2] == "It launched no kernel."
    assert s.best() == {"kernel": versions["once"]}
    assert len(set(itertools.pairwise(order))) == 4
    assert s.profile(kernel=versions["twice"]).copies.empty
    assert ("SIMULATED" in repr(s)) == (gpu.name in ("sim", "nullgpu"))


@pytest.mark.parametrize("at_call", [5, 14])
def test_an_interrupt_keeps_what_is_done(gpu, at_call):
    calls = itertools.count(1)

    def launch(groups):
        if next(calls) >= at_call:
            raise KeyboardInterrupt
        gpu.launch("A", groups)

    s = rocnb.sweep(launch, groups=[LONG, 1, 2 * LONG])
    assert s.interrupted
    assert s.table["kernel_ns"].count() == (2 if at_call == 5 else 3)
    assert "Interrupted" in repr(s)
    assert s.profile().kernels["kernel"].tolist() == ["A"]


@pytest.mark.device(only=("sim",))
def test_each_row_gets_a_profile_with_the_options(gpu):
    def launch(name):
        gpu.launch(name, LONG)

    s = rocnb.sweep(launch, name=["A", "B"], profile={"block": 21}, time_limit=0.05)
    for name in "AB":
        assert set(s.profile(name=name).instructions["kernel"]) == {name}
    with rocnb.profile(), pytest.raises(rocnb.RocnbError, match="one is already running"):
        rocnb.sweep(launch, name=["A"])


@pytest.mark.device(only=("sim",))
def test_wrong_outputs_are_not_ranked(gpu):
    right = np.linspace(-1, 1, 101, dtype=np.float32)
    outputs = {
        "half": rocnb.hip.array(right, "bfloat16"),
        "off": right * 1.01,
        "nan": np.where(right > 0.99, np.nan, right),
        "short": right[1:],
        "none": None,
    }

    def launch(output, n):
        gpu.launch("A")
        return output

    s = rocnb.sweep(launch, output=outputs, n=3, reference=lambda n: right, time_limit=0.01)
    errors = s.table.set_index("output")["error"]
    assert errors.index[errors.isna()].tolist() == ["half"]
    assert errors["nan"].startswith("Wrong output: 1 of 101 values differ, first nan for 1 at")
    assert "values differ" in errors["off"]
    assert "its shape is (100,)" in errors["short"]
    assert "Return the output" in errors["none"]


@pytest.mark.device(only=("sim",))
def test_any_name_can_be_an_axis_and_charts_draw_it(gpu):
    def launch(**axes):
        gpu.launch("A", 1000 * axes["occupancy"])

    listed = [{"profile": "<i>"}, {"profile": None}]
    s = rocnb.sweep(launch, listed, occupancy=np.array([1, 8]), function="f", time_limit=0.05)
    assert s.table["occupancy"].tolist() == [1, 1, 8, 8]
    assert s.table["occupancy_measured"].tolist() == [8] * 4
    (cells,) = s.charts.heat_map().to_dict()["datasets"].values()
    assert {(one["x"], one["y"]) for one in cells} == set(itertools.product(["<i>", "None"], "18"))
    (points,) = s.charts.lines("occupancy").to_dict()["datasets"].values()
    assert len({one["line"] for one in points}) == 2
    assert "<i>" not in s.view.html()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": []}, "no values"),
        ({"m": [1]}, r"cannot be called with \(m\)"),
        ({"n": [1], "sizes": "m"}, "'m' is none"),
        ({"n": [1], "sizes": [1, 2]}, "1 is none"),
        ({"n": itertools.count()}, "over 100,000"),
        ({"n": [1], "time_limit": "1s"}, "no time"),
        ({"n": [1], "tolerance": 0.1}, "needs a reference"),
        ({"n": [1], "reference": [1, 2]}, "also a parameter"),
        ({"n": [1], "profile": {"save": "x.rocnb"}}, "for one run"),
        ({"n": [1], "profile": {"blok": 21}}, "Did you mean block"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(keywords, message):
    with pytest.raises(rocnb.OptionError, match=message):
        rocnb.sweep(lambda n, reference=None: pytest.fail("called"), **keywords)


@pytest.mark.device(only=("sim",))
def test_sweeps_with_little_to_rank_still_show(gpu, tmp_path):
    def stop(n):
        raise KeyboardInterrupt

    sweeps = {
        "The first error: ZeroDivisionError": rocnb.sweep(lambda n: n / 0, n=[1, 2]),
        "with 0 of 2 configurations timed": rocnb.sweep(stop, n=[1, 2]),
        "The function takes": rocnb.sweep(lambda: gpu.launch("A"), time_limit=0.02),
        "ranked by elapsed time": rocnb.sweep(lambda n: sum(range(n)), n=[1, 9], time_limit=0.02),
        "2 sizes were timed": rocnb.sweep(
            gpu.launch, kernel="A", groups=[1, 2], sizes="groups", time_limit=0.02
        ),
    }
    for words, s in sweeps.items():
        s.save(tmp_path / "s.rocnb")
        assert words in repr(rocnb.open(tmp_path / "s.rocnb"))
        assert s.view.packed


def test_a_configuration_of_none_has_a_name(gpu):
    s = rocnb.sweep(lambda stages: gpu.launch("A", LONG * (stages or 1)), stages=[None, 4])
    assert s.verdict.startswith("`stages=None` is the quickest")
