"""Intervals for the difference and the ratio of two means. docs/method.md has the reasoning."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from scipy.special import betaincinv, stdtrit

CONFIDENCE = 0.95
MOST_BOOTS = 100

_confidence = ContextVar("confidence", default=CONFIDENCE)


class Interval(NamedTuple):
    low: float
    high: float


class MeanEstimate(NamedTuple):
    """A mean of `n` independent units, with their sample variance."""

    mean: float
    variance: float
    n: int

    @classmethod
    def of(cls, units: Sequence[float]) -> "MeanEstimate":
        mean = average(units)
        squares = math.fsum((unit - mean) ** 2 for unit in units)
        return cls(mean, squares / max(len(units) - 1, 1), len(units))

    @property
    def squared_error(self) -> float:
        return self.variance / self.n


@contextmanager
def at_confidence(level: float) -> Iterator[None]:
    """Every interval of a mean or a difference has this level meanwhile."""
    token = _confidence.set(level)
    try:
        yield
    finally:
        _confidence.reset(token)


def tail() -> float:
    """The chance that the truth lies beyond one given end of an interval."""
    return (1 - _confidence.get()) / 2


def average(values: Sequence[float]) -> float:
    """Exact for equal values, so that they show no spread made of rounding."""
    return values[0] + math.fsum(value - values[0] for value in values) / len(values)


def mean_interval(side: MeanEstimate) -> Interval | None:
    if side.n < 2:
        return None
    half = t_quantile(side.n - 1) * math.sqrt(side.squared_error)
    return Interval(side.mean - half, side.mean + half)


def difference_interval(engine: MeanEstimate, baseline: MeanEstimate) -> Interval | None:
    if min(engine.n, baseline.n) < 2:
        return None
    difference, half = engine.mean - baseline.mean, reach(engine, baseline)
    return Interval(difference - half, difference + half)


def percent_interval(engine: MeanEstimate, baseline: MeanEstimate) -> Interval | None:
    """Fieller's interval; None where the baseline is too unsure to bound a ratio."""
    if min(engine.n, baseline.n) < 2 or baseline.mean == 0:
        return None
    ratio = engine.mean / baseline.mean
    scaled = baseline._replace(variance=baseline.variance * ratio * ratio)
    t_per_mean = t_quantile(_degrees_of_freedom(engine, scaled)) / abs(baseline.mean)
    doubt = t_per_mean * t_per_mean * baseline.squared_error
    if not doubt < 1:
        return None
    half = t_per_mean * math.sqrt(scaled.squared_error + (1 - doubt) * engine.squared_error)
    return Interval(*(100 * ((ratio + side) / (1 - doubt) - 1) for side in (-half, half)))


def share_interval(hits: float, tries: int) -> Interval:
    """Clopper and Pearson's exact interval for a binomial share."""
    beyond = (1 - CONFIDENCE) / 2
    low = float(betaincinv(hits, tries - hits + 1, beyond)) if hits else 0.0
    high = float(betaincinv(hits + 1, tries - hits, 1 - beyond)) if hits < tries else 1.0
    return Interval(low, high)


def more_boots(engine: MeanEstimate, baseline: MeanEstimate, margin: float) -> int | None:
    """Boots to add to the smaller side for a verdict, if means and spreads stay as they are."""
    distance = abs(engine.mean - baseline.mean)
    enough = max(distance, margin - distance)
    have = min(engine.n, baseline.n)

    def would_tell(added: int) -> bool:
        sides = (side._replace(n=max(side.n, have + added)) for side in (engine, baseline))
        return reach(*sides) < enough

    added = bisect_left(range(MOST_BOOTS + 1), True, lo=1, key=would_tell)
    return added if added <= MOST_BOOTS else None


def reach(a: MeanEstimate, b: MeanEstimate) -> float:
    """Half the width of the difference's interval."""
    return t_quantile(_degrees_of_freedom(a, b)) * math.sqrt(a.squared_error + b.squared_error)


def _degrees_of_freedom(a: MeanEstimate, b: MeanEstimate) -> float:
    """Welch's, held back where a few boots that agree by luck would make them too generous."""
    fewest = min(a.n, b.n)
    total = a.squared_error + b.squared_error
    if fewest == 2 or not 0 < total < math.inf:
        return fewest - 1
    welch = 1 / sum((side.squared_error / total) ** 2 / (side.n - 1) for side in (a, b))
    return min(welch, 2 * (fewest - 1))


def t_quantile(degrees_of_freedom: float, share: float | None = None) -> float:
    return float(stdtrit(degrees_of_freedom, share or 1 - tail()))
