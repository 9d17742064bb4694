"""Intervals are worked out for all kernels at once, and none may leak into its neighbour's."""

import numpy as np
import pytest

from rocnb.analysis.compare.interval import Series, changes


def series(*groups):
    numbers = np.repeat(np.arange(len(groups)), [len(own) for own in groups])
    return Series(np.concatenate(groups).astype(float), np.zeros_like(numbers), numbers)


def test_each_group_gets_what_it_would_alone():
    rng = np.random.default_rng(0)
    sizes = [(1, 1), (2, 9), (0, 4), (5, 5), (13, 7), (100, 101), (3, 0)]
    before, after = ([rng.normal(100, 5, size[side]) for size in sizes] for side in (0, 1))
    per_launch = np.arange(len(sizes)) % 2 == 0
    together = changes(series(*before), series(*after), per_launch)
    for number, found in enumerate(together):
        [alone] = changes(series(before[number]), series(after[number]), per_launch[[number]])
        assert found == pytest.approx(alone, nan_ok=True)
    assert [np.isnan(found.low) for found in together] == [min(size) < 2 for size in sizes]
