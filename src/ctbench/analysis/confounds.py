"""What can make an interval exclude zero though the engines are alike. See docs/statistics.md."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ctbench.analysis import statistics
from ctbench.analysis.statistics import Estimate
from ctbench.analysis.summary import Summary

_DRIFT_CONFIDENCE = 0.94  # One-sided: drift has to go the way of the difference.
_PLAIN_TREND = 0.9975
_ENGINES_APART = 3  # How far a plain trend is followed: others may have run in between.
# Set by benchmarks/false_verdicts.py, for an exponential's skew. Two boots are held back already.
_SKEW_ALLOWANCE, _MOST_FOR_SKEW, _MOST_FOR_SKEW_OF_TWO = 4, 2.2, 1.4


class Trend(NamedTuple):
    """One slope through the boots of both sides, each at its own level."""

    slope: float
    scatter: float  # The variance about the lines.
    leverage: float  # The sum of squares of the boots' places.
    degrees_of_freedom: int

    @property
    def is_plain(self) -> bool:
        least = statistics.t_quantile(self.degrees_of_freedom, _PLAIN_TREND)
        return abs(self.slope) > least * math.sqrt(self.scatter / self.leverage)


def drift_may_explain(a: Summary, b: Summary | None, limit: float) -> bool:
    """Whether drift may have put `a - b`, or `a` alone, on its side of the limit."""
    if not b:
        # A mean that is plainly on its way over the limit says little of the boots to come.
        found = _trend(a)
        ahead = (limit - statistics.average(a.units)) / found.slope if found and found.slope else 0
        return bool(found and found.is_plain and 0 < ahead <= a.n)
    if not (found := _trend(a, b)) or (apart := _boots_apart(a, b)) < 1:
        return False
    # Nothing records which side ran first, so the worse order is assumed.
    error = math.sqrt(found.scatter * (1 / a.n + 1 / b.n + apart**2 / found.leverage))
    doubt = statistics.t_quantile(found.degrees_of_freedom, _DRIFT_CONFIDENCE) * error
    shift = abs(found.slope) * apart * (_ENGINES_APART if found.is_plain else 1)
    return abs(statistics.average(a.units) - statistics.average(b.units) - limit) <= shift + doubt


def drift_may_hide(a: Summary, b: Summary, to_spare: float) -> bool:
    """Whether it may hide a difference, where the one seen is `to_spare` inside the margin."""
    if not (found := _trend(a, b)) or (apart := _boots_apart(a, b)) < 1:
        return False
    return found.is_plain and abs(found.slope) * apart > to_spare


def _trend(*sides: Summary) -> Trend | None:
    """None where the boots are too few to show one, or have no order."""
    if min(len(side.places) for side in sides) < 3:
        return None
    points = [
        point
        for side in sides
        for point in zip(_centred(side.places), _centred(side.units), strict=True)
    ]
    leverage = math.fsum(x * x for x, _ in points)
    slope = math.fsum(x * y for x, y in points) / leverage
    free = len(points) - len(sides) - 1
    return Trend(slope, math.fsum((y - slope * x) ** 2 for x, y in points) / free, leverage, free)


def rounding_may_explain(own: Summary, other: Summary | None, limit: float) -> bool:
    """Boots that agree only because they were rounded alike show too little spread."""
    units = [side.units for side in (own, other) if side]
    if all(len(set(side)) == len(side) for side in units):
        return False
    a = Estimate.of(own.units)
    b = Estimate.of(other.units) if other else Estimate(0, 0, a.n)
    step = _common_step([unit for side in units for unit in side])
    difference = a.mean - b.mean - limit
    # Where neither side varies, any two values are one step apart: only a last digit is credible.
    is_digit = step <= 1.001 and math.isclose(step, float(f"{step:.0e}"), rel_tol=1e-3)
    if not step or abs(difference) > 1.5 * step or not (a.variance or b.variance or is_digit):
        return False
    if not other:
        return abs(difference) < step / 2
    # Rounding hides this much, and a few boots may all have missed what more of them show.
    fewer, more = sorted((a, b), key=lambda side: side.n)
    more = _floored(more, step**2 / 12)
    fewer = _floored(fewer, more.variance if fewer.n < more.n else step**2 / 12)
    return abs(difference) <= statistics.reach(fewer, more)


def skew_may_explain(own: Summary, other: Summary, limit: float, better: str) -> bool:
    """Boots go badly wrong more often than very well, so a few that miss the tail look too good."""
    a, b = Estimate.of(own.units), Estimate.of(other.units)
    b = b._replace(mean=b.mean + limit)
    ahead, behind = sorted((a, b), key=lambda side: side.mean, reverse=better == "higher")
    if ahead.n < behind.n:
        ahead = _floored(ahead, behind.variance)
    total = ahead.squared_error + behind.squared_error
    if not total:
        return False
    # Each side's part in the skew of the difference, if both have one shape.
    lead, rest = ((side.squared_error / total) ** 1.5 / side.n**0.5 for side in (ahead, behind))
    wanted = statistics.reach(ahead, behind) * (1 + _SKEW_ALLOWANCE * max(lead - rest, 0))
    most = _MOST_FOR_SKEW if ahead.n > 2 else _MOST_FOR_SKEW_OF_TWO
    enough = most * statistics.t_quantile(ahead.n - 1) * math.sqrt(total)
    return abs(a.mean - b.mean) <= min(wanted, enough)


def _boots_apart(a: Summary, b: Summary) -> float:
    """From the middle of one side's boots to the other's. On a card, one may have missed rounds."""
    # A counted guest knows nothing of when it ran.
    if (a.card and a.card == b.card) or (a.counted and b.counted):
        return abs(statistics.average(a.places) - statistics.average(b.places))
    return sum(max(side.places) - min(side.places) + 1 for side in (a, b)) / 2


def _centred(values: Sequence[float]) -> list[float]:
    mean = statistics.average(values)
    return [value - mean for value in values]


def _floored(side: Estimate, variance: float) -> Estimate:
    return side._replace(variance=max(side.variance, variance))


def _common_step(values: list[float]) -> float:
    """The greatest that all are multiples of, by Euclid's algorithm."""
    step, noise = 0.0, max(map(abs, values)) * 1e-9
    for value in map(abs, values):
        while value > noise:
            step, value = value, abs(math.remainder(step, value))
    return step
