"""The one place that says why a figure gets no verdict. docs/method.md has the reasoning."""

import math

from ctbench.analysis.model.evidence import Metric
from ctbench.analysis.model.reasons import NoVerdict
from ctbench.analysis.stats import confounds, drift, meter_step, statistics
from ctbench.analysis.stats.statistics import Interval, MeanEstimate
from ctbench.analysis.stats.summary import Summary
from ctbench.formats.results import SURVIVING

_CLOCK_TOLERANCE = 0.01


def why_no_verdict(
    metric: Metric,
    own: Summary,
    other: Summary | None = None,
    *,
    limit: float | None = None,
    margin: float | None = None,
) -> NoVerdict | None:
    """Why `own`'s mean, or its difference from `other`'s, cannot be judged. None if it can.

    With `limit`, the question is on which side of it the figure lies. The limit is in the metric's
    unit and has the sign of `own - other`, whichever direction is better. With `margin`, the
    question is `compare`'s: better, worse or equivalent. With neither, only the reasons that hold
    for every question are given.

    An interval that is merely too wide is no reason: that is "inconclusive", and boots mend it.
    """
    sides = [own, other] if other else [own]
    if reason := _in_the_values(metric, sides):
        return reason
    if limit is not None:
        return _against_limit(metric, own, other, limit)
    if margin is not None and other:
        return _against_margin(metric, own, other, margin)
    return None


def is_emulated(metric: Metric, *sides: Summary) -> bool:
    """Whether the metric says more of an emulator than of the engine."""
    if any(side.counted for side in sides):
        is_alike = all(side.counted for side in sides if side.n)
        return not (is_alike and metric.kind in SURVIVING["counted"])
    return metric.kind not in SURVIVING["emulated"] and any(side.emulated for side in sides)


def interval_of(metric: Metric, own: Summary, other: Summary | None = None) -> Interval | None:
    """Of `own`'s mean, or of its difference from `other`'s. Each side has a value."""
    if metric.is_exact:
        # Nothing is sampled here, so the interval is just all that was seen.
        theirs = other.units if other else [0]
        return Interval(min(own.units) - max(theirs), max(own.units) - min(theirs))
    if other:
        return statistics.difference_interval(
            MeanEstimate.of(own.units), MeanEstimate.of(other.units)
        )
    return statistics.mean_interval(MeanEstimate.of(own.units))


def _in_the_values(metric: Metric, sides: list[Summary]) -> NoVerdict | None:
    if not sides[0].n:
        return NoVerdict.NO_DATA
    if not sides[-1].n:
        return NoVerdict.NO_BASELINE
    doubts = [side.doubt.reason for side in sides if side.doubt]
    if NoVerdict.NO_REBOOT in doubts:
        return NoVerdict.NO_REBOOT
    if is_emulated(metric, *sides):
        return NoVerdict.EMULATED
    if doubts:
        return doubts[0]
    if _clocks_differ(metric, sides[0], sides[-1]):
        return NoVerdict.UNLIKE_CLOCKS
    if min(side.n for side in sides) < 2 and not metric.is_exact:
        return NoVerdict.ONE_BOOT
    return None


def _clocks_differ(metric: Metric, a: Summary, b: Summary) -> bool:
    """A governor speeds up for a heavier engine, whose work then takes less of the CPU's time."""
    if a.governors and b.governors and a.governors != b.governors:
        return metric.kind in ("cpu", "time", "rate", "power")
    # Under one governor, times and power are what a user of that governor gets.
    if metric.kind != "cpu" or not (a.mhz and b.mhz):
        return False
    return not math.isclose(a.mhz, b.mhz, rel_tol=_CLOCK_TOLERANCE)


def _against_limit(
    metric: Metric, own: Summary, other: Summary | None, limit: float
) -> NoVerdict | None:
    interval = interval_of(metric, own, other)
    if not interval or interval.low < limit < interval.high:
        return None
    blur = meter_step.blur(metric, [own, other] if other else [own])
    if interval.low - blur < limit < interval.high + blur:
        return _coarse(metric)
    return None if metric.is_exact else _confound(metric, own, other, limit)


def _against_margin(
    metric: Metric, own: Summary, other: Summary, margin: float
) -> NoVerdict | None:
    interval = interval_of(metric, own, other)
    difference = statistics.average(own.units) - statistics.average(other.units)
    if not interval:
        return None
    if meter_step.forbids_verdict(metric, difference, interval, margin):
        return _coarse(metric)
    is_equivalent = -margin <= interval.low and interval.high <= margin
    if metric.is_exact or (interval.low <= 0 <= interval.high and not is_equivalent):
        return None
    to_spare = margin - abs(difference)
    if to_spare >= 0 and drift.may_hide(own, other, to_spare):
        return NoVerdict.DRIFT
    # A difference inside the margin is too small to matter, whatever made it.
    return None if is_equivalent or to_spare > 0 else _confound(metric, own, other, 0)


def _confound(
    metric: Metric, own: Summary, other: Summary | None, limit: float
) -> NoVerdict | None:
    if drift.may_explain(own, other, limit) if other else drift.may_cross(own, limit):
        return NoVerdict.DRIFT
    is_a_count = metric.kind == "count" and not other  # A whole number was not rounded.
    if not is_a_count and confounds.rounding_may_explain(own, other, limit):
        return NoVerdict.ROUNDING
    if other and confounds.skew_may_explain(own, other, limit, metric.better):
        return NoVerdict.SKEW
    return None


def _coarse(metric: Metric) -> NoVerdict:
    return NoVerdict.COARSE_METER if meter_step.is_metered(metric) else NoVerdict.COARSE_STEP
