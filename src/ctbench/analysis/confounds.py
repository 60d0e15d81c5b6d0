"""What can make an interval exclude zero though the engines are alike. See docs/statistics.md."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ctbench.analysis import statistics
from ctbench.analysis.statistics import Estimate
from ctbench.analysis.summary import Summary

Confound = Literal["may be drift", "may be rounding", "may be skew"]
REMEDIES: dict[str, str] = {
    "may be drift": "use a shootout card",
    "may be rounding": "add boots or digits",
    "may be skew": "add boots",
}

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


def of_difference(a: Summary, b: Summary, better: str) -> Confound | None:
    """What else may explain a difference whose interval excludes zero."""
    ours, theirs = Estimate.of(a.units), Estimate.of(b.units)
    if _drift_may_explain(a, b, ours.mean - theirs.mean):
        return "may be drift"
    if _rounding_may_explain(ours, theirs, a.units, b.units):
        return "may be rounding"
    return "may be skew" if _skew_may_explain(ours, theirs, better) else None


def of_likeness(a: Summary, b: Summary, to_spare: float) -> Confound | None:
    """What may hide a difference, where the one that is seen is `to_spare` inside the margin."""
    found = _trend(a, b)
    hides = found and found.is_plain and abs(found.slope) * _boots_apart(a, b) > to_spare
    return "may be drift" if hides else None


def _trend(a: Summary, b: Summary) -> Trend | None:
    """None where drift cannot pass for a difference, or the boots have no order."""
    if min(len(a.places), len(b.places)) < 3 or _boots_apart(a, b) < 1:
        return None
    points = [
        point
        for side in (a, b)
        for point in zip(_centred(side.places), _centred(side.units), strict=True)
    ]
    leverage = math.fsum(x * x for x, _ in points)
    slope = math.fsum(x * y for x, y in points) / leverage
    free = len(points) - 3
    return Trend(slope, math.fsum((y - slope * x) ** 2 for x, y in points) / free, leverage, free)


def _drift_may_explain(a: Summary, b: Summary, difference: float) -> bool:
    """Nothing records which side ran first, so the worse order is assumed."""
    if not (found := _trend(a, b)):
        return False
    apart = _boots_apart(a, b)
    error = math.sqrt(found.scatter * (1 / a.n + 1 / b.n + apart**2 / found.leverage))
    doubt = statistics.t_quantile(found.degrees_of_freedom, _DRIFT_CONFIDENCE) * error
    shift = abs(found.slope) * apart * (_ENGINES_APART if found.is_plain else 1)
    return abs(difference) <= shift + doubt


def _rounding_may_explain(a: Estimate, b: Estimate, *units: list[float]) -> bool:
    """Boots that agree only because they were rounded alike show too little spread."""
    if all(len(set(side)) == len(side) for side in units):
        return False
    step, difference = _common_step([unit for side in units for unit in side]), a.mean - b.mean
    # Where neither side varies, any two values are one step apart: only a last digit is credible.
    is_digit = step <= 1.001 and math.isclose(step, float(f"{step:.0e}"), rel_tol=1e-3)
    if abs(difference) > 1.5 * step or not (a.variance or b.variance or is_digit):
        return False
    # Rounding hides this much, and a few boots may all have missed what more of them show.
    fewer, more = sorted((a, b), key=lambda side: side.n)
    more = _floored(more, step**2 / 12)
    fewer = _floored(fewer, more.variance if fewer.n < more.n else step**2 / 12)
    return abs(difference) <= statistics.reach(fewer, more)


def _skew_may_explain(a: Estimate, b: Estimate, better: str) -> bool:
    """Boots go badly wrong more often than very well, so a few that miss the tail look too good."""
    ahead, behind = sorted((a, b), key=lambda side: side.mean, reverse=better == "higher")
    if ahead.n < behind.n:
        ahead = _floored(ahead, behind.variance)
    total = ahead.squared_error + behind.squared_error
    if not total:
        return False
    # Each side's part in the skew of the difference, if both have one shape.
    own, other = ((side.squared_error / total) ** 1.5 / side.n**0.5 for side in (ahead, behind))
    wanted = statistics.reach(ahead, behind) * (1 + _SKEW_ALLOWANCE * max(own - other, 0))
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
