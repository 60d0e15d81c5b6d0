"""Whether a drift over time can pass for a difference of two engines. See docs/method.md.

A board has no clock, so nothing records in which order engines were measured one after the other.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ctbench.analysis.stats import statistics
from ctbench.analysis.stats.statistics import average
from ctbench.analysis.stats.summary import Summary

# These were set by benchmarks/false_verdicts.py.
_CONFIDENCE = 0.94  # One-sided: drift has to go the way of the difference.
_PLAIN, _PLAIN_WITH_PEERS = 0.9975, 0.975
_UNSEEN_ENGINES = 2  # So many that are not in the results may have run in between.
_NOISIEST_PEER = 10  # Times the usual variance. A noisier one would only blur the slope.
_PEER_ERRORS = 1.5  # How many standard errors from its mean a peer's level may lie.


class DriftFit(NamedTuple):
    """One slope through the boots of several engines, each at its own level."""

    slope: float
    scatter: float  # The variance about the lines.
    leverage: float  # The sum of squares of the boots' places.
    degrees_of_freedom: int

    def is_plain(self, confidence: float = _PLAIN) -> bool:
        least = statistics.t_quantile(self.degrees_of_freedom, confidence)
        return abs(self.slope) > least * math.sqrt(self.scatter / self.leverage)

    def reach(self, a: Summary, b: Summary, boots_apart: float) -> float:
        """The greatest difference that it and the noise can make between alike engines."""
        variance = self.scatter * (1 / a.n + 1 / b.n + boots_apart**2 / self.leverage)
        doubt = statistics.t_quantile(self.degrees_of_freedom, _CONFIDENCE) * math.sqrt(variance)
        return abs(self.slope) * boots_apart + doubt


def may_explain(a: Summary, b: Summary, limit: float) -> bool:
    """Whether drift may have put `a - b` on its side of the limit."""
    peers = _peers(a, b)
    if not (trend := _trend_between(a, b, peers)):
        return False
    apart = _boots_apart(a, b)
    low, high = sorted((average(a.units) - limit, average(b.units)))
    step = trend.reach(a, b, apart)
    unseen = abs(trend.slope) * apart * _UNSEEN_ENGINES
    if trend.is_plain() and high - low <= step + unseen:
        return True
    furthest = apart + sum(peer.n for peer in peers)
    if peers and trend.is_plain(_PLAIN_WITH_PEERS) and high - low <= trend.reach(a, b, furthest):
        return True
    return _is_bridged(low, high, step, peers, trend.scatter)


def may_hide(a: Summary, b: Summary, to_spare: float) -> bool:
    """Whether it may hide a difference, where the one seen is `to_spare` inside the margin."""
    peers = _peers(a, b)
    if not (trend := _trend_between(a, b, peers)):
        return False
    furthest = _boots_apart(a, b) + sum(peer.n for peer in peers)
    return trend.is_plain() and abs(trend.slope) * furthest > to_spare


def may_cross(side: Summary, limit: float) -> bool:
    """Whether one engine's boots plainly head for the limit, and as many more would pass it."""
    if side.counted or len(side.places) < 3:
        return False
    trend = _fitted([side])
    return trend.is_plain() and 0 < (limit - average(side.units)) / trend.slope <= side.n


def _is_bridged(low: float, high: float, step: float, peers: list[Summary], scatter: float) -> bool:
    """Whether other engines' means lead from one level to the other, a step of drift at a time.

    Drift leaves alike engines on a ladder. A wider gap between two rungs is not its doing.
    """
    spans = []
    for own in filter(None, (peer.estimate for peer in peers)):
        error = _PEER_ERRORS * math.sqrt(max(own.variance, scatter) / own.n)
        spans.append((own.mean + error, own.mean - error))
    level = low
    spans.sort()
    while level + step < high:
        rung = next((one for one in spans if one[0] > level and one[1] <= level + step), None)
        if not rung:
            return False
        spans.remove(rung)
        level = min(rung[0], level + step)
    return True


def _peers(a: Summary, b: Summary) -> list[Summary]:
    """The other engines, any of which may have been measured between the two."""
    if a.card and a.card == b.card:
        return []
    return [one for one in a.peers or b.peers if one.n and one.engine not in (a.engine, b.engine)]


def _trend_between(a: Summary, b: Summary, peers: list[Summary]) -> DriftFit | None:
    """None where there is no drift between the two, or their boots cannot show one."""
    if a.counted and b.counted:
        return None
    if min(len(a.places), len(b.places)) < 2 or _boots_apart(a, b) < 1:
        return None
    ordered = [
        (one, one.estimate.variance) for one in (a, b, *peers) if one.places and one.estimate
    ]
    variances = [variance for _, variance in ordered]
    most = _NOISIEST_PEER * max(*variances[:2], median(variances))
    alike = [one for one, variance in ordered if variance <= most]
    # Of two engines alone, two boots give an interval that is wide enough.
    return _fitted(alike) if peers or min(a.n, b.n) > 2 else None


def _fitted(sides: Sequence[Summary]) -> DriftFit:
    points = [
        point
        for side in sides
        for point in zip(_centred(side.places), _centred(side.units), strict=True)
    ]
    leverage = math.fsum(x * x for x, _ in points)
    slope = math.fsum(x * y for x, y in points) / leverage
    free = len(points) - len(sides) - 1
    return DriftFit(
        slope, math.fsum((y - slope * x) ** 2 for x, y in points) / free, leverage, free
    )


def _boots_apart(a: Summary, b: Summary) -> float:
    """From the middle of one side's boots to the other's. On a card, one may have missed rounds."""
    if a.card and a.card == b.card:
        return abs(average(a.places) - average(b.places))
    return sum(max(side.places) - min(side.places) + 1 for side in (a, b)) / 2


def _centred(values: Sequence[float]) -> list[float]:
    mean = average(values)
    return [value - mean for value in values]
