"""Whether rounding or skew can pass for a difference. See docs/method.md."""

import math
from decimal import Decimal

from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.statistics import MeanEstimate
from ctbench.analysis.stats.summary import Summary

# Set by benchmarks/false_verdicts.py, for an exponential's skew. Two boots are held back already.
_SKEW_ALLOWANCE, _MOST_FOR_SKEW, _MOST_FOR_SKEW_OF_TWO = 4, 2.2, 1.4


def rounding_may_explain(own: Summary, other: Summary | None, limit: float) -> bool:
    """Boots that agree only because they were rounded alike show too little spread."""
    units = [side.units for side in (own, other) if side]
    if all(len(set(side)) == len(side) for side in units):
        return False
    a = MeanEstimate.of(own.units)
    if not other:  # A limit that is met to the last digit is met.
        return 0 < abs(a.mean - limit) < _last_digit(own.units) / 2
    b = MeanEstimate.of(other.units)
    step = _common_step([unit for side in units for unit in side])
    difference = a.mean - b.mean - limit
    # Where neither side varies, any two values are one step apart: only a last digit is credible.
    is_digit = step <= 1.001 and math.isclose(step, float(f"{step:.0e}"), rel_tol=1e-3)
    if not step or abs(difference) > 1.5 * step or not (a.variance or b.variance or is_digit):
        return False
    # Rounding hides this much, and a few boots may all have missed what more of them show.
    fewer, more = sorted((a, b), key=lambda side: side.n)
    more = _floored(more, step**2 / 12)
    fewer = _floored(fewer, more.variance if fewer.n < more.n else step**2 / 12)
    return abs(difference) <= statistics.reach(fewer, more)


def skew_may_explain(own: Summary, other: Summary, limit: float, better: str) -> bool:
    """Boots go badly wrong more often than very well, so a few that miss the tail look too good."""
    a, b = MeanEstimate.of(own.units), MeanEstimate.of(other.units)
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


def _floored(side: MeanEstimate, variance: float) -> MeanEstimate:
    return side._replace(variance=max(side.variance, variance))


def _last_digit(values: list[float]) -> float:
    return 10.0 ** min(0, *(int(Decimal(f"{value:.9g}").as_tuple().exponent) for value in values))


def _common_step(values: list[float]) -> float:
    """The greatest that all are multiples of, by Euclid's algorithm."""
    step, noise = 0.0, max(map(abs, values)) * 1e-9
    for value in map(abs, values):
        while value > noise:
            step, value = value, abs(math.remainder(step, value))
    return step
