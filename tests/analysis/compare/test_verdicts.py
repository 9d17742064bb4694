"""Whether a change in time is called one."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support.captures.made_up import launches, noisy, profile, shown

from rocnb.comparison import Comparison

TRIALS = 200


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def row(before, after, **columns):
    runs = (profile(launches("k", durations, **columns)) for durations in (before, after))
    [only] = Comparison(*runs).kernels.to_dict("records")
    return only


def trials(rng, factor, count=200, **noise):
    """Each kernel is one trial, with noise of its own."""
    before, after = (
        profile(*(launches(f"k{n}", scale * noisy(rng, count, **noise)) for n in range(TRIALS)))
        for scale in (1, factor)
    )
    return Comparison(before, after).kernels


NOISES = [{}, {"jitter": 0.05, "offset": 0.015}, {"jitter": 0.01, "wander": 0.025, "offset": 0}]


@pytest.mark.parametrize("noise", NOISES, ids=["usual", "jittery", "wandering"])
@pytest.mark.parametrize("count", [5, 10, 20, 200])
def test_unchanged_code_is_rarely_called_slower_or_faster(rng, noise, count):
    verdicts = Counter(trials(rng, 1, count, **noise)["verdict"])
    assert verdicts["slower"] + verdicts["faster"] <= 0.05 * TRIALS


@pytest.mark.parametrize(("noise", "least"), list(zip(NOISES, (0.2, 0.15, 0.15), strict=True)))
def test_a_long_run_of_unchanged_code_is_often_called_the_same(rng, noise, least):
    assert Counter(trials(rng, 1, **noise)["verdict"])["same"] > least * TRIALS


def test_a_short_run_still_shows_a_large_change(rng):
    assert Counter(trials(rng, 1.25, 10)["verdict"])["slower"] > 0.95 * TRIALS


@pytest.mark.parametrize("noise", NOISES, ids=["usual", "jittery", "wandering"])
def test_a_tenth_slower_is_caught(rng, noise):
    assert Counter(trials(rng, 1.1, **noise)["verdict"])["slower"] > 0.9 * TRIALS


def test_the_interval_holds_the_true_change_although_launches_are_correlated(rng):
    table = trials(rng, 1.2, count=1000, wander=0.04, offset=0)
    assert ((table["low_percent"] < 20) & (table["high_percent"] > 20)).mean() > 0.9


@pytest.mark.parametrize("after", [[500_000], [500_000] * 50])
def test_one_launch_is_inconclusive(after):
    found = row([100_000], after)
    assert (found["verdict"], found["note"]) == ("inconclusive", "too few launches")
    assert found["change_percent"] == pytest.approx(400)
    assert found["low_percent"] is None


@pytest.mark.parametrize(("factor", "verdict"), [(1, "same"), (1.1, "slower"), (0.9, "faster")])
@pytest.mark.parametrize("spoilt", ["before", "after"])
@pytest.mark.parametrize("counts", [(100, 100), (20, 35)])
@pytest.mark.parametrize("scatter", [300, 1000])
def test_warm_up_and_an_outlier_are_flagged_and_change_nothing(
    rng, factor, verdict, spoilt, counts, scatter
):
    runs = {
        "before": rng.normal(1e5, scatter, counts[0]),
        "after": factor * rng.normal(1e5, scatter, counts[1]),
    }
    clean = row(*runs.values())
    runs[spoilt][:3] *= [20, 3, 1.5]
    runs[spoilt][11] *= 100
    found = row(*runs.values())
    # A short run at 1% of scatter must allow too much for a wandering clock to give "same".
    expected = "inconclusive" if (factor, scatter, counts) == (1, 1000, (20, 35)) else verdict
    assert clean["verdict"] == found["verdict"] == expected
    assert found["change_percent"] == pytest.approx(clean["change_percent"], abs=0.5)
    assert (found[f"warm_up_{spoilt}"], found[f"outliers_{spoilt}"]) == (3, 1)
    assert found[f"total_ns_{spoilt}"] == np.round(runs[spoilt]).sum()


def test_slow_launches_that_recur_are_no_outliers(rng):
    after = rng.normal(1e5, 1e3, 600)
    after[5::20] *= 30
    found = row(rng.normal(1e5, 1e3, 600), after)
    assert (found["verdict"], found["outliers_after"]) == ("slower", 0)


def test_a_long_first_phase_is_no_warm_up(rng):
    def run(prefill):
        return np.append(rng.normal(prefill, 1e4, 32), rng.normal(1e4, 100, 600))

    found = row(run(1e6), run(2e6))
    assert found["warm_up_after"] == 0
    assert found["change_percent"] == pytest.approx(84, abs=3)


def test_only_the_large_problems_of_one_kernel_slow_down(rng):
    sizes = np.tile([1, 1, 1, 50, 1, 1, 8], 23)
    before, after = (1e4 * sizes * rng.normal(1, 0.01, len(sizes)) for _ in range(2))
    assert row(before, after)["verdict"] == "same"
    assert row(before, after * np.where(sizes == 50, 1.15, 1))["verdict"] == "slower"


def test_a_rare_large_launch_is_work(rng):
    grids = np.where(np.arange(100) == 60, 2**24, 2**14)
    found = row(10.0 * grids, 10.0 * grids * np.where(grids > 2**14, 2, 1), grid_x=grids)
    assert found["outliers_after"] == 0
    assert found["change_percent"] == pytest.approx(91, abs=1)


def test_a_warm_up_region_is_left_out():
    markers = {"name": ["warmup"], "kind": "push_pop", "thread": 1, "start_ns": 0, "end_ns": 10**7}
    before = profile(launches("k", [1e5] * 60))
    after = profile(launches("k", [2e5] * 50 + [1e5] * 30), markers=markers)
    [found] = Comparison(before, after).kernels.to_dict("records")
    assert (found["verdict"], found["warm_up_after"]) == ("same", 50)


def test_a_warm_up_region_adds_nothing_to_the_totals():
    markers = {"name": ["warmup"], "kind": "push_pop", "thread": 1, "start_ns": 0, "end_ns": 10**7}
    before = profile(launches("old", [1e5] * 60))
    after = profile(launches("new", [2e5] * 50 + [1e5] * 30), launches("more", [1e5] * 30))
    after = shown(after.capture.replace(markers={**markers, "process": 1}))
    comparison = Comparison(before, after, {"old": ("new", "more")})
    assert "Kernel time went from 6 ms to 6 ms (+0.0%)" in comparison.verdict
    assert comparison.kernels["change_percent"].tolist() == [0]


@pytest.mark.parametrize("first_line", [1, 2], ids=["own line", "in the loop"])
@pytest.mark.parametrize("steps", [5, 10])
def test_a_cold_launch_counts_as_a_usual_one_of_its_size(first_line, steps):
    def run(steps, cold):
        sizes = np.tile([100, 1, 1, 1], steps)
        first = np.arange(len(sizes)) == 0
        durations, lines = 1e4 * sizes * np.where(first, cold, 1), np.where(first, first_line, 2)
        return profile(launches("k", durations, grid_x=256 * sizes, python_line=lines))

    comparison = Comparison(run(5, cold=10), run(steps, cold=1))
    [found] = comparison.kernels.to_dict("records")
    assert (found["warm_up_before"], found["change_percent"]) == (1, pytest.approx(0))
    assert "Kernel time went from 5.15 ms to" in comparison.verdict


def test_more_iterations_are_not_slower():
    found = row([1e5] * 20, [1e5] * 200)
    assert (found["verdict"], found["calls_before"], found["calls_after"]) == ("same", 20, 200)


def test_kernels_that_take_no_time_have_no_change():
    found = row([0] * 10, [0] * 10)
    assert found["verdict"] == "inconclusive"
    assert pd.isna(found["change_percent"])
