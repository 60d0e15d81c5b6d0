import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ctbench.analysis.stats.statistics import (
    MeanEstimate,
    difference_interval,
    more_boots,
    percent_interval,
)

boots = st.lists(st.integers(900, 1100).map(float), min_size=2, max_size=8).map(MeanEstimate.of)


@pytest.mark.parametrize("counts", list(itertools.product((2, 3, 4, 5), repeat=2)))
def test_intervals_cover_the_truth_with_few_boots_and_unequal_spreads(counts):
    rng, trials = np.random.default_rng(counts), 4000
    for spreads in ((1, 1), (0.3, 1), (1, 0.3), (2, 0.2)):
        sides = []
        for mean, spread, n in zip((130, 100), spreads, counts, strict=True):
            drawn = rng.normal(mean, spread, (trials, n))
            moments = zip(drawn.mean(1).tolist(), drawn.var(1, ddof=1).tolist(), strict=True)
            sides.append([MeanEstimate(*pair, n) for pair in moments])
        for interval in (difference_interval, percent_interval):
            covered = sum(low <= 30 <= high for low, high in map(interval, *sides))
            assert covered / trials >= 0.93, (interval.__name__, spreads)


def test_equal_counts_give_welchs_interval():
    a, b = [10.1, 10.9, 10.4, 11.6], [8.0, 8.2, 8.1, 7.7]
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert difference_interval(MeanEstimate.of(a), MeanEstimate.of(b)) == pytest.approx(
        tuple(expected)
    )


def test_a_baseline_that_may_be_zero_bounds_no_ratio():
    assert percent_interval(MeanEstimate.of([5, 6, 7]), MeanEstimate.of([0.1, 1, 2])) is None


@given(boots, boots)
def test_swapping_the_sides_mirrors_the_interval(a, b):
    low, high = difference_interval(a, b)
    assert low <= a.mean - b.mean <= high
    assert difference_interval(b, a) == pytest.approx((-high, -low))


@given(boots, boots)
def test_the_percentage_lies_in_its_interval_whatever_the_unit(a, b):
    if interval := percent_interval(a, b):
        assert interval.low - 1e-9 <= 100 * (a.mean / b.mean - 1) <= interval.high + 1e-9
        scaled = (
            MeanEstimate(side.mean * 1024, side.variance * 1024**2, side.n) for side in (a, b)
        )
        assert percent_interval(*scaled) == pytest.approx(interval)


def test_more_boots_is_the_least_that_settles_it():
    def low_with(n):
        return difference_interval(MeanEstimate(103, 9, n), MeanEstimate(100, 9, n)).low

    more = more_boots(MeanEstimate(103, 9, 3), MeanEstimate(100, 9, 3), margin=1)
    assert low_with(3 + more) > 0 > low_with(2 + more)
    assert more_boots(MeanEstimate(100.1, 900, 3), MeanEstimate(100, 900, 3), margin=0.1) is None
