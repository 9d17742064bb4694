"""A sweep's verdicts, on made-up times whose truth is known."""

import numpy as np
import pytest

from rocnb.analysis.tuning.ranking import _student, ranked


def taking_turns(random, factors, rounds, noise=0.01):
    """The clock wanders by several percent, and one call in fifty is interrupted."""
    count = rounds * len(factors)
    clock = np.exp(np.cumsum(random.normal(0, 0.002, count))).reshape(rounds, -1)
    times = 1e6 * random.permuted(clock, axis=1) * factors * random.lognormal(0, noise, clock.shape)
    return times * np.where(random.random(clock.shape) < 0.02, 3, 1)


def verdicts(times):
    return [rank.verdict for rank in ranked(times)]


@pytest.mark.parametrize(
    ("freedom", "risk", "table"), [(1, 0.05, 12.706), (7, 0.05, 2.365), (30, 0.001, 3.646)]
)
def test_t_agrees_with_the_printed_tables(freedom, risk, table):
    assert _student(freedom, risk) == pytest.approx(table, rel=1e-3)


@pytest.mark.parametrize(("count", "rounds"), [(2, 5), (2, 100), (12, 12)])
def test_equal_configurations_are_rarely_told_apart(count, rounds):
    random = np.random.default_rng(1)
    wrong = ["slower" in verdicts(taking_turns(random, [1] * count, rounds)) for _ in range(100)]
    assert sum(wrong) <= 3


def test_a_small_change_shows_through_a_wandering_clock():
    random = np.random.default_rng(2)
    trials = [ranked(taking_turns(random, [1.01, 1], 100)) for _ in range(40)]
    assert all([one.verdict for one in trial] == ["slower", "best"] for trial in trials)
    assert all(own.change_low_percent < 1 < own.change_high_percent for own, _ in trials)


def test_one_that_left_early_is_not_judged_by_the_early_clock():
    times = np.outer(np.append([100.0] * 12, [150.0] * 88), [1, 1.01, 1.1])
    times[12:, 2] = np.nan
    assert [rank.time_ns for rank in ranked(times)] == pytest.approx([150, 151.5, 165])


def test_too_few_rounds_give_no_verdict():
    assert verdicts(np.array([[10.0, 20, np.nan], [10, 20, np.nan]])) == ["best", None, None]
